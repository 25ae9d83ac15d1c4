"""A dropout that is quicker on a CPU."""

import torch
from torch import Tensor, nn


class Dropout(nn.Dropout):
    """Dropout that cuts four 16-bit draws from each random number: a CPU makes them on one thread."""

    def forward(self, hidden: Tensor) -> Tensor:
        return hidden * self._mask(hidden) if self._is_ours(hidden) else super().forward(hidden)

    def add(self, hidden: Tensor, change: Tensor) -> Tensor:
        """hidden + dropout(change), in one pass."""
        return hidden.addcmul(change, self._mask(change)) if self._is_ours(change) else hidden + self(change)

    def _is_ours(self, hidden: Tensor) -> bool:
        eager_on_cpu = hidden.device.type == "cpu" and not torch.compiler.is_compiling()
        return eager_on_cpu and self.training and 0 < self.p < 1

    def _mask(self, hidden: Tensor) -> Tensor:
        bits = torch.empty((hidden.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
        draws = bits.view(torch.int16)[: hidden.numel()].view(hidden.shape)
        return draws.ge_(int(self.p * 2**16) - 2**15).to(hidden.dtype).mul_(1 / (1 - self.p))
