"""Check anyone's translation against its source, and say what is wrong."""

import argparse
from collections import Counter

from hubmt.cli.options import LANGUAGES, add_shared, keywords
from hubmt.messages import HubmtError, clipped, count, json_line, say
from hubmt.text.segment import BREAKING

SHOWN = 200  # Characters of a text.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="SOURCE", help="a text file or a resource file, or a PO or XLIFF file alone")
    add("translation", nargs="?", metavar="TRANSLATION", help="the same, translated")
    add_shared(
        parser, "--model", help="use what this model learned, such as en-de (default: plain checks only)"
    )
    add_shared(parser, *LANGUAGES, help="default: as the files or the model name it")
    add_shared(parser, "--glossary", "--encoding")
    add_shared(parser, "--json", help="print each segment with its problems")


def run(arguments: argparse.Namespace) -> None:
    from hubmt.checking import check

    rows = check(**keywords(arguments, "json"))
    for row in rows:
        if arguments.json:
            print(json_line(row))
        elif row["problems"]:
            key = "" if row["key"] == str(row["line"]) else f" {clipped(row['key'], 80)}"
            print(f"{arguments.translation or arguments.source}:{row['line']}:{key}")
            print(f"  source       {clipped(row['source'], SHOWN)}")
            print(f"  translation  {clipped(row['translation'], SHOWN)}")
            for problem in row["problems"]:
                print(f"  {problem['kind']:<13}{clipped(problem['text'], SHOWN)}")
    kinds = [{problem["kind"] for problem in row["problems"]} for row in rows if row["problems"]]
    tally = Counter(kind for own in kinds for kind in sorted(own))
    listed = ", ".join(f"{kind} ({number:,})" for kind, number in tally.most_common())
    say(f"Segments: checked {len(rows):,}, with a problem {len(kinds):,}{listed and ': '}{listed}.")
    if broken := sum(not own.isdisjoint(BREAKING) for own in kinds):
        raise HubmtError(
            f"{count(broken, 'segment')} could break a program. See placeholder, syntax and plural."
        )
