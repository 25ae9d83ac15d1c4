"""Plug the beam search into transformers, as `generate(custom_generate=...)`."""

from typing import Any

import torch
from torch import Tensor
from transformers import DynamicCache, EncoderDecoderCache
from transformers.generation import GenerateBeamEncoderDecoderOutput

from .search_beam import best_sequences


class CachedStepDecoder:
    """This suits any architecture: each beam is a row of its own, with the stock cache."""

    def __init__(self, model: Any, encoded: Any, mask: Tensor) -> None:
        self.model, self.encoded, self.mask = model, encoded, mask
        self.cache = EncoderDecoderCache(DynamicCache(), DynamicCache())

    def step(self, tokens: Tensor) -> Tensor:
        embedded = self.model.decoder.embedding(tokens.reshape(-1, 1))
        decoded = self.model.decode(embedded, self.encoded, self.mask, self.cache, False)
        return decoded.states.view(*tokens.shape, -1)

    def follow(self, parents: Tensor, kept: Tensor | None) -> None:
        sentences = torch.arange(len(parents), device=parents.device) if kept is None else kept
        rows: Any = (sentences[:, None] * parents.size(1) + parents).flatten()
        self.cache.reorder_cache(rows)
        if kept is not None:
            self.encoded = type(self.encoded)(**{name: part[rows] for name, part in self.encoded.items()})
            self.mask = self.mask[rows]


def beam_search(
    model: Any, input_ids: Tensor, logits_processor: Any, generation_config: Any, **inputs: Any
) -> Any:
    settings = generation_config
    if settings.do_sample or input_ids.size(1) != 1:
        raise ValueError("This search neither samples nor takes a decoder prompt. Use plain `generate`.")
    encoded, mask = inputs["encoder_outputs"], inputs.get("attention_mask")
    mask = encoded[0].new_ones(encoded[0].shape[:2]) if mask is None else mask
    decoder = model.start_search(encoded, mask.bool(), settings.num_beams, settings.max_length - 1)
    sequences, scores = best_sequences(model, decoder, input_ids, logits_processor, settings)
    output: Any = GenerateBeamEncoderDecoderOutput
    return (
        output(sequences=sequences, sequences_scores=scores)
        if settings.return_dict_in_generate
        else sequences
    )
