"""What a translator has been taught for one pair of languages."""

import re
from collections.abc import Iterable
from threading import Lock
from typing import Any

from hubmt.documents.entries import Entry
from hubmt.documents.icu import has_choices
from hubmt.documents.messages import stored_sentences
from hubmt.learning.index import Index, TextPair
from hubmt.learning.record import Record, Stamp
from hubmt.messages import HubmtError, clipped
from hubmt.text.segment import Part, Segment
from hubmt.translation.check_values import placeholder_problems
from hubmt.translation.memory import TranslationMemory, written_codes

MOST_CHARACTERS = 10_000  # Of each side.


class Corrections:
    """With a `record` this follows that file, whoever changes it. Without one it is in memory alone."""

    def __init__(self, record: Record | None, target_lang: str) -> None:
        self.record, self.target_lang = record, target_lang
        self.index, self.memory = Index(), TranslationMemory({})
        self.stamp: Stamp = None
        self.writing, self.changing = Lock(), Lock()  # A translation never waits for the disk.

    def __reduce__(self) -> tuple[Any, ...]:
        state = {"index": self.index, "memory": self.memory, "stamp": self.stamp}  # All but the locks.
        return Corrections, (self.record, self.target_lang), state

    def add(self, source: str, correction: str) -> None:
        source, correction = checked(source, correction, self.target_lang)
        with self.writing:
            self._follow_record()
            before, after = self.record.append(source, correction) if self.record else (None, None)
            if before == self.stamp:
                self.stamp = after
            with self.changing:
                self._take(self.index, self.memory, source, correction)

    def refresh(self) -> None:
        if self.writing.acquire(blocking=not self.stamp):  # Whoever is writing has just done this.
            try:
                self._follow_record()
            finally:
                self.writing.release()

    def _follow_record(self) -> None:
        if self.record and (stamp := self.record.stamp()) != self.stamp:
            index, memory = Index(), TranslationMemory({})
            for pair in self.record.read():
                self._take(index, memory, *pair)
            self.index, self.memory, self.stamp = index, memory, stamp

    def _take(self, index: Index, memory: TranslationMemory, source: str, target: str) -> None:
        memory.add(source, target)
        for text, translation, key, plural in sentences(source, target, self.target_lang):
            index.add(text, translation)
            if text != source:
                memory.add(text, translation, key, plural)

    def study(self, pairs: Iterable[TextPair]) -> None:
        index = Index()
        for pair in pairs:
            for text, translation, *_ in sentences(*pair, self.target_lang):
                index.add(text, translation)
        self.index = index

    def exact(self, segment: Segment) -> tuple[Part, ...] | None:
        with self.changing:
            if segment.parts == (text := segment.text,) and has_choices(text):  # No format has spelt it out.
                return (whole,) if (whole := self.memory.stored_for(segment)) else None
            return self.memory.exact(segment)


def sentences(source: str, target: str, language: str) -> list[tuple[str, str, str, str]]:
    """Give an ICU message's branches, or else the whole, each with its key and plural form."""
    whole, *branches = stored_sentences(Entry("", 0, (source,), (target,)), language)
    return sorted(branches) or [whole]


def checked(source: str, correction: str, target_lang: str) -> TextPair:
    """Give the two as they are stored, or say why they are refused."""
    for name, text in (("source", source), ("correction", correction)):
        if not any(sign.isprintable() and not sign.isspace() for sign in text):
            raise HubmtError(f"the {name} is empty. Give the source and its whole translation.")
        if len(text) > MOST_CHARACTERS:
            raise HubmtError(f"the {name} has over {MOST_CHARACTERS:,} characters. Correct it in parts.")
        if re.search("[\0\ud800-\udfff]", text):
            raise HubmtError(f"the {name} holds a NUL or half of a character. Remove that.")
    source, correction = (text.replace("\r\n", "\n").strip() for text in (source, correction))
    if "\n" not in source:  # A line is translated as one line.
        correction = " ".join(filter(None, map(str.strip, correction.split("\n"))))
    for text, translation, _, plural in sentences(source, correction, target_lang):
        given, written = written_codes(text), written_codes(translation)
        problems = placeholder_problems(Segment((text,), plural=plural), Segment((translation,)))
        if broken := [*(problem.text for problem in problems), *(given - written), *(written - given)]:
            raise HubmtError(
                f"the correction breaks the placeholder {clipped(broken[0])}. "
                "It must have each of the source's placeholders and tags as often, and no others."
            )
    return source, correction
