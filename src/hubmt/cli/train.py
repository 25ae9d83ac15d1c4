"""Train a model on a parallel corpus, or resume the run in --output-dir."""

import argparse

from hubmt.cli.options import (
    LANGUAGES,
    READING,
    Once,
    add_shared,
    keywords,
)
from hubmt.messages import is_main_process


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_arguments(parser, "the model folder; it holds the best model so far", required=False)
    add = parser.add_argument
    add("--teacher", metavar="MODEL", help="also learn from this model's translations of the sources")
    add("--source-text", action="append", default=[], metavar="FILE", help="more text for it to translate")
    add(
        "--target-text",
        action="append",
        default=[],
        metavar="FILE",
        help="text for the run to back-translate",
    )
    add("--push-to-hub", metavar="REPO_ID", help="publish the finished model, as owner/name")
    add("--private", action="store_true", help="publish it privately")
    add_shared(parser, "--example")


def add_run_arguments(parser: argparse.ArgumentParser, folder: str, required: bool = True) -> None:
    add = parser.add_argument
    add(
        "--train",
        required=required,
        action="append",
        metavar="CORPUS",
        help="a file, the prefix of two (data/train), a dataset, or hf:owner/name; repeat it to join corpora",
    )
    add(
        "--valid", action="append", metavar="CORPUS", help="validation pairs (default: held out from --train)"
    )
    add_shared(parser, *LANGUAGES, required=True, help="such as en, or several with commas between them")
    add("--both-directions", action="store_true", help="also learn each pair of languages the other way")
    add("--output-dir", required=True, metavar="DIR", help=folder)
    add("--recipe", metavar="NAME_OR_YAML", help="settings (default: picked from corpus, device and budget)")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="one recipe setting; repeatable")
    add("--max-steps", type=int, metavar="N", help="end after this many updates")
    add("--max-minutes", type=float, metavar="M", help="end after this long")
    add("--seed", type=int, metavar="N", help="the random seed (default: 1)")
    add(
        "--init-from",
        metavar="MODEL",
        help="fine-tune a model folder, a Hub id such as google-t5/t5-small, or en-de",
    )
    add("--mix", action="append", metavar="CORPUS", help="add a fresh sample of these pairs to each epoch")
    add(
        "--dictionary",
        action="append",
        metavar="CORPUS",
        help="a word list, with any number of senses a word",
    )
    add("--back-translated", action="append", metavar="CORPUS", help="pairs whose sources a model wrote")
    add("--vocabulary-from", action=Once, metavar="CORPUS", help="learn the vocabulary on all of this corpus")
    add_shared(parser, *READING)


def run(arguments: argparse.Namespace) -> None:
    from hubmt.api import train

    folder = train(**keywords(arguments))
    if is_main_process():
        print(folder)
