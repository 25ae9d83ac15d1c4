"""PO, XLIFF and JSON: what is kept, what is marked for review, and that each message still works."""

import gettext
import io
import json

import pytest
from babel.messages import mofile, pofile
from document_samples import JSON, PO, XLIFF_1, in_capitals, translated, written
from lxml import etree

from hubmt.documents import Options, po, read
from hubmt.documents.document import DOUBT
from hubmt.documents.po_syntax import read_po, text_of
from hubmt.translation.memory import TranslationMemory

TEMPLATE = PO.replace("UTF-8", "CHARSET").replace("Language: de", "Language: ")
TEMPLATE = TEMPLATE.replace("nplurals=2; plural=(n != 1)", "nplurals=INTEGER; plural=EXPRESSION")


def entry(source, model, header="", flags="#, c-format\n", memory=None):
    content = f'{header}{flags}msgid "{source}"\nmsgstr ""\n'.encode()
    document = read("a.po", content, Options("en", "de", memory=memory and TranslationMemory(memory)))
    catalogue = pofile.read_po(io.BytesIO(written(document, (model(one.text) for one in document.segments))))
    assert catalogue.charset == "utf-8"
    [_, only] = catalogue
    return only.string, bool(only.user_comments)


def message(source, model):
    return json.loads(translated("a.json", json.dumps([source]), model))[0]


def test_in_a_po_file_only_the_empty_entries_change_and_they_become_fuzzy():
    expected = PO.replace("#, c-format", "#, fuzzy, c-format")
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
        ("pl", ["2", "5"]),
        ("is", ["21", "2"]),
        ("hsb", ["101", "2", "3", "5"]),
    ],
)
def test_a_template_gets_the_plural_forms_of_the_target_language(language, forms):
    """The stand-in for a model spells the number that it was shown, so each form tells which it was."""

    def model(segment):
        return f"{segment} {'x' * int(segment.split()[0])}" if segment[0].isdigit() else segment

    output = translated("a.pot", TEMPLATE, model, language)
    catalogue = pofile.read_po(io.StringIO(output))
    assert (str(catalogue.locale), catalogue.charset, catalogue.num_plurals) == (
        language,
        "utf-8",
        len(forms) + (language == "pl"),  # Its first form is the plain singular.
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
        ("%s has %d", "%1$s hat %2$d", "%s hat %d"),
        ("%s has %d", "%2$d hat %1$s", "%s hat %d"),
        ("%1$s has %2$d", "%2$d hat %1$s", "%2$d hat %1$s"),
        ("%(a)s in {b}", "{b} in %(a)s", "{b} in %(a)s"),
        ("%PRODUCTNAME and $(ARG1)", "$(ARG1) und %PRODUCTNAME", "$(ARG1) und %PRODUCTNAME"),
        ("all of %s", "100 % von %s {x} %d", "100 %% von %s x d"),
        ("50%off", "50 % für 5 $", "50 % für 5 $"),
        ("of {x}", "d'{x}", "d’{x}"),
        ("lost %s", "weg", "lost %s"),
        ("{n, select, other {of {x}}}", "d'{x}", "{n, select, other {d’{x}}}"),
        ("{g, select, other {#1 dog}}", "Hund #1", "{g, select, other {Hund #1}}"),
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


def test_directives_that_change_places_are_numbered_in_c_and_doubted_elsewhere():
    def swap(_):
        return "%2$s: %1$d%% fertig"

    assert entry("%d%% done, %s", swap) == ("%2$s: %1$d%% fertig", False)
    assert entry("%d%% done, %s", swap, flags="") == ("%d: %s%% fertig", True)


@pytest.mark.parametrize("source", [r"a bell\a", r"\033[1m bold", "a % d", "{n, plural, one {broken}"])
def test_an_entry_that_would_break_stays_empty_with_a_note(source):
    assert entry(source, str.upper, flags="#, c-format\n" * ("%" in source)) == ("", True)


def test_a_whole_message_is_found_in_the_memory_and_left_as_it_is_stored():
    memory = {"%s has %d": "%2$d hat %1$s", "One. Two.": "100% eins"}
    assert entry("%s has %d", str.upper, memory=memory) == ("%2$d hat %1$s", False)
    assert entry(r"One.\nTwo.\n", str.upper, flags="", memory=memory) == ("100% eins\n", False)
    wrapped = entry(f"{'a' * 40}\\nb\\n", str.upper, memory={f"{'a' * 40} b": "eins zwei drei vier"})
    assert wrapped == ("eins zwei\ndrei vier\n", False)


@pytest.mark.parametrize(
    ("charset", "word"), [("KOI8-R", "Файл"), ("ISO-8859-1", "Öffnen"), ("CP1250", "Żółw")]
)
def test_a_catalogue_in_an_older_charset_keeps_its_translations(charset, word):
    content = PO.replace("UTF-8", charset).replace("Öffnen", word).encode(charset)
    assert [target for *_, target in po.pairs(read_po(text_of(content)))] == [word]
    assert translated("a.po", content) == translated("a.po").replace("Öffnen", word)


def test_icu_branches_with_inline_codes_are_translated_in_xliff():
    branches = '{N, plural, =0 {no dogs} other {<x id="9"/> dogs}}'
    output = translated(
        "a.xlf", XLIFF_1.replace("Save &amp; go", branches), lambda text: text.replace("dogs", "Hunde")
    )
    assert f">{branches.replace('dogs', 'Hunde')}</target>" in output


def test_an_id_stays_and_a_label_under_that_key_does_not():
    source = '{"id": "app.title", "user": {"id": "User ID"}}'
    assert translated("a.json", source) == source.replace("User ID", "USER ID")


def test_a_po_file_may_mix_its_line_ends():
    assert translated("a.po", PO.replace("\n\n", "\r\n\r\n")) == translated("a.po")
