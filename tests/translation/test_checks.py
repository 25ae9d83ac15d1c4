"""The checks that need no record. All sentences are model-written."""

import pytest

from hubmt.text.segment import Segment
from hubmt.translation.checks import Checker


def problems(source, translation, languages=("en", "de"), **fields):
    return list(map(str, Checker(*languages).problems(Segment((source,), **fields), Segment((translation,)))))


@pytest.mark.parametrize(
    ("source", "translation", "found"),
    [
        ("Delete %s?", "%d löschen?", ["placeholder: %s", "placeholder: %d"]),
        ("Hello, {name}!", "Hallo, {Name}!", ["placeholder: {name}", "placeholder: {Name}"]),
        ("Press <b>Save</b>.", "Drücke <b>Speichern.", ["placeholder: </b>"]),
        ("It costs 1,250.50 euros.", "Es kostet 1.520,50 Euro.", ["number: 1,250.50"]),
        ("Take 1.5 mg.", "Nimm 15 mg.", ["number: 1.5"]),
        ("See https://example.org/a.", "Siehe https://beispiel.org/a.", ["name: https://example.org/a"]),
        ("I don't eat fish.", "Ich esse Fisch.", ["missing: don't"]),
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
        ("It is not known.", "Es ist unbekannt."),
    ],
)
def test_a_sound_translation_has_no_problem(source, translation):
    assert problems(source, translation) == []
