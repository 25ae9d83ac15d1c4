"""Hold translated files in memory until they are fetched, for a limited time and up to a limited size."""

import secrets
import time
from pathlib import PurePath
from threading import Lock
from typing import NamedTuple

KEPT_SECONDS, MOST_BYTES, MOST_FILES = 600, 100_000_000, 1000


class File(NamedTuple):
    name: str
    content: bytes
    expires: float


class Downloads:
    def __init__(self) -> None:
        self.files, self.lock = dict[str, File](), Lock()

    def add(self, name: str, content: bytes) -> str:
        """Return the token that fetches it, which nobody can guess. The oldest files make room."""
        token = secrets.token_urlsafe(24) + PurePath(name).suffix
        with self.lock:
            self.files[token] = File(name, content, time.monotonic() + KEPT_SECONDS)
            self._drop_old()
        return token

    def get(self, token: str) -> File | None:
        with self.lock:
            self._drop_old()
            return self.files.get(token)

    def _drop_old(self) -> None:
        size = sum(len(file.content) for file in self.files.values())
        for token, file in list(self.files.items()):
            if file.expires < time.monotonic() or size > MOST_BYTES or len(self.files) > MOST_FILES:
                size -= len(self.files.pop(token).content)
