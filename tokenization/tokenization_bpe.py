"""The joint byte-level BPE. Its rules are all in `tokenizer.json`."""

from typing import Any

from transformers import PreTrainedTokenizerFast


class HubmtTokenizer(PreTrainedTokenizerFast):
    """One vocabulary for both languages. Decoding returns the text that was encoded."""

    model_input_names = ["input_ids", "attention_mask"]  # noqa: RUF012

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        kwargs.setdefault("split_special_tokens", True)  # "</s>" typed by a user is text, not a command.
        kwargs.setdefault("clean_up_tokenization_spaces", False)
        super().__init__(*args, **kwargs)


HubmtTokenizer.register_for_auto_class()
