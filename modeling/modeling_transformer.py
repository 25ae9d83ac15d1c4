"""A pre-norm Transformer with a deep encoder, a shallow decoder and one tied matrix."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from transformers import EncoderDecoderCache, GenerationMixin
from transformers.modeling_outputs import BaseModelOutput

from .configuration_transformer import HubmtTransformerConfig
from .layers_padding import Padding
from .layers_stacks import DecoderStack, EncoderStack
from .layers_transformer import AttentionScope, Memory
from .modeling_seq2seq import Decoded, Seq2SeqModel, embedded_source
from .search_transformer import TransformerStepDecoder


class Encoder(EncoderStack):
    """It has the interface that `generate` expects."""

    main_input_name = "input_ids"

    def __init__(self, config: HubmtTransformerConfig) -> None:
        super().__init__(config)
        self.pad_token_id = config.pad_token_id

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        output_attentions: bool = False,
        inputs_embeds: Tensor | None = None,
        **_: Any,
    ) -> BaseModelOutput:
        tokens, mask = embedded_source(self, input_ids, attention_mask, inputs_embeds)
        weights: Any = [] if output_attentions else None
        states: Any = self.encode(tokens, mask, weights)
        return BaseModelOutput(last_hidden_state=states, attentions=tuple(weights) if weights else None)


class HubmtTransformer(Seq2SeqModel, GenerationMixin):
    config_class = HubmtTransformerConfig
    config: HubmtTransformerConfig

    def __init__(self, config: HubmtTransformerConfig) -> None:
        super().__init__(config)
        self.encoder = Encoder(config)
        self.decoder = DecoderStack(config)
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
        self,
        tokens: Tensor,
        encoded: Any,
        mask: Tensor,
        cache: EncoderDecoderCache | None,
        keep_weights: bool,
    ) -> Decoded:
        seen, length = 0 if cache is None else int(cache.get_seq_length()), tokens.size(1)
        # Padding comes last in a target, so hiding the future hides it too.
        causal = torch.ones(length, seen + length, dtype=torch.bool, device=tokens.device).tril(seen)
        past, source = (
            AttentionScope(keys, [] if keep_weights else None) for keys in (causal, mask[:, None, None])
        )
        states = self.decoder(tokens, seen, past, Memory(encoded[0], source), cache)
        return Decoded(states, past.weights, source.weights)

    def training_states(self, source: Tensor, labels: Tensor) -> Tensor:
        """A CPU skips the padding. A GPU would lose more by stopping to count it."""
        if not source.is_cpu:
            return super().training_states(source, labels)
        encoder, decoder, is_real = self.encoder, self.decoder, source != self.config.pad_token_id
        read, written = Padding(is_real), Padding(labels != self.config.pad_token_id)

        tokens = encoder.embedding(source)
        scope = AttentionScope(is_real[:, None, None], None, encoder.positions.rotations(tokens), read, read)
        hidden = encoder.dropout(read.strip(encoder.positions.added(tokens)))
        for layer in encoder.layers:
            hidden = layer(hidden, scope)
        memory = Memory(encoder.norm(hidden), scope._replace(query_padding=written))

        tokens = decoder.embedding(self.prepare_decoder_input_ids_from_labels(labels))
        causal = torch.ones(labels.size(1), labels.size(1), dtype=torch.bool).tril()
        past = AttentionScope(causal, None, decoder.positions.rotations(tokens), written, written)
        hidden = decoder.dropout(written.strip(decoder.positions.added(tokens)))
        for layer in decoder.layers:
            hidden = layer(hidden, past, memory, None)
        return written.restore(decoder.norm(hidden))

    def packed_states(self, ids: Tensor, sentences: Tensor, positions: Tensor) -> Tensor:
        """The decoder's states for rows of several pairs. Each argument is (source and target, rows, length).

        `sentences` numbers each token's pair from 1. Padding has 0, and may look anywhere.
        """
        sources, targets = self.encoder.embedding(ids[0]), self.decoder.embedding(ids[1])
        turns = self.encoder.positions.rotations(sources)
        source, target, across = (
            ((queries[..., None] == keys[:, None]) | (queries[..., None] == 0))[:, None]
            for queries, keys in (
                (sentences[one], sentences[other]) for one, other in ((0, 0), (1, 1), (1, 0))
            )
        )
        hidden = self.encoder.dropout(self.encoder.positions.added(sources, positions=positions[0]))
        for layer in self.encoder.layers:
            hidden = layer(hidden, AttentionScope(source, rotations=turns))
        memory = Memory(self.encoder.norm(hidden), AttentionScope(across))
        past = AttentionScope(target.tril(), rotations=turns)
        hidden = self.decoder.dropout(self.decoder.positions.added(targets, positions=positions[1]))
        for layer in self.decoder.layers:
            hidden = layer(hidden, past, memory, None)
        return self.decoder.norm(hidden)

    def start_search(self, encoded: Any, mask: Tensor, beams: int, longest: int) -> TransformerStepDecoder:
        return TransformerStepDecoder(
            self.decoder, encoded[0][::beams].contiguous(), mask[::beams], beams, longest
        )


HubmtTransformer.register_for_auto_class("AutoModel")
