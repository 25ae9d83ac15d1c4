"""Scores in the shape of the JSON that `eval` and `compare` print, whose keys are public."""

from typing import Any, NotRequired, TypedDict

ByMetric = TypedDict("ByMetric", {"bleu": float, "chrf": float, "chrf++": float})
BESIDE = ("length_ratio", "copy_chrf", "names_kept", "numbers_kept")  # They are given with the scores.


class Scores(ByMetric):
    sentences: int
    protocol: str
    bleu_cuts: str
    length_ratio: float
    signatures: dict[str, str]


class Sample(TypedDict):
    line: int
    source: str
    reference: str
    translation: NotRequired[str]
    translations: NotRequired[list[str]]  # In a comparison, one for each model.
    reason: NotRequired[str]  # Why the audit marked it.


class Audit(TypedDict):
    reasons: dict[str, int]
    clean_sentences: int
    clean: dict[str, float] | None
    marked: list[Sample]


class Likelihoods(TypedDict):
    loss_sentences: int | None
    teacher_forced: dict[str, float] | None
    free_running: dict[str, float] | None


class Terms(TypedDict):
    found: int  # In the sources.
    used: int


class Evaluation(Scores, Likelihoods):
    copy_chrf: float | None  # These three need the sources.
    names_kept: float | None
    numbers_kept: float | None
    verdict: str
    terms: Terms | None
    audit: Audit | None
    seen_in_training: int | None
    engine: str | None
    beams: int | None
    max_length: int | None
    samples: list[Sample]


class Comparison(TypedDict):
    sentences: int
    protocol: str
    models: list[dict[str, Any]]  # Each has its scores under the metrics' names.
    signatures: dict[str, str]
    beams: NotRequired[int]
    samples: NotRequired[list[Sample]]
