"""Two ways to tell a Transformer the order of its tokens.

Both are computed on each call, so there is no table to outgrow or to refill after loading.
"""

import torch
from torch import Tensor

LONGEST_WAVE = 10_000


def angles(start: int, length: int, size: int, device: torch.device) -> Tensor:
    """(length, size / 2): each position, times rates that fall from 1 toward 1 / LONGEST_WAVE."""
    positions = torch.arange(start, start + length, device=device, dtype=torch.float32)
    rates = LONGEST_WAVE ** (torch.arange(size // 2, device=device, dtype=torch.float32) * (-2 / size))
    return positions[:, None] * rates


def sinusoids(start: int, length: int, width: int, device: torch.device) -> Tensor:
    """Vectors to add to the embeddings, (length, width): sines in the first half, cosines in the second."""
    waves = angles(start, length, width, device)
    return torch.cat([waves.sin(), waves.cos()], dim=-1)


def rotations(start: int, length: int, head_size: int, device: torch.device) -> Tensor:
    """Rotary positions (Su et al., 2021), as each angle's cosine and sine: (length, head_size / 2, 2)."""
    waves = angles(start, length, head_size, device)
    return torch.stack([waves.cos(), waves.sin()], dim=-1)


def rotate(heads: Tensor, by: Tensor) -> Tensor:
    """Turn each pair of features. A query then meets a key alike wherever the two are, at one distance."""
    pairs = heads.float().unflatten(-1, (-1, 2))
    if torch.compiler.is_compiling():  # Inductor has no complex numbers, and fuses these products anyway.
        (x, y), (cos, sin) = pairs.unbind(-1), by.unbind(-1)
        turned = torch.stack([x * cos - y * sin, x * sin + y * cos], dim=-1)
    else:
        turned = torch.view_as_real(torch.view_as_complex(pairs) * torch.view_as_complex(by))
    return turned.flatten(-2).to(heads.dtype)
