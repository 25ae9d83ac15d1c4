"""Put models side by side: parameters, speed, scores, confidence intervals and significance."""

import argparse
import json

from hubmt.cli.options import (
    add_shared,
    add_test_arguments,
    keywords,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("baseline", metavar="MODEL", help="the model that the others are tested against")
    parser.add_argument("others", nargs="+", metavar="MODEL", help="a model folder, a Hub id or en-de")
    add_test_arguments(parser)
    add_shared(parser, "--engine")


def run(arguments: argparse.Namespace) -> None:
    from hubmt.evaluation import compare
    from hubmt.scoring.reports import comparison_text

    report = compare(
        [arguments.baseline, *arguments.others], **keywords(arguments, "baseline", "others", "json")
    )
    print(json.dumps(report) if arguments.json else comparison_text(report))
