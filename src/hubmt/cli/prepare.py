"""Filter, deduplicate and split raw corpora into training, validation and test files."""

import argparse
import json
from dataclasses import asdict, fields
from typing import TYPE_CHECKING

from hubmt.cli.options import (
    LANGUAGES,
    READING,
    add_shared,
    parse_setting,
    positive_int,
    whole_number,
)
from hubmt.files import output_folder
from hubmt.messages import clipped, table

if TYPE_CHECKING:
    from hubmt.corpus.prepare.report import Report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("corpora", nargs="+", metavar="CORPUS", help="a file, the prefix of two, a dataset, or hf:owner/name")
    add_shared(parser, *LANGUAGES, required=True, help="such as en or pt-BR")
    add("--output-dir", required=True, metavar="DIR", help="for the prefixes train, valid and test")
    add("--filters", default="default", metavar="NAME", help="default, subtitles or none")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="one filter rule; repeatable")
    add("--exclude", action="append", default=[], metavar="CORPUS", help="keep its sources out; repeatable")
    add("--train-size", type=positive_int, metavar="N", help="pairs to draw (default: all that are left)")
    for flag in ("--valid-size", "--test-size"):
        add(flag, type=whole_number, metavar="N", help="pairs to hold out (default: 5%%, at most 2,000)")
    add("--seed", type=whole_number, default=1, metavar="N", help="for the draws (default: 1)")
    add("--write-all", action="store_true", help="also write every kept pair, to the prefix all")
    add("--write-dropped", action="store_true", help="also write the dropped pairs, to dropped.jsonl")
    add("--unify-spelling", action="store_true", help="write look-alike signs, such as apostrophes, one way")
    add_shared(parser, *READING, "--json")


def run(arguments: argparse.Namespace) -> None:
    from hubmt.corpus.options import ReadOptions
    from hubmt.corpus.prepare.folder import prepare
    from hubmt.corpus.prepare.options import PrepareOptions, chosen_rules

    folder = output_folder(arguments.output_dir)
    options = PrepareOptions(
        corpora=arguments.corpora,
        exclude=arguments.exclude,
        read=ReadOptions(**{field.name: getattr(arguments, field.name) for field in fields(ReadOptions)}),
        rules=chosen_rules(arguments.filters, dict(map(parse_setting, arguments.set))),
        train_size=arguments.train_size,
        valid_size=arguments.valid_size,
        test_size=arguments.test_size,
        seed=arguments.seed,
        write_all=arguments.write_all,
        write_dropped=arguments.write_dropped,
        unify_spelling=arguments.unify_spelling,
    )
    report = prepare(options, folder)
    if arguments.json:
        print(json.dumps(asdict(report)))
    else:
        print(f"{report_text(report)}\n\nWrote {', '.join(report.files)} in {folder}")


def report_text(report: "Report") -> str:
    counts = {
        "read": report.read,
        "dropped": report.read - report.kept,
        **{f"  {reason}": number for reason, number in report.dropped.items()},
        "kept": report.kept,
        **{f"  {part}": number for part, number in report.parts.items() if number or part != "unused"},
    }
    lines = [table([[name, f"{n:,}", f"{n / report.read:.1%}"] for name, n in counts.items()])]
    for reason in filter(report.dropped.get, report.dropped):
        lines += ["", reason]
        for pair in (pair for pair in report.examples if pair.reason == reason):
            lines += [f"  {pair.corpus}, line {pair.line:,}: {clipped(pair.source)} → {clipped(pair.target)}"]
    for heading, findings in (("unified", report.unified), ("spelling", report.spelling)):
        if findings:
            lines += ["", heading, *(f"  {finding}" for finding in findings)]
    return "\n".join(lines)
