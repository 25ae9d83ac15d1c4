"""A word-level tokenizer with one vocabulary for each language."""

from functools import cached_property
from typing import Any

from tokenizers import Tokenizer, models, processors
from transformers import BatchEncoding, PreTrainedTokenizerFast

UNKNOWN = (
    "<unk>"  # Not registered as special, so that decoding leaves it in the output for the reader to see.
)


# No `__init__`, for the reason given in tokenization_bpe.py.
class HubmtWordTokenizer(PreTrainedTokenizerFast):
    """`text` is encoded with the source's vocabulary; `text_target`, decoding and `len` use the target's.

    `tokenizer.json` holds the target's. The source's is the list `source_words` in `tokenizer_config.json`.
    """

    model_input_names = ["input_ids", "attention_mask"]  # noqa: RUF012

    @property
    def source(self) -> PreTrainedTokenizerFast:
        """The source language's tokenizer. It puts a sentence between a start and an end token."""
        self._source.model_max_length = self.model_max_length
        return self._source

    @cached_property
    def _source(self) -> PreTrainedTokenizerFast:
        backend = Tokenizer.from_str(self.backend_tokenizer.to_str())
        vocabulary = {word: index for index, word in enumerate(self.init_kwargs["source_words"])}
        backend.model = models.WordLevel(vocabulary, unk_token=UNKNOWN)
        backend.post_processor = processors.TemplateProcessing(
            single=f"{self.bos_token} $A {self.eos_token}",
            special_tokens=[(token, vocabulary[token]) for token in (self.bos_token, self.eos_token)],
        )
        return PreTrainedTokenizerFast(
            tokenizer_object=backend,
            **{name: getattr(self, name) for name in ("pad_token", "bos_token", "eos_token")},
            split_special_tokens=True,
            clean_up_tokenization_spaces=False,
            model_input_names=self.model_input_names,
        )

    def __call__(
        self, text: Any = None, text_pair: Any = None, text_target: Any = None, **kwargs: Any
    ) -> BatchEncoding:
        if text is None:
            return super().__call__(text_target=text_target, **kwargs)
        encoded = self.source(text, text_pair, **kwargs)
        if text_target is not None:
            encoded["labels"] = super().__call__(text_target=text_target, **kwargs)["input_ids"]
        return encoded

    def tokenize(self, *args: Any, **kwargs: Any) -> Any:
        return self.source.tokenize(*args, **kwargs)

    def encode(self, *args: Any, **kwargs: Any) -> Any:
        return self.source.encode(*args, **kwargs)


HubmtWordTokenizer.register_for_auto_class()
