"""Give a table of embeddings rows for a vocabulary that has changed."""

import torch
from torch import Tensor

NOISE = 0.7  # Of the usual spread of a vector's values. New pieces that began alike would stay alike.


def new_rows(table: Tensor, origins: list[int | list[int]], usual: list[int], noise: float = NOISE) -> Tensor:
    """Give each piece its old row, or the mean of a list of them. An empty list means the `usual` rows."""
    rows = table[[origin if isinstance(origin, int) else 0 for origin in origins]]
    spread, random = noise * table[usual].std(0), torch.Generator().manual_seed(0)
    for index, origin in enumerate(origins):
        if isinstance(origin, list):
            rows[index] = table[origin or usual].mean(0) + spread * torch.randn(
                spread.shape, generator=random
            )
    return rows
