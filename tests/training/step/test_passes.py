"""What a GPU runs is tried on the CPU here. `benchmarks/gpu.py` tries it on a GPU."""

import copy

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch._subclasses import FakeTensorMode

from hubmt.corpus.encode.packing import pack
from hubmt.corpus.encode.pairs import Pairs
from hubmt.families.own import OWN, build
from hubmt.training.recipe.settings import Recipe
from hubmt.training.run.hardware import make_accelerator
from hubmt.training.step.loss import packed_loss
from hubmt.training.step.optimizer import orthogonalise
from hubmt.training.step.passes import PackedPasses, PaddedPasses

SHAPE = {"architecture": "transformer", "width": 16, "heads": 2, "feed_forward": 24, "encoder_layers": 2}


def pairs_of(lengths):
    rng, sides = np.random.default_rng(0), np.array(lengths, np.int32).T
    return Pairs([(rng.integers(3, 50, side.sum()), side) for side in sides], 0, 1000)


def model_of(**settings):
    torch.manual_seed(0)
    return build(SHAPE | {"dropout": 0} | settings, vocab_size=50).train()


@given(st.lists(st.tuples(st.integers(1, 140), st.integers(1, 140)), min_size=1, max_size=30))
def test_packing_keeps_each_pair_whole_and_in_one_row(lengths):
    pairs = pairs_of(lengths)
    ids, sentences, positions = pack(pairs, pairs.rows)
    for row in pairs.rows:
        own = sentences == row + 1
        assert own.any((0, 2)).sum() == 1
        for index, side in enumerate((pairs.source, pairs.target)):
            assert ids[index][own[index]].tolist() == side.padded(row[None])[0].tolist()
            assert positions[index][own[index]].tolist() == list(range(lengths[row][index]))
    assert not ids[sentences == 0].any()


def test_a_corpus_of_every_length_gives_few_shapes():
    rng = np.random.default_rng(0)
    pairs = pairs_of(np.clip(rng.lognormal(3, 0.7, (20_000, 1)) * rng.uniform(0.6, 1.4, (20_000, 2)), 1, 128))
    batches = pairs.divide(pairs.by_length(pairs.rows), 4096)
    assert len(batches) > 100
    assert len({pack(pairs, rows).shape for rows in batches}) <= 8


@pytest.mark.parametrize("positions", ["rotary", "sinusoids"])
def test_packed_passes_give_the_loss_and_gradients_of_padded_ones(positions, tmp_path):
    recipe, pairs = (
        Recipe(precision="fp32"),
        pairs_of([(3, 9), (70, 50), (60, 90), (1, 1), (8, 2)] * 2),
    )
    accelerator, model = make_accelerator(recipe, tmp_path, True), model_of(positions=positions)
    twin, parts = copy.deepcopy(model), np.split(pairs.rows, [6])
    packed = PackedPasses(twin, recipe, accelerator)
    packed(pairs, parts[:1], 1)  # It must leave nothing behind.
    losses = (
        passes(pairs, parts, 0.01) for passes in (PaddedPasses(model, OWN, recipe, accelerator), packed)
    )
    torch.testing.assert_close(*losses)
    torch.testing.assert_close(*([weight.grad for weight in one.parameters()] for one in (model, twin)))


def test_the_layers_the_loss_and_muon_compile_whole_and_change_nothing():
    def loss_of(model, loss):
        ids, sentences, _ = batch = torch.from_numpy(pack(pairs, pairs.rows))
        states, real = model.packed_states(*batch).flatten(0, 1), sentences[1].flatten() > 0
        return loss(states, model.projection.weight, ids[1].flatten(), real, 0.1)

    def without_complex_numbers(graph, _):
        assert "complex" not in graph.code
        return graph

    model, pairs, whole = model_of(positions="rotary"), pairs_of([(3, 9), (70, 50)]), {"fullgraph": True}
    expected, matrices = loss_of(model, packed_loss), torch.randn(2, 4, 12)
    source, target, _ = pairs.batch(pairs.rows, model.device)
    on_a_cpu = model.training_states(source, target)
    for layer in (*model.encoder.layers, *model.decoder.layers):
        layer.compile(backend=without_complex_numbers, **whole)
    torch.testing.assert_close(loss_of(model, torch.compile(packed_loss, backend="eager", **whole)), expected)
    torch.testing.assert_close(model.training_states(source, target), on_a_cpu)
    assert torch.compile(orthogonalise, backend="eager", **whole)(matrices).equal(orthogonalise(matrices))


def test_a_packed_pass_reads_no_value_and_makes_no_tensor_on_another_device():
    """A fake tensor has a device and no values, so it raises at either."""
    model = model_of(positions="rotary", dropout=0.1).to("meta")
    with FakeTensorMode(allow_non_fake_inputs=True):
        states = model.packed_states(*torch.zeros(3, 2, 4, 128, dtype=torch.int64, device="meta"))
    assert (states.device.type, states.shape) == ("meta", (4, 128, 16))
