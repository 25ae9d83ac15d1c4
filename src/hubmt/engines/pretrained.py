"""The PyTorch backend for a stock Marian, M2M-100, NLLB, mBART or T5 model. It uses hubmt's beam search."""

from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor, nn

from hubmt.engines.backend import Hypothesis
from hubmt.engines.config import ModelConfig
from hubmt.engines.pretrained_vocabulary import PretrainedVocabulary, cleaned_up, vocabulary_of
from hubmt.engines.pytorch import TorchBackend
from hubmt.modeling.modeling_seq2seq import CACHE_FIELD
from hubmt.modeling.search_generate import CachedStepDecoder, beam_search

# Numbers that a search may hold for its sources. A larger batch is divided.
CACHED_ON_GPU, CACHED_ON_CPU = 2**27, 2**25
SMALL_MODEL, CACHED_BY_SMALL = 10**8, 2**23  # With fewer weights, a batch would outweigh the model.
MOST_PADDING, WORTH_DIVIDING = 1.5, 4096  # So is one that padding makes this much longer, from these tokens.


class StockStepDecoder(CachedStepDecoder):
    """Its states are the logits, since each family has its own way from one to the other."""

    def step(self, tokens: Tensor) -> Tensor:
        inputs = {"encoder_outputs": self.encoded, "attention_mask": self.mask, CACHE_FIELD: self.cache}
        logits = self.model(decoder_input_ids=tokens.reshape(-1, 1), use_cache=True, **inputs).logits
        return logits.view(*tokens.shape, -1)

    def follow(self, parents: Tensor, kept: Tensor | None) -> None:
        if kept is not None:
            super().follow(parents, kept)
        elif parents.size(1) > 1:  # A sentence's beams all hold the same keys and values for its source.
            firsts = torch.arange(len(parents), device=parents.device)[:, None] * parents.size(1)
            rows: Any = (firsts + parents).flatten()
            self.cache.self_attention_cache.reorder_cache(rows)


def searchable(model: Any) -> Any:
    return SimpleNamespace(
        config=model.config,
        projection=nn.Identity(),
        start_search=lambda encoded, mask, *_: StockStepDecoder(model, encoded, mask),
    )


def stock_search(
    model: Any, input_ids: Tensor, logits_processor: Any, generation_config: Any, **inputs: Any
) -> Any:
    return beam_search(searchable(model), input_ids, logits_processor, generation_config, **inputs)


class PretrainedBackend(TorchBackend):
    fast_search: Any = staticmethod(stock_search)
    vocabulary: PretrainedVocabulary

    def __init__(self, model: Any, tokenizer: Any, facts: dict[str, Any]) -> None:
        """`facts` are those of hubmt.json."""
        config = ModelConfig.from_json(facts, model.name_or_path)
        super().__init__(model, tokenizer, config, vocabulary_of(tokenizer))

    @property
    def searched(self) -> Any:
        return searchable(self.model)

    def search(
        self, sources: list[list[int]], start: list[int], beams: int, *options: Any
    ) -> list[list[Hypothesis]]:
        longest = max(map(len, sources))
        each = 2 * beams * longest * self.config.width * self.config.decoder_layers
        on_cpu = CACHED_BY_SMALL if self.parameters < SMALL_MODEL else CACHED_ON_CPU
        too_large = len(sources) * each > (on_cpu if self.model.device.type == "cpu" else CACHED_ON_GPU)
        padded = len(sources) * longest > max(WORTH_DIVIDING, MOST_PADDING * sum(map(len, sources)))
        if len(sources) == 1 or not (too_large or padded):
            return super().search(sources, start, beams, *options)
        half = len(sources) // 2  # They come in the order of their lengths.
        return [
            *self.search(sources[:half], start, beams, *options),
            *self.search(sources[half:], start, beams, *options),
        ]

    def decode(self, rows: list[list[int]]) -> list[str]:
        texts = self.vocabulary.decode(rows)
        return list(map(cleaned_up, texts)) if self.tokenizer.clean_up_tokenization_spaces else texts

    def words(self, text: str, side: str, ids: list[int], tags: int) -> tuple[list[str], list[int]]:
        """SentencePiece gives no offsets, so the pieces themselves are joined."""
        words: list[str] = []
        places = []
        for token in (self.vocabulary.tokens[index] for index in ids):
            if words and (words[-1] == "" or (token[0].isalnum() and words[-1][-1].isalnum())):
                words[-1] += token.strip("▁")
            else:
                words.append(token.strip("▁"))
            places.append(len(words) - 1)
        return words, places
