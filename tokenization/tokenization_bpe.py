"""The joint byte-level BPE. Its rules are all in `tokenizer.json` and `tokenizer_config.json`."""

from transformers import PreTrainedTokenizerFast


# No `__init__`: for a subclass that has one, transformers rebuilds the tokenizer from the vocabulary alone
# and silently drops the normaliser, the pre-tokenizer and the decoder.
class HubmtTokenizer(PreTrainedTokenizerFast):
    """One vocabulary for both languages. Decoding returns the text that was encoded."""

    model_input_names = ["input_ids", "attention_mask"]  # noqa: RUF012


HubmtTokenizer.register_for_auto_class()
