"""Flags that several commands share."""

import argparse
from dataclasses import fields
from pathlib import Path
from typing import Any

from hubmt.messages import HubmtError, say
from hubmt.scoring.protocols import BEAMS, PROTOCOLS


class Once(argparse.Action):
    """For a corpus flag, where a second one looks as if it would add to the first."""

    def __call__(
        self, parser: argparse.ArgumentParser, given: argparse.Namespace, value: Any, flag: Any = None
    ) -> None:
        if getattr(given, self.dest) is not None:
            parser.error(f"{flag} takes one corpus, and was given twice")
        setattr(given, self.dest, value)


def whole_number(text: str, least: int = 0) -> int:
    if not text.isdecimal() or int(text) < least:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of {least} or more")
    return int(text)


def positive_int(text: str) -> int:
    return whole_number(text, least=1)


def parse_setting(text: str) -> tuple[str, Any]:
    """The value stays text, for the recipe to convert to the key's type; only `null` means no value."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise HubmtError(f"--set {text} has no value. Write it as KEY=VALUE, such as dropout=0.2.")
    return key, None if value == "null" else value


def add_language_arguments(parser: argparse.ArgumentParser, more: str = "") -> None:
    for side, example in (("source", "en"), ("target", "de")):
        parser.add_argument(f"--{side}-lang", required=True, metavar="CODE", help=f"such as {example}{more}")


def add_choice_of_languages(parser: argparse.ArgumentParser) -> None:
    for side in ("source", "target"):
        parser.add_argument(f"--{side}-lang", metavar="CODE", help="needed only if the model has several")


def add_read_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("where a corpus's defaults do not fit")
    add = group.add_argument
    for side in ("source", "target"):
        add(f"--{side}-column", metavar="NAME", help="by name, or by number from 1 (default: by language)")
    add_encoding_argument(group)


def add_encoding_argument(parser: Any) -> None:
    parser.add_argument(
        "--encoding", default="utf-8", metavar="NAME", help="such as cp1252 or utf-16 (default: utf-8)"
    )


def add_model_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", help="a model folder, a Hub id, or en-de, the embedded model (default)")


def add_lookup_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--glossary",
        action=Once,
        metavar="FILE",
        help="terms to use: a table with a column a language, or TBX",
    )
    add(
        "--memory",
        action="append",
        metavar="CORPUS",
        help="stored translations to reuse, such as a TMX or PO file; repeatable, and the last one wins",
    )


def add_example_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--example",
        action="append",
        default=[],
        metavar="TEXT",
        help="a sentence for the card and the demo to show; repeatable",
    )


def add_beams_argument(parser: argparse.ArgumentParser, default: int | None = BEAMS) -> None:
    usual = default or f"{BEAMS}, or 1 under sentence-mean"
    parser.add_argument(
        "--beams", type=positive_int, default=default, metavar="N", help=f"1 is greedy (default: {usual})"
    )


def add_batch_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--batch-size", type=positive_int, default=128, metavar="N", help="sentences at a time (default: 128)"
    )


def add_device_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", help="such as cpu or cuda:1 (default: a GPU if there is one)")
    parser.add_argument("--threads", type=positive_int, metavar="N", help="on a CPU (default: by its cores)")


def add_test_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--test",
        required=True,
        action=Once,
        metavar="CORPUS",
        help="a file, the prefix of two (data/test), a dataset, or hf:owner/name",
    )
    add_beams_argument(parser, default=None)
    add_batch_argument(parser)
    add("--protocol", choices=PROTOCOLS, default="raw", help="how text is prepared (default: raw)")
    add("--tokenize", metavar="NAME", help="sacreBLEU's BLEU tokenizer (default: by target language)")
    add("--reference", action="append", default=[], type=Path, metavar="FILE", help="a reference; repeatable")
    add("--source-lang", metavar="CODE", help="the test set's source language (default: the model's)")
    add("--target-lang", metavar="CODE", help="its target language (default: the model's)")
    add("--samples", type=whole_number, default=3, metavar="N", help="translations to show (default: 3)")
    add("--json", action="store_true", help="print one JSON object")
    add_lookup_arguments(parser)
    add_read_arguments(parser)


def chosen_model(arguments: argparse.Namespace) -> str:
    if arguments.model is None:
        say("Using en-de, the embedded model. It is small, and for simple English; --model picks another.")
        return "en-de"
    return arguments.model


def task_flags(arguments: argparse.Namespace) -> dict[str, Any]:
    """What `add_test_arguments` adds, as keywords."""
    from hubmt.scoring.task import Task

    return {field.name: getattr(arguments, field.name) for field in fields(Task)}
