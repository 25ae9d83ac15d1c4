"""A joint BPE that reads in lower case, and tidies the text that it writes."""

from typing import Any

from tokenizers import processors
from transformers import PreTrainedTokenizerFast

from .tidying import tidy


# No `__init__`, for the reason given in tokenization_bpe.py.
class HubmtLowercaseTokenizer(PreTrainedTokenizerFast):
    """A source is `[BOS] … [EOS]`. A target leaves its `[BOS]` to the model, whose decoder starts from it."""

    model_input_names = ["input_ids", "attention_mask"]  # noqa: RUF012

    def _switch_to_input_mode(self) -> None:
        self._frame(f"{self.bos_token} $A {self.eos_token}")

    def _switch_to_target_mode(self) -> None:
        self._frame(f"$A {self.eos_token}")

    def _frame(self, template: str) -> None:
        ends = [(self.bos_token, self.bos_token_id), (self.eos_token, self.eos_token_id)]
        self.backend_tokenizer.post_processor = processors.TemplateProcessing(template, special_tokens=ends)

    def _decode(self, *args: Any, **kwargs: Any) -> str:
        return tidy(super()._decode(*args, **kwargs))


HubmtLowercaseTokenizer.register_for_auto_class()
