"""`pipeline("translation", ...)`, which transformers 5 no longer has, on the one translator."""

from collections.abc import Iterable
from typing import Any

from transformers import Pipeline

from .torch_backend import TorchBackend
from .translator import Translator

# The pipeline's arguments, by the names that transformers uses, and the translator's for them.
ARGUMENTS = {"num_beams": "beams", "batch_size": "batch_size", "split_sentences": "split_sentences"}


class TranslationPipeline(Pipeline):
    """Takes a text or several, and returns `[{"translation_text": ...}]` with one entry for each."""

    _load_tokenizer: Any = True
    _load_processor: Any = False
    _load_image_processor: Any = False
    _load_video_processor: Any = False
    _load_feature_extractor: Any = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.defaults = {name: kwargs.pop(name) for name in ARGUMENTS if name in kwargs}
        super().__init__(*args, **kwargs)
        self.translator = Translator(TorchBackend(self.model, self.tokenizer))

    def __call__(self, inputs: str | Iterable[str], **options: Any) -> Any:  # type: ignore[override]
        """The translator batches by sentence across all of the texts, so the usual steps are not used."""
        if unknown := options.keys() - ARGUMENTS.keys():
            raise ValueError(
                f"This pipeline does not take {min(unknown)}; it takes {', '.join(ARGUMENTS)}. "
                "Long text is divided, never cut. For other ways to decode, call `model.generate`."
            )
        given = {ARGUMENTS[name]: value for name, value in (self.defaults | options).items()}
        texts = self.translator.translate([inputs] if isinstance(inputs, str) else inputs, **given)
        return [{"translation_text": text} for text in texts]

    def _sanitize_parameters(self, **_: Any) -> tuple[dict[str, Any], ...]:
        return {}, {}, {}

    def preprocess(self, input_: Any, **_: Any) -> Any:
        return input_

    def _forward(self, input_tensors: Any, **_: Any) -> Any:
        return self(input_tensors)

    def postprocess(self, model_outputs: Any, **_: Any) -> Any:
        return model_outputs
