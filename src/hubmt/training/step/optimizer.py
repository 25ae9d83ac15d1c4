"""Update the layers' matrices with Muon and the rest with AdamW, and keep a running average of them all."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw
from torch.optim.swa_utils import get_ema_multi_avg_fn
from transformers import PreTrainedModel

from hubmt.families.own_spellings import Spellings
from hubmt.training.recipe.settings import Recipe
from hubmt.training.step.sharing import RATE, Sharing

ADAMW: dict[str, Any] = {"beta1": 0.9, "eps": 1e-8, "fused": True, "amsgrad": False, "maximize": False}
MOMENTUM = 0.95
SMALLEST_SCALE = 0.01  # A bias may start at zero.
NEW_ROW_SPEED = 10  # A rate that spares what a model knows would leave its new pieces nearly as they start.
NEGLIGIBLE = 1e-12
NEWTON_SCHULZ = 3.4445, -4.7750, 2.0315  # Jordan et al. (2024), "Muon"
NEWTON_SCHULZ_STEPS = 5


class Optimizer(torch.optim.Optimizer):
    """Both rules are in one optimizer, since Accelerate's loss scaling can drive only one.

    `torch.optim.Muon` takes one matrix at a time and always in bf16, which most CPUs only emulate. Here
    `dtype` is that of Muon's products. With `spellings`, pieces share their updates. The rows of `new_ids`
    learn faster than the rest of a pretrained table.
    """

    def __init__(
        self,
        model: PreTrainedModel,
        recipe: Recipe,
        dtype: torch.dtype = torch.float32,
        spellings: Spellings | None = None,
        new_ids: tuple[int, int] | None = None,
    ) -> None:
        tables = {module.weight for module in model.modules() if isinstance(module, nn.Embedding)}
        tables.add(output := model.get_output_embeddings().weight)
        self.sharing = spellings and Sharing(output, spellings)
        kinds = defaultdict(list)
        # Marian's positions are fixed.
        for weight in (weight for weight in model.parameters() if weight.requires_grad):
            muon = recipe.optimizer == "muon" and weight.ndim == 2 and weight not in tables
            shares = spellings is not None and weight is output
            kinds[weight.shape if muon else None, weight.ndim > 1, shares].append(weight)
        groups: list[dict[str, Any]] = [
            {"params": weights, "muon": shape is not None, "weight_decay": recipe.weight_decay * decays}
            | ({"shares": True} if shares else {})
            for (shape, decays, shares), weights in kinds.items()
        ]
        if recipe.optimizer == "scaled-adamw":
            groups = [group | scaled(weight) for group in groups for weight in group["params"]]
        super().__init__(groups, {"lr": recipe.learning_rate})
        self.adam: dict[str, Any] = ADAMW | {"beta2": recipe.adam_beta2}
        self.dtype = dtype
        grown: set[Any] = {model.get_input_embeddings().weight, output}  # They are one, in most models.
        self.new_rows = [one.data[slice(*new_ids)] for one in grown if new_ids and one.requires_grad]

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        before = [rows.clone() for rows in self.new_rows]
        for group in self.param_groups:
            rule = self._muon if group["muon"] else self._shared if "shares" in group else self._adamw
            gradients = [torch.zeros_like(w) if w.grad is None else w.grad for w in group["params"]]
            rule(group["params"], gradients, group["lr"] * group.get("scale", 1), group["weight_decay"])
        for rows, old in zip(self.new_rows, before, strict=True):
            rows.add_(rows - old, alpha=NEW_ROW_SPEED - 1)

    def _muon(self, weights: list[Tensor], gradients: list[Tensor], rate: float, decay: float) -> None:
        """Apply orthogonalised Nesterov momentum to a stack of matrices of one shape."""
        stack, state = torch.stack(gradients), self.state[weights[0]]
        if not state:
            state["momentum"] = torch.zeros_like(stack)
        momentum = state["momentum"].lerp_(stack, 1 - MOMENTUM)
        # A dead unit's momentum would sink into denormal numbers, which halve a CPU's training speed.
        torch.hardshrink(momentum, NEGLIGIBLE, out=momentum)
        updates = orthogonalise(stack.lerp_(momentum, MOMENTUM).to(self.dtype))
        # This gives the update the usual size of AdamW's, so that both can share one learning rate.
        scale = 0.2 * max(weights[0].shape) ** 0.5
        # PyTorch has no other name for these, and a loop would launch two GPU kernels for each matrix.
        torch._foreach_mul_(weights, 1 - rate * decay)
        torch._foreach_add_(weights, stack.copy_(updates).unbind(), alpha=-rate * scale)

    def _adamw(self, weights: list[Tensor], gradients: list[Tensor], rate: float, decay: float) -> None:
        for weight in weights:
            if not self.state[weight]:
                zeros = {"mean": torch.zeros_like(weight), "square": torch.zeros_like(weight)}
                self.state[weight] = zeros | {"steps": weight.new_zeros(())}
        means, squares, steps = ([self.state[w][key] for w in weights] for key in ("mean", "square", "steps"))
        adamw(weights, gradients, means, squares, [], steps, lr=rate, weight_decay=decay, **self.adam)

    def _shared(self, weights: list[Tensor], gradients: list[Tensor], rate: float, decay: float) -> None:
        """Apply AdamW to the embeddings, and add what it would change in the vectors of their runs."""
        assert self.sharing is not None
        self._adamw(weights, gradients, RATE * rate, decay)
        gradient, state = self.sharing.to_runs(gradients[0]), self.state[weights[0]]
        change = torch.zeros_like(gradient)
        if "run_mean" not in state:
            state |= {"run_mean": change.clone(), "run_square": change.clone()}
        moments, steps = ([state["run_mean"]], [state["run_square"]]), [state["steps"] - 1]
        adamw([change], [gradient], *moments, [], steps, lr=RATE * rate, weight_decay=0, **self.adam)
        weights[0].add_(self.sharing.to_pieces(change))


def scaled(weight: Tensor) -> dict[str, Any]:
    """Make a tensor's updates a share of its first size, after Adafactor (Shazeer and Stern, 2018)."""
    return {"params": [weight], "scale": max(SMALLEST_SCALE, float(weight.detach().square().mean().sqrt()))}


def orthogonalise(matrices: Tensor) -> Tensor:
    """Bring the singular values of each matrix in (count, rows, columns) near 1."""
    tall = matrices.size(1) > matrices.size(2)
    wide = matrices.mT if tall else matrices
    wide = wide / (wide.norm(dim=(1, 2), keepdim=True) + 1e-7)
    if wide.size(2) < 2 * wide.size(1) or wide.dtype != torch.float32:  # The other way needs fp32's digits.
        for _ in range(NEWTON_SCHULZ_STEPS):
            wide = newton_schulz_factor(wide @ wide.mT) @ wide
    else:  # The same steps on the small Gram matrix alone, with the product of their factors applied once.
        gram = wide @ wide.mT
        product = factor = newton_schulz_factor(gram)
        for _ in range(NEWTON_SCHULZ_STEPS - 1):
            factor = newton_schulz_factor(gram := factor @ gram @ factor)
            product = factor @ product
        wide = product @ wide
    return wide.mT if tall else wide


def newton_schulz_factor(gram: Tensor) -> Tensor:
    a, b, c = NEWTON_SCHULZ
    factor = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)
    factor.diagonal(dim1=1, dim2=2).add_(a)
    return factor


def update_average(averages: list[Any], weights: list[Any], decay: float, step: int) -> None:
    """Move `averages` toward `weights`. They forget faster at first, so the start does not linger."""
    get_ema_multi_avg_fn(min(decay, 1 - 9 / (step + 8)))(averages, weights, None)
