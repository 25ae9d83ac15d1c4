"""Bring a project's translations up to date. Nothing is written until every file has been made."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from hubmt.documents import Options
from hubmt.documents.entries import Entry
from hubmt.files import reading, write_bytes
from hubmt.projects.drafting import (
    Outcome,
    Translate,
    draft,
    memory_of,
    with_distinct_accelerators,
    with_offer,
)
from hubmt.projects.lock import DRAFT, Record, digest, lock_bytes, stamp
from hubmt.projects.matching import predecessors
from hubmt.projects.translations import Files, Translation, shown
from hubmt.text.segment import as_text
from hubmt.translation.memory import TranslationMemory

COLUMNS = ("kept", "reused", "translated", "with_problems", "passed_over", "source_changed", "to_review")


class Update:
    """It gathers what is to be written, for one language after another."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self.contents: dict[Path, bytes] = {}
        self.translations: list[Translation] = []

    def add(
        self, language: str, own: list[Translation], others: Callable[[], TranslationMemory], run: Translate
    ) -> dict[str, Any]:
        """Give the language's report. `others` reads the user's memories."""
        outcomes: list[list[Outcome]] = [[] for _ in own]
        for file in own:
            file.require_source_language()
        if any(file.wanted for file in own):
            memory = memory_of((entry for file in own for entry in file.reviewed), language)
            options = Options(self.files.source_lang, language)
            outcomes = draft([file.wanted for file in own], options, memory, others(), run)
        counts, paths, notes = Counter[str](), [], []
        for file, found in zip(own, outcomes, strict=True):
            found = with_predecessors(file, found)
            entries = self.fill(file, found)
            paths += [shown(file.path)] * (entries is not None)
            own_notes = list(notes_of(file, found, entries or {}))
            counts.update(counted(file, found))
            counts["source_changed"] += sum(note["kind"] == "source_changed" for note in own_notes)
            notes += own_notes
        self.translations += own
        return {
            "language": language,
            **{name: counts[name] for name in COLUMNS},
            "files": paths,
            "notes": notes,
        }

    def fill(self, file: Translation, outcomes: list[Outcome]) -> dict[str, Entry] | None:
        """Give the entries as they will be read, or None if the file stays as it is."""
        drafts = {key: one for outcome in outcomes for key, one in with_offer(outcome).items()}
        if not drafts and not file.file:
            return None
        if drafts and file.path in self.contents:  # It holds another language's drafts by now.
            latest = self.files.read(file.path, file.code, self.contents[file.path])
            file.write = latest.pair(latest, latest, file.code).write
        with reading(shown(file.path)):
            content = file.write(with_distinct_accelerators(file.entries, drafts) if drafts else {})
        if file.file and content == file.file.content:
            return None
        entries, self.contents[file.path] = file.written_entries(content), content
        for entry in (entries[key] for key in drafts if key in entries):
            if entry.made_from is None or not file.format.is_keyed_by_source:
                file.records[entry.key] = str(Record(digest(entry.source), DRAFT, (stamp(entry),)))
        return entries

    def write(self) -> None:
        """Wherever this is killed, a lock knows each draft that is on the disk, whether old or new."""
        for file in (file for file in self.translations if file.path in self.contents):
            file.require_unchanged()
        self.write_locks(is_final=False)
        for path, content in self.contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            write_bytes(path, content)
        self.write_locks(is_final=True)

    def write_locks(self, is_final: bool) -> None:
        changed = set()
        for file in self.translations:
            records = dict(file.records)
            for entry in () if is_final else (entry for entry in file.wanted if entry.target):
                old = Record.parse(file.old_records.get(entry.key) or file.moved_draft(entry))
                new = Record.parse(records[entry.key])
                records[entry.key] = str(old._replace(targets=(*old.targets, *new.targets)))
            if records != (lock := self.files.lock(file.lock_path)).get(file.name, {}):
                lock[file.name] = records
                changed.add(file.lock_path)
        for path in changed:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_bytes(path, lock_bytes(self.files.lock(path)))


def with_predecessors(file: Translation, outcomes: list[Outcome]) -> list[Outcome]:
    """What a changed source was before is the nearest match there can be."""
    retired = [entry for entry in file.reviewed if entry.is_obsolete]
    new = [one.entries[-1] for one in outcomes if one.column != "passed_over"]
    found = predecessors(new, retired, file.entries) if retired else {}
    return [
        one._replace(near=(as_text(old.source), as_text(old.target)), is_changed=True)
        if (old := found.get(one.entries[-1].key))
        else one
        for one in outcomes
    ]


def counted(file: Translation, outcomes: list[Outcome]) -> dict[str, int]:
    """A message counts once, however many forms it has."""
    drafted = {outcome.entries[0].message for outcome in outcomes}
    translated = [entry for entry in file.entries if entry.target and not entry.skipped]
    kept = {entry.message for entry in translated} - drafted
    people = {entry.key for entry in (*file.reviewed, *file.outdated) if not entry.is_draft}
    waiting = {entry.message for entry in translated if entry.key not in people}
    counts = Counter(outcome.column for outcome in outcomes)
    counts["passed_over"] += len({entry.message for entry in file.entries} - kept - drafted)
    problems = sum(outcome.has_problems for outcome in outcomes)
    return {**counts, "kept": len(kept), "with_problems": problems, "to_review": len(waiting | drafted)}


def notes_of(
    file: Translation, outcomes: list[Outcome], written: dict[str, Entry]
) -> Iterator[dict[str, Any]]:
    def note(entry: Entry, kind: str, text: str) -> dict[str, Any]:
        line, source = written.get(entry.key, entry).line, as_text(entry.source)
        return {
            "file": shown(file.path),
            "line": line,
            "key": entry.key,
            "kind": kind,
            "source": source,
            "text": text,
        }

    for entry in {entry.message: entry for entry in file.outdated}.values():
        yield note(entry, "source_changed", f'its translation stays "{as_text(entry.target)}"')
    replaced = {outcome.near[0] for outcome in outcomes if outcome.near and outcome.is_changed}
    for entry in {entry.message: entry for entry in file.reviewed if entry.is_obsolete and outcomes}.values():
        if as_text(entry.source) not in replaced:
            yield note(entry, "obsolete", f'its translation stays "{as_text(entry.target)}"')
    for outcome in outcomes:
        entry, near = outcome.entries[0], outcome.near
        if near and outcome.is_changed:
            yield note(entry, "source_changed", 'it was "{}", whose translation stays "{}"'.format(*near))
        elif near:
            yield note(entry, "near_match", '"{}" is translated as "{}"'.format(*near))
        if outcome.has_problems:
            yield note(entry, "problem", outcome.problem)
        elif outcome.problem and outcome.column == "passed_over":
            yield note(entry, "passed_over", outcome.problem)
