"""What the user is told, and its wording. `say` writes to stderr: stdout is for results."""

import json
import os
import sys

from tqdm import tqdm


class HubmtError(Exception):
    """A problem that the user can fix. The message is one line: what, where and what to do."""


class ArgumentError(HubmtError, TypeError, ValueError):
    """A function was given what it does not take. Python's own errors for that catch it too."""


class FileError(HubmtError, OSError):
    """The system has refused a path that a function was given."""


def system_fault(error: OSError) -> str:
    return f"{error.filename}: {error.strerror}." if error.filename else str(error)


def is_main_process() -> bool:
    return os.environ.get("RANK", "0") == "0"


def say(message: str) -> None:
    """Print above any progress bar, once however many processes run."""
    if is_main_process():
        tqdm.write(message, file=sys.stderr)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def table(rows: list[list[str]]) -> str:
    """Names on the left, figures to the right."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ([name.ljust(first), *map(str.rjust, figures, widths)] for name, *figures in rows)
    return "\n".join("  ".join(line).rstrip() for line in lines)


def clipped(text: str, most: int = 50) -> str:
    """The user's text, short and in quotes, with nothing in it that a terminal would act on."""
    return repr(text if len(text) <= most else f"{text[: most - 1]}…")


def json_line(row: object) -> str:
    # Some readers end a line at these too.
    return json.dumps(row, ensure_ascii=False).translate(
        {at: f"\\u{at:04x}" for at in (0x85, 0x2028, 0x2029)}
    )
