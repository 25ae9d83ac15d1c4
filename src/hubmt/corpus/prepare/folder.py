"""Turn raw corpora into a folder of clean training, validation and test files."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

import numpy as np

from hubmt.corpus.cache import digests
from hubmt.corpus.location import locate
from hubmt.corpus.prepare.history import SPLIT, read_history, write_history
from hubmt.corpus.prepare.options import PrepareOptions
from hubmt.corpus.prepare.previous import PreviousOutput
from hubmt.corpus.prepare.report import (
    DROPPED,
    PLOT,
    REPORT,
    Report,
    build_report,
    dropped_pairs,
    report_digest,
)
from hubmt.corpus.prepare.selection import CODES, PARTS, TRAIN, assign_parts, drop_reasons, earlier_parts
from hubmt.corpus.reader import read_rows
from hubmt.corpus.spelling import commonest_forms, spelling_faults, unified
from hubmt.corpus.split import distinct
from hubmt.corpus.store import SIDES, Corpus
from hubmt.files import staged
from hubmt.messages import say


def prepare(options: PrepareOptions, folder: Path) -> Report:
    """Write the folder, and return its report."""
    languages = options.read.languages
    inputs = [locate(corpus, options.read) for corpus in options.corpora]
    outside = [locate(corpus, options.read, "test") for corpus in options.exclude]
    input_files = [path for location in [*inputs, *outside] for path in location.files]
    PreviousOutput(folder, languages, input_files)  # It refuses a folder before the work is done.

    corpora = [(location.name, read_rows(location, options.read)) for location in inputs]
    kept_out = matched = [read_rows(location, options.read) for location in outside]
    as_read, changes = Corpus.joined([rows for _, rows in corpora]), []
    if options.unify_spelling:  # First, so that the filters see two spellings of a sentence as one.
        forms = commonest_forms(as_read)
        changes = [
            f"in the {language} text, {form.changes}."
            for language, form in zip(languages, forms, strict=True)
            if form.changes
        ]
        corpora = [(name, unified(rows, forms)) for name, rows in corpora]
        matched = [unified(rows, forms) for rows in kept_out]
    corpus = Corpus.joined([rows for _, rows in corpora]) if options.unify_spelling else as_read
    excluded = [np.zeros(0, np.uint64), *(rows.measure("key") for rows in matched)]
    outcomes = drop_reasons(corpus, options.rules, np.concatenate(excluded))
    passed = outcomes == TRAIN
    keys = np.stack([one.where(passed).measure("key") for one in dict.fromkeys([corpus, as_read])])
    history = read_history(folder, languages)
    earlier = earlier_parts(keys, history)
    outcomes[passed] = parts = assign_parts(keys[0], earlier, options)
    kept = outcomes < len(PARTS)

    folder.mkdir(parents=True, exist_ok=True)
    with staged(folder) as staging, ThreadPoolExecutor(1) as writer:
        prefixes = {staging / part: corpus.where(outcomes == CODES[part]) for part in SPLIT}
        if options.write_all:
            prefixes[staging / "all"] = corpus.where(kept)
        writing = writer.submit(write_prefixes, prefixes, languages)
        write_history(
            staging, {part: distinct(history[part], keys[:, parts == CODES[part]]) for part in SPLIT}
        )
        if options.write_dropped:
            with (staging / DROPPED).open("w", encoding="utf-8", newline="\n") as file:
                pairs = dropped_pairs(corpora, outcomes, ~kept)
                file.writelines(f"{json.dumps(vars(pair), ensure_ascii=False)}\n" for pair in pairs)
        from hubmt.corpus.prepare.plot import draw_lengths  # Matplotlib loads while the files are written.

        draw_lengths(corpus, kept, languages, staging / PLOT)
        report = build_report(options, corpora, outcomes)
        held_out = Corpus.joined([prefixes[staging / "valid"], *kept_out])
        report.unified = changes
        report.spelling = spelling_faults(prefixes[staging / "train"], held_out)
        writing.result()
        report.files = sorted([REPORT, *(path.name for path in staging.iterdir())])
        report.digests = digests(staging) | {REPORT: report_digest(asdict(report))}
        (staging / REPORT).write_text(json.dumps(asdict(report), indent=2) + "\n")
        previous = PreviousOutput(folder, languages, input_files)  # A file may have been edited meanwhile.
        previous.protect_edits(report.digests, corpus)
    for name in previous.names - set(report.files):
        (folder / name).unlink(missing_ok=True)
    if any(map(np.any, earlier.values())):
        say(f"note: pairs that {folder} had before stay in their parts. For a new split, use another folder.")
    return report


def write_prefixes(prefixes: dict[Path, Corpus], languages: tuple[str, str]) -> None:
    for prefix, corpus in prefixes.items():
        for side, language in zip(SIDES, languages, strict=True):
            with Path(f"{prefix}.{language}").open("wb") as file:
                file.writelines(corpus.plain_text(side))
