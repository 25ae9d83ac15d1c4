"""Whatever a corpus spells its words with is a letter: to the tokenizer, the translator and the scores."""

import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hubmt
from hubmt.families import NewText
from hubmt.families.own_languages import with_new_words, with_tags
from hubmt.families.own_vocabulary import learn_bpe, warn_of_poor_fit
from hubmt.languages import language_name
from hubmt.scoring.metrics import Scorer
from hubmt.text.orthography import letter_signs

WORDS = {
    "+'": ["ne'+k+t+a", "waik+", "'aix+", "m+k+", "ta'iyari"],
    "0": ["ndi4ka2", "Ha7lh", "7ats", "ku13ni2", "ka3a4"],
    ":": ["kahnawà:ke", "ó:nen", "shé:kon"],
    "׳": ["ג׳ירפה", "צ׳יפס", "שלום"],
    "": ["ᐃᓄᒃᑎᑐᑦ", "ᏣᎳᎩ", "habu̱", "ngo̱kei", "می‌خواهم"],
}


def sentences(words, number=200):
    rng = random.Random(0)
    return [" ".join(rng.choices(words, k=4)) + "." for _ in range(number)]


def pieces(tokenizer, text):
    return [tokenizer.decode([index]) for index in tokenizer(text, add_special_tokens=False).input_ids]


@pytest.mark.parametrize("signs", WORDS)
def test_a_frequent_word_is_one_piece_whatever_its_letters(signs):
    text = sentences(WORDS[signs])
    assert letter_signs(text) == "".join(sorted(signs))
    tokenizer = learn_bpe(text, 500, signs)
    assert [pieces(tokenizer, word) for word in WORDS[signs]] == [[word] for word in WORDS[signs]]
    assert pieces(tokenizer, f"{WORDS[signs][0]}: 47") == [WORDS[signs][0], ":", "", "4", "7"]


def test_the_signs_of_ordinary_text_are_no_letters(multi30k):
    for language in ("en", "de"):
        assert letter_signs((multi30k / f"train.{language}").read_text().splitlines()) == ""


GROWN = with_tags(
    with_new_words(
        learn_bpe(sentences(["dog", "cat", "waiki"]), 300),
        NewText([], None, {"target": sentences(WORDS["+'"] + WORDS["0"])}, "'+0"),
        2000,
    ),
    [("es", "hch"), ("es", "mig")],
)


@given(st.lists(st.sampled_from([*WORDS["+'"], "<2hch>", "</s>", "dog", "7", "+", "é", "🙂", "'"])))
def test_an_extended_vocabulary_loses_no_text_and_obeys_no_typed_tag(words):
    ids = GROWN(text := " ".join(words), tgt_lang="mig").input_ids
    assert GROWN.convert_ids_to_tokens([ids[0], ids[-1]]) == ["<2mig>", "</s>"]
    assert GROWN.decode(ids[1:-1], skip_special_tokens=True) == text


def test_words_with_digits_are_translated_and_numbers_still_copied(train, toy, tmp_path):
    english = dict(zip(WORDS["0"], ["ant", "bee", "cat", "dog", "eel"], strict=True))
    sources = [text[:-1] for text in sentences(WORDS["0"], 400)]
    corpus = toy.write(tmp_path / "a", sources, [" ".join(map(english.get, one.split())) for one in sources])
    settings = {"dropout": 0, "validate_every": 999}
    translator = hubmt.load(train(tmp_path / "run", settings, train=corpus, valid=None, max_steps=100))
    assert sorted(translator.translate("ndi4ka2 Ha7lh 7ats ka3a4").split()) == ["ant", "bee", "cat", "eel"]
    assert "1999" in translator.translate("ndi4ka2 Ha7lh 1999 ka3a4")


@pytest.mark.parametrize(
    ("signs", "tokenize", "cuts"),
    [("+'", None, "+"), ("+'", "intl", "'+"), ("+'", "none", ""), ("+'", "char", ""), ("0", None, "")],
)
def test_a_score_says_at_which_letters_bleu_cuts(signs, tokenize, cuts):
    text = sentences(WORDS[signs])
    assert Scorer("hch", tokenize=tokenize).score(text, [text])["bleu_cuts"] == cuts


def test_where_bleu_cuts_words_chrf_comes_first_with_a_warning(cli, reverser_copy, toy, tmp_path):
    test = toy.write(tmp_path / "test", toy.test_sources[:20], sentences(WORDS["+'"], 20))
    printed = cli("eval", "--model", reverser_copy, "--test", test, "--beams", 1).out
    scores = (reverser_copy / "README.md").read_text().partition("**test**")[2].partition("**Valid")[0]
    for text in (printed, scores):
        assert text.index("chrF") < text.index("BLEU") and "BLEU cuts words at +" in text


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("hch", "Huichol"),
        ("aym", "Aymara"),
        ("ayr", "Central Aymara"),
        ("deu", "German"),
        ("sr-Latn", "Serbian (Latin)"),
        ("zh_Hant_TW", "Chinese (Traditional, Taiwan)"),
        ("es-419", "Spanish (Latin America)"),
        ("nah-x-puebla", "Nahuatl languages (nah-x-puebla)"),
        ("qaa", "qaa"),
        ("mine", "mine"),
        ("tgt", "tgt"),
    ],
)
def test_a_language_is_named_by_any_code(code, name):
    assert language_name(code) == name


@pytest.mark.parametrize(("source", "target"), [("sr-Latn", "hch"), ("txt", "tab")])
def test_the_card_names_the_languages_and_keeps_a_script(train, tmp_path, source, target):
    for code in (source, target):
        (tmp_path / f"train.{code}").write_text("\n".join(sentences(["a", "b", code], 30)))
    languages = {"source_lang": source, "target_lang": target}
    folder = train(tmp_path / "run", train=tmp_path / "train", valid=None, max_steps=1, **languages)
    card = (folder / "README.md").read_text()
    assert f"# {language_name(source)} → {language_name(target)} translation" in card
    assert ("language_bcp47:\n- sr-Latn" in card) == (source == "sr-Latn")
    assert not {"languages", "orthographies"} & json.loads((folder / "config.json").read_bytes()).keys()


def test_the_fit_of_a_vocabulary_with_several_pairs_is_measured_with_no_language_chosen(capfd):
    sample = {"source": sentences(WORDS["0"]), "target": sentences(WORDS[""])}
    warn_of_poor_fit(GROWN, sample, "parent")
    said = capfd.readouterr().err
    assert "fits the target text badly" in said and "fits the source" not in said
