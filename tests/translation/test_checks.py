"""The checks, with the embedded model's record and with none, and what the translator makes of them.

All sentences are model-written.
"""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import html

import hubmt
from hubmt.engines.backend import Hypothesis
from hubmt.text.marking import marked
from hubmt.text.segment import Problem, Segment
from hubmt.translation.checks import Checker
from hubmt.translation.steps import STEPS, run_steps


def problems(source, translation, languages=("en", "de"), **fields):
    return list(map(str, Checker(*languages).problems(Segment((source,), **fields), Segment((translation,)))))


@pytest.mark.parametrize(
    ("source", "translation", "found"),
    [
        ("Delete %s?", "%d löschen?", ["placeholder: %s", "placeholder: %d"]),
        ("Hello, {name}!", "Hallo, {Name}!", ["placeholder: {name}", "placeholder: {Name}"]),
        ("Press <b>Save</b>.", "Drücke <b>Speichern.", ["placeholder: </b>"]),
        ("It costs 1,250.50 euros.", "Es kostet 1.520,50 Euro.", ["number: 1,250.50"]),
        ("%APP runs. Quit %APP?", "APP läuft. %APP beenden?", ["placeholder: %APP"]),
        ("Take 1.5 mg.", "Nimm 15 mg.", ["number: 1.5"]),
        ("See https://example.org/a.", "Siehe https://beispiel.org/a.", ["name: https://example.org/a"]),
        ("I don't eat fish.", "Ich esse Fisch.", ["missing: don't"]),
        ("Born in 1987, has 3 children.", "3 geboren, hat 1987 Kinder.", ["number: 1987", "number: 3"]),
        ("I eat fish.", "Ich esse keinen Fisch.", ["added: keinen"]),
        ("Start LibreOffice.", "Starte das Freibüro.", ["name: LibreOffice"]),
        ("Open the door", "Open the door", ["untranslated: Open the door"]),
    ],
)
def test_a_change_is_named(source, translation, found):
    assert problems(source, translation) == found


@pytest.mark.parametrize(
    ("source", "translation"),
    [
        ("%s has %d files.", "%2$d Dateien hat %1$s."),
        ("It costs 1,250.50 euros.", "Es kostet 1.250,50 Euro."),
        ("We meet at 2:30 pm.", "Wir treffen uns um 14.30 Uhr."),
        ("It has three legs.", "Es hat 3 Beine."),
        ('<a title="Home">Go</a> to <file>', '<a title="Start">Gehe</a> zu <Datei>'),
        ("It is cold, isn't it?", "Es ist kalt, oder?"),
        ("On 2024-05-17 at 10:00.", "Am 17.05.2024 um 10 Uhr."),
        ("It is cold, isn't it?", "Es ist kalt, nicht wahr?"),
        ("{app} runs. Quit {app}?", "{app} läuft. Beenden?"),
        ("It is not known.", "Es ist unbekannt."),
    ],
)
def test_a_sound_translation_has_no_problem(source, translation):
    assert problems(source, translation) == []


@pytest.fixture(scope="module")
def embedded():
    return hubmt.load()


def learned(translator, source, translation):
    return translator.checker.problems(Segment((source,)), Segment((translation,)))


SOURCE = "Yesterday Okonkwo did not buy 3 apples, because the shop was closed."
SOUND = "Gestern hat Okonkwo nicht 3 Äpfel gekauft, weil der Laden geschlossen war."


@pytest.mark.parametrize(
    ("old", "new", "kind", "words"),
    [
        ("Okonkwo", "Okabayashi", "name", "Okonkwo"),
        ("3", "8", "number", "3"),
        ("3", "vier", "number", "3"),
        ("nicht ", "", "missing", "not"),
        (", weil der Laden geschlossen war", "", "missing", "because the shop was closed"),
        (" war.", " war, und meine Schwester spielt gern Klavier.", "added", "Schwester spielt gern Klavier"),
        (
            "weil der Laden geschlossen war",
            "because the shop was closed",
            "untranslated",
            "the shop was closed",
        ),
    ],
)
def test_the_record_finds_damage_and_gives_its_words(embedded, old, new, kind, words):
    assert any(
        one.kind == kind and words in one.text for one in learned(embedded, SOURCE, SOUND.replace(old, new))
    )


def test_a_name_that_changed_in_one_of_two_places_is_found(embedded):
    source, sound = "Start Calc, and then close Calc.", "Starte Calc und schließe dann Calc."
    assert learned(embedded, source, sound) == ()
    assert ("name", "Calc") in learned(embedded, source, sound.replace("Calc", "Okonkwo", 1))


def test_a_first_word_that_is_left_untranslated_is_no_name(embedded):
    assert ("untranslated", "Born 1987") in learned(
        embedded, "Born 1987, has 3 cats", "Born 1987, hat 3 Katzen"
    )


def test_the_record_passes_sound_translations(embedded):
    for source, translation in {
        SOURCE: SOUND.replace("3", "drei"),
        "She flew to Germany on Monday.": "Sie flog am Montag nach Deutschland.",
        "We met Valentina Tereshkova.": "Wir trafen Walentina Tereschkowa.",
        "He had 3 children in 1987.": "1987 hatte er 3 Kinder.",
    }.items():
        assert learned(embedded, source, translation) == ()


@settings(max_examples=150, deadline=None, derandomize=True)
@given(*[st.lists(st.sampled_from([*"aÉİß猫1٣ ,.:%{}<>/&'\n", "not ", "Tom", "<b>", "%s"])).map("".join)] * 2)
def test_any_two_texts_are_checked_and_marked_as_text(embedded, source, translation):
    found = learned(embedded, source, translation)
    assert all(one.text.strip() for one in found)
    for text in (source, translation):
        page = html.fragment_fromstring(f"<p>[{marked(text, found, text == source)}]</p>")
        assert (page.text_content(), {one.tag for one in page} - {"mark"}) == (f"[{text}]", set())


def test_only_whole_words_are_marked_and_on_their_own_side():
    found = [Problem("number", "3"), Problem("missing", "Hund"), Problem("added", "sehr laut")]
    assert marked("13 Hund, 3 sehr <i> laut", found, is_source=False) == (
        "13 Hund, <mark>3</mark> <mark>sehr &lt;i&gt; laut</mark>"
    )


def translated(translator, source, hypotheses):
    """Translate with a search that gives what `hypotheses` makes of the text that it reads."""

    def search(_, texts):
        return [
            [Hypothesis(own, -0.1 - at / 100) for at, own in enumerate(hypotheses(text))] for text in texts
        ]

    [[best]] = run_steps(STEPS, replace(translator._context, search=search), [Segment((source,))])
    return best


def test_a_hypothesis_with_no_problem_is_preferred_and_what_remains_makes_a_doubt(embedded):
    source, wrong, right = "I do not eat fish.", "Ich esse Fisch.", "Ich esse keinen Fisch."
    best = translated(embedded, source, lambda _: [wrong, right])
    assert (best.text, best.problems) == (right, ())
    best = translated(embedded, source, lambda _: [wrong, "Ich esse den Fisch."])
    assert (best.text, best.problems[0], best.is_doubtful) == (wrong, ("missing", "not"), True)


def test_a_garbled_name_is_translated_again_out_of_the_models_sight(embedded):
    def garbling(text):
        return ["Ich wohne in \x11." if "\x11" in text else "Ich wohne in Quaxelburg."]

    best = translated(embedded, "I live in Quixbury.", garbling)
    assert (best.parts, best.problems) == (("Ich wohne in Quixbury.",), ())


def test_a_word_that_only_may_be_a_name_is_not_left_untranslated(embedded):
    def garbling(text):
        return ["Wähle \x11 im Menü." if "\x11" in text else "Wähle Quaxel im Menü."]

    best = translated(embedded, "Choose Stroke in the menu.", garbling)
    assert (best.text, best.problems[0]) == ("Wähle Quaxel im Menü.", ("name", "Stroke"))
