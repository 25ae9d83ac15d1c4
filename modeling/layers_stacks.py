"""The Transformer's two stacks of layers, and the embedding that opens each."""

import math

import torch
from torch import Tensor, nn
from transformers import EncoderDecoderCache

from .configuration_transformer import HubmtTransformerConfig
from .layers_dropout import Dropout
from .layers_positions import rotations, sinusoids
from .layers_transformer import AttentionScope, DecoderLayer, EncoderLayer, Memory


class Embedding(nn.Embedding):
    """In training it blanks a share of the tokens, which is word dropout (Bowman et al., 2016)."""

    def __init__(self, config: HubmtTransformerConfig, blanked: float = 0.0) -> None:
        super().__init__(config.vocab_size, config.width)
        self.blanked = blanked
        self.embed_scale = math.sqrt(config.width)  # peft looks for it under this name.

    def forward(self, ids: Tensor) -> Tensor:
        tokens = super().forward(ids) * self.embed_scale
        if self.training and self.blanked:
            return tokens * (torch.rand(*ids.shape, 1, device=ids.device) >= self.blanked)
        return tokens


class Positions:
    """They are either added to the tokens' vectors or handed on to attention."""

    def __init__(self, config: HubmtTransformerConfig) -> None:
        self.rotary, self.head_size = config.positions == "rotary", config.width // config.heads

    def added(self, tokens: Tensor, start: int = 0, positions: Tensor | None = None) -> Tensor:
        """Rows that hold several sentences give their `positions`. To rotations only distances count."""
        if self.rotary:
            return tokens
        waves = sinusoids(start, tokens.size(1), tokens.size(2), tokens.device).to(tokens.dtype)
        return tokens + (waves if positions is None else waves[positions])

    def rotations(self, tokens: Tensor, start: int = 0) -> Tensor | None:
        return rotations(start, tokens.size(1), self.head_size, tokens.device) if self.rotary else None


class EncoderStack(nn.Module):
    def __init__(self, config: HubmtTransformerConfig) -> None:
        super().__init__()
        self.embedding, self.positions = Embedding(config), Positions(config)
        self.dropout = Dropout(config.dropout)
        self.layers = nn.ModuleList(EncoderLayer(config, layer) for layer in range(config.encoder_layers))
        self.norm = nn.LayerNorm(config.width)

    def encode(self, tokens: Tensor, mask: Tensor, weights: list[Tensor] | None = None) -> Tensor:
        """tokens: (batch, source, width). Each layer's attention weights go into any list of `weights`."""
        scope = AttentionScope(mask[:, None, None], weights, self.positions.rotations(tokens))
        hidden = self.dropout(self.positions.added(tokens))
        for layer in self.layers:
            hidden = layer(hidden, scope)
        return self.norm(hidden)


class DecoderStack(nn.Module):
    def __init__(self, config: HubmtTransformerConfig) -> None:
        super().__init__()
        self.embedding, self.positions = Embedding(config, config.word_dropout), Positions(config)
        self.dropout = Dropout(config.dropout)
        self.layers = nn.ModuleList(DecoderLayer(config, layer) for layer in range(config.decoder_layers))
        self.norm = nn.LayerNorm(config.width)

    def forward(
        self,
        tokens: Tensor,
        seen: int,
        scope: AttentionScope,
        memory: Memory,
        cache: EncoderDecoderCache | None,
    ) -> Tensor:
        """tokens: (batch, target, width), which follow the `seen` ones in the cache."""
        hidden = self.dropout(self.positions.added(tokens, seen))
        scope = scope._replace(rotations=self.positions.rotations(tokens, seen))
        for layer in self.layers:
            hidden = layer(hidden, scope, memory, cache)
        return self.norm(hidden)
