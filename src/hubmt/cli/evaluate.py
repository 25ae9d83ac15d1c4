"""Score a model, or a file of translations, with BLEU, chrF and chrF++."""

import argparse
import json
from pathlib import Path

from hubmt.cli.options import (
    add_device_arguments,
    add_model_argument,
    add_test_arguments,
    chosen_model,
    task_flags,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_argument(parser)
    add_test_arguments(parser)
    add_device_arguments(parser)
    parser.add_argument("--audit", action="store_true", help="also score on the references that look sound")
    parser.add_argument(
        "--report", type=Path, metavar="FILE", help="also write an HTML page for a person to read"
    )
    files = parser.add_mutually_exclusive_group()
    files.add_argument("--hypotheses", type=Path, metavar="FILE", help="score this file, and run no model")
    files.add_argument("--save-translations", type=Path, metavar="FILE", help="write the model's output here")


def run(arguments: argparse.Namespace) -> None:
    from hubmt.evaluation import evaluate
    from hubmt.scoring.reports import evaluation_text

    report = evaluate(
        arguments.model if arguments.hypotheses else chosen_model(arguments),
        hypotheses=arguments.hypotheses,
        save_translations=arguments.save_translations,
        report=arguments.report,
        audit=arguments.audit,
        device=arguments.device,
        threads=arguments.threads,
        **task_flags(arguments),
    )
    print(json.dumps(report) if arguments.json else evaluation_text(report))
