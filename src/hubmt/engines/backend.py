"""What the translator asks of an engine: token ids in, scored hypotheses out."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Protocol

from hubmt.engines.config import ModelConfig
from hubmt.text.languages import Direction
from hubmt.text.vocabulary import Vocabulary

# Up to this width a model's products are too small to share among a CPU's threads. Each takes a batch.
NARROW = 256


class Hypothesis(NamedTuple):
    text: str
    score: float = 0.0  # The mean log-probability of its tokens, whatever the length penalty.
    finished: bool = True  # False if the model ran out of room.
    # The translator adds these.
    confidence: float = 1.0
    evidence: tuple[float, ...] = ()
    exchange: tuple[str, str] | None = None  # What the model read, and what it wrote.
    is_guided: bool = False  # By a person's corrections, which outrank the checks.


class Alignment(NamedTuple):
    source: list[str]
    target: list[str]
    weights: list[list[float]]  # A row for each part of the target, which sums to 1.


class Backend(Protocol):
    engine: str  # As `--engine` names it.
    config: ModelConfig
    parameters: int
    max_length: int  # Of an output, with its start token.
    gives_logits: bool  # Whether `model` can be called on a given translation, for its loss.
    length_penalty: float | None
    confidence_weights: dict[str, dict[str, float]]  # By "source target". See `confidence.py`.
    checks: bytes | None  # What the checks have learned. See `lexicon.py`.

    @property
    def model(self) -> Any:
        """That of transformers, unless the model is an export."""

    @property
    def tokenizer(self) -> Any:
        """The one that goes with the `model`."""

    @property
    def vocabulary(self) -> Vocabulary:
        """The model's, in a form that threads may share."""

    def search(
        self,
        sources: list[list[int]],
        start: list[int],
        beams: int,
        keep: int,
        banned: list[int],
        shortest: int,
        may_narrow: bool = False,
    ) -> list[list[Hypothesis]]:
        """The `keep` best for each source, of `shortest` tokens or more and with none of the `banned`.

        The decoder is fed the first token of `start`, and has to write any second one. An engine that
        `may_narrow` its beam drops the unlikely hypotheses, and may then give fewer.
        """

    def each(self, search: Callable[[Any], Any], batches: list[Any]) -> Iterable[Any]:
        """`map`, on several batches at once where that is quicker."""

    def align(self, sentence: str, translation: str, direction: Direction) -> Alignment | None:
        """Where the model looks as it writes, if the engine and the architecture can tell."""
