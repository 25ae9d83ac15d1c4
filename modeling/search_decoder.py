"""Any architecture's decoder one token at a time, as the beam search drives it."""

from typing import Any

import torch
from torch import Tensor
from transformers import DynamicCache, EncoderDecoderCache


class CachedStepDecoder:
    """Each beam is a row of its own, with the stock cache."""

    def __init__(self, model: Any, encoded: Any, mask: Tensor) -> None:
        self.model, self.encoded, self.mask = model, encoded, mask
        self.cache = EncoderDecoderCache(DynamicCache(), DynamicCache())

    def step(self, tokens: Tensor) -> Tensor:
        decoded = self.model.decode(tokens.reshape(-1, 1), self.encoded, self.mask, self.cache, False)
        return decoded.states.view(*tokens.shape, -1)

    def follow(self, parents: Tensor, kept: Tensor | None) -> None:
        sentences = torch.arange(len(parents), device=parents.device) if kept is None else kept
        rows: Any = (sentences[:, None] * parents.size(1) + parents).flatten()
        self.cache.reorder_cache(rows)
        if kept is not None:
            self.encoded = type(self.encoded)(**{name: part[rows] for name, part in self.encoded.items()})
            self.mask = self.mask[rows]
