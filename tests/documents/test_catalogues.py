"""PO, XLIFF and JSON files: what is kept, what is marked for review, and what is counted."""

import gettext
import io

import pytest
from babel.messages import mofile, pofile
from catalogue_samples import (
    POLISH,
    capitals,
    po_entry,
    po_file,
    po_messages,
    run,
    saying,
    with_count,
    xliff_file,
    xliff_targets,
    xliff_unit,
)
from document_samples import JSON, PO, TEXTS, XLIFF_1, shown
from lxml import etree

from hubmt.documents import DocumentError
from hubmt.documents.messages import DOUBT

TEMPLATE = PO.replace("UTF-8", "CHARSET").replace("Language: de", "Language: ")
TEMPLATE = TEMPLATE.replace("nplurals=2; plural=(n != 1)", "nplurals=INTEGER; plural=EXPRESSION")


def test_in_a_po_file_only_the_empty_entries_change_and_they_become_fuzzy():
    expected = PO.replace("#, c-format", "#, fuzzy, c-format")
    for old, new in [
        ("msgstr", "CANNOT OPEN %s: %d ERRORS\\n"),
        ("msgstr[0]", "ONE FILE"),
        ("msgstr[1]", "%d FILES"),
    ]:
        head, _, tail = expected.rpartition(f'{old} ""')
        expected = f'{head}{old} "{new}"{tail}'
    output, tally = run("a.po", PO)
    assert output == run("a.po", expected)[0] == expected
    assert (tally.translated, tally.passed_over) == (
        3,
        {"already translated": 1, "waiting for review": 1},
    )


def test_the_flag_goes_to_its_own_entry_and_before_the_previous_source():
    before = '#, fuzzy\n#~ msgid "Old"\n#~ msgstr "Alt"\n\n#: a.c:1\n'
    output, _ = run("a.po", po_file(f'{before}#| msgid "b"\nmsgid"a"\nmsgstr ""'))
    assert output == po_file(f'{before}#, fuzzy\n#| msgid "b"\nmsgid"a"\nmsgstr "A"')


def test_every_escape_of_gettext_is_read_and_written():
    output, _ = run("a.po", po_file(r'msgid "\033a\a \"b\" \\n\t\303\251" msgstr ""'))
    assert output.endswith(r'msgstr "\033A\a \"B\" \\N\tÉ"' + "\n")


@pytest.mark.parametrize(
    ("language", "counts"), [("de", []), ("ja", []), ("pl", [2, 5]), ("is", [21, 2]), ("hsb", [101, 2, 3, 5])]
)
def test_a_template_gets_the_plural_forms_of_the_target_language(language, counts):
    output, tally = run("a.pot", TEMPLATE, with_count, language)
    catalogue = pofile.read_po(io.StringIO(output))
    assert (str(catalogue.locale), catalogue.charset) == (language, "utf-8")
    assert tally.translated == 1 + catalogue.num_plurals
    mofile.write_mo(compiled := io.BytesIO(), catalogue, use_fuzzy=True)
    ngettext = gettext.GNUTranslations(io.BytesIO(compiled.getvalue())).ngettext
    expected = {count: f"%d FILES ={count}" for count in counts} or {2: "%d FILES"}
    assert {count: ngettext("One file", "", count) for count in expected} == expected


def test_a_form_whose_number_cannot_be_shown_is_doubtful():
    entry = 'msgid "%d of %d file"\nmsgid_plural "%d of %d files"\nmsgstr[0] ""'
    assert DOUBT in run("a.po", po_file(entry, language="pl", rule=POLISH), language="pl")[0]
    assert DOUBT not in run("a.po", po_file(entry))[0]


@pytest.mark.parametrize(
    ("name", "doubted"), [("a.po", "One file"), ("a.xlf", "Save & go"), ("b.xlf", "Press")]
)
def test_a_doubtful_entry_gets_a_note(name, doubted):
    content = TEXTS[name].replace('Press <pc id="1">the key</pc> for <ph id="2"/> now', "Press")
    assert DOUBT not in run(name, content)[0]
    assert run(name, content, doubtful={doubted})[0].count(DOUBT) == 1


def test_an_entry_that_would_break_stays_empty_with_a_note():
    [message] = po_messages(run("a.po", po_file(po_entry("{n, plural, one {broken}")))[0])
    assert (message.string, message.fuzzy, message.user_comments) == ("", False, [DOUBT])


@pytest.mark.parametrize(
    ("charset", "word"), [("KOI8-R", "Файл"), ("ISO-8859-1", "Öffnen"), ("CP1250", "Żółw")]
)
def test_a_catalogue_in_an_older_charset_keeps_its_translations(charset, word):
    content = PO.replace("UTF-8", charset).replace("Öffnen", word).encode(charset)
    assert run("a.po", content)[0] == run("a.po", PO)[0].replace("Öffnen", word)


def test_in_a_po_file_with_old_mac_line_ends_a_comment_hides_no_entry():
    catalogue = po_file(po_entry("dog", flag="c-format"))
    assert run("a.po", catalogue.replace("\n", "\r")) == run("a.po", catalogue)


def test_a_po_file_may_mix_its_line_ends():
    mixed = run("a.po", PO.replace('"Öffnen"\n', '"Öffnen"\r\n'))[0]
    assert mixed == run("a.po", PO)[0].replace('"Öffnen"\n', '"Öffnen"\r\n') != run("a.po", PO)[0]


@pytest.mark.parametrize(
    ("name", "states"), [("a.xlf", ["needs-review-translation", "final"]), ("b.xlf", ["translated", "final"])]
)
def test_xliff_gets_targets_for_review_with_the_sources_inline_codes(name, states):
    output, tally = run(name, TEXTS[name])
    root = etree.fromstring(output.encode())
    first, kept, *others = root.iter("{*}target")
    assert (list(first.itertext()), kept.text) == (["PRESS ", "THE KEY", " FOR ", " NOW"], "Öffnen")
    assert [(one.tag, one.attrib) for one in first] == [(one.tag, one.attrib) for one in first.getprevious()]
    assert root.xpath("//@state")[:2] == states
    assert [one.text for one in others] == ["SAVE & GO"] * (name == "a.xlf")
    assert root.xpath("//@target-language | //@trgLang") == ["de"]
    assert tally.passed_over == {"already translated": 1, 'marked translate="no"': 1}


def test_inline_elements_go_where_the_translation_puts_them():
    output, _ = run(
        "a.xlf", XLIFF_1, lambda one: saying(2, " <mit> ", 0, "Taste", 1)(one) if one.parts[1:] else "a"
    )
    assert xliff_targets(output)[0] == '<x id="2"/> &lt;mit&gt; <g id="1">Taste</g>'


def test_inline_elements_that_share_an_id_keep_their_own_content_which_is_counted():
    source = '<ph id="1">a</ph> or <ph id="1"><sub>b</sub></ph>'
    output, tally = run("a.xlf", xliff_file(xliff_unit(source)))
    assert (xliff_targets(output), tally.passed_over.total()) == ([source.replace("or", "OR")], 1)


@pytest.mark.parametrize(("space", "segment"), [("default", "a dog"), ("preserve", "a\n  dog")])
def test_the_indentation_of_xml_divides_no_sentence(space, segment):
    assert shown("a.xlf", xliff_file(xliff_unit("a\n  dog"), f'xml:space="{space}"')) == [segment]


def test_angulars_tags_are_pairs_and_its_values_are_placeholders():
    source = '<x id="START_LINK"/>see<x id="CLOSE_LINK"/><x id="LINE_BREAK" ctype="lb"/>and <x id="PH"/>'
    assert shown("a.xlf", xliff_file(xliff_unit(source))) == ["(see)/and *"]


def test_a_target_that_copies_its_source_stays_and_the_tally_says_why():
    content = xliff_file(xliff_unit("a dog", "<target>a dog</target>"))
    output, tally = run("a.xlf", content)
    assert (output, tally.translated) == (content, 0)
    assert "copy of the source" in str(tally)


@pytest.mark.parametrize(
    ("target", "first"),
    [
        ("", "A DOG."),
        ('<target><mrk mtype="seg" mid="1"/> <mrk mtype="seg" mid="2"/></target>', "A DOG."),
        ('<target><mrk mtype="seg" mid="1">Hund.</mrk> <mrk mtype="seg" mid="2"/></target>', "Hund."),
        ('<target><mrk mtype="seg" mid="1">Hund.</mrk> </target>', "Hund."),
    ],
)
def test_each_empty_segment_of_a_unit_is_filled(target, first):
    marked = '<mrk mtype="seg" mid="1">{}</mrk> <mrk mtype="seg" mid="2">{}</mrk>'
    unit = xliff_unit(
        "A dog. A cat.", f"<seg-source>{marked.format('A dog.', 'A cat.')}</seg-source>{target}"
    )
    assert xliff_targets(run("a.xlf", xliff_file(unit))[0]) == [marked.format(first, "A CAT.")]


@pytest.mark.parametrize(
    ("language", "rule", "expected"),
    [
        ("pl", "nplurals=INTEGER; plural=EXPRESSION;", ["%d CAT", "%d CATS =2", "%d CATS =5"]),
        ("fr", "nplurals=2; plural=(n &gt; 1);", ["%d CAT", "%d CATS"]),
        ("tr", "nplurals=1; plural=0;", ["%d CATS"]),
    ],
)
def test_an_xliff_plural_gets_a_unit_for_each_form_of_the_files_rule(language, rule, expected):
    header = xliff_unit(f"Plural-Forms: {rule}\n").replace(" id=", ' restype="x-gettext-domain-header" id=')
    units = xliff_unit("%d cat", name="n[0]") + xliff_unit("%d cats", name="n[1]")
    content = xliff_file(f'{header}<group restype="x-gettext-plurals">{units}</group>')
    output, _ = run("a.xlf", content, with_count, language)
    assert xliff_targets(output) == expected
    assert ('id="n[2]"' in output) == (language == "pl")


def test_xliff_names_the_syntax_of_its_messages():
    content = xliff_file(xliff_unit("The user {0}"), 'datatype="javapropertyresourcebundle"')
    assert xliff_targets(run("a.xlf", content, saying("L'ami ", 0))[0]) == ["L''ami {0}"]


def test_icu_branches_with_inline_codes_are_translated_in_xliff():
    source = 'see {N, plural, one {a dog} other {<x id="9"/> dogs}}'
    expected = '{N, plural, one {SEE A DOG} other {SEE <x id="9"/> DOGS}}'
    assert xliff_targets(run("a.xlf", xliff_file(xliff_unit(source)))[0]) == [expected]


def test_in_json_only_the_messages_change():
    expected = JSON.replace("Open ", "OPEN ").replace('"one"', '"ONE"')
    assert run("a.json", JSON, capitals)[0].partition('"count"')[0] == expected.partition('"count"')[0]
    extension = '{"hi": {"message": "hi $NAME$", "description": "a", "placeholders": {"name": {"b": "c"}}}}'
    assert run("a.json", extension)[0] == extension.replace("hi $", "HI $")


def test_notes_for_translators_and_the_names_of_icons_stay_and_are_counted():
    source = '{"a": {"string": "dog", "context": "a cat"}, "icon": "arrow-left", "b": {"context": "dog"}}'
    output, tally = run("a.json", source)
    assert (output, tally.passed_over) == (source.replace("dog", "DOG"), {"notes and ids": 2})


def test_an_id_stays_and_a_label_under_that_key_does_not():
    source = '{"id": "app.title", "user": {"id": "User ID"}}'
    assert run("a.json", source)[0] == source.replace("User ID", "USER ID")


def test_a_json_file_names_its_new_language():
    source = '{"@@locale": "en_US", "lang": "en", "language": "english", "a": "en"}'
    expected = '{"@@locale": "pt_BR", "lang": "pt-BR", "language": "ENGLISH", "a": "EN"}'
    assert run("a.arb", source, language="pt-BR")[0] == expected
    with pytest.raises(DocumentError, match="names the language 'fr'"):
        run("a.arb", '{"@@locale": "fr"}')
