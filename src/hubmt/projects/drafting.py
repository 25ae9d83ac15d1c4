"""Make the drafts for one language: from the project's own translations, then by the translator."""

import re
from collections.abc import Callable, Iterable
from itertools import groupby
from typing import NamedTuple

from hubmt.documents import Options
from hubmt.documents.document import Job
from hubmt.documents.entries import Draft, Entry
from hubmt.documents.messages import drafted, stored_sentences
from hubmt.projects.matching import Matcher
from hubmt.text.accelerators import Accelerator, accelerator_in, with_free_accelerator
from hubmt.text.codes import Parts
from hubmt.text.segment import Origin, Result, Segment, as_text
from hubmt.translation.memory import TranslationMemory

Translate = Callable[[list[Segment], TranslationMemory], dict[Segment, Result]]


class Outcome(NamedTuple):
    """What became of one message."""

    entries: list[Entry]  # Its forms that were wanted.
    drafts: dict[str, Draft]
    column: str  # Of the table.
    problem: str = ""  # What the reviewer is told, or why it was passed over.
    has_problems: bool = False
    near: tuple[str, str] | None = None  # A like source, and its translation.
    is_changed: bool = False  # The source has taken the place of that one.


def memory_of(entries: Iterable[Entry], language: str) -> TranslationMemory:
    """Some tools fill what is not translated with its source, which must not spread."""
    memory = TranslationMemory({})
    for entry in entries:
        if entry.target != entry.source or as_text(entry.source).count(" ") < 2:
            for sentence in stored_sentences(entry, language):
                memory.add(*sentence)
    return memory


def draft(
    wanted: list[list[Entry]],
    options: Options,
    own: TranslationMemory,
    others: TranslationMemory,
    run: Translate,
) -> list[list[Outcome]]:
    """Give the outcomes for each file's entries. Where the memories suffice, `run` is not called."""
    messages = [[list(forms) for _, forms in groupby(file, lambda entry: entry.message)] for file in wanted]
    reading = Job(options)
    for forms in (forms for file in messages for forms in file):
        drafted(forms, reading)
    stored = {segment: own.exact(segment) or others.exact(segment) for segment in reading.segments}
    results = {segment: Result(parts, Origin.MEMORY) for segment, parts in stored.items() if parts}
    both = TranslationMemory({})
    both.targets = others.targets | own.targets
    if rest := [segment for segment in stored if segment not in results]:
        results |= run(rest, both)
    known = {source: [*targets.values()][-1] for source, targets in both.targets.items()}
    matcher = Matcher(known)

    def outcome(forms: list[Entry]) -> Outcome:
        drafts = drafted(forms, job := Job(options, results))
        tally, note = job.tally, next(iter(drafts[forms[0].key].notes), "")
        if not drafts[forms[0].key].parts:  # A program needs some text, and a draft is not made twice.
            reason = next(reversed(tally.passed_over))
            copies = {one.key: Draft(one.source, (f"hubmt: not translated: {reason}",)) for one in forms}
            return Outcome(forms, copies, "passed_over", reason)
        if not tally.translated:
            return Outcome(forms, drafts, "reused" if tally.reused else "passed_over")
        problem = note.removeprefix("hubmt: ")
        near = matcher.nearest(as_text(forms[-1].source))
        return Outcome(forms, drafts, "translated", problem, bool(tally.with_problems), near)

    return [list(map(outcome, file)) for file in messages]


def with_offer(outcome: Outcome) -> dict[str, Draft]:
    if not outcome.near:
        return outcome.drafts
    offer = 'hubmt: near match: "{}" is translated as "{}"'.format(*outcome.near)
    return {key: one._replace(notes=(*one.notes, offer)) for key, one in outcome.drafts.items()}


def is_label(accelerator: Accelerator, entry: Entry, translation: Parts) -> bool:
    """A name such as `user_id` comes back as it was, with its sign inside."""
    name = re.search(r"\w{2,}_\w{2,}", as_text(entry.source))
    return accelerator.sign != "_" or not name or name[0] not in as_text(translation)


def with_distinct_accelerators(entries: list[Entry], drafts: dict[str, Draft]) -> dict[str, Draft]:
    """A draft's accelerator gives way to people's, and to those of the drafts before it in its menu."""
    taken: dict[str, set[str]] = {}
    changed = {}
    for entry in sorted((one for one in entries if one.menu), key=lambda one: one.key in drafts):
        parts = drafts[entry.key].parts if entry.key in drafts else entry.target
        if not entry.is_obsolete and (own := accelerator_in(entry.source)) and is_label(own, entry, parts):
            letters = taken.setdefault(entry.menu, set())
            if entry.key in drafts:
                changed[entry.key] = drafts[entry.key]._replace(
                    parts=(parts := with_free_accelerator(parts, letters))
                )
            letters |= {found.letter.lower() for found in [accelerator_in(parts)] if found}
    return drafts | changed
