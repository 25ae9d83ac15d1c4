"""Read the finished entries of a program's resource files as pairs, and find such files in a folder."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from hubmt.corpus.formats.archives import File, unpacked
from hubmt.corpus.formats.columns import as_text
from hubmt.corpus.formats.labels import match_score
from hubmt.corpus.options import MissingLanguageError, ReadOptions
from hubmt.corpus.store import Row
from hubmt.documents import RESOURCES, Options, read_resource
from hubmt.documents.entries import Entry
from hubmt.documents.messages import VALUES
from hubmt.documents.wrapping import unwrapped
from hubmt.files import protect_inputs, reading
from hubmt.languages import language_of, matching_code, may_be_the_same, same_locale
from hubmt.messages import count
from hubmt.projects import lock
from hubmt.projects.finding import BILINGUAL, Bundle, find_bundles
from hubmt.projects.names import Pattern
from hubmt.projects.translations import Files, Translation
from hubmt.text.segment import Kind, Part

SUFFIXES = (".po", ".mo", ".gmo", ".xlf", ".xliff")
CONTROL = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f]")


def entries(file: File, language: str, options: ReadOptions) -> Iterator[Entry]:
    """Give the finished entries of a bilingual file. `language` is the one to take if it names none."""
    from hubmt.documents.po import CompiledFile  # Its libraries are slow to import.

    with file.open() as stream, reading(file.name):
        name, given = file.name.lower().removesuffix(".gz"), Options(*options.languages)
        reader = CompiledFile if name.endswith((".mo", ".gmo")) else partial(read_resource, name)
        resource = reader(stream.read(), given)
        yield from (entry for entry in resource.pair(None, resource, language).entries if entry.is_finished)


def names(label: str | None, code: str, options: ReadOptions) -> bool:
    return bool(label and match_score(label, code, options.languages))


def read_entries(file: File, options: ReadOptions, named: str | None = None) -> Iterator[Entry]:
    """A catalogue serves either way round. `named` is the language to take if it states none."""
    (source, target), other, found = options.languages, None, False
    for entry in entries(file, named or target, options):
        first, stated = entry.languages
        second = stated or named or (None if options.by_language else target)
        for pair, turned in (((source, target), entry), ((target, source), entry.reversed())):
            if names(second, pair[1], options) and (first is None or names(first, pair[0], options)):
                found = True
                yield turned
                break
        else:
            other = " to ".join(filter(None, (first, second or "a language that it does not name")))
    if other and not found:
        raise MissingLanguageError(
            f"{file.name} is for {other}, not for {source} to {target}. Check the languages."
        )


def read_catalogue(file: File, options: ReadOptions, notes: list[str]) -> Iterator[Row]:
    return rows_of(read_entries(file, options), file.name)


def rows_of(stored: Iterable[Entry], name: str) -> Iterator[Row]:
    for entry in stored:
        numbers: dict[str, int] = {}
        source, target = plain_text(entry.source, numbers), plain_text(entry.target, numbers)
        for row in () if CONTROL.search(source + target) else by_line(source, target):
            yield entry.line, as_text(row[0], name, entry.line), as_text(row[1], name, entry.line)


def plain_text(parts: Sequence[Part], numbers: dict[str, int]) -> str:
    """Drop the formatting. A placeholder becomes {1}, by a number that `numbers` has or gains."""
    text = ""
    for part in parts:
        if isinstance(part, str) or part.kind is Kind.BREAK:
            text += part if isinstance(part, str) else " "
        elif part.kind in VALUES:
            text += f"{{{numbers.setdefault(part.original, len(numbers) + 1)}}}"
    return text


def by_line(source: str, target: str) -> list[tuple[str, str]]:
    """A message's lines are pairs of their own if they match. No sentence is cut, however short its lines."""
    sides = [[*filter(str.strip, map(" ".join, unwrapped(text.split("\n"), 0)))] for text in (source, target)]
    rows = list(zip(*sides, strict=True)) if len(sides[0]) == len(sides[1]) else [(source, target)]
    return [row for row in rows if all(map(str.strip, row))]


def catalogues_in(folder: Path, options: ReadOptions) -> dict[Path, str | None]:
    """Give each file with the language that its path names, as de/app.po and app.de.po do.

    If any path names one of the two, the other files are not even opened.
    """
    found: dict[Path, str | None] = {}
    for path in sorted(folder.rglob("*")):
        if path.suffix.lower() in SUFFIXES and path.is_file():
            labels = (folder.name, *path.parent.relative_to(folder).parts, *path.stem.split("."))
            codes = (code for code in options.languages[::-1] if any(names(x, code, options) for x in labels))
            found[path] = next(codes, None)
    protect_inputs(found)  # The user gave the whole folder, with its other languages.
    for code in options.languages[::-1]:
        if own := [path for path, named in found.items() if named == code]:
            return dict.fromkeys(own, code)
    return found


def read_folder(
    folder: Path, files: dict[Path, str | None], options: ReadOptions, notes: list[str]
) -> Iterator[Entry]:
    """A compiled catalogue beside its PO file says nothing new."""
    used = others = 0
    for path, named in files.items():
        if path.suffix == ".po" or path.with_suffix(".po") not in files:
            try:
                yield from read_entries(unpacked(path), options, named)
                used += 1
            except MissingLanguageError:
                others += 1
    passed = f", and passed over {others:,} for other languages" * bool(others)
    notes.append(f"note: {folder}: read {count(used, 'catalogue')}{passed}.")


def resources_in(path: Path, options: ReadOptions) -> list[tuple[Bundle, bool]]:
    """Find the other formats by their platforms' conventions, each with whether it is read in reverse."""
    found: dict[Pattern, tuple[Bundle, bool]] = {}
    if not path.is_dir() and (not path.is_file() or path.suffix.lower() not in RESOURCES - {*SUFFIXES}):
        return []
    directions = options.languages, options.languages[::-1]
    for source, target in sorted(directions, key=lambda pair: language_of(pair[0]) != "en"):
        for bundle in find_bundles(path, source, is_sure=path.suffix.lower() != ".json"):
            # What names no language is taken for English, unless English has a file of its own.
            is_named = bundle.source and bundle.source != bundle.pattern.base
            has_sources = is_named or language_of(source) == "en" or matching_code("en", bundle.translations)
            is_readable = bundle.pattern.suffix not in SUFFIXES and (
                bundle.source or bundle.pattern.suffix in BILINGUAL
            )
            if (
                is_readable
                and own_code(bundle, target)
                and (has_sources or bundle.pattern.suffix == ".xcstrings")
            ):
                found.setdefault(bundle.pattern, (bundle, source != options.source_lang))
    return list(found.values())


def own_code(bundle: Bundle, language: str) -> str | None:
    """Any variety will do for a language that is named alone."""
    code = same_locale(language, bundle.translations) or matching_code(language, bundle.translations)
    return code or (language if bundle.place(language)[1] == bundle.source else None)


def resource_files(found: list[tuple[Bundle, bool]], options: ReadOptions) -> list[Path]:
    paths = []
    for bundle, is_reversed in found:
        translation = bundle.place(str(own_code(bundle, options.languages[not is_reversed])))[1]
        paths += [bundle.source, translation, bundle.pattern.folder / lock.NAME]
    return [path for path in dict.fromkeys(paths) if path and path.is_file()]


def read_resources(found: list[tuple[Bundle, bool]], options: ReadOptions) -> Iterator[Entry]:
    """Leave out drafts, and translations of a source that has changed since."""
    for bundle, is_reversed in found:
        source, target = options.languages[:: -1 if is_reversed else 1]
        for entry in Translation(bundle, str(own_code(bundle, target)), Files(source)).reviewed:
            if entry.languages[0] is None or may_be_the_same(entry.languages[0], source):
                yield entry.reversed() if is_reversed else entry
