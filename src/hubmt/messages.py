"""What the user is told. It all goes to stderr: stdout is for results."""

import os
import sys

from tqdm import tqdm


class HubmtError(Exception):
    """A problem that the user can mend. The message is one line: what, where and what to do."""


def is_main_process() -> bool:
    return os.environ.get("RANK", "0") == "0"


def say(message: str) -> None:
    """Print above any progress bar, once however many processes run."""
    if is_main_process():
        tqdm.write(message, file=sys.stderr)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
