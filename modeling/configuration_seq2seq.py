"""What every architecture's config holds: the vocabulary, the languages and the model's history."""

from typing import Any, ClassVar

from transformers import PretrainedConfig

from .formats import FORMAT_VERSION, publishable_corpora

PIPELINE = "pipeline_translation.TranslationPipeline"


class Seq2SeqConfig(PretrainedConfig):
    """`max_tokens` is the longest sentence, end token included, that the model was set up to read or write.

    `training_data` lists every corpus behind the weights with its terms. It lives here so that it
    survives `save_pretrained` and fine-tuning by other tools. `stand_ins` says that the model was taught
    to copy the characters which take the place of URLs and the like. `orthography` says what is a word
    in the source language (see `Orthography`). `base_langs` are the two languages' shortest codes,
    such as `de` for `deu_Latn`, by which the rules for sentences and capitals are found.
    """

    code: ClassVar[tuple[str, str]]  # The config's and the model's `file.Class`, for `trust_remote_code`.
    # Only a model with several pairs stores these two. See `Languages`.
    languages: dict[str, Any] | None = None
    orthographies: dict[str, Any] | None = None  # By "source target".
    hints: bool = False  # Whether it was taught the forms in `with_terms`. Only such a model stores it.
    keys_to_ignore_at_inference = ["cache", "past_key_values"]  # noqa: RUF012
    # `generate` sizes its cache by `num_hidden_layers`, and only the decoder has one.
    attribute_map = {"hidden_size": "width", "num_hidden_layers": "decoder_layers"}  # noqa: RUF012

    def __init__(
        self,
        vocab_size: int = 16000,
        max_tokens: int = 128,
        source_lang: str | None = None,
        target_lang: str | None = None,
        training_data: list[dict[str, Any]] | None = None,
        stand_ins: bool = False,
        format_version: int = FORMAT_VERSION,
        pad_token_id: int = 0,
        bos_token_id: int = 1,
        eos_token_id: int = 2,
        orthography: dict[str, Any] | None = None,
        base_langs: list[str] | None = None,
        **kwargs: Any,
    ) -> None:
        if format_version > FORMAT_VERSION:
            raise ValueError(
                f"This model is in format {format_version}, and its code reads up to {FORMAT_VERSION}."
            )
        self.vocab_size = vocab_size
        self.max_tokens = max_tokens
        self.source_lang = source_lang
        self.target_lang = target_lang
        self.training_data = publishable_corpora(training_data or [])
        self.stand_ins = stand_ins
        self.orthography = orthography
        self.base_langs = base_langs
        self.format_version = format_version
        self.pad_token_id = pad_token_id
        self.bos_token_id = bos_token_id
        self.eos_token_id = eos_token_id
        config, model = self.code
        fixed: dict[str, Any] = {
            "is_encoder_decoder": True,
            "decoder_start_token_id": bos_token_id,
            # `register_for_auto_class` records one Auto class, and the model answers to two.
            "auto_map": {"AutoConfig": config, "AutoModel": model, "AutoModelForSeq2SeqLM": model},
            "custom_pipelines": {"translation": {"impl": PIPELINE, "pt": ["AutoModel"]}},
        }
        super().__init__(**kwargs | fixed)

    def describe(self) -> str:
        """The architecture in a phrase, for logs and the model card."""
        raise NotImplementedError

    def describe_vocabulary(self) -> str:
        return f"one joint vocabulary of {self.vocab_size:,} pieces"
