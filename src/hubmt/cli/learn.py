"""Make a model that has learned from corrections, or from a few more sentences."""

import argparse

from hubmt.cli.options import LANGUAGES, READING, add_shared, keywords
from hubmt.messages import table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a model folder, a Hub id, or en-de, the embedded model")
    add("corpus", metavar="CORPUS", help="a reviewed sheet, the folder of --learn, or any other corpus")
    add("--output-dir", required=True, metavar="DIR", help="where to write the new model")
    add(
        "--mix",
        action="append",
        default=[],
        metavar="CORPUS",
        help="the model's old text, to keep; repeatable",
    )
    add_shared(parser, *LANGUAGES, *READING)


def run(arguments: argparse.Namespace) -> None:
    from hubmt.corrected_model import learn

    changes = learn(**keywords(arguments))
    rows = [["held out", "pairs", "chrF before", "after", "change", "length ratio before", "after"]]
    for name, change in changes.items():
        (before, after), ratios = change["chrf"], (f"{ratio:.2f}" for ratio in change["length_ratios"])
        rows.append(
            [name, f"{change['pairs']:,}", f"{before:.2f}", f"{after:.2f}", f"{after - before:+.2f}", *ratios]
        )
    print(table(rows))
    print(f"chrF: {change['signature']}")
