"""The lock file says what most formats cannot: which source a translation was made from, and who made it."""

import json
from pathlib import Path
from typing import NamedTuple

from xxhash import xxh32_hexdigest

from hubmt.documents.entries import Entry
from hubmt.files import read_text
from hubmt.messages import HubmtError
from hubmt.text.codes import Parts
from hubmt.text.segment import as_text

NAME = ".hubmt.lock"  # Android's build and others pass over a name that starts with a dot.
FORMAT_VERSION = 1
DRAFT, CHANGED = "draft", "changed"


class Record(NamedTuple):
    """What is known of one translation. It holds digests, and is stored as one line."""

    source: str
    state: str = ""  # A `DRAFT` is hubmt's own. `CHANGED` is a person's, and its source has changed.
    # The state lasts while the translation is one of these. For `CHANGED`, the last is the reported source.
    targets: tuple[str, ...] = ()

    def __str__(self) -> str:
        return " ".join((self.source, self.state, *self.targets)).strip()

    @classmethod
    def parse(cls, line: str) -> "Record":
        source, state, *targets = *line.split(), ""
        return cls(source, state, tuple(targets[:-1]))


Records = dict[str, str]  # By the entry's key.


def digest(parts: Parts) -> str:
    text = parts[0] if len(parts) == 1 and isinstance(parts[0], str) else as_text(parts)
    return xxh32_hexdigest(" ".join(text.split()).encode(errors="replace"))


def stamp(entry: Entry) -> str:
    """In a format that marks drafts, a person who takes the mark away has dealt with the entry too.

    A changed space is an edit as well.
    """
    text = as_text(entry.target).rstrip("\n") + " draft" * entry.is_draft
    return xxh32_hexdigest(text.encode(errors="replace"))


def read_lock(path: Path) -> dict[str, Records]:
    """Give the records by the name of the translated file."""
    advice = "Mend it, or restore it from version control: without it, drafts pass for people's work."
    try:
        lock = json.loads(read_text(path).removeprefix("\ufeff")) if path.exists() else {"files": {}}
        if (version := lock.get("format_version", FORMAT_VERSION)) > FORMAT_VERSION:
            raise HubmtError(f"{path} is in format {version}, from a later hubmt. Upgrade hubmt.")
        if not all(line.strip() for records in lock["files"].values() for line in records.values()):
            raise HubmtError(f"{path} has an empty record. {advice}")
    except json.JSONDecodeError as error:
        raise HubmtError(f"{path} is not valid JSON at line {error.lineno:,}. {advice}") from error
    except (AttributeError, KeyError, TypeError) as error:
        raise HubmtError(f"{path} is not a lock file of hubmt's. {advice}") from error
    return lock["files"]


def lock_bytes(files: dict[str, Records]) -> bytes:
    lock = {"format_version": FORMAT_VERSION, "files": {name: own for name, own in files.items() if own}}
    return (json.dumps(lock, ensure_ascii=False, indent=1, sort_keys=True) + "\n").encode(
        errors="backslashreplace"
    )
