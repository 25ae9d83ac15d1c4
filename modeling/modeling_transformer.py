"""A pre-norm Transformer with a deep encoder, a shallow decoder and one tied matrix."""

import dataclasses
import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import Cache, DynamicCache, EncoderDecoderCache, GenerationMixin, PreTrainedModel
from transformers.modeling_outputs import BaseModelOutput, Seq2SeqLMOutput

from .configuration_transformer import HubmtTransformerConfig
from .layers import DecoderLayer, Dropout, EncoderLayer, Memory, sinusoids

IGNORED_LABEL = -100
# transformers 5.24 renamed `past_key_values` to `cache`. Published code has to run on both sides of that.
CACHE_FIELD = (
    "cache" if "cache" in {field.name for field in dataclasses.fields(Seq2SeqLMOutput)} else "past_key_values"
)


class Embedding(nn.Embedding):
    """Token vectors, scaled up to the size of the position vectors, plus those."""

    def forward(self, ids: Tensor, start: int = 0) -> Tensor:
        tokens = super().forward(ids) * math.sqrt(self.embedding_dim)
        return tokens + sinusoids(start, ids.size(1), self.embedding_dim, ids.device).to(tokens.dtype)


class Encoder(nn.Module):
    main_input_name = "input_ids"

    def __init__(self, config: HubmtTransformerConfig) -> None:
        super().__init__()
        self.pad_token_id = config.pad_token_id
        self.embedding = Embedding(config.vocab_size, config.width)
        self.dropout = Dropout(config.dropout)
        self.layers = nn.ModuleList(EncoderLayer(config, layer) for layer in range(config.encoder_layers))
        self.norm = nn.LayerNorm(config.width)

    def forward(self, input_ids: Tensor, attention_mask: Tensor | None = None, **_: Any) -> BaseModelOutput:
        if attention_mask is None:
            attention_mask = input_ids != self.pad_token_id
        mask = attention_mask.bool()[:, None, None, :]
        hidden = self.dropout(self.embedding(input_ids))
        for layer in self.layers:
            hidden = layer(hidden, mask)
        return BaseModelOutput(last_hidden_state=self.norm(hidden))


class Decoder(nn.Module):
    def __init__(self, config: HubmtTransformerConfig) -> None:
        super().__init__()
        self.embedding = Embedding(config.vocab_size, config.width)
        self.dropout = Dropout(config.dropout)
        self.layers = nn.ModuleList(DecoderLayer(config, layer) for layer in range(config.decoder_layers))
        self.norm = nn.LayerNorm(config.width)

    def forward(self, ids: Tensor, memory: Memory, cache: EncoderDecoderCache | None) -> Tensor:
        """ids: (batch, target), the tokens that follow those already in the cache."""
        seen, length = 0 if cache is None else int(cache.get_seq_length()), ids.size(1)
        # Padding comes last in a target, so hiding the future hides it too.
        causal = torch.ones(length, seen + length, dtype=torch.bool, device=ids.device).tril(seen)
        hidden = self.dropout(self.embedding(ids, start=seen))
        for layer in self.layers:
            hidden = layer(hidden, causal, memory, cache)
        return self.norm(hidden)


class HubmtTransformer(PreTrainedModel, GenerationMixin):
    config_class = HubmtTransformerConfig
    config: HubmtTransformerConfig
    _tied_weights_keys = {  # noqa: RUF012
        "decoder.embedding.weight": "encoder.embedding.weight",
        "projection.weight": "encoder.embedding.weight",
    }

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

    def get_input_embeddings(self) -> nn.Module:
        return self.encoder.embedding

    def get_output_embeddings(self) -> nn.Linear:
        return self.projection

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        decoder_input_ids: Tensor | None = None,
        decoder_attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
        encoder_outputs: BaseModelOutput | None = None,
        cache: EncoderDecoderCache | None = None,
        past_key_values: EncoderDecoderCache | None = None,
        use_cache: bool | None = None,
        return_dict: bool | None = None,
        return_states: bool = False,
    ) -> Any:
        """Logits for the next token at each target position, and the mean loss if `labels` are given.

        Both sides are padded on the right, so `decoder_attention_mask` is accepted but not needed.
        Labels that are -100 or padding carry no loss. With `return_states` the result is the decoder's
        states (batch, target, width) alone, for a trainer that projects only the real tokens.
        """
        if decoder_input_ids is None:
            if labels is None:
                raise ValueError("Pass `labels` or `decoder_input_ids`; to translate, call `generate`.")
            decoder_input_ids = self.prepare_decoder_input_ids_from_labels(labels)
        if attention_mask is None and input_ids is not None:
            attention_mask = input_ids != self.config.pad_token_id
        source = (encoder_outputs or self.encoder(input_ids, attention_mask))[0]
        if attention_mask is None:
            attention_mask = source.new_ones(source.shape[:2])
        if cache is None:
            cache = past_key_values
        if cache is None and use_cache:
            cache = EncoderDecoderCache(DynamicCache(), DynamicCache())

        states = self.decoder(decoder_input_ids, Memory(source, attention_mask.bool()[:, None, None]), cache)
        if return_states:
            return states
        logits = self.projection(states)
        loss = None
        if labels is not None:
            labels = labels.masked_fill(labels == self.config.pad_token_id, IGNORED_LABEL)
            loss = functional.cross_entropy(logits.flatten(0, 1).float(), labels.flatten())
        fields: dict[str, Any] = {"loss": loss, "logits": logits, CACHE_FIELD: cache}
        output = Seq2SeqLMOutput(**fields)
        return output.to_tuple() if return_dict is False else output

    def prepare_decoder_input_ids_from_labels(self, labels: Tensor) -> Tensor:
        """The labels moved one place right, behind the start token."""
        shifted = functional.pad(labels[:, :-1], (1, 0), value=self.config.bos_token_id)
        return shifted.masked_fill(shifted == IGNORED_LABEL, self.config.pad_token_id)

    def prepare_inputs_for_generation(self, input_ids: Tensor, *_: Any, **kwargs: Any) -> dict[str, Any]:
        # The cache is found by type, so another renaming could not make it vanish behind a cut input.
        cache = next((value for value in kwargs.values() if isinstance(value, Cache)), None)
        return {
            "decoder_input_ids": input_ids[:, 0 if cache is None else cache.get_seq_length() :],
            "encoder_outputs": kwargs["encoder_outputs"],
            "attention_mask": kwargs.get("attention_mask"),
            "cache": cache,
        }


HubmtTransformer.register_for_auto_class("AutoModel")
