"""The training step takes a batch and updates the weights, with no wait on the device."""

import math
from contextlib import AbstractContextManager, nullcontext
from functools import reduce
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, distributed
from torch.fx.experimental import _config as shape_config
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.parallel import DistributedDataParallel

from hubmt.corpus.encode.pairs import Pairs
from hubmt.families import Family
from hubmt.families.own_spellings import Spellings
from hubmt.training.recipe.settings import Recipe
from hubmt.training.step.lora import add_lora, merged, sharing_copy
from hubmt.training.step.memory import checkpoint_layers, use_sparse_lookups
from hubmt.training.step.optimizer import Optimizer, update_average
from hubmt.training.step.passes import PackedPasses, PaddedPasses

# Not cuDNN's, which recent GPUs prefer: it plans anew for every shape of batch.
ATTENTION_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class Trainer:
    """It holds what a step changes: the model, the running average of its weights, and the optimizer."""

    def __init__(
        self,
        model: Any,
        family: Family,
        recipe: Recipe,
        accelerator: Accelerator,
        spellings: Spellings | None = None,
        new_ids: tuple[int, int] | None = None,
    ) -> None:
        self.model, self.family, self.recipe, self.accelerator = model, family, recipe, accelerator
        model.to(accelerator.device).train()
        # The copies are made before `prepare` adds autocast: they are validated and saved in fp32.
        if recipe.lora_rank:
            self.plain = sharing_copy(model, [*model.parameters(), *model.buffers()]).eval()
            add_lora(model, recipe.lora_rank, slice(*new_ids or (0, 0)))
        shared = [one for one in model.parameters() if not (recipe.average_decay and one.requires_grad)]
        self.average = sharing_copy(model, shared).eval()
        if recipe.gradient_checkpointing:
            checkpoint_layers(model)
        alone = accelerator.num_processes == 1
        if recipe.compile:  # All the layers of a kind share one compiled program, for every shape.
            shape_config.use_duck_shape = False  # Or two sizes that happen to be equal must stay so.
            for layer in (*model.encoder.layers, *model.decoder.layers):
                layer.compile(dynamic=True)
        elif accelerator.device.type == "cpu" and alone:
            use_sparse_lookups(model)
        dtype = torch.bfloat16 if accelerator.mixed_precision == "bf16" else torch.float32
        optimizer = Optimizer(model, recipe, dtype, spellings, new_ids)
        prepared, self.optimizer = accelerator.prepare(model, optimizer)
        if isinstance(prepared, DistributedDataParallel) and prepared.device_type == "cpu":
            prepared.register_comm_hook(None, mean_in_rank_order)
        self.passes = (
            PackedPasses(model, recipe, accelerator)
            if recipe.compile and accelerator.device.type == "cuda" and alone
            else PaddedPasses(prepared, family, recipe, accelerator)
        )
        self.weights, self.averages = (
            [weight for weight in one.parameters() if weight.requires_grad] for one in (model, self.average)
        )
        parts = {"model": model, "average": self.average, "optimizer": self.optimizer}
        self.stateful = parts | ({"scaler": accelerator.scaler} if accelerator.scaler else {})

    def step(self, pairs: Pairs, rows: np.ndarray, number: int, rate: float) -> Tensor:
        """Make update `number`, from 0, on the batch's mean loss. Return this process's summed loss."""
        accelerator, recipe = self.accelerator, self.recipe
        rank, processes = accelerator.process_index, accelerator.num_processes
        # Seeding each step leaves no random state to save.
        torch.manual_seed(np.random.SeedSequence([recipe.seed, number, rank]).generate_state(1)[0])
        parts = pairs.divide(rows[rank::processes], recipe.micro_batch_tokens)
        # A process with no pairs must still join the exchange of gradients, so it runs one at no weight.
        micro_batches, weight = (parts, 1) if parts else ([rows[:1]], 0)
        scale = weight * processes / pairs.target_tokens(rows)  # Gradients are averaged over processes.
        with sdpa_kernel(ATTENTION_KERNELS):
            total = weight * self.passes(pairs, micro_batches, scale)
        self._update(rate)
        if recipe.average_decay:
            update_average(self.averages, self.weights, recipe.average_decay, number + 1)
        return total

    def result(self) -> AbstractContextManager[Any]:
        """Lend the model to validate or save."""
        return merged(self.average, self.plain) if self.recipe.lora_rank else nullcontext(self.average)

    def _update(self, rate: float) -> None:
        """A step whose gradients are not finite changes nothing. In fp16 the loss scaler sees to that."""
        norm = self.accelerator.clip_grad_norm_(self.weights, self.recipe.clip_norm or math.inf)
        for group in self.optimizer.param_groups:
            group["lr"] = rate
        # Asking a GPU would make every step wait for it. There such a step ends the run at the next log.
        if self.accelerator.scaler or self.accelerator.device.type != "cpu" or norm.isfinite():
            self.optimizer.step()
        self.optimizer.zero_grad()


def mean_in_rank_order(_: object, bucket: distributed.GradBucket) -> torch.futures.Future[Tensor]:
    """Make CPU processes add up their gradients by rank.

    The usual order depends on how the gradients are grouped, which changes after a process's first step.
    With three processes or more, that would change the last bits of a resumed run's weights.
    """
    gradients = [torch.empty_like(bucket.buffer()) for _ in range(distributed.get_world_size())]
    work = distributed.all_gather(gradients, bucket.buffer(), async_op=True)
    return work.get_future().then(lambda _: reduce(torch.add, gradients) / len(gradients))
