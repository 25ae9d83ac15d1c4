"""The `hubmt` command. Each command's module imports the heavy libraries only when it runs."""

import argparse
import io
import os
import sys
from importlib.metadata import version
from typing import NoReturn

from hubmt.cli import (
    align,
    cache,
    check,
    compare,
    demo,
    evaluate,
    export,
    learn,
    localize,
    prepare,
    push,
    serve,
    sweep,
    train,
    translate,
)
from hubmt.messages import HubmtError, system_fault

COMMANDS = {
    "prepare": prepare,
    "train": train,
    "learn": learn,
    "sweep": sweep,
    "eval": evaluate,
    "compare": compare,
    "translate": translate,
    "localize": localize,
    "check": check,
    "align": align,
    "push": push,
    "demo": demo,
    "serve": serve,
    "export": export,
    "cache": cache,
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message}. See `{self.prog} --help`.\n")


def build_parser() -> Parser:
    # No abbreviations: one that works today would break when a later flag shares its start.
    parser = Parser(prog="hubmt", description="Train, score and run translation models.", allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"hubmt {version('hubmt')}")
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    for name, module in COMMANDS.items():
        command = commands.add_parser(
            name, help=module.__doc__, description=module.__doc__, allow_abbrev=False
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(argv: list[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # Results are UTF-8, as the input is, whatever the locale.
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape", newline="\n")
    arguments = build_parser().parse_args(argv)
    try:
        arguments.run(arguments)
        sys.stdout.flush()
    except HubmtError as error:
        return fail(str(error))
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain of the same pipe again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        return fail(system_fault(error))
    except KeyboardInterrupt:
        return 130
    return 0


def fail(message: str) -> int:
    print(f"error: {message}", file=sys.stderr)
    return 1
