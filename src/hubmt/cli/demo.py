"""Serve a model's demo page, the same one that its Space shows."""

import argparse

from hubmt.cli.options import DEVICE, add_shared, chosen_model, keywords, positive_int


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--port", type=positive_int, metavar="N", help="(default: the first free one from 7860)"
    )
    add_shared(parser, "--model", "--host", "--learn", *DEVICE)


def run(arguments: argparse.Namespace) -> None:
    from hubmt.servers import launch_demo

    launch_demo(chosen_model(arguments), **keywords(arguments, "model"))
