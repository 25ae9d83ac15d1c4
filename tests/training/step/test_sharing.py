import copy
import random

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from hubmt.corpus.encode.pairs import Pairs
from hubmt.families.own import build
from hubmt.families.own_spellings import find_spellings
from hubmt.families.own_vocabulary import learn_bpe
from hubmt.training.data.meanings import find_meanings
from hubmt.training.recipe.settings import Recipe
from hubmt.training.step.optimizer import Optimizer
from hubmt.training.step.sharing import RATE, start_alike

SHAPE = {"architecture": "transformer", "width": 64, "heads": 2, "feed_forward": 24, "encoder_layers": 1}
WORDS = 30


@pytest.fixture(scope="module")
def tokenizer():
    return learn_bpe(["house houses House dog дом дома"] * 2, 400)


@pytest.fixture
def model(tokenizer):
    torch.manual_seed(0)
    return build(SHAPE, vocab_size=len(tokenizer))


def piece(tokenizer, word):
    [only] = tokenizer(word, add_special_tokens=False).input_ids
    return only


def cipher(pairs=600):
    """Piece n is translated as piece n + WORDS, in any order."""
    rng = random.Random(0)
    sources = [rng.sample(range(WORDS), rng.randint(1, 6)) for _ in range(pairs)]
    targets = [[word + WORDS for word in rng.sample(source, len(source))] for source in sources]
    sides = [
        (np.concatenate(side).astype(np.uint8), np.array([*map(len, side)])) for side in (sources, targets)
    ]
    return Pairs(sides, 0, 100)


@pytest.mark.parametrize(("word", "alike"), [("house", "houses"), ("house", "House"), ("дом", "дома")])
def test_a_piece_starts_near_and_learns_with_one_that_is_spelt_like_it(tokenizer, model, word, alike):
    spellings, table = find_spellings(tokenizer), model.projection.weight
    one, near, far = (piece(tokenizer, text) for text in (word, alike, "dog"))
    start_alike(model, spellings, torch.zeros_like(table))
    likeness = torch.cosine_similarity(table[one], table)
    assert likeness[near] > 0.3 > likeness[far]

    before, table.grad = table.detach().clone(), torch.zeros_like(table)
    table.grad[one] = 1
    Optimizer(model, Recipe(weight_decay=0), spellings=spellings).step()
    change = (before - table).mean(1)
    assert change[one] > change[near] > change[far] == 0


def test_shared_updates_equal_training_a_vector_for_each_run_of_letters(tokenizer, model):
    spellings, table = find_spellings(tokenizer), model.projection.weight
    parts = torch.zeros(len(table), spellings.runs.max() + 1)
    parts[spellings] = 1
    parts = torch.nn.functional.normalize(parts)
    own, runs = copy.deepcopy(table), torch.zeros(parts.size(1), table.size(1), requires_grad=True)
    ours = Optimizer(model, Recipe(learning_rate=0.01, weight_decay=0), spellings=spellings)
    plain = torch.optim.AdamW([own, runs], 0.01 * RATE, betas=(0.9, 0.98), weight_decay=0)
    for _ in range(3):
        aim = torch.randn_like(table)
        for optimizer, embeddings in ((ours, table), (plain, own + parts @ runs)):
            optimizer.zero_grad()
            (embeddings - aim).square().sum().backward()
            optimizer.step()
    torch.testing.assert_close(table, own + parts @ runs, atol=1e-4, rtol=0)


@pytest.mark.parametrize("width", [16, 32, 128])
def test_a_pieces_meaning_is_nearest_to_its_translations(width):
    torch.manual_seed(0)
    meanings = find_meanings(cipher(), 2 * WORDS + 5, width)
    assert (meanings[:WORDS] @ meanings[WORDS:].T).argmax(1).tolist() == list(range(WORDS))
    assert not meanings[2 * WORDS :].any()


def test_pieces_past_the_limit_get_no_meaning(monkeypatch):
    monkeypatch.setattr("hubmt.training.data.meanings.MOST_PIECES", WORDS + 10)
    meanings = find_meanings(cipher(), 2 * WORDS, 16)
    assert meanings.shape == (2 * WORDS, 16)
    assert meanings[WORDS : WORDS + 10].any(1).all()
    assert not meanings[WORDS + 10 :].any()


def test_one_pair_gives_finite_meanings():
    assert find_meanings(cipher(1), 2 * WORDS, 16).isfinite().all()


def test_a_corpus_too_small_for_any_merge_still_trains(train, tmp_path):
    corpus = tmp_path / "tiny.tsv"
    corpus.write_text("en\tde\na\tb\n")
    train(tmp_path / "run", {"piece_sharing": True, "max_steps": 2}, train=corpus)
    assert all(weight.isfinite().all() for weight in load_file(tmp_path / "run/model.safetensors").values())
