"""Serve models over HTTP to any tool that can call LibreTranslate."""

import argparse

from hubmt.cli.options import DEVICE, LOOKUPS, add_shared, chosen_model, keywords, whole_number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", action="extend", nargs="+", help="folders, Hub ids or en-de (default); repeatable")
    add("--port", type=whole_number, default=5000, metavar="N", help="0 takes a free one (default: 5000)")
    add(
        "--allow-origin",
        action="append",
        default=[],
        metavar="URL",
        help="let the pages of this site call the server, such as https://example.org; repeatable",
    )
    add_shared(parser, "--batch-size", default=32)
    add_shared(parser, "--host", *LOOKUPS, "--learn", "--beams", *DEVICE)


def run(arguments: argparse.Namespace) -> None:
    from hubmt.servers import serve

    serve(chosen_model(arguments), **keywords(arguments, "model"))
