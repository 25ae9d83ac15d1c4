"""Skip padding: the layers get a batch's real tokens in one row, and only attention pads them."""

from typing import Any

import torch
from torch import Tensor


class Rearrange(torch.autograd.Function):
    """Pick `rows`. The gradient is picked too, by `back`, so a row's second copy must have none."""

    @staticmethod
    def forward(ctx: Any, table: Tensor, rows: Tensor, back: Tensor) -> Tensor:
        ctx.save_for_backward(back)
        return table.index_select(0, rows)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return gradients[0].index_select(0, *ctx.saved_tensors), None, None


class Padding:
    """It knows where each real token lies in a batch. A place of padding repeats the token before it."""

    def __init__(self, is_real: Tensor) -> None:
        """is_real: (batch, length)."""
        self.real = is_real.flatten().nonzero()[:, 0]
        self.tokens = (is_real.flatten().cumsum(0) - 1).clamp(min=0).view_as(is_real)

    def strip(self, padded: Tensor) -> Tensor:
        """(batch, length, ...) -> (1, tokens, ...)."""
        return padded.flatten(0, 1).index_select(0, self.real)[None]

    def restore(self, stripped: Tensor) -> Tensor:
        return stripped[0].index_select(0, self.tokens.flatten()).unflatten(0, self.tokens.shape)

    def split_heads(self, projected: Tensor, parts: int, heads: int) -> Tensor:
        """(1, tokens, parts * width) -> (parts, batch, heads, length, width / heads), in a single copy."""
        rows = torch.arange(projected.size(1) * parts * heads).view(1, -1, parts, heads)
        rows = self.restore(rows).permute(2, 0, 3, 1)
        back = self.strip(torch.arange(rows.numel()).view(rows.shape).permute(1, 3, 0, 2))
        table = projected.reshape(back.numel(), -1)
        return Rearrange.apply(table, rows.flatten(), back.flatten()).view(*rows.shape, -1)

    def join_heads(self, mixed: Tensor) -> Tensor:
        """(batch, heads, length, width / heads) -> (1, tokens, width)."""
        rows = self.strip(torch.arange(mixed.shape[:3].numel()).view(mixed.shape[:3]).mT)
        return mixed.flatten(0, 2).index_select(0, rows.flatten()).view(*rows.shape[:2], -1)
