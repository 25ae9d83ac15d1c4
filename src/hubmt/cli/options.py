"""Flags that several commands share."""

import argparse
from pathlib import Path
from typing import Any

from hubmt.engines import ENGINES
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


COLUMN_HELP = "by name, or by number from 1 (default: by language)"
SHARED: dict[str, dict[str, Any]] = {
    "--model": {"help": "a model folder, a Hub id, or en-de, the embedded model (default)"},
    "--source-lang": {"metavar": "CODE", "help": "needed only if the model has several"},
    "--target-lang": {"metavar": "CODE", "help": "needed only if the model has several"},
    "--source-column": {"metavar": "NAME", "help": COLUMN_HELP},
    "--target-column": {"metavar": "NAME", "help": COLUMN_HELP},
    "--encoding": {
        "default": "utf-8",
        "metavar": "NAME",
        "help": "such as cp1252 or utf-16 (default: utf-8)",
    },
    "--glossary": {
        "action": Once,
        "metavar": "FILE",
        "help": "terms to use: a table with a column a language, or TBX",
    },
    "--memory": {
        "action": "append",
        "metavar": "CORPUS",
        "help": "stored translations to reuse, such as a TMX or PO file; repeatable, and the last one wins",
    },
    "--learn": {"metavar": "DIR", "help": "take corrections, learn from them, and keep them in this folder"},
    "--example": {
        "action": "append",
        "default": [],
        "metavar": "TEXT",
        "help": "a sentence for the card and the demo to show; repeatable",
    },
    "--beams": {
        "type": positive_int,
        "default": BEAMS,
        "metavar": "N",
        "help": f"1 is greedy (default: {BEAMS})",
    },
    "--batch-size": {
        "type": positive_int,
        "default": 128,
        "metavar": "N",
        "help": "sentences at a time (default: %(default)s)",
    },
    "--engine": {"choices": ENGINES, "default": "auto", "help": "what runs the model (default: the fastest)"},
    "--device": {"help": "such as cpu or cuda:1 (default: a GPU if there is one)"},
    "--threads": {"type": positive_int, "metavar": "N", "help": "on a CPU (default: by its cores)"},
    "--host": {"default": "127.0.0.1", "help": "0.0.0.0 lets other machines in (default: this one only)"},
    "--json": {"action": "store_true", "help": "print one JSON object"},
}
LANGUAGES = ("--source-lang", "--target-lang")
READING = ("--source-column", "--target-column", "--encoding")
LOOKUPS = ("--glossary", "--memory")
DEVICE = ("--engine", "--device", "--threads")


def add_shared(parser: argparse.ArgumentParser, *flags: str, **changes: Any) -> None:
    """Add flags from `SHARED`, with any `changes` that this command needs."""
    for flag in flags:
        parser.add_argument(flag, **SHARED[flag] | changes)


def add_test_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--test",
        required=True,
        action=Once,
        metavar="CORPUS",
        help="a file, the prefix of two (data/test), a dataset, or hf:owner/name",
    )
    add("--protocol", choices=PROTOCOLS, default="raw", help="how text is prepared (default: raw)")
    add("--tokenize", metavar="NAME", help="sacreBLEU's BLEU tokenizer (default: by target language)")
    add("--reference", action="append", default=[], type=Path, metavar="FILE", help="a reference; repeatable")
    add("--samples", type=whole_number, default=3, metavar="N", help="translations to show (default: 3)")
    add_shared(parser, *LANGUAGES, help="in the test set (default: the model's)")
    add_shared(
        parser, "--beams", default=None, help=f"1 is greedy (default: {BEAMS}, or 1 under sentence-mean)"
    )
    add_shared(parser, "--batch-size", "--json", *LOOKUPS, *READING)


def chosen_model(arguments: argparse.Namespace) -> str:
    if arguments.model is None:
        say("Using en-de, the embedded model. It is small, and for simple English; --model picks another.")
        return "en-de"
    return arguments.model


def keywords(arguments: argparse.Namespace, *left_out: str) -> dict[str, Any]:
    """Return the flags, for a function that takes each by its name."""
    flags = {name: value for name, value in vars(arguments).items() if name not in ("run", *left_out)}
    if "set" in flags:
        flags["settings"] = dict(map(parse_setting, flags.pop("set")))
    return flags
