"""Train a model on a parallel corpus, or resume the run in --output-dir."""

import argparse
from typing import Any

from hubmt.cli.options import Once, add_language_arguments, add_read_arguments, parse_setting
from hubmt.messages import is_main_process


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_arguments(parser, "the model folder; it holds the best model so far")
    parser.add_argument("--push-to-hub", metavar="REPO_ID", help="publish the finished model, as owner/name")
    parser.add_argument("--private", action="store_true", help="publish it privately")


def add_run_arguments(parser: argparse.ArgumentParser, folder: str) -> None:
    add = parser.add_argument
    add(
        "--train",
        required=True,
        action="append",
        metavar="CORPUS",
        help="a file, the prefix of two (data/train), a dataset, or hf:owner/name; repeat it to join corpora",
    )
    add("--valid", action=Once, metavar="CORPUS", help="validation pairs (default: held out from --train)")
    add_language_arguments(parser)
    add("--output-dir", required=True, metavar="DIR", help=folder)
    add("--recipe", metavar="NAME_OR_YAML", help="settings (default: picked from corpus, device and budget)")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="one recipe setting; repeatable")
    add("--max-steps", type=int, metavar="N", help="end after this many updates")
    add("--max-minutes", type=float, metavar="M", help="end after this long")
    add("--seed", type=int, metavar="N", help="the random seed (default: 1)")
    add("--init-from", metavar="MODEL", help="fine-tune a model folder, a Hub id or en-de")
    add("--mix", action="append", metavar="CORPUS", help="add a fresh sample of these pairs to each epoch")
    add("--back-translated", action="append", metavar="CORPUS", help="pairs whose sources a model wrote")
    add("--vocabulary-from", action=Once, metavar="CORPUS", help="learn the vocabulary on all of this corpus")
    add_read_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    flags = request_flags(arguments)

    from hubmt.api import train

    folder = train(**flags)
    if is_main_process():
        print(folder)


def request_flags(arguments: argparse.Namespace, but: tuple[str, ...] = ()) -> dict[str, Any]:
    flags = {key: value for key, value in vars(arguments).items() if key not in ("run", "set", *but)}
    return flags | {"settings": dict(map(parse_setting, arguments.set))}
