"""Run the graphs of `conversion/graphs.py` one token at a time. A row is one beam of one sentence."""

import math
from typing import Any

import numpy as np

ENCODED_TOKENS = 320  # At a time. Sources of like length need little padding, and stay in the CPU's cache.


class GraphDecoder:
    """It keeps the keys and values between steps. The `sources` come in the order of their lengths."""

    def __init__(self, encoder: Any, decoder: Any, sources: list[list[int]]) -> None:
        lengths = np.array([len(source) for source in sources])
        ids = np.zeros((len(sources), lengths.max()), np.int32)
        positions = np.indices(ids.shape, np.int32)[1]
        ids[mask := positions < lengths[:, None]] = np.concatenate(sources)
        self.decoder, self.mask = decoder, mask.astype(np.int32)
        self.names = [one.name for one in decoder.get_inputs()]
        self.encoded: list[np.ndarray] = []  # Each is (sentences, heads, source, size).
        size = math.ceil(ENCODED_TOKENS / lengths.mean())
        for rows in (slice(first, first + size) for first in range(0, len(sources), size)):
            longest, tables = lengths[rows].max(), {"ids": ids, "positions": positions, "mask": self.mask}
            parts = encoder.run(None, {name: table[rows, :longest] for name, table in tables.items()})
            self.encoded = self.encoded or [
                np.zeros((len(ids), part.shape[1], ids.shape[1], part.shape[3]), part.dtype) for part in parts
            ]
            for whole, part in zip(self.encoded, parts, strict=True):
                whole[rows, :, :longest] = part
        self.past = [part[:1, :, :0] for part in self.encoded]

    def step(self, tokens: np.ndarray, parents: np.ndarray, sentences: np.ndarray) -> np.ndarray:
        """Give the log-probabilities of each row's next token. tokens: (rows, length so far)."""
        opened, firsts, groups = np.unique(sentences, return_index=True, return_inverse=True)
        places = np.arange(len(sentences)) - firsts[groups]
        layout = np.zeros((len(opened), places.max() + 1), int)
        layout[groups, places] = np.arange(len(sentences))
        positions = np.full((len(tokens), 1), tokens.shape[1] - 1)
        fed = tokens[:, -1:], positions, parents, opened, layout, groups * layout.shape[1] + places
        inputs = *(one.astype(np.int32) for one in fed), self.mask, *self.encoded, *self.past
        scores, *self.past = self.decoder.run(None, dict(zip(self.names, inputs, strict=True)))
        return scores[:, 0]
