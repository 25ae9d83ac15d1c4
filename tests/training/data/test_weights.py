import random
from string import ascii_lowercase

import pytest

from hubmt.corpus.store import Corpus
from hubmt.training.data.mixture import Mixture
from hubmt.training.recipe.settings import Recipe


def text(topic, lines, seed=0):
    words, rng = random.Random(topic), random.Random(seed)
    known = ["".join(words.choices(ascii_lowercase, k=4)) for _ in range(60)]
    return [" ".join(rng.choices(known, k=rng.randint(3, 15))) for _ in range(lines)]


@pytest.fixture
def sizes(corpus_of):
    """The pairs that each of some corpora gives to an epoch beside 500 on law."""

    def stored(sources, targets=None):
        return corpus_of(sources, targets or [source[::-1] for source in sources])

    def an_epoch(*corpora):
        others = {"mix": Corpus.joined([stored(*corpus) for corpus in corpora])}
        mixture = Mixture(stored(text("law", 500, seed=9)), others, Recipe(), None)
        return [part.an_epoch for part in mixture.parts[1:]]

    return an_epoch


def test_a_large_corpus_does_not_swamp_a_small_one(sizes):
    large, small = sizes([text("law", 20_000)], [text("law", 200, seed=1)])
    assert 490 <= large + small <= 500
    assert 50 < small < large / 2  # By size alone it would have 5.


def test_a_tiny_corpus_is_seen_twice_at_most(sizes):
    assert sizes([text("law", 2000)], [text("law", 10, seed=1)])[1] <= 20


def test_a_corpus_like_the_users_counts_for_more_but_the_other_is_not_dropped(sizes):
    like, unlike = sizes([text("law", 1000)], [text("sport", 1000)])
    assert like > 3 * unlike > 150


@pytest.mark.parametrize("targets", [text("law", 1000, seed=5), text("law", 1000, seed=1)])
def test_a_corpus_that_is_out_of_step_or_untranslated_counts_for_almost_nothing(sizes, targets):
    sound, broken = sizes([text("law", 1000)], [text("law", 1000, seed=1), targets])
    assert broken < sound / 20
