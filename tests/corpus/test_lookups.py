"""A memory that is read from a corpus gives a catalogue its stored translations, and no others."""

import pytest
from catalogue_samples import (
    POLISH,
    in_json,
    in_po,
    po_entry,
    po_file,
    po_messages,
    run,
    xliff_file,
    xliff_targets,
    xliff_unit,
)

import hubmt
from hubmt.corpus.lookups import read_memory
from hubmt.corpus.options import ReadOptions
from hubmt.corpus.reader import read_corpus
from hubmt.documents.messages import FROM_MEMORY
from hubmt.text.segment import Code, Kind, Segment
from hubmt.translation.memory import TranslationMemory

PLURAL = 'msgid "%d file"\nmsgid_plural "%d files"\nmsgstr[0] "{}"\nmsgstr[1] "{}"\nmsgstr[2] "{}"'
FORMS = ("%d plik", "%d pliki", "%d plików")
WRAPPED = (
    "Saves every open file to the\nshared folder.\nNothing is deleted.",
    "Speichert alle offenen Dateien\nim gemeinsamen Ordner. Es wird\nnichts gelöscht.",
)


@pytest.fixture
def stored(tmp_path):
    def read(content, name="memory.po", language="de"):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return read_memory([tmp_path / name], ReadOptions("en", language))

    return read


def test_each_plural_form_is_stored_and_found_as_itself(stored, tmp_path):
    memory = stored(po_file(PLURAL.format(*FORMS), language="pl", rule=POLISH), language="pl")
    empty = po_file(PLURAL.format("", "", ""), language="pl", rule=POLISH)
    [message] = po_messages(run("a.po", empty, language="pl", memory=memory)[0])
    assert (message.string, message.user_comments, message.fuzzy) == (FORMS, [FROM_MEMORY], True)
    assert read_corpus(tmp_path / "memory.po", ReadOptions("en", "pl")).column("target") == list(FORMS)
    formless = TranslationMemory({"%d file": FORMS[0], "%d files": FORMS[1]})
    [message] = po_messages(run("a.po", empty, language="pl", memory=formless)[0])
    assert (message.string, message.user_comments) == (("%d plik", "%d FILES", "%d FILES"), [])


def test_an_entry_serves_its_own_context_and_no_other(stored):
    entries = [
        ("Open", "Öffnen", "verb"),
        ("Open", "Offen", "state"),
        ("Add", "Dazu", "verb"),
        ("Go", "Los", ""),
    ]
    memory = stored(po_file(*(po_entry(source, target, context=key) for source, target, key in entries)))
    asked = [("Open", "verb"), ("Open", "state"), ("Open", ""), ("Add", "state"), ("Add", ""), ("Go", "verb")]
    output, _ = run("a.po", po_file(*(po_entry(source, context=key) for source, key in asked)), memory=memory)
    assert [one.string for one in po_messages(output)] == ["Öffnen", "Offen", "OPEN", "ADD", "Dazu", "Los"]


def test_a_wrapped_message_is_never_cut_at_its_lines(stored, tmp_path):
    memory = stored(po_file(po_entry(*WRAPPED)))
    assert memory.exact(Segment(("Nothing is deleted.",))) is None
    assert in_po(WRAPPED[0], memory=memory) == WRAPPED[1]
    assert memory.exact(Segment((WRAPPED[0].replace("\n", " "),))) == (WRAPPED[1].replace("\n", " "),)
    assert "nichts gelöscht." not in read_corpus(tmp_path / "memory.po", ReadOptions("en", "de")).column(
        "target"
    )


@pytest.mark.parametrize("name", ["a", "another"])
def test_an_xliff_unit_is_found_with_its_inline_codes_and_labelled(stored, name):
    source, target = '<g id="1">Signed in</g> as <x id="PH"/>', 'Als <x id="PH"/> <g id="1">angemeldet</g>'
    memory = stored(xliff_file(xliff_unit(source, f'<target state="final">{target}</target>')), "memory.xlf")
    output, tally = run("a.xlf", xliff_file(xliff_unit(source, name=name)), memory=memory)
    assert (xliff_targets(output), tally.reused) == ([target], 1)
    assert 'state-qualifier="leveraged-tm"' in output
    assert FROM_MEMORY in output


def test_an_icu_message_is_found_with_each_of_its_forms(stored):
    source = "See {n, plural, one {# file} other {# files}}"
    target = "{n, plural, one {# plik} few {# pliki} many {# plików} other {# pliku}}"
    memory = stored(f"en\tpl\n{source}\t{target}\n", "memory.tsv", "pl")
    assert in_json(source, language="pl", memory=memory) == target


@pytest.mark.parametrize(
    ("source", "target"),
    [
        *(("%d dogs", "%s Hunde"), ("hello {name}", "Hallo {Name}"), ("%s has %d", "%d hat %s")),
        *(("%d dogs", "Hunde"), ("dogs", "%d Hunde"), ("%1 dogs", "%2 Hunde"), ("{a} dogs", "{a} {a}")),
        *(("see <0>dogs</0>", "<1>Hunde</1>"), ("<b>dogs</b>", "Hunde"), ("hello @name", "Hallo @Name")),
    ],
)
def test_a_translation_with_other_placeholders_is_not_used(source, target):
    memory = TranslationMemory({source: target})
    assert memory.exact(Segment((source,))) is None
    assert in_json(source, memory=memory) == in_json(source)


@pytest.mark.parametrize(
    ("flag", "source", "target"),
    [
        ("c-format", "%s has %d", "%2$d hat %1$s"),
        ("", "%s has %d", "%2$d hat %1$s"),
        ("c-format", "%s has %d", "%s hat %d"),
        ("c-format", "%d%% done", "%d %% fertig"),
        ("c-format", "all done", "100%% fertig"),
        ("java-format", "The user {0}", "L''utilisateur {0}"),
        ("", "50% off", "50%iger Rabatt"),
    ],
)
def test_a_stored_message_is_written_as_it_was_stored(flag, source, target):
    assert in_po(source, flag=flag, memory=TranslationMemory({source: target})) == target


def test_stored_tags_must_nest():
    bold = Code(Kind.OPENING, "<b>"), Code(Kind.CLOSING, "</b>")
    segment = Segment(("a ", bold[0], "dog", bold[1]))
    assert TranslationMemory({segment.text: "<b>Hund</b>"}).exact(segment) == (bold[0], "Hund", bold[1])
    assert TranslationMemory({segment.text: "</b>Hund<b>"}).exact(segment) is None


def test_several_memories_add_up_and_the_last_wins(cli, reverser, tmp_path):
    (tmp_path / "a.csv").write_text("en,de\nant,Ameise\nbee,Wespe\n")
    (tmp_path / "po").mkdir()
    (tmp_path / "po/de.po").write_text(po_file(po_entry("bee", "Biene")))
    flags = "--memory", tmp_path / "a.csv", "--memory", tmp_path / "po"
    assert cli("translate", "--model", reverser, *flags, stdin=b"ant\nbee\n").out == "Ameise\nBiene\n"
    output = "--output", tmp_path / "po/de.po"
    assert "overwrite" in cli.refusal("translate", "--model", reverser, *flags, *output, stdin=b"ant\n")


def test_a_dict_gives_a_file_its_whole_icu_messages(tmp_path):
    source, target = "{n, plural, one {# dog} other {# dogs}}", "{n, plural, one {# Wau} other {# Waus}}"
    (tmp_path / "en.json").write_text(f'{{"a": "{source}"}}')
    hubmt.load().translate_file(tmp_path / "en.json", tmp_path / "de.json", memory={source: target})
    assert target in (tmp_path / "de.json").read_text()
