"""What every architecture shares: the `forward` that transformers expects, its loss, and generation."""

import dataclasses
import functools
import math
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import Cache, DynamicCache, EncoderDecoderCache, GenerationMixin
from transformers.modeling_outputs import Seq2SeqLMOutput

from .configuration_seq2seq import Seq2SeqConfig
from .modeling_shared import SharedModel
from .search_beam import StepDecoder
from .search_generate import CachedStepDecoder, beam_search

IGNORED_LABEL = -100
NEAR = 0.01  # In standard deviations.
# transformers 5.24 renamed `past_key_values` to `cache`. Published code has to run on both sides of that.
CACHE_FIELD = (
    "cache" if "cache" in {field.name for field in dataclasses.fields(Seq2SeqLMOutput)} else "past_key_values"
)


class Decoded(NamedTuple):
    """Attention weights, where they are kept, are (batch, heads, target, keys) for each layer."""

    states: Tensor  # (batch, target, the projection's input width)
    self_weights: list[Tensor] | None
    cross_weights: list[Tensor] | None


def embedded_source(
    encoder: Any, ids: Tensor | None, mask: Tensor | None, embeds: Tensor | None
) -> tuple[Tensor, Tensor]:
    """Return the source's vectors, (batch, source, width), and which of them are no padding."""
    if (ids is None) == (embeds is None):
        raise ValueError("Pass either `input_ids` or `inputs_embeds`.")
    tokens = encoder.embedding(ids) if embeds is None else embeds
    if mask is None:
        mask = tokens.new_ones(tokens.shape[:2]) if ids is None else ids != encoder.pad_token_id
    return tokens, mask.bool()


class Seq2SeqModel(SharedModel, GenerationMixin):
    """An architecture supplies `encoder`, `projection` and `decode`.

    It also names `GenerationMixin` as a direct base, or `AutoModel` wraps it in a new class on each load.
    """

    config: Seq2SeqConfig
    encoder: Any
    decoder: Any
    projection: nn.Linear
    fast_search = staticmethod(beam_search)  # For `generate(custom_generate=...)`.
    _tied_weights_keys = {  # noqa: RUF012 (heeded only if the config says `tie_word_embeddings`)
        "decoder.embedding.weight": "encoder.embedding.weight",
        "projection.weight": "encoder.embedding.weight",
    }

    def decode(
        self,
        tokens: Tensor,
        encoded: Any,
        mask: Tensor,
        cache: EncoderDecoderCache | None,
        keep_weights: bool,
    ) -> Decoded:
        """tokens: (batch, target, width), after those in the cache. mask: (batch, source), true if real."""
        raise NotImplementedError

    def training_states(self, source: Any, labels: Any) -> Tensor:
        """The decoder's states, (batch, target, width). Those at padding mean nothing."""
        tokens = self.decoder.embedding(self.prepare_decoder_input_ids_from_labels(labels))
        return self.decode(
            tokens, self.encoder(source), source != self.config.pad_token_id, None, False
        ).states

    def start_search(self, encoded: Any, mask: Tensor, beams: int, longest: int) -> StepDecoder:
        """`encoded` and `mask` have a row for each beam. An architecture may override this for speed."""
        return CachedStepDecoder(self, encoded, mask)

    def get_input_embeddings(self) -> nn.Module:
        return self.encoder.embedding

    def get_output_embeddings(self) -> nn.Linear:
        return self.projection

    def resize_token_embeddings(
        self,
        new_num_tokens: int | None = None,
        pad_to_multiple_of: int | None = None,
        mean_resizing: bool = True,
    ) -> Any:
        """Grow or cut the vocabulary, or the target's if there are two.

        New tokens start near the mean of the old ones. Without `mean_resizing` they spread as those do.
        """
        multiple = pad_to_multiple_of or 1
        size = math.ceil((new_num_tokens or self.config.vocab_size) / multiple) * multiple
        is_joint = not getattr(self.config, "source_vocab_size", None)
        tables = [self.decoder.embedding, *([self.encoder.embedding] if is_joint else [])]

        @functools.cache  # A tied matrix stays one.
        def resized(weight: nn.Parameter) -> nn.Parameter:
            old = weight.detach()
            noise = torch.randn(max(0, size - len(old)), *old.shape[1:]).to(old) * old.std(0)
            new = old.mean(0) + noise * (NEAR if mean_resizing else 1)
            return nn.Parameter(torch.cat([old[:size], new]), weight.requires_grad)

        for module in (self.projection, *tables):
            for name, weight in list(module.named_parameters()):
                setattr(module, name, resized(weight))
        for table in tables:
            table.num_embeddings = size
        self.config.vocab_size = self.projection.out_features = size
        return self.get_input_embeddings()

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        decoder_input_ids: Tensor | None = None,
        decoder_attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
        encoder_outputs: Any = None,
        cache: EncoderDecoderCache | None = None,
        past_key_values: EncoderDecoderCache | None = None,
        use_cache: bool | None = None,
        output_attentions: bool | None = None,
        return_dict: bool | None = None,
        return_states: bool = False,
        inputs_embeds: Tensor | None = None,
        decoder_inputs_embeds: Tensor | None = None,
        output_hidden_states: bool | None = None,
    ) -> Any:
        """Logits for the next token at each target position, and the mean loss if `labels` are given.

        Both sides are padded on the right, so `decoder_attention_mask` is accepted but not needed.
        Labels that are -100 or padding carry no loss. With `return_states` the result is
        `training_states` alone, for a trainer that projects only the real tokens.
        """
        if return_states:
            return self.training_states(input_ids, labels)
        if output_hidden_states:
            raise ValueError("This model returns no hidden states. Leave out `output_hidden_states`.")
        if decoder_input_ids is not None and decoder_inputs_embeds is not None:
            raise ValueError("Pass either `decoder_input_ids` or `decoder_inputs_embeds`.")
        if decoder_input_ids is None and decoder_inputs_embeds is None:
            if labels is None:
                raise ValueError("Pass `labels` or `decoder_input_ids`; to translate, call `generate`.")
            decoder_input_ids = self.prepare_decoder_input_ids_from_labels(labels)
        keep_weights = self.config.output_attentions if output_attentions is None else output_attentions
        if attention_mask is None and input_ids is not None:
            attention_mask = input_ids != self.config.pad_token_id
        encoded = encoder_outputs or self.encoder(
            input_ids, attention_mask, output_attentions=keep_weights, inputs_embeds=inputs_embeds
        )
        if attention_mask is None:
            attention_mask = encoded[0].new_ones(encoded[0].shape[:2])
        if cache is None:
            cache = past_key_values
        if cache is None and use_cache:
            cache = EncoderDecoderCache(DynamicCache(), DynamicCache())

        if decoder_inputs_embeds is None:
            decoder_inputs_embeds = self.decoder.embedding(decoder_input_ids)
        decoded = self.decode(decoder_inputs_embeds, encoded, attention_mask.bool(), cache, keep_weights)
        fields: dict[str, Any] = {"logits": self.projection(decoded.states), CACHE_FIELD: cache}
        if labels is not None:
            labels = labels.masked_fill(labels == self.config.pad_token_id, IGNORED_LABEL)
            fields["loss"] = functional.cross_entropy(
                fields["logits"].flatten(0, 1).float(), labels.flatten()
            )
        weights = {
            "encoder_attentions": getattr(encoded, "attentions", None),
            "decoder_attentions": decoded.self_weights,
            "cross_attentions": decoded.cross_weights,
        }
        fields |= {name: tuple(layers) for name, layers in weights.items() if keep_weights and layers}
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
            "cache": cache,
            **{name: kwargs.get(name) for name in ("encoder_outputs", "attention_mask", "output_attentions")},
        }
