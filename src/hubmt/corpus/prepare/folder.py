"""Turn raw corpora into a folder of clean training, validation and test files."""

import json
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from hubmt.arguments import Count, Natural
from hubmt.caching import digests
from hubmt.corpus.formats.in_memory import corpora_of, one_corpus
from hubmt.corpus.location import locate
from hubmt.corpus.options import Column, Corpora, ReadOptions, column_names
from hubmt.corpus.prepare.options import PrepareOptions, chosen_rules
from hubmt.corpus.prepare.previous import HISTORY, HISTORY_VERSION, PreviousOutput
from hubmt.corpus.prepare.report import DROPPED, PLOT, REPORT, Outcomes, Report, build_report, report_digest
from hubmt.corpus.prepare.selection import CODES, SPLIT, TRAIN, assign_parts, drop_reasons
from hubmt.corpus.reader import read_rows
from hubmt.corpus.spelling import commonest_forms, spelling_faults, unified
from hubmt.corpus.split import distinct
from hubmt.corpus.store import SIDES, Corpus
from hubmt.files import Location, output_folder, staged


def prepare(
    corpora: Corpora,
    *,
    source_lang: str,
    target_lang: str,
    output_dir: Location,
    filters: str = "default",
    settings: Mapping[str, Any] | None = None,
    exclude: Corpora = None,
    train_size: Count | None = None,
    valid_size: Natural | None = None,
    test_size: Natural | None = None,
    seed: Natural = 1,
    write_all: bool = False,
    write_dropped: bool = False,
    unify_spelling: bool = False,
    source_column: Column = None,
    target_column: Column = None,
    encoding: str = "utf-8",
) -> dict[str, Any]:
    """Clean and split corpora, and return the object that `hubmt prepare --json` prints.

    The arguments are that command's flags, with `settings` for `--set`.
    """
    folder = output_folder(output_dir)
    options = PrepareOptions(
        corpora=corpora_of(corpora, "corpora") or [one_corpus(corpora, "corpora")],
        exclude=corpora_of(exclude, "exclude"),
        read=ReadOptions(
            source_lang, target_lang, *column_names(source_column, target_column), encoding=encoding
        ),
        rules=chosen_rules(filters, settings or {}),
        train_size=train_size,
        valid_size=valid_size,
        test_size=test_size,
        seed=seed,
        write_all=write_all,
        write_dropped=write_dropped,
        unify_spelling=unify_spelling,
    )
    return asdict(write_folder(options, folder))


def write_folder(options: PrepareOptions, folder: Path) -> Report:
    languages = options.read.languages
    inputs = [locate(corpus, options.read) for corpus in options.corpora]
    outside = [locate(corpus, options.read, "test") for corpus in options.exclude]
    input_files = [path for location in [*inputs, *outside] for path in location.files]
    history = PreviousOutput(folder, languages, input_files).history()

    corpora = [read_rows(location, options.read) for location in inputs]
    corpus = as_read = Corpus.joined(corpora)
    kept_out = excluded = [read_rows(location, options.read) for location in outside]
    spellings = commonest_forms(corpus) if options.unify_spelling else []
    if spellings:  # First, so that the filters see two spellings of a sentence as one.
        corpus, *excluded = (unified(rows, spellings) for rows in (corpus, *kept_out))

    codes = drop_reasons(corpus, options.rules, excluded)
    passed = codes == TRAIN
    keys = np.stack([rows.where(passed).measure("key") for rows in dict.fromkeys([corpus, as_read])])
    codes[passed] = parts = assign_parts(keys, history, options)
    history = {part: distinct(history[part], keys[:, parts == CODES[part]]) for part in SPLIT}

    outcomes = Outcomes(corpus, codes, names=[one.name for one in inputs], sizes=list(map(len, corpora)))
    report = build_report(options, outcomes)
    report.unified = [
        f"in the {language} text, {spelling.changes}."
        for language, spelling in zip(languages, spellings, strict=False)
        if spelling.changes
    ]
    report.spelling = spelling_faults(
        outcomes.part("train"), Corpus.joined([outcomes.part("valid"), *kept_out])
    )

    folder.mkdir(parents=True, exist_ok=True)
    with staged(folder) as staging:
        write_files(staging, outcomes, options)
        np.savez(staging / HISTORY, version=HISTORY_VERSION, **history)  # type: ignore[arg-type]
        report.files = sorted([REPORT, *(path.name for path in staging.iterdir())])
        report.digests = digests(staging) | {REPORT: report_digest(asdict(report))}
        (staging / REPORT).write_text(json.dumps(asdict(report), indent=2) + "\n")
        previous = PreviousOutput(folder, languages, input_files)  # A file may have been edited meanwhile.
        previous.protect_edits(report.digests)
    for name in previous.names - set(report.files):
        (folder / name).unlink(missing_ok=True)
    return report


def write_files(folder: Path, outcomes: Outcomes, options: PrepareOptions) -> None:
    prefixes = {folder / part: outcomes.part(part) for part in SPLIT}
    if options.write_all:
        prefixes[folder / "all"] = outcomes.corpus.where(outcomes.kept)
    with ThreadPoolExecutor(1) as writer:
        writing = writer.submit(write_prefixes, prefixes, options.read.languages)
        from hubmt.corpus.prepare.plot import draw_lengths  # Matplotlib loads while the files are written.

        draw_lengths(outcomes.corpus, outcomes.kept, options.read.languages, folder / PLOT)
        writing.result()
    if options.write_dropped:
        with (folder / DROPPED).open("w", encoding="utf-8", newline="\n") as file:
            pairs = outcomes.dropped_pairs(~outcomes.kept)
            file.writelines(f"{json.dumps(vars(pair), ensure_ascii=False)}\n" for pair in pairs)


def write_prefixes(prefixes: dict[Path, Corpus], languages: tuple[str, str]) -> None:
    for prefix, corpus in prefixes.items():
        for side, language in zip(SIDES, languages, strict=True):
            with Path(f"{prefix}.{language}").open("wb") as file:
                file.writelines(corpus.plain_text(side))
