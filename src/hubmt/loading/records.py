"""What a model's JSON files must hold, and the one reader that holds a stored file to its record.

Keys that a record does not name are accepted: a later release, transformers or the user may add some.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    Field,
    FiniteFloat,
    PositiveFloat,
    PositiveInt,
    TypeAdapter,
    ValidationError,
)

from hubmt.engines.config import ModelConfig
from hubmt.messages import HubmtError
from hubmt.text.languages import Languages
from hubmt.text.orthography import Orthography

FIX_IT = "Fix it, or copy it again."
# Of generation_config.json, every engine follows these keys.
FOLLOWED = ("max_length", "length_penalty", "repetition_penalty", "confidence_weights")
# The translator gives its own value for these, or has it from config.json, or they change no translation.
IGNORED = (
    "min_length_ratios",
    *(
        "num_beams",
        "suppress_tokens",
        "decoder_start_token_id",
        "pad_token_id",
        "bos_token_id",
        "eos_token_id",
    ),
    *("transformers_version", "_from_model_config", "use_cache", "output_attentions", "output_hidden_states"),
)
adapter = cache(TypeAdapter)


def read_json(path: Path, record: Callable[[dict[str, Any]], type], newest: int = 1) -> dict[str, Any]:
    """The file's content, if it is in a format up to `newest` and fits the record that is chosen for it."""
    try:
        content = json.loads(path.read_bytes())
    except FileNotFoundError as error:
        raise HubmtError(f"{path} is missing. Copy it again.") from error
    except ValueError as error:
        raise HubmtError(f"{path} is damaged ({error}). {FIX_IT}") from error
    if not isinstance(content, dict):
        raise HubmtError(f"{path} is damaged (it holds no JSON object). {FIX_IT}")
    if isinstance(version := content.get("format_version"), int) and version > newest:
        raise HubmtError(
            f"{path} is in format {version}, and this hubmt reads up to {newest}. Upgrade hubmt."
        )
    try:
        adapter(record(content)).validate_json(json.dumps(content), strict=True)
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"]))
        if problem["type"] == "missing":
            raise HubmtError(f"{path} lacks the key {key}. {FIX_IT}") from error
        raise HubmtError(f"{path}: {key} is {json.dumps(problem['input']):.60}. {problem['msg']}.") from error
    return content


@dataclass(kw_only=True)
class Preparation:
    read: int
    kept: int
    dropped: dict[str, int]


@dataclass(kw_only=True)
class TrainingData:
    name: str
    pairs: int
    domain: str | None
    terms: str | None
    hub_ids: list[str] = field(default_factory=list)
    prepared: list[Preparation] = field(default_factory=list)
    publishable: bool = False  # See `publishable_corpora`.


@dataclass(kw_only=True)
class Export:
    format: Literal["ctranslate2"]
    parameters: int
    tidy: bool


@dataclass(kw_only=True)
class Config(ModelConfig):
    """config.json. A key of the shape has no default: with the wrong one the weights would still load."""

    format_version: int = 1
    model_type: str
    training_data: list[TrainingData]
    vocab_size: PositiveInt
    max_tokens: PositiveInt
    width: PositiveInt
    encoder_layers: PositiveInt
    decoder_layers: PositiveInt
    dropout: float = 0.1
    dtype: Literal["float32", "float16", "bfloat16", "float64"] | None = None
    architectures: list[str] | None = None


@dataclass(kw_only=True)
class TransformerConfig(Config):
    heads: PositiveInt
    feed_forward: PositiveInt
    positions: Literal["rotary", "sinusoids"] = "sinusoids"


@dataclass(kw_only=True)
class BaseModel:
    """The published model that the weights go back to. The licence's keys are those of its card."""

    name: str
    on_hub: bool
    license: dict[str, str]


@dataclass(kw_only=True)
class PretrainedConfig(Config):
    """hubmt.json, which lies beside the stock config.json of a Marian, M2M-100, NLLB, mBART or T5 model."""

    architecture: str  # In a phrase.
    base_model: BaseModel
    languages: Languages = field()
    orthography: Orthography = field()
    copies_items: bool = field()


@dataclass(kw_only=True)
class ExportConfig(Config):
    """The keys after `export` are the engine's."""

    export: Export
    bos_token: str
    eos_token: str
    unk_token: str
    add_source_bos: bool
    add_source_eos: bool
    decoder_start_token: str | None  # mBART has none: it starts from the target language's tag.


@dataclass(kw_only=True)
class TransformerExportConfig(ExportConfig, TransformerConfig):
    decoder_start_token: str
    layer_norm_epsilon: float


@dataclass(kw_only=True)
class PretrainedExportConfig(PretrainedConfig, ExportConfig):
    special_tokens: list[str]


@dataclass(kw_only=True)
class RNNConfig(Config):
    cell: str
    embedding_width: PositiveInt
    bidirectional: bool
    reverse_source: bool
    attention: str
    tie_word_embeddings: bool
    teacher_forcing: float = 1.0
    source_vocab_size: PositiveInt | None = None


@dataclass(kw_only=True)
class AdapterConfig:
    base_model_name_or_path: str | None
    revision: str | None = None


@dataclass(kw_only=True)
class Generation:
    """generation_config.json. transformers' `Trainer` makes a list of the end token."""

    max_length: Annotated[int, Field(ge=2)]  # The start token counts.
    length_penalty: Annotated[float, Field(ge=-100, le=100)] = 1.0  # Or a power of a length overflows.
    repetition_penalty: PositiveFloat | None = None
    confidence_weights: dict[str, dict[str, FiniteFloat]] | None = None
    num_beams: PositiveInt | None = None
    suppress_tokens: list[int] | None = None
    bad_words_ids: list[list[int]] | None = None
    bos_token_id: int | None = None
    pad_token_id: int
    decoder_start_token_id: int
    eos_token_id: Annotated[list[int], BeforeValidator(lambda ids: ids if isinstance(ids, list) else [ids])]


@dataclass(kw_only=True)
class LearnedWith:
    vocab_size: PositiveInt
    min_count: PositiveInt = 2
    lowercase: bool = False
    word_split: Literal["spaces", "letters"] = "spaces"


@dataclass(kw_only=True)
class TokenizerConfig:
    """tokenizer_config.json."""

    tokenizer_class: Literal[
        "HubmtTokenizer", "HubmtMultilingualTokenizer", "HubmtLowercaseTokenizer", "HubmtWordTokenizer"
    ]
    pad_token: str
    bos_token: str
    eos_token: str
    unk_token: str | None = None
    model_max_length: PositiveInt
    split_special_tokens: bool = False
    learned_with: LearnedWith | None = None
    language_pairs: list[str] | None = None


@dataclass(kw_only=True)
class WordTokenizerConfig(TokenizerConfig):
    source_words: list[str]
