"""The output projection and label-smoothed cross-entropy as one step, on real tokens only."""

from typing import Any

import torch
from torch import Tensor, nn

from hubmt.training.batches import Batch

# Logits held at a time. On a CPU they should stay in cache; a GPU wants few, large products.
CHUNK_LOGITS = {"cpu": 2**20}
GPU_CHUNK_LOGITS = 2**27


def batch_loss(
    model: nn.Module, projection: nn.Linear, batch: Batch, smoothing: float
) -> tuple[Tensor, Tensor]:
    """The smoothed loss and the plain negative log-likelihood, each summed over the target's tokens."""
    states = model(input_ids=batch.source, labels=batch.target, return_states=True)
    states = states.flatten(0, 1).index_select(0, batch.real)  # (tokens, width)
    labels = batch.target.flatten()[batch.real]
    return ProjectedCrossEntropy.apply(states, projection.weight, labels, smoothing, torch.is_grad_enabled())


class ProjectedCrossEntropy(torch.autograd.Function):
    """Works out the gradients while each chunk of logits is at hand, so the whole is never stored.

    The gradient of the loss by the logits is softmax - (1 - smoothing) * one_hot - smoothing / vocabulary.
    """

    @staticmethod
    def forward(
        ctx: Any, states: Tensor, weight: Tensor, labels: Tensor, smoothing: float, with_gradients: bool
    ) -> tuple[Tensor, Tensor]:
        vocabulary = weight.size(0)
        rows = max(64, CHUNK_LOGITS.get(states.device.type, GPU_CHUNK_LOGITS) // vocabulary)
        likelihood, uniform = torch.zeros(2, device=states.device)
        states_gradient, weight_gradient = torch.empty_like(states), torch.zeros_like(weight)
        for start in range(0, len(states), rows):
            chunk, truth = states[start : start + rows], labels[start : start + rows, None]
            log_probabilities = (chunk @ weight.T).log_softmax(-1, dtype=torch.float32)
            likelihood = likelihood - log_probabilities.gather(1, truth).sum()
            uniform = uniform - log_probabilities.sum() / vocabulary
            if with_gradients:
                gradient = log_probabilities.exp_().sub_(smoothing / vocabulary)
                gradient.scatter_add_(1, truth, gradient.new_full(truth.shape, smoothing - 1))
                states_gradient[start : start + rows] = gradient @ weight
                weight_gradient += gradient.T @ chunk
        ctx.save_for_backward(states_gradient, weight_gradient)
        ctx.mark_non_differentiable(likelihood)
        return (1 - smoothing) * likelihood + smoothing * uniform, likelihood

    @staticmethod
    def backward(ctx: Any, *output_gradients: Tensor) -> tuple[Tensor | None, ...]:
        states_gradient, weight_gradient = ctx.saved_tensors
        scale = output_gradients[0]
        return states_gradient * scale, weight_gradient * scale, None, None, None
