from functools import partial

import pyarrow as pa
import pytest
import torch
from torch.nn import functional

from hubmt.corpus.encode.pairs import Pairs
from hubmt.corpus.store import SIDES
from hubmt.families.own import OWN
from hubmt.loading import load
from hubmt.training.step.loss import ProjectedCrossEntropy, batch_loss


def inputs():
    torch.manual_seed(0)  # 900 tokens by 5,000 pieces take a chunk and a part even in 16 bits.
    states, weight = torch.randn(900, 16, requires_grad=True), torch.randn(5000, 16, requires_grad=True)
    return states, weight, torch.randint(5000, (900,))


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
@pytest.mark.parametrize("biased", [False, True])
def test_the_fused_loss_has_pytorchs_value_and_gradients(smoothing, biased):
    states, weight, labels = inputs()
    bias = torch.randn(5000, requires_grad=True) if biased else None
    logits, leaves = functional.linear(states, weight, bias), (states, weight, bias)[: 2 + biased]
    loss, likelihood = ProjectedCrossEntropy.apply(states, weight, bias, labels, smoothing, 0.0)
    expected = functional.cross_entropy(logits, labels, label_smoothing=smoothing)
    torch.testing.assert_close(loss / 900, expected)
    torch.testing.assert_close(likelihood / 900, functional.cross_entropy(logits, labels))
    ours, theirs = (torch.autograd.grad(value, leaves) for value in (loss / 900, expected))
    torch.testing.assert_close(ours, theirs, atol=1e-7, rtol=1e-4)


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
def test_r_drop_gives_a_share_of_each_target_to_its_twins_prediction(smoothing):
    states, weight, labels = inputs()
    labels, logits = labels[:450].repeat_interleave(2), states @ weight.T
    twins = logits.detach().softmax(-1)[torch.arange(900) ^ 1]
    own = functional.cross_entropy(logits, labels, label_smoothing=smoothing)
    expected = 0.3 * own + 0.7 * functional.cross_entropy(logits, twins)
    loss, _ = ProjectedCrossEntropy.apply(states, weight, None, labels, smoothing, 0.7)
    ours, theirs = (torch.autograd.grad(value, (states, weight)) for value in (loss / 900, expected))
    torch.testing.assert_close(ours, theirs, atol=1e-7, rtol=1e-4)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_in_16_bits_the_gradients_stay_close(dtype):
    states, weight, labels = inputs()
    expected = functional.cross_entropy(states @ weight.T, labels, label_smoothing=0.1, reduction="sum")
    with torch.autocast("cpu", dtype):
        loss, _ = ProjectedCrossEntropy.apply(states, weight, None, labels, 0.1, 0.0)
    for ours, theirs in zip(
        *(torch.autograd.grad(x, (states, weight)) for x in (loss, expected)), strict=True
    ):
        assert (ours - theirs).norm() < 0.03 * theirs.norm()


@pytest.fixture
def model_and_pairs(toy):
    translator = load(device="cpu")
    model, tokenizer = translator.model, translator.tokenizer
    texts = toy.test_sources[:9], toy.train_sources[:9]
    sides = [OWN.encode(pa.array(x), tokenizer, side) for x, side in zip(texts, SIDES, strict=True)]
    return model, Pairs(sides, 0, 128)


def loss_of(model, batch, r_drop):
    return batch_loss(partial(OWN.decoder_states, model), OWN.projection(model), batch, 0.1, r_drop)


def test_twins_differ_by_their_dropout_alone(model_and_pairs):
    """Twins that agree leave only the labels' share of the gradient."""
    model, pairs = model_and_pairs
    batch, weight = pairs.batch(pairs.rows, model.device), model.projection.weight

    def run(r_drop):
        torch.manual_seed(0)
        loss, likelihood = loss_of(model, batch, r_drop)
        return likelihood, torch.autograd.grad(loss / len(batch.real), weight)[0] / (1 - r_drop)

    torch.testing.assert_close(run(0.7), run(0.0), atol=1e-4, rtol=1e-3)
    model.train()
    (_, weak), (_, strong) = run(0.1), run(0.7)
    assert (weak - strong).norm() > 0.1 * weak.norm()
