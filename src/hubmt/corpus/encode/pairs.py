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

    def positions(self, rows: np.ndarray) -> np.ndarray:
        """Return the place that each token of these rows has in its sentence."""
        lengths = self.lengths[rows]
        return np.arange(lengths.sum()) - (lengths.cumsum() - lengths).repeat(lengths)

    def joined(self, rows: np.ndarray) -> np.ndarray:
        return self.ids[self.starts[rows].repeat(self.lengths[rows]) + self.positions(rows)]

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

    def batch(self, rows: np.ndarray, device: torch.device) -> Batch:
        source, target = self.source.padded(rows), self.target.padded(rows)
        arrays = source, target, np.flatnonzero(target != self.target.pad_id)
        return Batch(*(sent(array, device) for array in arrays))

    def take(self, rows: np.ndarray) -> "Pairs":
        """Copy these rows into a corpus of their own."""
        sides = [(side.joined(rows), side.lengths[rows]) for side in (self.source, self.target)]
        return Pairs(sides, self.target.pad_id, int(self.lengths[rows].max()))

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


def sent(array: np.ndarray, device: torch.device) -> Tensor:
    """Only from pinned memory does a copy to a CUDA device leave the host free to go on."""
    if torch.device(device).type == "cuda":
        return torch.from_numpy(array).pin_memory().to(device, non_blocking=True)
    return torch.from_numpy(array).to(device)
