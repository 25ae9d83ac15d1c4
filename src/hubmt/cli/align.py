"""Translate one sentence and draw the model's attention as a heat map."""

import argparse
from pathlib import Path

from hubmt.cli.options import (
    LANGUAGES,
    add_shared,
    chosen_model,
)
from hubmt.files import output_file
from hubmt.messages import HubmtError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("sentence", metavar="SENTENCE", help="in the source language, in quotes")
    add("--output", required=True, type=Path, metavar="FILE", help="the picture: a .png or an .svg")
    add_shared(parser, "--model", *LANGUAGES, "--beams")


def run(arguments: argparse.Namespace) -> None:
    if arguments.output.suffix.lower() not in (".png", ".svg"):
        raise HubmtError(f"--output {arguments.output} is no picture's name. End it in .png or .svg.")
    if any("\ud800" <= character <= "\udfff" for character in arguments.sentence):
        raise HubmtError("the sentence is not UTF-8. Set the terminal to UTF-8.")

    from hubmt.loading import load
    from hubmt.scoring.heat_map import align, draw_heat_map

    with output_file("--output", arguments.output):
        translator = load(chosen_model(arguments)).between(arguments.source_lang, arguments.target_lang)
    translation, alignment = align(translator, arguments.sentence.strip(), arguments.beams)
    draw_heat_map(alignment, arguments.output)
    print(translation)
