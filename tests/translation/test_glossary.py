"""Glossaries, translation memories and accelerators."""

import json
import re

import pytest

import hubmt
from hubmt.text.accelerators import Accelerator, pair_without_accelerators
from hubmt.translation.glossary import Glossary, uses

TERMS = {
    "slide": "Folie",
    "slide show": "Präsentation",
    "show all files": "Alles",
    "Word": "Word",
    "C++": "C++",
}
TERMS |= {
    "apple": "Apfel",
    "Apple": "Apple",
    "user's guide": "Handbuch",
    "猫": "Katze",
    "can": "Dose",
    "C": "C",
}


@pytest.fixture(scope="module")
def embedded():
    return hubmt.load()


@pytest.mark.parametrize(
    ("sentence", "found"),
    [
        ("A slide show, a Slide and a landslide.", ["Präsentation", "Folie"]),
        ("slide show all files", ["Folie", "Alles"]),
        ("A word in Word.", ["Word"]),
        ("AN APPLE IN WORD", ["Apfel", "Word"]),
        ("An apple by Apple in C++.", ["Apfel", "Apple", "C++"]),
        ("The user’s  guide", ["Handbuch"]),
        ("<a id=slide> www.slide.org {slide} my_slide slider slides", []),
        ("I can't use C# or C+ now", []),
        ("The APPLE and the WORD", ["Apfel", "Word"]),
        ("A slide-in and a can-can", []),
        ("黒猫です", ["Katze"]),
    ],
)
def test_matching_respects_word_boundaries_case_and_the_longest_term(sentence, found):
    assert [term.target for term in Glossary(TERMS).find(sentence)] == found


@pytest.mark.parametrize(
    ("translation", "term", "used"),
    [
        ("zwei Titelfolien", "Folie", True),
        ("er speichert", "speichern", True),
        ("des großen Hauses", "großes Haus", True),
        ("eine Folie", "Folien", False),
        ("die Daten", "Datei", False),
        ("ein Kontakt", "Konto", False),
        ("ein Huhn", "Ei", False),
        ("ein Ei.", "Ei", True),
    ],
)
def test_a_term_counts_as_used_with_another_ending(translation, term, used):
    assert uses(translation, term) == used


def test_a_plural_finds_its_singular_for_a_hint():
    glossary = Glossary({word: word.upper() for word in ("dog", "box", "directory", "plan")})
    assert [term.target for term in glossary.find("dogs boxes directories planes", "en")] == [
        "DOG",
        "BOX",
        "DIRECTORY",
    ]


def test_any_model_honours_a_glossary(architecture):
    translator = hubmt.load(architecture.folder())
    words = translator.translate("ant bee cat dog", glossary={"bee": "Biene", "dog": "Hund & Co"}).split()
    assert {"Biene", "Hund", "&", "Co"} <= set(words)
    assert {"bee", "dog"}.isdisjoint(words)


def test_a_published_model_honours_a_glossary(published):
    translator = hubmt.load(published("nllb")).between("en", "de")
    assert "Kater" in translator.translate("cat dog", glossary={"cat": "Kater"})


def test_a_glossary_changes_only_the_sentences_that_have_its_terms(embedded):
    sources = [
        "A dog runs on the beach.",
        "A man sings.",
        "Call dog.bark() now.",
        "DOG",
        "Two men (a dog) sit.",
    ]
    plain, changed = embedded.translate(sources), embedded.translate(sources, glossary={"dog": "Vierbeiner"})
    assert ["Vierbeiner" in one for one in changed] == [True, False, False, False, True]
    assert (changed[1:3], changed[3]) == (plain[1:3], "VIERBEINER")
    assert embedded.translate(sources, glossary={f"term{n}": "x" for n in range(50_000)}) == plain


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("terms.csv", "\ufeffDE;EN\r\n\r\nBiene;bee\r\nImme;bee\r\n"),
        ("terms.tsv", "en\tfr\tde\nbee\tabeille\tBiene\n"),
    ],
)
def test_the_commands_take_a_glossary_as_a_table(cli, reverser, toy, tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    flags = "--model", reverser, "--glossary", tmp_path / name
    result = cli("translate", *flags, stdin=b"bee\n")
    assert (result.out, "several translations" in result.err) == ("Biene\n", "Imme" in content)
    test = toy.write(tmp_path / "test", ["bee ant bee", "cat"], ["Biene ant Biene", "cat"])
    assert json.loads(cli("eval", *flags, "--test", test, "--json").out)["terms"] == {"found": 2, "used": 2}
    report = cli("eval", *flags, "--test", test, "--hypotheses", tmp_path / "test.en").out
    assert "0 of the 2 glossary terms" in report
    assert "does not exist" in cli.refusal("translate", "--glossary", tmp_path / "missing.csv")


@pytest.mark.parametrize("content", ["en,de\nsize,Größe\n".encode("cp1252"), b"en,fr,it\na,b,c\n"])
def test_an_unreadable_glossary_gets_advice_that_applies_to_it(cli, tmp_path, content):
    (tmp_path / "terms.csv").write_bytes(content)
    line = cli.refusal("translate", "--glossary", tmp_path / "terms.csv")
    assert line.endswith(". Save it as UTF-8, with a column named en and one named de.")


def test_a_glossary_that_is_edited_between_two_calls_is_followed(embedded):
    terms = {"dog": "Köter"}
    assert embedded.translate("dog", glossary=terms) == "Köter"
    terms["dog"] = "Wauwau"
    assert embedded.translate("dog", glossary=terms) == "Wauwau"


def test_an_exact_match_returns_the_stored_translation(cli, embedded, toy, tmp_path):
    memory = {"A dog runs.": "Wau.", "_Open %s": "Ö_ffne %s", "One. Two.": "Eins, zwei."}
    sources = ["  A  dog runs.", "_Open %s", "One. Two.", "A man sings. A dog runs.", "a dog runs."]
    *found, other = embedded.translate(sources, memory=memory)
    assert found == ["  Wau.", "Ö_ffne %s", "Eins, zwei.", f"{embedded.translate('A man sings.')} Wau."]
    assert "Hund" in other
    corpus = toy.write(tmp_path / "memory", ["A dog runs."] * 2, ["Alt.", "Neu."])
    assert cli("translate", "--memory", corpus, stdin=b"A dog runs.\n").out == "Neu.\n"


@pytest.mark.parametrize(
    "label", ["&Dog", "_Dog", "~Dog", "D_og", "A black _dog...", "Two d&ogs:", "Man && &Dog"]
)
def test_an_accelerator_is_taken_out_and_put_back(embedded, label):
    accelerator = re.compile(r"[&_~](?=\w)")
    translation = embedded.translate(label)
    assert accelerator.subn("", translation) == (embedded.translate(accelerator.sub("", label)), 1)


@pytest.mark.parametrize("line", ["_posts", "Put the file in _posts", "Open a _posts folder"])
def test_in_plain_text_a_folder_such_as_posts_is_no_accelerator(embedded, line):
    assert "_posts" in embedded.translate(line)


def test_an_accelerator_goes_back_on_a_term_or_a_copied_word(embedded):
    assert embedded.translate("_Dog", glossary={"dog": "Dackel"}) == "_Dackel"
    assert "_XQZ" in embedded.translate("_XQZ file")


@pytest.mark.parametrize(
    "name",
    ["dog_house", "dog_id", "a_b", "MAX_DOG", "R&D", "_exit()", "my_dog.txt", "%s_dog", "&amp;", "~/dog"],
)
def test_a_name_with_such_a_sign_is_copied(embedded, name):
    assert name in embedded.translate(f"A man and {name}")


@pytest.mark.parametrize(
    ("translation", "expected"),
    [
        ("Datei speichern", "Datei _speichern"),
        ("%s <s>Hund", "%s <s>_Hund"),
        ("保存...", "保存(_S)..."),
        ("Ёж", "_Ёж"),
    ],
)
def test_an_accelerator_goes_on_a_letter_of_the_words(translation, expected):
    assert Accelerator(("Save",), "_", "S").put_back((translation,)) == (expected,)


def test_training_takes_accelerators_out_and_leaves_names():
    assert pair_without_accelerators("Mar_k:", "_Markierung:") == ("Mark:", "Markierung:")
    for pair in [("Set user_id", "user_id setzen"), ("File_name", "Datei_name"), ("_Open", "Öffnen")]:
        assert pair_without_accelerators(*pair) == pair
