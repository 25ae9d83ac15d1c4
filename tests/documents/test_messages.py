"""A message is read as text and codes, and still works when it is written again."""

import json
import time

import pytest
from catalogue_samples import (
    capitals,
    in_json,
    in_po,
    po_entry,
    po_file,
    po_messages,
    run,
    saying,
    with_count,
)
from hypothesis import given
from hypothesis import strategies as st
from pyicumessageformat import Parser

from hubmt.documents import Options, read
from hubmt.text.segment import Code


def segments(message, language="de"):
    return read("a.json", json.dumps([message]).encode(), Options("en", language)).segments


@pytest.mark.parametrize(
    "template",
    [
        *(
            "open %s as %d",
            "open %1$s as %2$@",
            "open %(name)s",
            "open %<name>s for %<sum>.2f",
            "open %-5ld",
        ),
        *("open {name} as {}", "open {{name}} as {{{raw}}}", "open %{name} as ${path}", "open $name$ as $1"),
        *(
            "open %PRODUCTNAME as $(arg)",
            'open $t(apples, {"count": {{n}} }) as',
            "open @:menu.file as :name",
        ),
        *(
            "{0} open|{1} open as|[2,*] :count open",
            "open | as",
        ),
        *("open %title as !link", "open %name% as ~A", "open @:(my.file) as @name", "%sopen as%s"),
        *("open |name| as *|name|*", "open <code>my file</code>"),
        *("open {n, number, percent}", "open 100%% as %s"),
    ],
)
def test_only_the_words_of_a_message_change(template):
    expected = template.replace("open", "OPEN").replace(" as", " AS").replace("for", "FOR")
    assert in_json(template) == in_po(template) == expected.replace("|as", "|AS")


@pytest.mark.parametrize(
    "text", ["50%er", "[y|n] --a=b|c", "100 % of it", "an add-on - at $5.00", "note:this (and/or that)"]
)
def test_words_beside_a_sign_are_no_code(text):
    assert [one.parts for one in segments(text)] == [(text,)]


@pytest.mark.parametrize(
    "value",
    [
        "ltr",
        "dd/MM/yyyy",
        "dd MMM yyyy",
        "h:mm a",
        "MMMM Do, YYYY",
        "#ffeedd",
        "Y-m-d H:i:s",
        "true",
        "Arial, sans-serif",
    ],
)
def test_a_setting_stays_and_is_counted(value):
    output, tally = run("a.json", json.dumps([value, "Add my day", "[Address]"]))
    assert (json.loads(output), tally.passed_over.total()) == ([value, "ADD MY DAY", "[ADDRESS]"], 1)


@pytest.mark.parametrize(
    ("flag", "source", "answer", "expected"),
    [
        ("java-format", "The user {0} left", ("L'utilisateur ", 0), "L''utilisateur {0}"),
        ("java-format", "It''s {0}", ("C'est ", 0), "C''est {0}"),
        ("csharp-format", "The user {0} left", ("L'utilisateur ", 0), "L'utilisateur {0}"),
        ("", "The user {0} left", ("L'utilisateur ", 0), "L’utilisateur {0}"),
        ("", "of {x}", ("l'ami d'", 0), "l'ami d’{x}"),
        ("", "Delete '{x}'?", ("'", 0, "' löschen?"), "'{x}' löschen?"),
        ("", "Delete ''{x}''?", ("'", 0, "' löschen?"), "''{x}'' löschen?"),
        ("", "Type '{'x'}' for it", ("Tapez l'", 0), "Tapez l’'{'x'}'"),
        ("", "all of %s", ("100 % von ", 0), "100 %% von %s"),
        ("c-format", "all", ("100 %",), "100 %%"),
        ("", "all", ("100 %",), "100 %"),
        ("c-format", "%d%% done, %s", (1, ": ", 0, "% fertig"), "%2$s: %1$d%% fertig"),
        ("c-format", "%s has %d", (0, " hat ", 1), "%s hat %d"),
        ("", "%1$s has %2$d", (1, " hat ", 0), "%2$d hat %1$s"),
        ("python-brace-format", "{{a}} is {b}", (0, " ist {a}"), "{b} ist {{a}}"),
    ],
)
def test_text_is_escaped_as_its_syntax_asks(flag, source, answer, expected):
    assert in_po(source, saying(*answer), flag) == expected


def test_the_model_reads_text_without_its_escapes():
    assert [one.text for one in segments("It''s 5%% of ''{x}''")] == ["It's 5% of '{x}'"]


@pytest.mark.parametrize(("flag", "kind"), [("c-format", "placeholder"), ("python-format", "positional")])
def test_directives_may_change_places_only_where_they_can_be_numbered(flag, kind):
    def model(segment):
        return [*segment.parts, *(f" {part.kind}" for part in segment.parts if isinstance(part, Code))]

    assert in_po("%s has %d", model, flag) == f"%s has %d {kind} {kind}"


@pytest.mark.parametrize("added", ["{y}", "{", "|", "$t(y)", "%1"])
def test_a_translation_that_a_program_would_act_on_is_left_out_and_counted(added):
    output, tally = run("a.json", '["of {x}"]', saying("von ", 0, f" {added}"))
    assert (output, tally.passed_over.total()) == ('["of {x}"]', 1)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Delete {n, plural, one {it} other {them}}?", "{n, plural, one {DELETE IT?} other {DELETE THEM?}}"),
        (
            "{n, plural, =0 {no} other {#}} of {g, select, f {hers} other {{who}}}",
            "{n, plural, =0 {{g, select, f {NO OF HERS} other {NO OF {who}}}} "
            "other {{g, select, f {{n, number} OF HERS} other {{n, number} OF {who}}}}}",
        ),
        (
            "{n, plural, one {# dog} other {# dogs}} {n, plural, one {runs} other {run}}",
            "{n, plural, one {# DOG RUNS} other {# DOGS RUN}}",
        ),
        (
            "no. #1 {n, plural, one {dog} other {dogs}}",
            "{n, plural, one {NO. '#'1 DOG} other {NO. '#'1 DOGS}}",
        ),
        ("{g, select, other {#1 dog}}", "{g, select, other {#1 DOG}}"),
        ("{n, plural, offset:1 one {a} other {# b}}", "{n, plural, offset:1 one {A} other {# B}}"),
    ],
)
def test_each_branch_is_translated_inside_its_whole_sentence(source, expected):
    assert in_json(source) == expected
    assert Parser().parse(expected)


def test_each_plural_form_of_the_target_is_one_segment_with_a_number_that_takes_it():
    source = "{n, plural, one {# file in {dir}} other {{n} files in {dir}}}"
    assert len(segments(source, "pl")) == 4
    assert in_json(source, with_count, language="pl") == (
        "{n, plural, one {# FILE IN {dir}} few {{n} FILES IN {dir} =2} many {{n} FILES IN {dir} =5} "
        "other {{n} FILES IN {dir}}}"
    )


@pytest.mark.parametrize(("language", "first"), [("de", "#TH =27"), ("fr", "#ST =1"), ("sv", "#ST =21")])
def test_an_ordinal_is_shown_with_a_number_that_takes_its_form(language, first):
    output = in_json("{n, selectordinal, one {#st} other {#th}}", with_count, language=language)
    assert output == f"{{n, selectordinal, one {{{first}}} other {{#TH =27}}}}"


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("{n, plural, one {broken}", "broken"),
        ("See {0,choice,0#no files|1#one file}", "Java"),
        ("See $1 {{PLURAL:$1|file|files}}", "MediaWiki"),
        ("{n, plural, other {a}} b}", "broken"),
        ("{n, plural, offset:1 other {# a}} {g, select, other {b}}", "offset"),
        ("".join(f"{{g{at}, select, a {{a}} other {{b}}}}" for at in range(40)), "too many"),
    ],
    ids=range(6),
)
def test_a_message_that_cannot_be_spelled_out_stays_empty_and_is_counted(source, reason):
    output, tally = run("a.po", po_file(po_entry(source), po_entry("a dog")))
    assert [one.string for one in po_messages(output)] == ["", "A DOG"]
    assert reason in str(tally)


def rendered(nodes, values):
    """Format a message that another parser has read."""
    text = ""
    for node in nodes:
        if isinstance(node, dict) and "options" in node:
            branch = {1: "one", 2: "other"}[values[node["name"]]]
            text += rendered(node["options"][branch], values)
        else:
            text += node if isinstance(node, str) else str(values[node["name"]])
    return text


def choices(branch):
    kinds = st.sampled_from(["a, plural", "b, plural", "c, select"])
    return st.builds(
        lambda kind, one, other: f"{{{kind}, one {{{one}}} other {{{'# ' * ('plural' in kind)}{other}}}}}",
        kinds,
        branch,
        branch,
    )


WORDS = st.lists(st.sampled_from(["dog ", "it''s ", "'{' ", "{x} ", "''{x}'' "]), max_size=3).map("".join)


@given(st.lists(WORDS | choices(WORDS | choices(WORDS)), max_size=3).map("".join), st.randoms())
def test_an_icu_message_says_what_its_source_says_for_any_values(source, rng):
    values = {name: rng.choice([1, 2]) for name in "abcx"}
    before, after = (rendered(Parser().parse(one), values) for one in (source, in_json(source)))
    assert after == before.upper() or ("{" not in source and after == source.upper())


def test_a_message_that_is_wrapped_is_translated_whole_and_a_table_by_its_rows():
    wrapped = "The first line of this message is full, and so it\n  goes on in the second.\n"
    table = "  one  shows every file in the folder that you name\n  two  hides them"
    assert [one.text for one in segments(wrapped + table)] == [f"{' '.join(wrapped.split())}\n{table}"]
    expected = "THE FIRST LINE OF THIS MESSAGE IS\n  FULL, AND SO IT GOES ON IN THE SECOND.\n"
    assert in_json(wrapped + table, capitals) == expected + table.upper()


@pytest.mark.parametrize(
    "part",
    [
        "{",
        "'{",
        "%",
        "$t(",
        " ",
        "dd ",
        "{a,",
        "|{1} ",
    ],
)
def test_a_huge_message_takes_linear_time(part):
    started = time.process_time()
    in_json(f"a {part * 10_000}a")
    assert time.process_time() - started < 3
