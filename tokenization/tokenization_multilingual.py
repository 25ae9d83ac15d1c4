"""The joint BPE of a model with several pairs of languages. A source opens with its target's tag."""

from typing import Any

from tokenizers import processors
from transformers import PreTrainedTokenizerFast

TAG = "<2{}>"


# No `__init__`, for the reason given in tokenization_bpe.py. So the languages live in `init_kwargs`.
class HubmtMultilingualTokenizer(PreTrainedTokenizerFast):
    """Give `tgt_lang` to `from_pretrained` or to a call, or set it. `src_lang` is only checked."""

    model_input_names = ["input_ids", "attention_mask"]  # noqa: RUF012

    @property
    def src_lang(self) -> str | None:
        return self.init_kwargs.get("src_lang")

    @src_lang.setter
    def src_lang(self, code: str | None) -> None:
        self.init_kwargs["src_lang"] = code

    @property
    def tgt_lang(self) -> str | None:
        return self.init_kwargs.get("tgt_lang")

    @tgt_lang.setter
    def tgt_lang(self, code: str | None) -> None:
        self.init_kwargs["tgt_lang"] = code

    def __call__(self, text: Any = None, *args: Any, **options: Any) -> Any:
        try:
            self._choose(text, options)
            return super().__call__(text, *args, **options)
        finally:
            self._switch_to_target_mode()

    def encode(self, text: Any, *args: Any, **options: Any) -> Any:
        try:
            self._choose(text, options)
            return super().encode(text, *args, **options)
        finally:
            self._switch_to_target_mode()

    def _choose(self, text: Any, options: dict[str, Any]) -> None:
        """Put the tag in the template for one call, so that tokenizer.json is never saved with one."""
        given = options.pop("src_lang", None), options.pop("tgt_lang", None)
        if text is None or not options.get("add_special_tokens", True):
            return
        pairs = [key.split() for key in self.init_kwargs["language_pairs"]]
        source, target = given[0] or self.src_lang, given[1] or self.tgt_lang
        if any(given) and [source, target] not in pairs:  # The other side's setting was for another pair.
            source, target = given
        targets = {pair[1] for pair in pairs if source in (None, pair[0]) and target in (None, pair[1])}
        if len(targets) != 1:
            problem = (
                "needs a `tgt_lang`" if targets else f"has no src_lang {source!r} with tgt_lang {target!r}"
            )
            raise ValueError(f"This model {problem}. It has: {', '.join(map(' to '.join, pairs))}.")
        self._frame(TAG.format(targets.pop()))

    def _switch_to_target_mode(self) -> None:
        self._frame()

    def _frame(self, *tag: str) -> None:
        special = [(token, self.convert_tokens_to_ids(token)) for token in (*tag, self.eos_token)]
        template = [*tag, "$A", self.eos_token]
        self.backend_tokenizer.post_processor = processors.TemplateProcessing(
            template, special_tokens=special
        )


HubmtMultilingualTokenizer.register_for_auto_class()
