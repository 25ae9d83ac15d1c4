"""As much of the `regex` library as hubmt's text handling uses. patterns.js does the matching."""

import json
import re
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from types import SimpleNamespace
from typing import Any

IGNORECASE = I = 2  # noqa: E741
V1 = 256
host = SimpleNamespace()  # The functions of host.js, which `boot.py` puts here.


class Match:
    def __init__(self, pattern: "Pattern", string: str, spans: list[list[int]]) -> None:
        self.re, self.string, self.spans = pattern, string, spans

    def __class_getitem__(cls, _: type) -> type:
        return cls

    def span(self, group: int | str = 0) -> tuple[int, int]:
        start, end = self.spans[self.re.groupindex[group] if isinstance(group, str) else group]
        return start, end

    def start(self, group: int | str = 0) -> int:
        return self.span(group)[0]

    def end(self, group: int | str = 0) -> int:
        return self.span(group)[1]

    def group(self, group: int | str = 0) -> Any:
        start, end = self.span(group)
        return None if start < 0 else self.string[start:end]

    __getitem__ = group

    def groups(self, default: str | None = None) -> tuple[Any, ...]:
        return tuple(default if start < 0 else self.string[start:end] for start, end in self.spans[1:])

    @property
    def lastgroup(self) -> str | None:
        return next((name for name in reversed(self.re.groupindex) if self.start(name) >= 0), None)


class Pattern:
    def __init__(self, pattern: str, flags: int = 0) -> None:
        if flags & ~(IGNORECASE | V1):
            raise ValueError(f"patterns.js does not know the flags {flags}.")
        self.pattern, self.flags = pattern, flags

    def __class_getitem__(cls, _: type) -> type:
        return cls

    @cached_property
    def groupindex(self) -> dict[str, int]:
        return dict(json.loads(compiled(self)[0]))

    def _find(self, mode: str, string: str, pos: int, endpos: int | None, most: int) -> list[Match]:
        found = compiled(self)[1](mode, text := string[:endpos], min(pos, len(text)), most)
        return [Match(self, string, spans) for spans in json.loads(found)] if found else []

    def search(self, string: str, pos: int = 0, endpos: int | None = None) -> Match | None:
        return next(iter(self._find("search", string, pos, endpos, 1)), None)

    def match(self, string: str, pos: int = 0, endpos: int | None = None) -> Match | None:
        return next(iter(self._find("match", string, pos, endpos, 1)), None)

    def fullmatch(self, string: str, pos: int = 0, endpos: int | None = None) -> Match | None:
        return next(iter(self._find("fullmatch", string, pos, endpos, 1)), None)

    def finditer(self, string: str, pos: int = 0, endpos: int | None = None) -> Iterator[Match]:
        return iter(self._find("search", string, pos, endpos, 0))

    def findall(self, string: str, pos: int = 0, endpos: int | None = None) -> list[Any]:
        found = [one.groups("") or (one[0],) for one in self.finditer(string, pos, endpos)]
        return [groups if groups[1:] else groups[0] for groups in found]

    def _pieces(self, string: str, most: int, between: Callable[[Match], tuple[Any, ...]]) -> list[Any]:
        pieces, reached = [], 0
        for found in sorted(self._find("search", string, 0, None, most), key=Match.span):
            pieces += [string[reached : found.start()], *between(found)]
            reached = found.end()
        return [*pieces, string[reached:]]

    def split(self, string: str, maxsplit: int = 0) -> list[Any]:
        return self._pieces(string, maxsplit, Match.groups)

    def sub(self, repl: str | Callable[[Match], str], string: str, count: int = 0) -> str:
        def replaced(found: Match) -> tuple[str]:
            if callable(repl):
                return (repl(found),)
            return (re.sub(r"\\(\d)", lambda number: found[int(number[1])] or "", repl),)

        return "".join(self._pieces(string, count, replaced))


compile = lru_cache(500)(Pattern)


@lru_cache(500)
def compiled(pattern: Pattern) -> tuple[str, Callable[..., str]]:
    """This is kept apart from the patterns, since Python's memory can be stored only without it."""
    return tuple(host.compile(pattern.pattern, bool(pattern.flags & V1), bool(pattern.flags & IGNORECASE)))


def escape(pattern: str, special_only: bool = True) -> str:
    return re.escape(pattern) if special_only else re.sub(r"[^A-Za-z0-9]", r"\\\g<0>", pattern)


def __getattr__(name: str) -> Callable[..., Any]:
    """`regex.search(pattern, ...)` and its like are the methods of a pattern."""
    if name.startswith("_") or not hasattr(Pattern, name):
        raise AttributeError(f"patterns.py does not have regex.{name}")
    return lambda pattern, *arguments, flags=0, **options: getattr(compile(pattern, flags), name)(
        *arguments, **options
    )
