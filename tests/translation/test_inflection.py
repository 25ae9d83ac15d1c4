import pytest

import hubmt
from hubmt.translation.inflection import by_analogy


@pytest.mark.parametrize(
    ("term", "usual", "sentence", "expected"),
    [
        ("rote Karte", "Grüne Seite.", "Mit den grünen Seiten.", "roten Karten"),
        ("nowa karta", "stara strona", "Otwórz starą stronę", "nową kartę"),
        ("roter Stein", "Grüne Seite.", "Mit den grünen Seiten.", "roter Stein"),
        ("rote Karte", "Grüne Seite.", "Mit anderen Worten.", "rote Karte"),
        ("rote Karte", "Grünseite", "Mit den Grünseiten.", "rote Karte"),
    ],
)
def test_a_term_takes_the_endings_of_words_that_end_alike(term, usual, sentence, expected):
    assert by_analogy(term, usual, sentence) == expected


@pytest.mark.parametrize("term", ["gespeicherte Ansicht", "gesicherte Übersicht"])
def test_the_embedded_model_inflects_a_term_of_several_words(term):
    texts = ["Delete all saved views.", "The name of the saved view is too long."]
    plural, singular = hubmt.load().translate(texts, glossary={"saved view": term})
    adjective, noun = term.split()
    assert f"{adjective}n {noun}en" in plural
    assert f"der {adjective}n {noun} " in singular
