"""Count what `hubmt prepare` kept and dropped, for report.json and for the terminal."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from xxhash import xxh3_128_hexdigest

from hubmt.corpus.prepare.filters import active_filters
from hubmt.corpus.prepare.options import PrepareOptions, Rules
from hubmt.corpus.prepare.selection import CODES, PARTS, REASONS
from hubmt.corpus.store import SIDES, Corpus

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


def build_report(options: PrepareOptions, corpora: list[tuple[str, Corpus]], outcomes: np.ndarray) -> Report:
    counts = {name: int(np.count_nonzero(outcomes == code)) for name, code in CODES.items()}
    shown = np.zeros(len(outcomes), bool)
    for reason in REASONS:
        shown[np.flatnonzero(outcomes == CODES[reason])[:EXAMPLES]] = True
    optional = {"duplicate": options.rules.dedupe != "none", "excluded": bool(options.exclude)}
    checked = {"empty", *active_filters(options.rules), *filter(optional.get, optional)}
    dropped = {reason: counts[reason] for reason in REASONS if counts[reason] or reason in checked}
    parts, examples = {part: counts[part] for part in PARTS}, list(dropped_pairs(corpora, outcomes, shown))
    read, kept = len(outcomes), sum(parts.values())
    return Report(FORMAT_VERSION, read, kept, dropped, parts, examples, options.rules, options.seed)


def dropped_pairs(
    corpora: list[tuple[str, Corpus]], outcomes: np.ndarray, wanted: np.ndarray
) -> Iterator[DroppedPair]:
    """Yield the wanted rows, each with its reason and its place in the user's files."""
    reasons, start = map(list(CODES).__getitem__, outcomes[wanted]), 0
    for name, rows in corpora:
        for block in rows.where(wanted[start : start + len(rows)]).blocks("line", *SIDES):
            yield from (DroppedPair(next(reasons), name, **row) for row in block.to_pylist())
        start += len(rows)


def report_digest(content: dict[str, object]) -> str:
    """Hash the JSON of a report apart from its digests, one of which is this."""
    return xxh3_128_hexdigest(json.dumps(content | {"digests": None}, sort_keys=True).encode())
