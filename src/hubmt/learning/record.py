"""The file of one pair of languages' corrections. It is a corpus in JSON Lines, which a person may edit."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock

from hubmt.documents.icu import has_choices
from hubmt.learning.index import TextPair
from hubmt.messages import HubmtError, count, say
from hubmt.text.languages import SIDES, Pair
from hubmt.translation.memory import written_codes

VERSION = 1
MOST_BYTES = 20_000_000
CODE_SIGN = re.compile(r"[%{<$]")
Stamp = tuple[int, int, int] | None  # It changes when the file does.


class Record:
    def __init__(self, folder: Path, languages: Pair) -> None:
        self.path = folder / f"{quote('-'.join(languages), safe='')}.jsonl"
        self.keys = languages if languages[0] != languages[1] else SIDES

    def stamp(self) -> Stamp:
        try:
            status = self.path.stat()
        except FileNotFoundError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns

    def read(self) -> Iterator[TextPair]:
        """A line that is no correction, such as one that a power cut has torn, is named and left as it is."""
        unread = []
        for number, line in enumerate(
            self.path.read_bytes().splitlines() if self.path.exists() else (), start=1
        ):
            if pair := self._pair(line):
                yield pair
            elif line.strip():
                unread.append(number)
        if unread:
            say(
                f"warning: {self.path} has {count(len(unread), 'line')} that cannot be used, the first at "
                f"line {unread[0]:,}. Each must be UTF-8, keep its placeholders, and be like "
                + self._line("Open", "...")
            )

    def _pair(self, line: bytes) -> TextPair | None:
        try:
            fields = json.loads(line.decode("utf-8-sig"), strict=False)
            if fields.get("version", VERSION) not in (VERSION, str(VERSION)):
                raise HubmtError(f"{self.path} was written by a later hubmt. Upgrade hubmt to read it.")
            source, target = (fields[key].strip().encode().decode() for key in self.keys)
        except (ValueError, KeyError, AttributeError, RecursionError):
            return None
        is_broken = CODE_SIGN.search(source + target) and written_codes(source) != written_codes(target)
        return (source, target) if source and target and (not is_broken or has_choices(source)) else None

    def _line(self, source: str, target: str) -> str:
        fields = dict(zip(self.keys, (source, target), strict=True)) | {"version": VERSION}
        # Some editors end a line at these too.
        escapes = {at: f"\\u{at:04x}" for at in (0x85, 0x2028, 0x2029)}
        return json.dumps(fields, ensure_ascii=False).translate(escapes)

    def append(self, source: str, target: str) -> tuple[Stamp, Stamp]:
        """It is on the disk when this returns, and else not in the file. Give the stamps around that."""
        try:
            with FileLock(self.path.with_name(".lock")):  # Other processes may share the folder.
                before = self.stamp()
                self._write(f"{self._line(source, target)}\n".encode())
                if before is None and os.name == "posix":  # A new file's name is part of its folder.
                    folder = os.open(self.path.parent, os.O_RDONLY)
                    os.fsync(folder)
                    os.close(folder)
                return before, self.stamp()
        except OSError as error:
            raise HubmtError(f"the correction could not be stored: {error.strerror}.") from error

    def _write(self, line: bytes) -> None:
        with self.path.open("a+b", buffering=0) as file:
            if (size := file.seek(0, os.SEEK_END)) + len(line) > MOST_BYTES:
                raise HubmtError(
                    f"{self.path.name} is full, at {MOST_BYTES // 10**6} MB. Make a model from it with "
                    "`hubmt learn`, and start another folder."
                )
            file.seek(max(0, size - 1))
            line = line if file.read() in (b"", b"\n") else b"\n" + line
            try:
                while line:
                    line = line[file.write(line) :]
                os.fsync(file.fileno())
            except OSError:
                file.truncate(size)
                raise
