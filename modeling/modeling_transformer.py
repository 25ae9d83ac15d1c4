"""A pre-norm Transformer with a deep encoder, a shallow decoder and one tied matrix."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from transformers import EncoderDecoderCache, GenerationMixin
from transformers.modeling_outputs import BaseModelOutput

from .configuration_transformer import HubmtTransformerConfig
from .layers_dropout import Dropout
from .layers_positions import rotations, sinusoids
from .layers_transformer import AttentionScope, DecoderLayer, EncoderLayer, Memory
from .modeling_seq2seq import Decoded, Seq2SeqModel
from .search_transformer import TransformerStepDecoder


class Embedding(nn.Embedding):
    """Token vectors and their positions, which are either added to them or handed on to attention."""

    def __init__(self, config: HubmtTransformerConfig) -> None:
        super().__init__(config.vocab_size, config.width)
        self.rotary, self.head_size = config.positions == "rotary", config.width // config.heads

    def forward(self, ids: Tensor, start: int = 0) -> Tensor:
        tokens = super().forward(ids) * math.sqrt(self.embedding_dim)
        if self.rotary:
            return tokens
        return tokens + sinusoids(start, ids.size(1), self.embedding_dim, ids.device).to(tokens.dtype)

    def at(self, ids: Tensor, positions: Tensor) -> Tensor:
        """For rows that hold several sentences. Rotations need no such care, as only distances count."""
        tokens = super().forward(ids) * math.sqrt(self.embedding_dim)
        if self.rotary:
            return tokens
        return tokens + sinusoids(0, ids.size(1), self.embedding_dim, ids.device)[positions]

    def rotations(self, length: int, start: int = 0) -> Tensor | None:
        return rotations(start, length, self.head_size, self.weight.device) if self.rotary else None


class Encoder(nn.Module):
    main_input_name = "input_ids"

    def __init__(self, config: HubmtTransformerConfig) -> None:
        super().__init__()
        self.pad_token_id = config.pad_token_id
        self.embedding = Embedding(config)
        self.dropout = Dropout(config.dropout)
        self.layers = nn.ModuleList(EncoderLayer(config, layer) for layer in range(config.encoder_layers))
        self.norm = nn.LayerNorm(config.width)

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        output_attentions: bool = False,
        **_: Any,
    ) -> BaseModelOutput:
        if attention_mask is None:
            attention_mask = input_ids != self.pad_token_id
        allowed = attention_mask.bool()[:, None, None]
        scope = AttentionScope(
            allowed, [] if output_attentions else None, self.embedding.rotations(input_ids.size(1))
        )
        hidden = self.dropout(self.embedding(input_ids))
        for layer in self.layers:
            hidden = layer(hidden, scope)
        weights: Any = None if scope.weights is None else tuple(scope.weights)
        return BaseModelOutput(last_hidden_state=self.norm(hidden), attentions=weights)


class Decoder(nn.Module):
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


class HubmtTransformer(Seq2SeqModel, GenerationMixin):
    config_class = HubmtTransformerConfig
    config: HubmtTransformerConfig

    def __init__(self, config: HubmtTransformerConfig) -> None:
        super().__init__(config)
        self.encoder = Encoder(config)
        self.decoder = Decoder(config)
        self.projection = nn.Linear(config.width, config.vocab_size, bias=False)
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Embedding):
            nn.init.normal_(module.weight, std=0.5 / math.sqrt(self.config.width))
        elif isinstance(module, nn.LayerNorm):
            nn.init.ones_(module.weight)
            nn.init.zeros_(module.bias)
        elif isinstance(module, nn.Linear) and module is not self.projection:
            nn.init.normal_(module.weight, std=1 / math.sqrt(3 * module.in_features))
            nn.init.zeros_(module.bias)

    def decode(
        self, ids: Tensor, encoded: Any, mask: Tensor, cache: EncoderDecoderCache | None, keep_weights: bool
    ) -> Decoded:
        seen, length = 0 if cache is None else int(cache.get_seq_length()), ids.size(1)
        # Padding comes last in a target, so hiding the future hides it too.
        causal = torch.ones(length, seen + length, dtype=torch.bool, device=ids.device).tril(seen)
        past, source = (
            AttentionScope(keys, [] if keep_weights else None) for keys in (causal, mask[:, None, None])
        )
        states = self.decoder(ids, seen, past, Memory(encoded[0], source), cache)
        return Decoded(states, past.weights, source.weights)

    def packed_states(self, ids: Tensor, sentences: Tensor, positions: Tensor) -> Tensor:
        """The decoder's states for rows of several pairs. Each argument is (source and target, rows, length).

        `sentences` numbers each token's pair from 1. Padding has 0, and may look anywhere.
        """
        turns = self.encoder.embedding.rotations(ids.size(2))
        source, target, across = (
            ((queries[..., None] == keys[:, None]) | (queries[..., None] == 0))[:, None]
            for queries, keys in (
                (sentences[one], sentences[other]) for one, other in ((0, 0), (1, 1), (1, 0))
            )
        )
        hidden = self.encoder.dropout(self.encoder.embedding.at(ids[0], positions[0]))
        for layer in self.encoder.layers:
            hidden = layer(hidden, AttentionScope(source, rotations=turns))
        memory = Memory(self.encoder.norm(hidden), AttentionScope(across))
        past = AttentionScope(target.tril(), rotations=turns)
        hidden = self.decoder.dropout(self.decoder.embedding.at(ids[1], positions[1]))
        for layer in self.decoder.layers:
            hidden = layer(hidden, past, memory, None)
        return self.decoder.norm(hidden)

    def start_search(self, encoded: Any, mask: Tensor, beams: int, longest: int) -> TransformerStepDecoder:
        return TransformerStepDecoder(
            self.decoder, encoded[0][::beams].contiguous(), mask[::beams], beams, longest
        )


HubmtTransformer.register_for_auto_class("AutoModel")
