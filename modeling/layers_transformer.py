"""The Transformer's parts: attention and the two kinds of layer."""

import math
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import EncoderDecoderCache

from .configuration_transformer import HubmtTransformerConfig
from .layers_dropout import Dropout
from .layers_padding import Padding
from .layers_positions import rotate

REGISTER = 16  # Floats in the widest vector register.
HIDDEN = torch.finfo(torch.float32).min / 2  # Added to the score of a key that is out of scope.


class AttentionScope(NamedTuple):
    """Which keys the queries may look at, and a list for each layer's weights if the caller wants them."""

    allowed: Tensor  # Broadcasts to (batch, heads, queries, keys).
    weights: list[Tensor] | None = None
    rotations: Tensor | None = None  # For self-attention with rotary positions.
    # Where the queries and the keys come stripped of their padding.
    query_padding: Padding | None = None
    key_padding: Padding | None = None


class Memory(NamedTuple):
    """The encoded source, as the decoder sees it."""

    states: Tensor  # (batch, source, width)
    scope: AttentionScope


def split_heads(
    projected: Tensor, parts: int, heads: int, padding: Padding | None = None
) -> tuple[Tensor, ...]:
    """(batch, length, parts * width) -> `parts` tensors of (batch, heads, length, width / heads)."""
    if padding is not None:
        return padding.split_heads(projected, parts, heads).unbind()
    return projected.unflatten(-1, (parts, heads, -1)).permute(2, 0, 3, 1, 4).contiguous().unbind()


def softmax(scores: Tensor) -> Tensor:
    """Over the last dimension. A CPU takes ten times as long on rows that do not fill a vector register."""
    if (keys := scores.size(-1)) >= REGISTER:
        return scores.softmax(-1)
    return functional.pad(scores, (0, REGISTER - keys), value=-torch.inf).softmax(-1)[..., :keys]


def attend(query: Tensor, key: Tensor, value: Tensor, scope: AttentionScope) -> Tensor:
    """softmax(QK'/sqrt(d))V over the keys in scope, as (batch, length, width)."""
    if query.device.type == "cpu" or scope.weights is not None:
        # At sentence lengths two plain products beat the CPU's flash kernel, above all going backward.
        scores = query @ key.transpose(-1, -2)
        bias = torch.where(scope.allowed, 0.0, HIDDEN)  # In fp32, where short rows have the quicker softmax.
        weights = softmax(bias.add(scores, alpha=1 / math.sqrt(query.size(-1)))).to(scores.dtype)
        if scope.weights is not None:
            scope.weights.append(weights)
        mixed = weights @ value
    else:
        mixed = functional.scaled_dot_product_attention(query, key, value, attn_mask=scope.allowed)
    return scope.query_padding.join_heads(mixed) if scope.query_padding else mixed.transpose(1, 2).flatten(2)


class SelfAttention(nn.Module):
    def __init__(self, config: HubmtTransformerConfig, layer: int) -> None:
        super().__init__()
        self.heads, self.layer = config.heads, layer
        self.query_key_value = nn.Linear(config.width, 3 * config.width)
        self.output = nn.Linear(config.width, config.width)

    def forward(
        self, hidden: Tensor, scope: AttentionScope, cache: EncoderDecoderCache | None = None
    ) -> Tensor:
        query, key, value = split_heads(self.query_key_value(hidden), 3, self.heads, scope.key_padding)
        if scope.rotations is not None:
            query, key = rotate(query, scope.rotations), rotate(key, scope.rotations)
        if cache is not None:
            key, value = cache.self_attention_cache.update(key, value, self.layer)
        return self.output(attend(query, key, value, scope))


class CrossAttention(nn.Module):
    def __init__(self, config: HubmtTransformerConfig, layer: int) -> None:
        super().__init__()
        self.heads, self.layer = config.heads, layer
        self.query = nn.Linear(config.width, config.width)
        self.key_value = nn.Linear(config.width, 2 * config.width)
        self.output = nn.Linear(config.width, config.width)

    def forward(self, hidden: Tensor, memory: Memory, cache: EncoderDecoderCache | None) -> Tensor:
        (query,) = split_heads(self.query(hidden), 1, self.heads, memory.scope.query_padding)
        if cache is not None and cache.cross_attention_cache.get_seq_length(self.layer):
            stored: Any = cache.cross_attention_cache.layers[self.layer]
            key, value = stored.keys, stored.values
        else:
            key, value = split_heads(self.key_value(memory.states), 2, self.heads, memory.scope.key_padding)
            if cache is not None:
                cache.cross_attention_cache.update(key, value, self.layer)
        return self.output(attend(query, key, value, memory.scope))


class FeedForward(nn.Module):
    def __init__(self, config: HubmtTransformerConfig) -> None:
        super().__init__()
        self.expand = nn.Linear(config.width, config.feed_forward)
        self.output = nn.Linear(config.feed_forward, config.width)

    def forward(self, hidden: Tensor) -> Tensor:
        # On two dimensions `expand` returns no view, so the activation can overwrite it at no cost.
        return self.output(self.expand(hidden.flatten(0, 1)).relu_()).view_as(hidden)


class EncoderLayer(nn.Module):
    def __init__(self, config: HubmtTransformerConfig, layer: int) -> None:
        super().__init__()
        self.self_norm = nn.LayerNorm(config.width)
        self.self_attention = SelfAttention(config, layer)
        self.output_norm = nn.LayerNorm(config.width)
        self.feed_forward = FeedForward(config)
        self.dropout = Dropout(config.dropout)

    def forward(self, hidden: Tensor, scope: AttentionScope) -> Tensor:
        """hidden: (batch, source, width)."""
        hidden = self.dropout.add(hidden, self.self_attention(self.self_norm(hidden), scope))
        return self.dropout.add(hidden, self.feed_forward(self.output_norm(hidden)))


class DecoderLayer(nn.Module):
    def __init__(self, config: HubmtTransformerConfig, layer: int) -> None:
        super().__init__()
        self.self_norm = nn.LayerNorm(config.width)
        self.self_attention = SelfAttention(config, layer)
        self.cross_norm = nn.LayerNorm(config.width)
        self.cross_attention = CrossAttention(config, layer)
        self.output_norm = nn.LayerNorm(config.width)
        self.feed_forward = FeedForward(config)
        self.dropout = Dropout(config.dropout)

    def forward(
        self, hidden: Tensor, scope: AttentionScope, memory: Memory, cache: EncoderDecoderCache | None
    ) -> Tensor:
        """hidden: (batch, target, width)."""
        hidden = self.dropout.add(hidden, self.self_attention(self.self_norm(hidden), scope, cache))
        hidden = self.dropout.add(hidden, self.cross_attention(self.cross_norm(hidden), memory, cache))
        return self.dropout.add(hidden, self.feed_forward(self.output_norm(hidden)))
