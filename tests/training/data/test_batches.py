import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hubmt.corpus.encode.pairs import Pairs
from hubmt.corpus.options import ReadOptions
from hubmt.corpus.reader import read_corpus
from hubmt.families.own import OWN
from hubmt.families.own_vocabulary import learn_bpe
from hubmt.loading.folders import find_model
from hubmt.loading.pytorch import read_tokenizer
from hubmt.training.data.batches import BatchOrder
from hubmt.training.data.text import encode_corpus
from hubmt.training.recipe.settings import Recipe


@pytest.fixture(scope="module")
def tokenizer():
    return learn_bpe(["a a"], 300)


def pairs_of(tokenizer, lengths):
    sides = [pa.array(["a " * words for words in side]) for side in zip(*lengths, strict=True)]
    return Pairs([OWN.encode(side, tokenizer, "source") for side in sides], 0, max_tokens=25)


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(1, 30), st.integers(1, 30)), max_size=80), st.integers(1, 300))
def test_an_epoch_holds_each_pair_within_the_limit_once_and_whole(tokenizer, lengths, batch_tokens):
    lengths = [(1, 1), *lengths]
    pairs = pairs_of(tokenizer, lengths)
    order, seen = BatchOrder(pairs, Recipe(batch_tokens=batch_tokens)), []
    for step in range(order.steps_an_epoch, 2 * order.steps_an_epoch):
        batch = pairs.batch(order[step], "cpu")
        words = [((side != 0).sum(1) - 1).tolist() for side in (batch.source, batch.target)]
        assert sum(np.maximum(*words) + 1) <= batch_tokens + 25
        seen += zip(*words, strict=True)
    assert sorted(seen) == sorted(pair for pair in lengths if max(pair) < 25)
    assert pairs.too_long == len(lengths) - len(seen)


def test_batches_by_sentence_count_have_that_many_but_for_one(tokenizer):
    order = BatchOrder(pairs_of(tokenizer, [(row % 9, 1) for row in range(50)]), Recipe(batch_sentences=16))
    batches = [order[step] for step in range(order.steps_an_epoch)]
    assert sorted(map(len, batches)) == [2, 16, 16, 16]
    assert sorted(np.concatenate(batches)) == list(range(50))


def test_real_batches_have_little_padding_and_differ_between_epochs(multi30k):
    corpus = read_corpus(multi30k / "train", ReadOptions("en", "de"))
    pairs = Pairs(encode_corpus(corpus, OWN, read_tokenizer(find_model("en-de"))), 0, 128)
    order = BatchOrder(pairs, Recipe(batch_tokens=2048))
    batches = [pairs.batch(order[step], "cpu") for step in range(order.steps_an_epoch)]
    sides = [side for batch in batches for side in (batch.source, batch.target)]
    assert sum((side == 0).sum() for side in sides) < 0.05 * sum(side.numel() for side in sides)
    assert set(order[0]) != set(order[order.steps_an_epoch])
