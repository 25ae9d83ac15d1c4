import pytest
import torch
from torch.nn import functional

from hubmt.training.step.loss import ProjectedCrossEntropy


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
    loss, likelihood = ProjectedCrossEntropy.apply(states, weight, bias, labels, smoothing)
    expected = functional.cross_entropy(logits, labels, label_smoothing=smoothing)
    torch.testing.assert_close(loss / 900, expected)
    torch.testing.assert_close(likelihood / 900, functional.cross_entropy(logits, labels))
    ours, theirs = (torch.autograd.grad(value, leaves) for value in (loss / 900, expected))
    torch.testing.assert_close(ours, theirs, atol=1e-7, rtol=1e-4)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_in_16_bits_the_gradients_stay_close(dtype):
    states, weight, labels = inputs()
    expected = functional.cross_entropy(states @ weight.T, labels, label_smoothing=0.1, reduction="sum")
    with torch.autocast("cpu", dtype):
        loss, _ = ProjectedCrossEntropy.apply(states, weight, None, labels, 0.1)
    for ours, theirs in zip(
        *(torch.autograd.grad(x, (states, weight)) for x in (loss, expected)), strict=True
    ):
        assert (ours - theirs).norm() < 0.03 * theirs.norm()
