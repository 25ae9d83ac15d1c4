"""Find the translated source that is most like a new one."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import groupby

from rapidfuzz import fuzz, process

from hubmt.documents.entries import Entry
from hubmt.text.segment import as_text

NEAR, ALMOST = 70, 85  # Per cent of the characters of two texts' words.


class Matcher:
    def __init__(self, translations: Mapping[str, str]) -> None:
        self.pairs = list(translations.items())

    @cached_property
    def sources(self) -> list[str]:
        return [words_of(source) for source, _ in self.pairs]

    def nearest(self, text: str) -> tuple[str, str] | None:
        """Give a source with its translation."""
        return next((self.pairs[at] for _, at in alike(words_of(text), self.sources)), None)


def words_of(text: str) -> str:
    """Leave out tags and the signs of accelerators, in which unlike texts agree."""
    return " ".join(re.findall(r"\w+", re.sub(r"<[^<>]*>|%[\d$]*\w|[&_~](?=\w)", "", text).lower()))


def alike(text: str, others: Sequence[str]) -> list[tuple[float, int]]:
    """Give the best scores and their places. `Sort` is no help with `Port`, so they must share a word."""
    found = process.extract(text, others, scorer=fuzz.ratio, score_cutoff=NEAR) if text else []
    return [(score, at) for other, score, at in found if score > ALMOST or {*text.split()} & {*other.split()}]


def predecessors(
    new: Sequence[Entry], retired: Sequence[Entry], entries: Sequence[Entry]
) -> dict[str, Entry]:
    """Where the source is the key, a change makes a new entry and retires the old. Pair the two.

    They are alike, or else they stand in the same place among the file's `entries` and share some words.
    """
    sources = [words_of(as_text(entry.source)) for entry in retired]
    scored = [
        (score, entry.key, at)
        for entry in new
        for score, at in alike(words_of(as_text(entry.source)), sources)
    ]
    places = {entry.key: at for at, entry in enumerate(retired)}
    drafted = {entry.message: entry for entry in new}
    for _, run in groupby(entries, lambda entry: entry.key in places or entry.message in drafted):
        own = list(run)
        olds = {places[one.key]: sources[places[one.key]] for one in own if one.key in places}
        for entry in (drafted[one.message] for one in own if olds and one.message in drafted):
            words = words_of(as_text(entry.source))
            found = process.extract(words, olds, scorer=fuzz.token_set_ratio, score_cutoff=NEAR)
            scored += [(score / 2, entry.key, at) for _, score, at in found]
    pairs: dict[str, int] = {}
    for _, key, at in sorted(scored, reverse=True):
        if key not in pairs and at not in pairs.values():
            pairs[key] = at
    return {key: retired[at] for key, at in pairs.items()}
