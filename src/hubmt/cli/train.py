"""Train a model on a parallel corpus, or resume the run in --output-dir."""

import argparse
from typing import Any

from hubmt.cli.options import Once
from hubmt.messages import HubmtError, is_main_process


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--train",
        required=True,
        action="append",
        metavar="CORPUS",
        help="data/train for data/train.en and data/train.de; repeat it to join corpora",
    )
    add("--valid", action=Once, metavar="CORPUS", help="validation pairs (default: held out from --train)")
    add("--source-lang", required=True, metavar="CODE", help="the ending of the source files, such as en")
    add("--target-lang", required=True, metavar="CODE", help="the ending of the target files, such as de")
    add("--output-dir", required=True, metavar="DIR", help="the model folder; it holds the best model so far")
    add("--recipe", metavar="NAME_OR_YAML", help="settings (default: picked from corpus, device and budget)")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="one recipe setting; repeatable")
    add("--max-steps", type=int, metavar="N", help="end after this many updates")
    add("--max-minutes", type=float, metavar="M", help="end after this long")
    add("--seed", type=int, metavar="N", help="the random seed (default: 1)")
    add("--init-from", metavar="MODEL", help="fine-tune a model folder, a Hub id or en-de")


def run(arguments: argparse.Namespace) -> None:
    settings = dict(map(parse_setting, arguments.set))

    from hubmt.api import train

    flags = {key: value for key, value in vars(arguments).items() if key not in ("run", "set")}
    folder = train(**flags, settings=settings)
    if is_main_process():
        print(folder)


def parse_setting(text: str) -> tuple[str, Any]:
    """The value stays text, for the recipe to convert to the key's type; only `null` means no value."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise HubmtError(f"--set {text} has no value. Write it as KEY=VALUE, such as dropout=0.2.")
    return key, None if value == "null" else value
