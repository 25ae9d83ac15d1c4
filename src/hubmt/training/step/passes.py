"""A pass takes some pairs forward and backward through the model, and adds to its gradients."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor

from hubmt.corpus.encode.packing import pack
from hubmt.corpus.encode.pairs import Pairs, sent
from hubmt.families import Family
from hubmt.training.recipe.settings import Recipe
from hubmt.training.step.lora import store_new_rows
from hubmt.training.step.loss import Projection, batch_loss, packed_loss


class PaddedPasses:
    """These suit any model, on any number of devices."""

    def __init__(self, model: Any, family: Family, recipe: Recipe, accelerator: Accelerator) -> None:
        self.model, self.recipe, self.accelerator = model, recipe, accelerator
        self.decoder = partial(family.decoder_states, model)
        self.family, self.unwrapped = family, accelerator.unwrap_model(model)

    def projection(self) -> Projection:
        weight, bias = self.family.projection(self.unwrapped)
        if not self.recipe.lora_rank:
            return Projection(weight, bias)
        store_new_rows(self.unwrapped)
        output = self.unwrapped.get_output_embeddings()
        rows = weight[:0] if output.new_rows is None else output.new_rows
        return Projection(rows, bias, frozen=(weight, output.new_ids))

    def __call__(self, pairs: Pairs, parts: list[np.ndarray], scale: float) -> Tensor:
        """Leave the gradient of `scale` times the loss on the weights, and return the summed plain loss."""
        accelerator, smoothing, projection = self.accelerator, self.recipe.label_smoothing, self.projection()
        total = torch.zeros((), device=accelerator.device)
        for rows in parts:
            with nullcontext() if rows is parts[-1] else accelerator.no_sync(self.model):
                with accelerator.autocast():
                    batch = pairs.batch(rows, accelerator.device)
                    loss, likelihood = batch_loss(self.decoder, projection, batch, smoothing)
                accelerator.backward(loss * scale)
            total += likelihood
        return total


class PackedPasses:
    """These are for a Transformer on one GPU.

    A small model leaves a GPU idle while Python launches its thousand kernels. So the pass of each shape is
    recorded once as a CUDA graph, which reads and writes the same tensors whenever it is replayed.
    """

    def __init__(self, model: Any, recipe: Recipe, accelerator: Accelerator) -> None:
        self.model, self.recipe, self.accelerator = model, recipe, accelerator
        self.loss: Callable = torch.compile(packed_loss, dynamic=True) if recipe.compile else packed_loss
        self.weights = list(model.parameters())
        self.gradients = [torch.zeros_like(weight) for weight in self.weights]
        self.scale, self.total = (torch.zeros((), device=accelerator.device) for _ in range(2))
        self.graphs: dict[torch.Size, tuple[torch.cuda.CUDAGraph, Tensor]] = {}
        self.stream: torch.cuda.Stream | None = None

    def __call__(self, pairs: Pairs, parts: list[np.ndarray], scale: float) -> Tensor:
        self.scale.fill_(scale)
        torch._foreach_zero_([self.total, *self.gradients])
        for rows in parts:
            batch = sent(pack(pairs, rows), self.accelerator.device)
            (self._replay if batch.is_cuda else self._pass)(batch)
        for weight, gradient in zip(self.weights, self.gradients, strict=True):
            weight.grad = gradient
        return self.total.clone()

    def _pass(self, batch: Tensor) -> None:
        labels, real = batch[0, 1].flatten(), batch[1, 1].flatten() > 0
        ids, sentences, positions = batch.clone()
        ids[1] = ids[1].roll(1, -1).masked_fill(positions[1] == 0, self.model.config.bos_token_id)
        with self.accelerator.autocast():
            states = self.model.packed_states(ids, sentences, positions).flatten(0, 1)
            weight, smoothing = self.model.projection.weight, self.recipe.label_smoothing
            loss, likelihood = self.loss(states, weight, labels, real, smoothing)
        loss, scaler = loss * self.scale, self.accelerator.scaler
        gradients = torch.autograd.grad(scaler.scale(loss) if scaler else loss, self.weights)
        torch._foreach_add_([self.total, *self.gradients], [likelihood.detach(), *gradients])

    def _replay(self, batch: Tensor) -> None:
        if batch.shape not in self.graphs:
            self._record(batch)
        graph, inputs = self.graphs[batch.shape]
        inputs.copy_(batch)
        graph.replay()

    def _record(self, batch: Tensor) -> None:
        """A first pass compiles and tunes, which a graph cannot. Undone, it leaves a resumed run the same."""
        sums = [self.total, *self.gradients]
        before, graph = [one.clone() for one in sums], torch.cuda.CUDAGraph()
        shared_memory = next((other.pool() for other, _ in self.graphs.values()), None)
        self.stream = self.stream or torch.cuda.Stream(batch.device)  # A graph cannot use the default one.
        self.stream.wait_stream(usual := torch.cuda.current_stream(batch.device))
        with torch.random.fork_rng([batch.device]), torch.cuda.stream(self.stream):
            self._pass(batch)
            with torch.cuda.graph(graph, shared_memory, self.stream, capture_error_mode="thread_local"):
                self._pass(batch)
        usual.wait_stream(self.stream)
        torch._foreach_copy_(sums, before)
        self.graphs[batch.shape] = graph, batch
