"""LoRA (Hu et al., 2021) freezes a model's weights, and learns a low-rank change to each matrix."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from hubmt.training.step.memory import return_freed_blocks

ALPHA = 8  # A change is B @ A times this, over the root of the rank (Kalajdzievski, 2023).


class GrowingEmbedding(nn.Embedding):
    """It looks up the `new_ids` in `new_rows`, which learn, and all others in its frozen table.

    peft's trainable tokens would copy the whole table at each call.
    """

    new_ids: slice
    new_rows: nn.Parameter

    def forward(self, input: Tensor) -> Tensor:
        places = input - self.new_ids.start
        is_new = (places >= 0) & (places < len(self.new_rows))
        new = functional.embedding(places * is_new, self.new_rows)
        return torch.where(is_new[..., None], new, super().forward(input))


def sharing_copy(model: Any, weights: Any, replaced: dict[Tensor, Tensor] | None = None) -> Any:
    """Copy a model except for these `weights`, which a large one has no room to hold twice."""
    return copy.deepcopy(model, {id(weight): (replaced or {}).get(weight, weight) for weight in weights})


def add_lora(model: Any, rank: int, new_ids: slice) -> None:
    """Freeze the model, give each matrix of its layers an adapter, and let the rows of new tokens learn."""
    from peft import LoraConfig, inject_adapter_in_model  # Other runs start sooner without it.

    output = model.get_output_embeddings()
    modules = dict(model.named_modules())
    matrices = [name for name, one in modules.items() if isinstance(one, nn.Linear) and one is not output]
    config = LoraConfig(r=rank, lora_alpha=ALPHA, use_rslora=True, target_modules=matrices)
    inject_adapter_in_model(config, model)
    for name in matrices:  # With A as large as the matrix's own rows, one rate suits every layer and family.
        layer = model.get_submodule(name)
        start = layer.lora_A["default"].weight.data
        start *= layer.weight.square().mean().sqrt() / start.square().mean().sqrt()

    tables = model.get_input_embeddings().weight, output.weight  # They are one, in most models.
    rows = {table: nn.Parameter(table[new_ids].clone()) for table in tables if new_ids.stop > new_ids.start}
    output.new_ids, output.new_rows = new_ids, rows.get(output.weight)
    for module in modules.values():
        if isinstance(module, nn.Embedding) and module.weight in rows:
            # A subclass scales what it looks up, so the new way to look up goes in beneath it.
            own = () if type(module) is nn.Embedding else (type(module),)
            module.__class__ = type(type(module).__name__, (*own, GrowingEmbedding), {})
            assert isinstance(module, GrowingEmbedding)
            module.new_ids, module.new_rows = new_ids, rows[module.weight]


def store_new_rows(model: Any) -> None:
    """Write the new tokens' rows into the frozen tables, where the output layer reads them."""
    for module in (model.get_input_embeddings(), model.get_output_embeddings()):
        if getattr(module, "new_rows", None) is not None:
            module.weight.data[module.new_ids] = module.new_rows.data


@contextmanager
def merged(adapted: Any, plain: Any) -> Iterator[Any]:
    """Lend an ordinary model that does what `adapted` does. `plain` is a copy from before `add_lora`.

    peft would merge in place, and taking the change out again leaves rounding errors in the frozen weights.
    """
    store_new_rows(adapted)
    with torch.no_grad():
        changed: dict[Tensor, Tensor] = {
            layer.weight: nn.Parameter(layer.get_delta_weight("default").add_(layer.weight))
            for layer in adapted.modules()
            if hasattr(layer, "lora_A")
        }
    yield sharing_copy(plain, plain.parameters(), changed)
    for weight in changed.values():  # A translator's cycles would hold them until the garbage is collected.
        weight.data = weight.new_empty(0)
    return_freed_blocks()
