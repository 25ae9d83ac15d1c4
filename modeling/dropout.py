"""A dropout that is quicker on a CPU."""

import torch
from torch import Tensor, nn


class Dropout(nn.Dropout):
    """Dropout that cuts four 16-bit draws from each random number: a CPU makes them on one thread."""

    def forward(self, hidden: Tensor) -> Tensor:
        if not self.training or not 0 < self.p < 1 or hidden.device.type != "cpu":
            return super().forward(hidden)
        bits = torch.empty((hidden.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
        draws = bits.view(torch.int16)[: hidden.numel()].view(hidden.shape)
        threshold = int(self.p * 2**16) - 2**15
        return hidden * draws.ge_(threshold).to(hidden.dtype).div_(1 - self.p)
