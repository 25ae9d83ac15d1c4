"""Compute the output projection and label-smoothed cross-entropy as one step, on real tokens only."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from hubmt.corpus.encode.pairs import Batch

# The logits held at a time. On a CPU they should stay in cache; a GPU wants few, large products.
CHUNK_LOGITS = {"cpu": 2**22}
GPU_CHUNK_LOGITS = 2**27
FEWEST_ROWS = 64  # Of a chunk. Each one reads the whole table.
LEAST_CHANCE = torch.finfo(torch.float32).tiny
Bias = Tensor | None
Frozen = tuple[Tensor, slice] | None
Decoder = Callable[[Tensor, Tensor], Tensor]  # From source and target ids to (pairs, target, width).


class Projection(NamedTuple):
    """With `frozen`, a table and some of its rows, `weight` is a copy of those rows and only they learn."""

    weight: Tensor
    bias: Bias
    frozen: Frozen = None


def batch_loss(
    decoder: Decoder, projection: tuple[Any, ...], batch: Batch, smoothing: float
) -> tuple[Tensor, Tensor]:
    """Return the loss to descend and the plain negative log-likelihood, each summed over the tokens."""
    states = decoder(batch.source, batch.target).flatten(0, 1).index_select(0, batch.real)
    labels = batch.target.flatten()[batch.real]
    weight, bias, frozen = Projection(*projection)
    return ProjectedCrossEntropy.apply(states, weight, bias, labels, smoothing, frozen)


class ProjectedCrossEntropy(torch.autograd.Function):
    """Work out the gradients while each chunk of logits is at hand, so the whole is never stored.

    The gradient of the loss by the logits is softmax - target, where the target is the smoothed label:
    (1 - smoothing) * one_hot + smoothing / vocabulary.
    """

    @staticmethod
    def forward(
        ctx: Any,
        states: Tensor,
        weight: Tensor,
        bias: Bias,
        labels: Tensor,
        smoothing: float,
        frozen: Frozen = None,
    ) -> tuple[Tensor, Tensor]:
        weight_gradient = torch.zeros_like(weight)
        weight, learning = frozen or (weight, slice(None))
        (vocabulary, width), device = weight.shape, states.device.type
        dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else weight.dtype
        # Each chunk adds to the whole of the weight's gradient, so one smaller than that would waste time.
        rows = CHUNK_LOGITS.get(device, GPU_CHUNK_LOGITS) // vocabulary
        rows = min(len(states), max(FEWEST_ROWS if frozen else width, rows))
        likelihood, label_logits = torch.zeros(2, device=states.device)
        mean_row, states_sum = weight.mean(0), states.sum(0)
        mean_logits = (states_sum * mean_row).sum() + (0 if bias is None else len(states) * bias.mean())
        # Smoothing takes the same from every logit's gradient, so its part needs no pass over them.
        spread = smoothing / vocabulary
        weight_gradient -= spread * states_sum
        states_gradient = (-spread * vocabulary * mean_row).to(states.dtype).repeat(len(states), 1)
        bias_gradient = None if bias is None else torch.full_like(bias, -spread * len(states))
        states, weight, bias = states.to(dtype), weight.to(dtype), None if bias is None else bias.to(dtype)
        # Every chunk uses this: fresh memory of its size costs a CPU more than the softmax does.
        space = weight.new_empty(rows, vocabulary)
        for start in range(0, len(states), rows):
            chunk, truth = states[start : start + rows], labels[start : start + rows, None]
            logits = torch.mm(chunk, weight.T, out=space[: len(chunk)])
            if bias is not None:
                logits += bias
            label_logits = label_logits + logits.gather(1, truth).float().sum()
            logits = logits.float() if dtype == torch.float16 else logits  # It has no small probabilities.
            gradient = torch.softmax(logits, -1, out=logits)
            likelihood = likelihood - gradient.gather(1, truth).float().clamp(min=LEAST_CHANCE).log().sum()
            # Not `scatter_add_`, which in bf16 copies the whole chunk to fp32 and back.
            gradient.scatter_(1, truth, gradient.gather(1, truth) - (1 - smoothing))
            if bias_gradient is not None:
                bias_gradient += gradient.sum(0)
            gradient = gradient.to(dtype)
            if dtype == torch.float32:
                weight_gradient.addmm_(gradient[:, learning].T, chunk)
            else:
                weight_gradient += gradient[:, learning].T @ chunk
            states_gradient[start : start + rows] += gradient @ weight
        ctx.save_for_backward(states_gradient, weight_gradient, bias_gradient)
        ctx.mark_non_differentiable(likelihood)
        return likelihood + smoothing * (label_logits - mean_logits), likelihood

    @staticmethod
    def backward(ctx: Any, *output_gradients: Tensor) -> tuple[Tensor | None, ...]:
        scaled = [None if saved is None else saved.mul_(output_gradients[0]) for saved in ctx.saved_tensors]
        return *scaled, None, None, None


def packed_loss(
    states: Tensor, weight: Tensor, labels: Tensor, real: Tensor, smoothing: float
) -> tuple[Tensor, Tensor]:
    """Do as `batch_loss` does, in plain operations that can be compiled. states: (tokens, width)."""
    log_probabilities = functional.linear(states, weight).float().log_softmax(-1)
    likelihood = -log_probabilities.gather(1, labels[:, None])[:, 0]
    loss = (1 - smoothing) * likelihood - smoothing * log_probabilities.mean(-1)
    return (loss * real).sum(), (likelihood.detach() * real).sum()
