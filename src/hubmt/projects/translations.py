"""Open one language's file of a bundle, and work out where each of its entries stands."""

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, cast

from hubmt.documents import Options, read_resource
from hubmt.documents.entries import Entry
from hubmt.files import reading
from hubmt.languages import is_locale, may_be_the_same
from hubmt.messages import HubmtError, clipped
from hubmt.projects import lock
from hubmt.projects.finding import Bundle
from hubmt.projects.lock import CHANGED, DRAFT, Record, Records, digest, stamp
from hubmt.projects.names import language_in
from hubmt.text.segment import as_text

if TYPE_CHECKING:
    from hubmt.documents.resource import Resource


class Files:
    """It reads each source file and each lock file once, for all languages."""

    def __init__(self, source_lang: str) -> None:
        self.source_lang = source_lang
        self.lock = cache(lock.read_lock)
        self.source = cache(lambda path: self.read(path, source_lang))

    def read(self, path: Path, language: str, content: bytes | None = None) -> "Resource":
        with reading(shown(path)):
            content = path.read_bytes() if content is None else content
            return read_resource(path.name, content, Options(self.source_lang, language))


class Translation:
    """Its entries are `reviewed`, `outdated`, `wanted`, passed over, or else drafts that wait for review."""

    def __init__(self, bundle: Bundle, language: str, files: Files, accept: Sequence[str] = ()) -> None:
        self.code, self.path = bundle.place(language)
        self.files, self.lock_path = files, bundle.pattern.folder / lock.NAME
        self.name = self.path.relative_to(bundle.pattern.folder).as_posix()
        self.source = files.source(bundle.source) if bundle.source else None
        self.file = None
        if self.path == bundle.source:  # It holds every language.
            self.file = self.source
        elif self.path.is_file() and (content := self.path.read_bytes()).strip():
            self.file = files.read(self.path, self.code, content)
        elif not self.source:  # The fullest translation has the sources too.
            fullest = files.source(max(bundle.translations.values(), key=lambda path: path.stat().st_size))
            self.source = fullest.edited(fullest.blank(files.source_lang))  # type: ignore[attr-defined]
        stated = (self.file and self.file.language) or ""
        if is_locale(stated) and not may_be_the_same(stated, language):
            raise HubmtError(f"{shown(self.path)} names the language {stated}, not {language}. Correct it.")
        self.format = cast("Resource", self.file or self.source)
        with reading(shown(self.path)):
            self.entries, self.write = self.format.pair(self.source, self.file, self.code)
        if self.path == bundle.source and self.entries:
            self.name += f" {self.entries[0].languages[1]}"
        self.old_records = files.lock(self.lock_path).get(self.name, {})
        self.records: Records = dict(self.old_records)  # A key that has left the source may come back.
        self.reviewed: list[Entry] = []
        self.outdated: list[Entry] = []  # A person translated another source.
        self.wanted: list[Entry] = []  # They have no translation, or hubmt's draft for another source.
        for entry in self.entries:
            if entry.target and not entry.skipped:
                self.sort(entry, bool(accept) and is_named(entry, accept))
            elif not entry.skipped:
                self.wanted.append(entry)
        if bundle.source and self.path != bundle.source:  # The source may itself be a translation.
            name = os.path.relpath(bundle.source, bundle.pattern.folder).replace(os.sep, "/")
            if records := files.lock(self.lock_path).get(name):
                self.reviewed = [entry for entry in self.reviewed if " " not in records.get(entry.key, "")]
        if self.wanted and self.format.shares_keys:
            elsewhere = set(self.keys_elsewhere())
            self.wanted = [entry for entry in self.wanted if entry.target or entry.message not in elsewhere]

    def sort(self, entry: Entry, is_accepted: bool) -> None:
        source = digest(entry.source)
        stated = source if entry.made_from in (None, entry.source) else digest(entry.made_from or ())
        line = self.old_records.get(entry.key) or self.moved_draft(entry) or stated
        if line == source and not entry.is_draft:  # Nearly all are so.
            self.reviewed.append(entry)
            if entry.made_from is None or line != stated:
                self.records[entry.key] = line
            return
        record = Record.parse(line)
        is_untouched = bool(record.state) and stamp(entry) in record.targets
        if record.state == DRAFT and is_untouched:
            self.wanted += [entry] * (record.source != source)
            if record.source != source or not is_accepted or entry.is_draft:
                self.records[entry.key] = str(record._replace(targets=(stamp(entry),)))
                return
        if record.state == CHANGED and not is_untouched:  # The source may have changed again since.
            record = Record(record.targets[-1])
        if record.source == source or entry.made_from == entry.source or is_accepted:
            self.reviewed += [entry] * (not entry.is_draft)
            line = source
        else:
            self.outdated.append(entry)
            line = str(Record(record.source, CHANGED, (stamp(entry), source)))
        self.records.pop(entry.key, None)
        if entry.made_from is None or (line != stated and not self.format.is_keyed_by_source):
            self.records[entry.key] = line

    def moved_draft(self, entry: Entry) -> str:
        """A draft stays one when its key or its file is renamed, or it moves to another file."""
        if self.format.is_bilingual or not self.lost_drafts:
            return ""
        return self.lost_drafts.get(stamp(entry), "")

    @cached_property
    def lost_drafts(self) -> dict[str, str]:
        """Give the records of the drafts that are no longer where they were written, by their stamps."""
        keys, lines = {entry.key for entry in self.entries if entry.target}, []
        for name, records in self.files.lock(self.lock_path).items():
            if name == self.name:
                lines += [records[key] for key in records.keys() - keys]
            elif not (path := self.lock_path.parent / name).exists():
                lines += records.values()
            elif self.format.shares_keys and language_in(path) == self.code:
                lines += [records[key] for key in records.keys() & keys]
        return {Record.parse(line).targets[-1]: line for line in lines if f" {DRAFT} " in line}

    def require_source_language(self) -> None:
        for stated in {entry.languages[0] or "und" for entry in self.wanted}:
            if not may_be_the_same(stated, self.files.source_lang):
                raise HubmtError(
                    f"the source of {shown(self.path)} says that it is in {clipped(stated)}, not in "
                    f"{self.files.source_lang}. Give --source-lang, or correct the file."
                )

    def require_unchanged(self) -> None:
        """Translating takes a while, and someone may have saved the file since it was read."""
        now = self.path.read_bytes() if self.path.exists() else b""
        if now.strip() != (self.file.content if self.file else b"").strip():
            raise HubmtError(
                f"{shown(self.path)} has changed meanwhile, so nothing was written. Run it again."
            )

    def keys_elsewhere(self) -> Iterator[str]:
        """Android and Rails merge a language's files, so a translation may be in another than its source."""
        for path in sorted(self.path.parent.glob(f"*{self.path.suffix}")):
            if path != self.path and language_in(path) == self.code and path.read_bytes().strip():
                file = self.files.read(path, self.code)
                yield from (entry.message for entry in file.pair(file, None, self.code).entries)

    def written_entries(self, content: bytes) -> dict[str, Entry]:
        """Read the new content as the next run will, and refuse it if it has lost a translation."""
        try:
            file = self.files.read(self.path, self.code, content)
        except HubmtError as error:
            raise HubmtError(f"nothing was written, since with the new entries {error}") from error
        entries = {entry.key: entry for entry in self.format.pair(self.source, file, self.code).entries}
        replaced = {entry.key for entry in self.wanted}
        for old in (entry for entry in self.entries if entry.target and entry.key not in replaced):
            new = entries[old.key].target if old.key in entries else ()
            if new != old.target and as_text(new) != f"{as_text(old.target)}\n":  # A last line gets its end.
                raise HubmtError(
                    f"nothing was written, since {shown(self.path)} would lose its translation at line "
                    f"{old.line:,}. Look there for a key that comes twice, or an unusual layout."
                )
        return entries


def is_named(entry: Entry, patterns: Sequence[str]) -> bool:
    return entry.message in patterns or any(fnmatchcase(entry.key, pattern) for pattern in patterns)


def shown(path: Path) -> str:
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)
