"""What run.json and sweep.json must hold."""

from dataclasses import dataclass, field
from typing import Any

from hubmt.loading.records import TrainingData
from hubmt.modeling.text_orthography import Orthography


@dataclass(kw_only=True)
class Signatures:
    bleu: str
    chrf: str


@dataclass(kw_only=True)
class Validation:
    step: int
    valid_loss: float
    valid_free_loss: float | None = None
    valid_bleu: float
    valid_chrf: float
    signatures: Signatures


@dataclass(kw_only=True)
class Origin:
    init_from: str | None
    valid_pairs: int
    valid_seen: int
    too_long: int
    components: dict[str, int]
    hardware: list[str]


@dataclass(kw_only=True)
class Outcome:
    steps: int
    epochs: float
    minutes: float
    best: Validation


@dataclass(kw_only=True)
class Tuning:
    chosen: float


@dataclass(kw_only=True)
class StartedRun(Origin):
    """run.json before the first validation."""

    format_version: int
    source_lang: str
    target_lang: str
    train_sha256: str
    valid_sha256: str | None
    vocabulary_sha256: str | None = None
    back_translated_sha256: str | None = None
    mix_sha256: str | None = None
    inherited_data: list[TrainingData]
    fixed_settings: dict[str, Any]
    examples: list[str] = field(default_factory=list)
    orthography: Orthography | None = None
    train_pairs: int
    parameters: int


@dataclass(kw_only=True)
class ValidatedRun(Outcome, StartedRun):
    """run.json once a model has been saved."""

    weights_sha256: str
    length_penalty: Tuning | None = None


def run_record(content: dict[str, Any]) -> type:
    return ValidatedRun if content.keys() & {"best", "steps", "weights_sha256"} else StartedRun


@dataclass(kw_only=True)
class SweepReport:
    format_version: int
    runs: list[dict[str, Any]]
    best: str
