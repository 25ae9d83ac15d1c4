"""Let a piece learn from those that are spelt or used like it, as a small corpus shows it too seldom.

Training goes as if each embedding were a vector of its own plus one for each of its runs of letters, as in
fastText (Bojanowski et al., 2017). Only the sum is kept, so the model has no more weights.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hubmt.families.own_spellings import Spellings

RATE = 0.5  # Of the learning rate, for a piece's own vector and for those of its runs.
OWN, SPELLING = 0.3, 0.4  # Their parts of the usual first size. A meaning is added to them whole.


class SparseProduct:
    """It multiplies by a sparse matrix. A bag of embeddings does so quickly, and in one order on a GPU."""

    def __init__(
        self, rows: np.ndarray, columns: np.ndarray, weights: np.ndarray, size: int, like: Tensor
    ) -> None:
        order, counts = np.argsort(rows, kind="stable"), np.bincount(rows, minlength=size)
        self.columns = torch.as_tensor(columns[order], device=like.device)
        self.starts = torch.as_tensor(counts.cumsum() - counts, device=like.device)
        self.weights = torch.as_tensor(weights[order]).to(like)

    def __call__(self, table: Tensor) -> Tensor:
        return functional.embedding_bag(
            self.columns, table, self.starts, mode="sum", per_sample_weights=self.weights
        )


class Sharing:
    """It adds up the vectors of each piece's runs, or those of each run's pieces."""

    def __init__(self, table: Tensor, spellings: Spellings) -> None:
        pieces, runs = spellings
        weights = np.bincount(pieces)[pieces] ** -0.5
        self.to_pieces = SparseProduct(pieces, runs, weights, len(table), table)
        self.to_runs = SparseProduct(runs, pieces, weights, runs.max() + 1, table)


@torch.no_grad()
def start_alike(model: Any, spellings: Spellings, meanings: Tensor) -> None:
    """Give a new Transformer embeddings that are alike for like pieces, and let it write what it looks at."""
    table = model.get_output_embeddings().weight
    sharing = Sharing(table, spellings)
    runs = torch.randn_like(sharing.to_runs(table)) * table.std()
    table.mul_(OWN).add_(sharing.to_pieces(runs), alpha=SPELLING).add_(meanings)
    for layer in model.decoder.layers:  # Its output undoes its values, so a source's vector gets through.
        attention = layer.cross_attention
        values = nn.init.orthogonal_(attention.key_value.weight.chunk(2)[1], gain=3**-0.5)
        attention.output.weight.copy_(values.T)
