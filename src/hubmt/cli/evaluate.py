"""Score a model, or a file of translations, with BLEU, chrF and chrF++."""

import argparse
import json
from pathlib import Path

from hubmt.cli.options import (
    DEVICE,
    add_shared,
    add_test_arguments,
    chosen_model,
    keywords,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_test_arguments(parser)
    parser.add_argument("--audit", action="store_true", help="also score on the references that look sound")
    parser.add_argument(
        "--report", type=Path, metavar="FILE", help="also write an HTML page for a person to read"
    )
    files = parser.add_mutually_exclusive_group()
    files.add_argument("--hypotheses", type=Path, metavar="FILE", help="score this file, and run no model")
    files.add_argument("--save-translations", type=Path, metavar="FILE", help="write the model's output here")
    add_shared(parser, "--model", *DEVICE)


def run(arguments: argparse.Namespace) -> None:
    from hubmt.evaluation import evaluate
    from hubmt.scoring.reports import evaluation_text

    model = arguments.model if arguments.hypotheses else chosen_model(arguments)
    report = evaluate(model, **keywords(arguments, "model", "json"))
    print(json.dumps(report) if arguments.json else evaluation_text(report))
