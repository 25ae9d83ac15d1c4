"""`pipeline("translation", ...)`, which transformers 5 no longer has, on the one translator."""

import warnings
from collections.abc import Iterable
from typing import Any

from transformers import GenerationConfig, Pipeline

from hubmt.engines.pytorch import TorchBackend
from hubmt.translation.translator import Translator

# The pipeline's arguments, by the names that transformers uses, and the translator's for them.
ARGUMENTS = {
    "num_beams": "beams",
    "batch_size": "batch_size",
    "split_sentences": "split_sentences",
    "keep": "keep",
    "glossary": "glossary",
    "memory": "memory",
    "src_lang": "source_lang",
    "tgt_lang": "target_lang",
}
LENGTH_LIMITS = {"max_length", "max_new_tokens", "truncation"}


def translator_arguments(options: dict[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in options.items() if value is not None}
    if unknown := given.keys() - ARGUMENTS.keys() - LENGTH_LIMITS:
        raise ValueError(
            f"This pipeline does not take {min(unknown)}; it takes {', '.join(ARGUMENTS)}. "
            "For other ways to decode, call `model.generate`."
        )
    for name in given.keys() & LENGTH_LIMITS:
        warnings.warn(f"{name} has no effect: long text is divided, never cut.", stacklevel=3)
    return {ARGUMENTS[name]: value for name, value in given.items() if name in ARGUMENTS}


class TranslationPipeline(Pipeline):
    """Takes a text or several, and returns `[{"translation_text": ...}]` with one entry for each."""

    _load_tokenizer: Any = True
    _load_processor: Any = False
    _load_image_processor: Any = False
    _load_video_processor: Any = False
    _load_feature_extractor: Any = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        ours = {*ARGUMENTS, *LENGTH_LIMITS, *vars(GenerationConfig())}
        self.defaults = translator_arguments({name: kwargs.pop(name) for name in ours & kwargs.keys()})
        super().__init__(*args, **kwargs)
        self.translator = Translator(TorchBackend(self.model, self.tokenizer))

    def __call__(self, inputs: str | Iterable[str], **options: Any) -> Any:  # type: ignore[override]
        """The translator batches by sentence across all of the texts, so the usual steps are not used."""
        given = self.defaults | translator_arguments(options)
        texts = self.translator.translate([inputs] if isinstance(inputs, str) else inputs, **given)
        return [{"translation_text": text} for text in texts]

    def push_to_hub(self, *args: Any, **kwargs: Any) -> Any:
        return self.model.push_to_hub(*args, **kwargs)

    def _sanitize_parameters(self, **_: Any) -> tuple[dict[str, Any], ...]:
        return {}, {}, {}

    def preprocess(self, input_: Any, **_: Any) -> Any:
        return input_

    def _forward(self, input_tensors: Any, **_: Any) -> Any:
        return self(input_tensors)

    def postprocess(self, model_outputs: Any, **_: Any) -> Any:
        return model_outputs
