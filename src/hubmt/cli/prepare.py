"""Filter, deduplicate and split raw corpora into training, validation and test files."""

import argparse
import json
from typing import Any

from hubmt.cli.options import LANGUAGES, READING, add_shared, keywords, positive_int, whole_number
from hubmt.files import user_path
from hubmt.messages import clipped, table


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
    from hubmt.corpus.prepare.folder import prepare

    report = prepare(**keywords(arguments, "json"))
    if arguments.json:
        print(json.dumps(report))
    else:
        folder = user_path(arguments.output_dir)
        print(f"{report_text(report)}\n\nWrote {', '.join(report['files'])} in {folder}")


def report_text(report: dict[str, Any]) -> str:
    read, dropped = report["read"], report["dropped"]
    counts = {
        "read": read,
        "dropped": read - report["kept"],
        **{f"  {reason}": number for reason, number in dropped.items()},
        "kept": report["kept"],
        **{f"  {part}": number for part, number in report["parts"].items() if number or part != "unused"},
    }
    lines = [table([[name, f"{n:,}", f"{n / read:.1%}"] for name, n in counts.items()])]
    for reason in filter(dropped.get, dropped):
        lines += ["", reason]
        for pair in (pair for pair in report["examples"] if pair["reason"] == reason):
            place = f"{pair['corpus']}, line {pair['line']:,}"
            lines += [f"  {place}: {clipped(pair['source'])} → {clipped(pair['target'])}"]
    for heading in filter(report.get, ("unified", "spelling")):
        lines += ["", heading, *(f"  {finding}" for finding in report[heading])]
    return "\n".join(lines)
