"""`hubmt prepare`: from raw corpora to a folder of clean training, validation and test files."""

import dataclasses
import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hubmt.corpus.options import CorpusPath, ReadOptions
from hubmt.corpus.prepare.earlier import FORMAT_VERSION, PLOT, REPORT, Earlier, signed
from hubmt.corpus.prepare.filters import Rules, active_filters
from hubmt.corpus.prepare.selection import CODES, PARTS, REASONS, Sizes, assign_parts, drop_reasons
from hubmt.corpus.reader import locate, read_rows
from hubmt.corpus.store import SIDES, Corpus
from hubmt.files import staged

EXAMPLES = 3
PREFIXES = ("train", "valid", "test", "all")
DROPPED = "dropped.jsonl"


@dataclass(frozen=True)
class Plan:
    corpora: Sequence[CorpusPath]
    exclude: Sequence[CorpusPath]
    options: ReadOptions
    rules: Rules
    sizes: Sizes
    seed: int
    write_all: bool
    write_dropped: bool


def prepare(plan: Plan, folder: Path) -> dict[str, Any]:
    """Write the folder, and return its report."""
    options = plan.options
    origins = [locate(corpus, options) for corpus in plan.corpora]
    outside = [locate(corpus, options, "test") for corpus in plan.exclude]
    names = [
        *(f"{prefix}.{code}" for prefix in PREFIXES for code in options.languages),
        REPORT,
        PLOT,
        DROPPED,
    ]
    inputs = [path for origin in [*origins, *outside] for path in origin.files]
    Earlier.found_in(folder, names, inputs)  # It refuses a folder before the work is done.

    parts = [(origin.name, read_rows(origin, options)) for origin in origins]
    corpus = Corpus.joined([rows for _, rows in parts])
    excluded = [np.zeros(0, np.uint64), *(read_rows(origin, options).measure("key") for origin in outside)]
    outcomes = drop_reasons(corpus, plan.rules, np.concatenate(excluded))
    outcomes = assign_parts(corpus, outcomes, plan.sizes, plan.seed)
    kept = outcomes < len(PARTS)

    folder.mkdir(parents=True, exist_ok=True)
    with staged(folder) as staging, ThreadPoolExecutor(1) as writer:
        chosen = {prefix: outcomes == CODES[prefix] for prefix in PARTS[:3]} | (
            {"all": kept} if plan.write_all else {}
        )
        writing = [
            writer.submit(write_pairs, corpus.where(chosen[name]), staging / name, options) for name in chosen
        ]
        if plan.write_dropped:
            with (staging / DROPPED).open("w", encoding="utf-8", newline="\n") as file:
                records = described(parts, outcomes, ~kept)
                file.writelines(f"{json.dumps(record, ensure_ascii=False)}\n" for record in records)
        from hubmt.corpus.prepare.plot import draw_lengths  # Matplotlib loads while the files are written.

        draw_lengths(corpus, kept, options.languages, staging / PLOT)
        report = build_report(plan, parts, outcomes)
        for files in writing:
            files.result()
        report["files"] = sorted([REPORT, *(path.name for path in staging.iterdir())])
        report = signed(report, staging)
        (staging / REPORT).write_text(json.dumps(report, indent=2) + "\n")
        earlier = Earlier.found_in(folder, names, inputs)  # A file may have been edited in the meantime.
        earlier.make_way(report["digests"], corpus, options.languages)
    for name in earlier.names - set(report["files"]):
        (folder / name).unlink(missing_ok=True)
    return report


def write_pairs(corpus: Corpus, prefix: Path, options: ReadOptions) -> None:
    for side, language in zip(SIDES, options.languages, strict=True):
        with Path(f"{prefix}.{language}").open("wb") as file:
            file.writelines(corpus.plain_text(side))


def described(parts: list[tuple[str, Corpus]], outcomes: np.ndarray, wanted: np.ndarray) -> Iterator[dict]:
    """The wanted rows, each with its reason and its place in the user's files."""
    names, codes, start = list(CODES), iter(outcomes[wanted]), 0
    for name, rows in parts:
        for block in rows.where(wanted[start : start + len(rows)]).blocks("line", *SIDES):
            yield from ({"reason": names[next(codes)], "corpus": name} | row for row in block.to_pylist())
        start += len(rows)


def build_report(plan: Plan, parts: list[tuple[str, Corpus]], outcomes: np.ndarray) -> dict[str, Any]:
    counts = {name: int(np.count_nonzero(outcomes == code)) for name, code in CODES.items()}
    shown = np.zeros(len(outcomes), bool)
    for reason in REASONS:
        shown[np.flatnonzero(outcomes == CODES[reason])[:EXAMPLES]] = True
    checked = {"empty", *active_filters(plan.rules)} | (
        {"duplicate"} if plan.rules.dedupe != "none" else set()
    )
    checked |= {"excluded"} if plan.exclude else set()
    return {
        "format_version": FORMAT_VERSION,
        "read": len(outcomes),
        "kept": sum(counts[part] for part in PARTS),
        "dropped": {reason: counts[reason] for reason in REASONS if counts[reason] or reason in checked},
        "parts": {part: counts[part] for part in PARTS},
        "examples": list(described(parts, outcomes, shown)),
        "rules": dataclasses.asdict(plan.rules),
        "seed": plan.seed,
    }
