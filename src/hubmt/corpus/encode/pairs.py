"""Hold a corpus as token ids, and make padded batches of its pairs."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hubmt.families import Encoded


class Side:
    """One flat array of ids holds all the sentences of one language."""

    def __init__(self, ids: np.ndarray, lengths: np.ndarray, pad_id: int) -> None:
        self.ids, self.lengths, self.pad_id = ids, lengths, pad_id
        self.starts = lengths.cumsum(dtype=np.int64) - lengths

    def padded(self, rows: np.ndarray) -> np.ndarray:
        """Return (rows, longest), padded on the right."""
        columns = np.arange(self.lengths[rows].max())
        ids = self.ids.take(self.starts[rows, None] + columns, mode="clip")
        return np.where(columns < self.lengths[rows, None], ids, self.pad_id).astype(np.int64)


class Batch(NamedTuple):
    source: Tensor  # (pairs, source)
    target: Tensor  # (pairs, target)
    real: Tensor  # Where the flattened target is not padding. Found on the host, so a GPU need not be asked.


class Pairs:
    """This is a tokenized corpus, whose `rows` are the pairs within the length limit."""

    def __init__(self, sides: Sequence[Encoded], pad_id: int, max_tokens: int) -> None:
        self.source, self.target = (Side(*side, pad_id) for side in sides)
        self.lengths = np.maximum(self.source.lengths, self.target.lengths)
        self.rows = np.flatnonzero(self.lengths <= max_tokens)
        self.too_long = len(self.lengths) - len(self.rows)

    def batch(self, rows: np.ndarray, device: torch.device, few_shapes: bool = False) -> Batch:
        source, target = self.source.padded(rows), self.target.padded(rows)
        if few_shapes:
            source, target = in_a_fixed_shape(source, target, self.target.pad_id)
        arrays = source, target, np.flatnonzero(target != self.target.pad_id)
        # The arrays are freed on return. CUDA has copied them by then, but MPS may not have (pytorch#189690).
        non_blocking = torch.device(device).type == "cuda"
        return Batch(*(torch.from_numpy(array).to(device, non_blocking=non_blocking) for array in arrays))

    def target_tokens(self, rows: np.ndarray) -> int:
        return int(self.target.lengths[rows].sum())

    def by_length(self, rows: np.ndarray) -> np.ndarray:
        """Sort by source length, then by target length up and down in turn, so neighbours are alike."""
        source, target = self.source.lengths[rows], self.target.lengths[rows]
        return rows[np.lexsort((np.where(source % 2, -target, target), source))]

    def divide(self, rows: np.ndarray, tokens: int | None) -> list[np.ndarray]:
        """Cut `rows` into even runs of about `tokens` or fewer, counting the longer side of each pair."""
        if tokens is None or len(rows) == 0:
            return [rows] if len(rows) else []
        ends = self.lengths[rows].cumsum()
        borders = np.linspace(0, ends[-1], math.ceil(ends[-1] / tokens) + 1)[1:-1]
        return [run for run in np.split(rows, ends.searchsorted(borders, side="right")) if len(run)]


def in_a_fixed_shape(source: np.ndarray, target: np.ndarray, pad_id: int) -> tuple[np.ndarray, np.ndarray]:
    """Pad to one of a few sizes, since each needs a compiled graph of its own. The loss stays the same."""

    def rounded_up(size: int) -> int:  # 8, 12, 16, 24, 32, 48...
        return min(step * 2 ** math.ceil(math.log2(max(1, size / step))) for step in (8, 12))

    rows, length = rounded_up(len(source)), rounded_up(max(source.shape[1], target.shape[1]))
    # A spare row has no target, but needs a source for attention to look at.
    source = np.pad(source, ((0, rows - len(source)), (0, 0)), mode="edge")
    source, target = (
        np.pad(side, ((0, rows - len(side)), (0, length - side.shape[1])), constant_values=pad_id)
        for side in (source, target)
    )
    return source, target
