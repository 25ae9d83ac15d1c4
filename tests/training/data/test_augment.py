import re

import numpy as np
import pyarrow as pa
import pytest

from hubmt.corpus.encode.pairs import Pairs
from hubmt.corpus.store import SIDES
from hubmt.families.own import OWN
from hubmt.loading.folders import find_model
from hubmt.loading.pytorch import read_tokenizer
from hubmt.text.stand_ins import STAND_INS
from hubmt.training.data.augment import Augmenter
from hubmt.training.recipe.settings import Recipe


@pytest.fixture(scope="module")
def altered(toy):
    """Batches of a corpus whose targets spell each word backwards, in reverse order."""
    tokenizer, words = (
        read_tokenizer(find_model("en-de")),
        [dict.fromkeys(s.split()) for s in toy.train_sources],
    )
    sources = [" ".join(f"{word}s" for word in line).upper() for line in words]
    texts = [f"{line}." for line in sources], [f"{line[::-1]}." for line in sources]
    pairs = Pairs(
        [OWN.encode(pa.array(x), tokenizer, side) for x, side in zip(texts, SIDES, strict=True)], 0, 128
    )

    def batch(step, share, **settings):
        no_entries = np.zeros(len(pairs.lengths), bool)
        recipe = Recipe(augment=share, **settings)
        new, rows = Augmenter(pairs, OWN, tokenizer, recipe, no_entries)(np.arange(20), step)
        sides = (
            tokenizer.batch_decode(side.padded(rows), skip_special_tokens=True)
            for side in (new.source, new.target)
        )
        return list(zip(*sides, strict=True))

    return batch


def test_about_the_asked_share_of_steps_is_altered_and_each_always_alike(altered):
    plain = altered(0, 0)
    assert 2 <= sum(altered(step, 0.2) != plain for step in range(30)) <= 11
    assert altered(3, 0.99) == altered(3, 0.99) != altered(4, 0.99)


def test_recombined_pairs_are_new_and_still_translations(altered):
    plain, batches = altered(0, 0), [altered(step, 0, recombine=0.99) for step in range(24)]
    assert {len(batch) == len(plain) for batch in batches} == {True, False}  # Swapped, and joined.
    for batch in batches:
        assert len({*batch} - {*plain}) > len(batch) / 2
        for source, target in batch:
            assert sorted(re.findall(r"\w+", source.upper())) == sorted(
                re.findall(r"\w+", target[::-1].upper())
            )


def test_both_sides_get_the_same_items_and_lose_the_same_words(altered, monkeypatch):
    monkeypatch.setattr(
        "hubmt.training.data.augment.WEIGHTS", dict.fromkeys(["noise", "number", "items", "markup"], 1)
    )
    seen = set()
    for source, target in (pair for step in range(12) for pair in altered(step, 0.99)):
        ours, theirs = (text.upper().replace(".", "").split() for text in (source, target))
        assert sorted(ours) == sorted(word[::-1] if word.isalpha() else word for word in theirs)
        assert [sign for sign in source if sign in STAND_INS] == list(
            STAND_INS[: sum(map(source.count, STAND_INS))]
        )
        assert target.rstrip(f" {STAND_INS}").endswith(".") == ("." in source)  # A tag may close after it.
        signs = {"stand-in": STAND_INS[0] in source, "number": any(map(str.isdigit, source))}
        seen |= {
            name
            for name, there in (signs | {"lower": source.islower(), "stop": "." not in source}).items()
            if there
        }
    assert seen == {"stand-in", "number", "lower", "stop"}
