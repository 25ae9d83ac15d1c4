"""Count what `hubmt prepare` kept and dropped, for report.json and for the terminal."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from xxhash import xxh3_128_hexdigest

from hubmt.corpus.prepare.filters import active_filters
from hubmt.corpus.prepare.options import PrepareOptions, Rules
from hubmt.corpus.prepare.selection import CODES, PARTS, REASONS
from hubmt.corpus.store import Corpus

FORMAT_VERSION = 1
REPORT, PLOT, DROPPED = "report.json", "lengths.png", "dropped.jsonl"
EXAMPLES = 3  # For each reason.


@dataclass
class DroppedPair:
    reason: str
    corpus: str
    line: int
    source: str
    target: str


@dataclass
class Report:
    """The fields are the keys of report.json, in order. docs/reference.md explains them."""

    format_version: int
    read: int
    kept: int
    dropped: dict[str, int]
    parts: dict[str, int]
    examples: list[DroppedPair]
    rules: Rules
    seed: int
    unified: list[str] = field(default_factory=list)
    spelling: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    digests: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Outcomes:
    """What became of each row of a corpus, which was joined from inputs with these `names` and `sizes`."""

    corpus: Corpus
    codes: np.ndarray  # For each row, a value of `CODES`.
    names: list[str]
    sizes: list[int]

    @property
    def kept(self) -> np.ndarray:
        return self.codes < len(PARTS)

    def part(self, name: str) -> Corpus:
        return self.corpus.where(self.codes == CODES[name])

    def dropped_pairs(self, wanted: np.ndarray) -> Iterator[DroppedPair]:
        """Yield the wanted rows, each with its reason and its place in the user's files."""
        reasons, inputs = list(CODES), np.cumsum(self.sizes).searchsorted(np.flatnonzero(wanted), "right")
        for code, number, row in zip(
            self.codes[wanted], inputs, self.corpus.where(wanted).rows(), strict=True
        ):
            yield DroppedPair(reasons[code], self.names[number], *row)


def build_report(options: PrepareOptions, outcomes: Outcomes) -> Report:
    counts = {name: int(np.count_nonzero(outcomes.codes == code)) for name, code in CODES.items()}
    shown = np.zeros(len(outcomes.codes), bool)
    for reason in REASONS:
        shown[np.flatnonzero(outcomes.codes == CODES[reason])[:EXAMPLES]] = True
    optional = {"duplicate": options.rules.dedupe != "none", "excluded": bool(options.exclude)}
    checked = {"empty", *active_filters(options.rules), *filter(optional.get, optional)}
    return Report(
        format_version=FORMAT_VERSION,
        read=len(outcomes.codes),
        kept=sum(counts[part] for part in PARTS),
        dropped={reason: counts[reason] for reason in REASONS if counts[reason] or reason in checked},
        parts={part: counts[part] for part in PARTS},
        examples=list(outcomes.dropped_pairs(shown)),
        rules=options.rules,
        seed=options.seed,
    )


def report_digest(content: dict[str, object]) -> str:
    """Hash the JSON of a report apart from its digests, one of which is this."""
    return xxh3_128_hexdigest(json.dumps(content | {"digests": None}, sort_keys=True).encode())
