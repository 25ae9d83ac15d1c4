"""Fill in what is new in a project's translations, and touch nothing else."""

import argparse
import json
from collections.abc import Iterator
from typing import Any

from hubmt.cli.options import DEVICE, LOOKUPS, add_shared, keywords
from hubmt.messages import say, table

KINDS = {
    "source_changed": "the source has changed",
    "near_match": "near match",
    "passed_over": "passed over",
    "obsolete": "no longer in the source",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", metavar="PATH", help="a source resource file, or a project's folder")
    add_shared(parser, "--target-lang", required=True, help="one or several, such as de,pl")
    add_shared(parser, "--source-lang", default="en", help="default: en")
    add(
        "--model",
        action="extend",
        nargs="+",
        help="each language takes the first that has it (default: en-de)",
    )
    add(
        "--accept",
        action="append",
        default=[],
        metavar="KEY",
        help="take these entries as reviewed; * stands for any text; repeatable",
    )
    add("--dry-run", action="store_true", help="report what would be done, and write nothing")
    add_shared(parser, "--json", *LOOKUPS, "--beams", *DEVICE)


def run(arguments: argparse.Namespace) -> None:
    from hubmt.localization import localize
    from hubmt.projects.updating import COLUMNS

    report = localize(**keywords(arguments, "json"))
    if arguments.json:
        print(json.dumps(report, indent=2))
        return
    for own in report["languages"]:
        for line in lines_of(own["notes"]):
            print(printable(line))
        for name in own["files"]:
            say(printable(f"{'Would write' if arguments.dry_run else 'Wrote'} {name}"))
    rows = [[own["language"], *(f"{own[name]:,}" for name in COLUMNS)] for own in report["languages"]]
    print(table([["language", *(name.replace("_", " ") for name in COLUMNS)], *rows]))


def lines_of(notes: list[dict[str, Any]]) -> Iterator[str]:
    for note in notes:
        has_comments = not note["file"].endswith((".json", ".arb", ".xcstrings"))
        if note["kind"] != "near_match" or not has_comments:
            name = note["key"] if note["source"] in note["key"] else f'{note["key"]} "{note["source"]}"'
            what = ": ".join(filter(None, (name, KINDS.get(note["kind"]), note["text"])))
            yield f"{note['file']}:{note['line']}: {what}"


def printable(text: str) -> str:
    return "".join(sign if sign.isprintable() else " " for sign in text)
