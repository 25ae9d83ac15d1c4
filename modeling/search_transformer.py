"""The Transformer's decoder one token at a time, with a sentence's beams sharing one cache."""

from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor

from .layers_transformer import AttentionScope, Memory
from .search_beam import pick

ROOM = 32  # Steps that a cache has room for at first. Few sentences need it doubled.


class SharedCache:
    """Keys and values with one row a sentence, in space that is set aside beforehand.

    It has the part of the stock cache's interface that the attention layers use.
    """

    def __init__(self, steps: int) -> None:
        self.steps = steps
        self.layers: list[SimpleNamespace] = []

    def get_seq_length(self, layer: int) -> int:
        return self.layers[layer].keys.size(2) if layer < len(self.layers) else 0

    def update(self, key: Tensor, value: Tensor, layer: int) -> tuple[Tensor, Tensor]:
        """key, value: (sentences, heads, new, size)."""
        start, end = (used := self.get_seq_length(layer)), used + key.size(2)
        if start == 0:
            space = key.new_empty(2, *key.shape[:2], end * self.steps, key.size(3))
            self.layers.append(SimpleNamespace(space=space))
        stored = self.layers[layer]
        if end > stored.space.size(3):
            stored.space = torch.cat([stored.space, torch.empty_like(stored.space)], 3)
        stored.keys, stored.values = stored.space[:, : len(key), :, :end]
        stored.keys[:, :, start:], stored.values[:, :, start:] = key, value
        return stored.keys, stored.values

    def keep(self, rows: Tensor) -> None:
        moved = (rows != torch.arange(len(rows), device=rows.device)).nonzero()[:, 0]
        for stored in self.layers:
            used = stored.space[:, :, :, : stored.keys.size(2)]
            used[:, moved] = used[:, rows[moved]]
            stored.keys, stored.values = used[:, : len(rows)]


class TransformerStepDecoder:
    """A sentence's beams are the queries of one attention, over the source or over all that they wrote.

    So the source's keys are made once, and no key moves when beams change places: only the mask does,
    which shows each beam its own ancestors.
    """

    def __init__(self, decoder: Any, states: Tensor, mask: Tensor, beams: int, longest: int) -> None:
        self.decoder, self.states, self.mask, self.position = decoder, states, mask[:, None, None], 0
        self.own, self.source = SharedCache(min(ROOM, longest)), SharedCache(1)
        self.cache = SimpleNamespace(self_attention_cache=self.own, cross_attention_cache=self.source)
        self.itself = torch.eye(beams, dtype=torch.bool, device=mask.device)
        self.ancestors = mask.new_empty(len(mask), beams, 0)  # (sentences, beams, steps * beams)

    def step(self, tokens: Tensor) -> Tensor:
        self.ancestors = torch.cat([self.ancestors, self.itself.expand(len(tokens), -1, -1)], -1)
        embedded, positions = self.decoder.embedding(tokens.reshape(-1, 1)), self.decoder.positions
        past = AttentionScope(self.ancestors[:, None], rotations=positions.rotations(embedded, self.position))
        memory = Memory(self.states, AttentionScope(self.mask))
        hidden = positions.added(embedded, self.position).view(*tokens.shape, -1)
        for layer in self.decoder.layers:
            hidden = layer(hidden, past, memory, self.cache)
        self.position += 1
        return self.decoder.norm(hidden)

    def follow(self, parents: Tensor, kept: Tensor | None) -> None:
        if kept is not None:
            self.ancestors, self.mask = self.ancestors[kept], self.mask[kept]
            self.own.keep(kept)
            self.source.keep(kept)
        self.ancestors = pick(self.ancestors, parents)
