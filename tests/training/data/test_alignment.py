import random
import re

import pytest

from hubmt.training.data.alignment import Alignment
from hubmt.training.data.alterations import Alterations
from hubmt.training.data.terms import TermTeacher

WORDS = [
    f"{one}{other}" for one in ("bal", "cor", "dun", "fim", "gus", "hex", "jol", "kip") for other in "aeiouyz"
]


def translation(source):
    """Each word is spelt backwards with an ending, in reverse order, and two words make one compound."""
    return " ".join(f"{word[::-1]}en" for word in source.replace("page break", "pagebreak").split()[::-1])


@pytest.fixture(scope="module")
def alterations():
    rng = random.Random(0)
    sources = [" ".join(rng.sample([*WORDS, "page break"], rng.randint(2, 7))) for _ in range(1500)]
    return Alterations([(source, translation(source)) for source in sources], [])


def test_matching_phrases_are_found_whatever_their_order(alterations):
    target = translation(source := "bala page break cori dunu")
    places = alterations.aligner.align(source, target).phrases(2)
    found = {source[slice(*here)]: target[slice(*there)] for here, there in places}
    assert found == {one: translation(one) for one in ("bala", "page break", "cori", "dunu", "cori dunu")}


@pytest.mark.parametrize(("gap", "linked"), [(" ", 2), ("", 0)])
@pytest.mark.parametrize("way", [1, -1])
def test_a_clause_without_spaces_is_not_taken_for_a_word(gap, linked, way):
    rng, signs = random.Random(0), {word: chr(0x4E00 + at) for at, word in enumerate(WORDS)}
    lines = [rng.sample(WORDS, 2) for _ in range(500)]
    pairs = [(" ".join(words), gap.join(map(signs.get, words)))[::way] for words in lines]
    assert len(Alterations(pairs, []).aligner.align(*pairs[0]).links) == linked


def test_a_swap_takes_no_number_or_placeholder_along(alterations):
    def with_item(source, target):  # It lies between other words on each side.
        return source.replace(" ", " %1 ", 1), target.replace(" ", " %1 ", 1)

    marked = Alterations([with_item(*pair) for pair in alterations.sample], [])
    swapped = [
        marked.swap_phrases(*pair, random.Random(seed)) for seed, pair in enumerate(marked.sample[:200])
    ]
    assert len({*swapped} - {*marked.sample}) > 150
    assert {text.count("%1") for pair in swapped for text in pair} == {1}


def test_markup_goes_around_a_phrase_and_its_translation(alterations):
    for seed, pair in enumerate(alterations.sample[:100]):
        marked = alterations.add_markup(*pair, random.Random(seed))
        here, there = (re.findall("\x11 (.*) \x12", text) for text in marked)
        assert list(map(translation, here)) == there
    assert here


def test_every_word_of_a_term_may_lose_its_ending():
    pairs = [("saved views", "gespeicherten Ansichten"), ("saved view", "gespeicherte Ansicht")]
    teacher = TermTeacher([pairs[0][1], *[pairs[1][1]] * 2])
    alignment = Alignment([(0, 5), (6, 11)], [(0, 13), (14, 23)], [(0, 0), (1, 1)])
    shown = [teacher.annotate(*pairs[0], alignment, random.Random(seed))[0] for seed in range(100)]
    assert "\x15 saved views\x16 gespeicherte Ansicht\x17" in shown


def test_a_term_shows_what_the_target_has_even_where_that_is_not_the_usual_word(alterations):
    unusual = total = 0
    for seed, pair in enumerate(alterations.sample[:200]):
        source, target = alterations.add_terms(*pair, random.Random(seed))
        assert re.sub("\x15|\x16[^\x17]*\x17", "", source).strip() == pair[0]
        for term, shown in re.findall("\x15 (.*?)\x16 (.*?)\x17", source):
            assert shown[:-3] in target
            unusual, total = unusual + (shown[:-3] not in translation(term)), total + 1
    assert total > 200
    assert 0.1 < unusual / total < 0.4
