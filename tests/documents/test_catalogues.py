"""PO, XLIFF and JSON: what is kept, what is marked for review, and that each message still works."""

import gettext
import io
import json

import pytest
from babel.messages import mofile, pofile
from document_samples import JSON, PO, XLIFF_1, in_capitals, translated
from lxml import etree

from hubmt.documents.document import DOUBT

TEMPLATE = PO.replace("UTF-8", "CHARSET").replace("Language: de", "Language: ")
TEMPLATE = TEMPLATE.replace("nplurals=2; plural=(n != 1)", "nplurals=INTEGER; plural=EXPRESSION")


def message(source, model):
    return json.loads(translated("a.json", json.dumps([source]), model))[0]


def test_in_a_po_file_only_the_empty_entries_change_and_they_become_fuzzy():
    expected = PO.replace("#, c-format", "#, c-format, fuzzy")
    for old, new in [
        ("msgstr", "CANNOT OPEN %s: %d ERRORS\\n"),
        ("msgstr[0]", "ONE FILE"),
        ("msgstr[1]", "%d FILES"),
    ]:
        head, _, tail = expected.rpartition(f'{old} ""')
        expected = f'{head}{old} "{new}"{tail}'
    assert translated("a.po") == expected
    assert translated("a.po", expected) == expected


@pytest.mark.parametrize(
    ("language", "forms"),
    [
        ("de", ["One file", "%d files"]),
        ("ja", ["%d files"]),
        ("pl", ["1", "2", "5"]),
        ("hsb", ["1", "2", "3", "5"]),
    ],
)
def test_a_template_gets_the_plural_forms_of_the_target_language(language, forms):
    """The stand-in for a model spells the number that it was shown, so each form tells which it was."""

    def model(segment):
        return f"{segment} {'x' * int(segment[0])}" if segment[0].isdigit() else segment

    output = translated("a.pot", TEMPLATE, model, language)
    catalogue = pofile.read_po(io.StringIO(output))
    assert (str(catalogue.locale), catalogue.charset, catalogue.num_plurals) == (
        language,
        "utf-8",
        len(forms),
    )
    mofile.write_mo(compiled := io.BytesIO(), catalogue, use_fuzzy=True)
    ngettext = gettext.GNUTranslations(io.BytesIO(compiled.getvalue())).ngettext
    for form in forms if forms[0].isdigit() else ():
        assert ngettext("One file", "", int(form)) == f"%d files {'x' * int(form)}"
    assert forms[0].isdigit() or list(catalogue["One file"].string) == forms


@pytest.mark.parametrize(("name", "doubted"), [("a.po", "One file"), ("a.xlf", "Save & go")])
def test_a_doubtful_entry_gets_a_note(name, doubted):
    assert DOUBT not in translated(name)
    assert translated(name, doubtful={doubted}).count(DOUBT) == 1


@pytest.mark.parametrize(
    ("name", "states"), [("a.xlf", ["needs-review-translation", "final"]), ("b.xlf", ["translated", "final"])]
)
def test_xliff_gets_targets_for_review_with_the_sources_inline_codes(name, states):
    root = etree.fromstring(translated(name).encode())
    first, kept, *others = root.iter("{*}target")
    assert (list(first.itertext()), kept.text) == (["PRESS ", "THE KEY", " FOR ", " NOW"], "Öffnen")
    assert [(one.tag, one.attrib) for one in first] == [(one.tag, one.attrib) for one in first.getprevious()]
    assert root.xpath("//@state")[:2] == states
    assert [one.text for one in others] == ["SAVE & GO"] * (name == "a.xlf")
    assert root.xpath("//@target-language | //@trgLang") == ["de"]


def test_an_xliff_plural_gets_a_unit_for_each_form():
    units = "".join(
        f'<trans-unit id="n[{at}]"><source>{x}</source></trans-unit>'
        for at, x in enumerate(["%d cat", "%d cats"])
    )
    source = XLIFF_1.replace("<body>", f'<body><group restype="x-gettext-plurals">{units}</group>')
    group = etree.fromstring(translated("a.xlf", source, language="pl").encode()).find(".//{*}group")
    assert [(unit.get("id"), unit[1].text) for unit in group] == [
        ("n[0]", "%d CAT"),
        ("n[1]", "%d CATS"),
        ("n[2]", "%d CATS"),
    ]


def test_in_json_only_the_messages_change():
    expected = JSON
    for phrase in ("Open ", '"one"', "You have", "no files", "# file}", "files in", "now"):
        expected = expected.replace(phrase, phrase.upper())
    assert translated("a.json") == expected
    extension = '{"hi": {"message": "hi $NAME$", "description": "a", "placeholders": {"name": {"b": "c"}}}}'
    assert translated("a.json", extension) == extension.replace("hi $", "HI $")


@pytest.mark.parametrize(
    ("source", "answer", "expected"),
    [
        ("%s has %d", "%d hat %s", "%s hat %d"),
        ("%1$s has %2$d", "%2$d hat %1$s", "%2$d hat %1$s"),
        ("%(a)s in {b}", "{b} in %(a)s", "{b} in %(a)s"),
        ("%PRODUCTNAME and $(ARG1)", "$(ARG1) und %PRODUCTNAME", "$(ARG1) und %PRODUCTNAME"),
        ("all of %s", "100 % von %s {x} %d", "100  von %s x d"),
        ("lost %s", "weg", "lost %s"),
        ("{n, select, other {of {x}}}", "d'{x}", "{n, select, other {d''{x}}}"),
        ("{n, plural, one {broken}", "kaputt", "{n, plural, one {broken}"),
    ],
)
def test_a_message_keeps_working_whatever_the_model_writes(source, answer, expected):
    assert message(source, lambda _: answer) == expected


def test_a_message_that_is_wrapped_is_translated_whole_and_a_table_by_its_rows():
    seen = []
    wrapped = "The first line of this message is full, and so it\n  goes on in the second.\n"
    table = "  -a  shows every file in the folder that you name\n  -b  hides them"
    output = message(wrapped + table, lambda segment: seen.append(segment) or in_capitals(segment))
    assert seen == [" ".join(wrapped.split()), *table.split("\n")]
    assert (
        output
        == "THE FIRST LINE OF THIS MESSAGE IS\n  FULL, AND SO IT GOES ON IN THE SECOND.\n" + table.upper()
    )
