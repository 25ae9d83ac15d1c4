"""These records say what run.json holds, in the order in which it is written."""

import json
from dataclasses import MISSING, dataclass, field, fields
from typing import Any

from pydantic import ConfigDict, with_config

from hubmt.loading.records import TrainingData
from hubmt.text.orthography import Orthography

FORMAT_VERSION = 1


@dataclass(kw_only=True)
class Signatures:
    bleu: str
    chrf: str


@dataclass(kw_only=True)
class Scores:
    valid_loss: float
    valid_free_loss: float | None = None
    valid_bleu: float
    valid_chrf: float
    signatures: Signatures
    length_ratio: float | None = None  # An earlier release stored neither.
    copy_chrf: float | None = None  # What a plain copy of the sources scores.
    bleu_cuts: str = ""  # The letters at which BLEU's tokenizer cuts words.


@dataclass(kw_only=True)
class Validation(Scores):
    """With several pairs of languages, each figure is the mean of theirs."""

    step: int
    pairs: dict[str, Scores] | None = None  # By "source target".


@dataclass(kw_only=True)
class Tuning:
    chosen: float
    bleu: dict[str, float] | None = None  # By length penalty.


@dataclass(kw_only=True)
class Identity:
    """A run resumes only if none of this has changed."""

    format_version: int
    source_lang: str  # Several have commas between them.
    target_lang: str
    train_sha256: str
    valid_sha256: str | None
    vocabulary_sha256: str | None = None
    back_translated_sha256: str | None = None
    mix_sha256: str | None = None
    dictionary_sha256: str | None = None
    teacher_sha256: str | None = None
    source_text_sha256: str | None = None
    target_text_sha256: str | None = None
    both_directions: bool | None = None
    init_from: str | None


@with_config(ConfigDict(extra="allow"))  # Keys of a later release or of the user's are written back.
@dataclass(kw_only=True)
class RunRecord(Identity):
    """The keys from `weights_sha256` on are there once a model has been saved."""

    inherited_data: list[Any]  # The `training_data` of the --init-from model, copied as it is.
    fixed_settings: dict[str, Any]
    valid_seen: int
    train_pairs: int
    too_long: int
    valid_pairs: int
    orthography: Orthography | None = None
    orthographies: dict[str, Any] | None = None  # By "source target", if there are several.
    reverse_sha256: str | None = None  # Of the model that translated the --target-text.
    unused_target_text: list[str] | None = None  # Each "source target" for which that model was too weak.
    divides_text: bool = False  # Whether paragraphs of untranslated text are learned as sentences.
    family: dict[str, Any] | None = None  # `Family.stored`.
    new_ids: tuple[int, int] | None = None  # The start and the end of the tokens that were gained.
    parameters: int
    components: dict[str, int]
    hardware: list[str]
    versions: dict[str, str] | None = None
    weights_sha256: str | None = None
    steps: int | None = None
    epochs: float | None = None
    minutes: float | None = None
    best: Validation | None = None
    length_penalty: Tuning | None = None
    calibrated: bool = False


@dataclass(kw_only=True)
class StartedRun(RunRecord):
    inherited_data: list[TrainingData]


@dataclass(kw_only=True)
class ValidatedRun(StartedRun):
    weights_sha256: str = field()
    steps: int = field()
    epochs: float = field()
    minutes: float = field()
    best: Validation = field()


def required_of(content: dict[str, Any]) -> type:
    """Return the record that a stored run.json is checked against."""
    return ValidatedRun if content.keys() & {"best", "steps", "weights_sha256"} else StartedRun


def as_json(record: object) -> dict[str, Any]:
    """Return a record as plain values, without the keys that are at their default."""

    def keys(one: Any) -> dict[str, Any]:
        usual = {
            f.name: f.default_factory() if callable(f.default_factory) else f.default for f in fields(one)
        }
        return {key: value for key, value in vars(one).items() if value != usual.get(key, MISSING)}

    return json.loads(json.dumps(record, default=keys))
