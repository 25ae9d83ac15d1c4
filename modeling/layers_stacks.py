"""The Transformer's two stacks of layers, and the embedding that opens each."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from torch import Tensor, nn

from .layers_dropout import Dropout
from .layers_positions import rotations, sinusoids
from .layers_transformer import AttentionScope, DecoderLayer, EncoderLayer, Memory

if TYPE_CHECKING:  # The layers run without transformers, which is slow to import.
    from transformers import EncoderDecoderCache

    from .configuration_transformer import HubmtTransformerConfig


class Embedding(nn.Embedding):
    """Token vectors and their positions, which are either added to them or handed on to attention."""

    def __init__(self, config: HubmtTransformerConfig) -> None:
        super().__init__(config.vocab_size, config.width)
        self.rotary, self.head_size = config.positions == "rotary", config.width // config.heads

    def forward(self, ids: Tensor, start: int = 0, positions: Tensor | None = None) -> Tensor:
        """Rows that hold several sentences give their `positions`. To rotations only distances count."""
        tokens = super().forward(ids) * math.sqrt(self.embedding_dim)
        if self.rotary:
            return tokens
        waves = sinusoids(start, ids.size(1), self.embedding_dim, ids.device).to(tokens.dtype)
        return tokens + (waves if positions is None else waves[positions])

    def rotations(self, length: int, start: int = 0) -> Tensor | None:
        return rotations(start, length, self.head_size, self.weight.device) if self.rotary else None


class EncoderStack(nn.Module):
    def __init__(self, config: HubmtTransformerConfig) -> None:
        super().__init__()
        self.embedding = Embedding(config)
        self.dropout = Dropout(config.dropout)
        self.layers = nn.ModuleList(EncoderLayer(config, layer) for layer in range(config.encoder_layers))
        self.norm = nn.LayerNorm(config.width)

    def encode(self, ids: Tensor, mask: Tensor, weights: list[Tensor] | None = None) -> Tensor:
        """ids, mask: (batch, source). Each layer's attention weights are added to any list of `weights`."""
        scope = AttentionScope(mask[:, None, None], weights, self.embedding.rotations(ids.size(1)))
        hidden = self.dropout(self.embedding(ids))
        for layer in self.layers:
            hidden = layer(hidden, scope)
        return self.norm(hidden)


class DecoderStack(nn.Module):
    def __init__(self, config: HubmtTransformerConfig) -> None:
        super().__init__()
        self.embedding = Embedding(config)
        self.dropout = Dropout(config.dropout)
        self.layers = nn.ModuleList(DecoderLayer(config, layer) for layer in range(config.decoder_layers))
        self.norm = nn.LayerNorm(config.width)

    def forward(
        self, ids: Tensor, seen: int, scope: AttentionScope, memory: Memory, cache: EncoderDecoderCache | None
    ) -> Tensor:
        """ids: (batch, target), the tokens that follow the `seen` ones in the cache."""
        hidden = self.dropout(self.embedding(ids, start=seen))
        scope = scope._replace(rotations=self.embedding.rotations(ids.size(1), start=seen))
        for layer in self.layers:
            hidden = layer(hidden, scope, memory, cache)
        return self.norm(hidden)
