"""Flags that several commands share."""

import argparse

from hubmt.messages import say


def positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", help="a model folder, a Hub id, or en-de, the embedded model (default)")
    parser.add_argument("--beams", type=positive_int, default=5, metavar="N", help="1 is greedy (default: 5)")
    parser.add_argument(
        "--batch-size", type=positive_int, default=64, metavar="N", help="sentences at a time (default: 64)"
    )


def chosen_model(arguments: argparse.Namespace) -> str:
    if arguments.model is None:
        say("Using en-de, the embedded model. It knows English image captions only; --model picks another.")
        return "en-de"
    return arguments.model
