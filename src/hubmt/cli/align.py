"""Translate one sentence and draw the model's attention as a heat map."""

import argparse
from pathlib import Path

from hubmt.cli.options import LANGUAGES, add_shared, chosen_model, keywords


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("sentence", metavar="SENTENCE", help="in the source language, in quotes")
    add("--output", required=True, type=Path, metavar="FILE", help="the picture: a .png or an .svg")
    add_shared(parser, "--model", *LANGUAGES, "--beams")


def run(arguments: argparse.Namespace) -> None:
    from hubmt.translating import align

    print(align(model=chosen_model(arguments), **keywords(arguments, "model")))
