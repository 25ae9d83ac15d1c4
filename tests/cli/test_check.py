"""All of the texts are model-written."""

import json

import pytest
from catalogue_samples import po_entry, po_file

import hubmt

POLISH = "nplurals=3; plural=(n==1 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2);"
FILES = "{n, plural, one {# file} other {# files}}"


@pytest.fixture
def write(tmp_path):
    def written(name, text):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return written


def found(*files, **options):
    rows = hubmt.check(*files, **options)
    return {row["key"]: [f"{one['kind']}: {one['text']}" for one in row["problems"]] for row in rows}


def test_two_text_files_are_checked_line_for_line_and_advice_does_not_fail(cli, write):
    files = (
        write("a.en", "\ufeffHello.\r\n\r\nI have 12 cats.\r\nGo.\r\n"),
        write("a.de", "Hallo.\n\nIch habe 21 Katzen.\n\n\n"),
    )
    result = cli("check", *files, "--json")
    assert result.code == 0
    assert [json.loads(line)["problems"] for line in result.out.splitlines()] == [
        [],
        [],
        [{"kind": "number", "text": "12"}],
        [{"kind": "missing", "text": "Go."}],
    ]
    assert "checked 4, with a problem 2" in result.err
    assert f"{files[1]}:3:" in cli("check", *files).out


def test_what_would_break_a_program_fails_and_every_segment_is_still_printed(cli, write):
    entries = po_entry("Open %s", "%d öffnen", "c-format"), po_entry("Close", "Schließen")
    result = cli("check", write("a.po", po_file(*entries)), "--json")
    rows = list(map(json.loads, result.out.splitlines()))
    assert (result.code, [row["translation"] for row in rows]) == (1, ["%d öffnen", "Schließen"])
    assert rows[0].keys() == {"key", "line", "source", "translation", "problems"}


@pytest.mark.parametrize(
    ("source", "translation", "problems"),
    [
        (FILES, "{n, plural, one {plik} few {# pliki} many {{n} plików} other {# pliku}}", []),
        (FILES, "{n, plural, one {# plik} other {# plików}}", ["plural: few", "plural: many"]),
        (FILES, "{n, plural, one {# plik} few {pliki} many {# plików} other {# p}}", ["placeholder: {n}"]),
        (FILES, "{n, plural, one {# plik}", ["syntax: {n, plural, one {# plik}"]),
        ("{g, select, male {He} other {They}}", "{g, select, męski {On} other {Oni}}", ["syntax: male"]),
        ("Hi {{name}}", "Cześć {{name}", ["placeholder: {{name}}", "placeholder: {name}", "syntax: {"]),
        ("<b><i>Hi</i></b>", "<b><i>Cześć</b></i>", ["syntax: </b>"]),
        ("%d%% done", "Gotowe %d%", ["syntax: %"]),
        ("Wait %1ms", "Czekaj %1 ms", []),
        ("Save", "", ["untranslated: Save"]),
    ],
)
def test_a_message_is_checked_by_its_key(write, source, translation, problems):
    files = (
        write("en.json", json.dumps({"a": "OK", "b": source})),
        write("pl.json", json.dumps({"b": translation, "a": "OK"})),
    )
    assert list(found(*files).values()) == [[], problems]


def test_a_plural_form_that_the_language_needs_is_missed(write):
    entry = (
        'msgid "One file"\nmsgid_plural "%d files"\nmsgstr[0] "%d plik"\nmsgstr[1] "%d pliki"\nmsgstr[2] ""'
    )
    assert list(found(write("a.po", po_file(entry, language="pl", rule=POLISH))).values()) == [
        [],
        [],
        ["plural: many"],
    ]
    items = '<item quantity="one">%d</item><item quantity="other">%d</item>'
    forms = f'<resources><plurals name="a">{items}</plurals></resources>'
    files = write("a.xml", forms), write("b.xml", forms)
    assert [*found(*files, target_lang="cs").values()].count(["plural: few"]) == 1
    assert not any(found(*files, target_lang="fr").values())  # Its form for millions falls back on `other`.


def test_a_glossary_and_a_model_add_their_checks(write):
    files = (
        write("a.txt", "We sent the slide to Okonkwo.\n"),
        write("b.txt", "Wir haben das Dia an Meier geschickt.\n"),
    )
    assert found(*files) == {"1": []}
    terms = write("terms.csv", "en,de\nslide,Folie\n")
    assert {"term: slide", "name: Okonkwo"} <= set(found(*files, model="en-de", glossary=terms)["1"])


def test_bad_input_gets_one_clear_line(cli, write):
    two, one, messages = write("a.txt", "A\nB\n"), write("b.txt", "A\n"), write("en.json", '{"a": "A"}')
    assert "has 2 lines but" in cli.refusal("check", two, one)
    assert "only one language" in cli.refusal("check", two)
    assert "only one language" in cli.refusal("check", messages)
    assert "two of a kind" in cli.refusal("check", messages, one)
    assert "de.json" in cli.refusal("check", messages, write("de.json", '{"a": "A"'))
    assert "does not exist" in cli.refusal("check", two, two.with_name("c.txt"))
    assert "neither" in cli.refusal("check", write("a.csv", "A"), write("b.csv", "B"))
    assert "--source-lang" in cli.refusal("check", two, two, "--glossary", one)
    assert "pl" in cli.refusal("check", messages, write("pl.json", '{"a": "A"}'), "--model", "en-de")


def test_a_catalogue_gets_its_problems_as_a_comment(cli, reverser, write):
    result = cli("translate", write("a.po", po_file(po_entry("ant ant"))), "--model", reverser)
    assert "# hubmt: doubtful translation (untranslated: ant ant)\n" in result.out
    assert "doubted 1 (1 with a problem)" in result.err
