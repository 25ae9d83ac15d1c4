"""A dropout that is quicker on a CPU."""

from functools import lru_cache

import torch
from torch import Tensor, nn

FEWEST_MASKS = 2**20


@lru_cache(maxsize=8)
@torch.inference_mode(False)
def long_mask(rate: float, size: int, dtype: torch.dtype) -> Tensor:
    kept = torch.rand(size, generator=torch.Generator().manual_seed(0), dtype=torch.float32) >= rate
    return kept.to(dtype) / (1 - rate)


class Dropout(nn.Dropout):
    """Each mask is a random stretch of one long mask, as a CPU is slow to draw a number for every value."""

    def forward(self, hidden: Tensor) -> Tensor:
        return hidden * self._mask(hidden) if self._is_ours(hidden) else super().forward(hidden)

    def add(self, hidden: Tensor, change: Tensor) -> Tensor:
        """hidden + dropout(change), in one pass where both are of one type."""
        if self._is_ours(change) and hidden.dtype == change.dtype:
            return hidden.addcmul(change, self._mask(change))
        return hidden + self(change)

    def _is_ours(self, hidden: Tensor) -> bool:
        eager_on_cpu = hidden.device.type == "cpu" and not torch.compiler.is_compiling()
        return eager_on_cpu and self.training and 0 < self.p < 1

    def _mask(self, hidden: Tensor) -> Tensor:
        size = 2 ** (hidden.numel() + FEWEST_MASKS).bit_length()
        start = int(torch.randint(size - hidden.numel(), ()))
        return long_mask(self.p, size, hidden.dtype)[start : start + hidden.numel()].view(hidden.shape)
