"""Read the finished entries of PO, MO and XLIFF files as pairs, and find such files in a folder."""

from collections.abc import Iterator
from pathlib import Path

from hubmt.corpus.formats.archives import File, unpacked
from hubmt.corpus.formats.columns import as_text
from hubmt.corpus.formats.labels import match_score
from hubmt.corpus.options import MissingLanguageError, ReadOptions
from hubmt.corpus.store import Row
from hubmt.documents.document import DocumentError
from hubmt.documents.wrapping import unwrapped
from hubmt.messages import HubmtError, count

SUFFIXES = (".po", ".mo", ".gmo", ".xlf", ".xliff")
Entry = tuple[int, str, str, tuple[str | None, str | None]]  # With the languages that the file gives it.


def entries(file: File) -> Iterator[Entry]:
    from hubmt.documents import po, po_syntax, xliff  # Their libraries are slow to import.

    with file.open() as stream:
        content, suffix = stream.read(), Path(file.name.lower().removesuffix(".gz")).suffix
    try:
        if suffix in (".xlf", ".xliff"):
            yield from xliff.pairs(xliff.open_xliff(content))
        else:
            is_text = suffix == ".po"
            catalogue = (
                po_syntax.read_po(po_syntax.text_of(content)) if is_text else [*po_syntax.read_mo(content)]
            )
            languages = None, po_syntax.header_of(catalogue).get("Language")
            yield from ((*entry, languages) for entry in po.pairs(catalogue))
    except DocumentError as error:
        raise HubmtError(f"{file.name} {error}") from error


def names(label: str | None, code: str, options: ReadOptions) -> bool:
    return bool(label and match_score(label, code, options.languages))


def read_catalogue(
    file: File, options: ReadOptions, notes: list[str], named: str | None = None
) -> Iterator[Row]:
    """A catalogue serves either way round. `named` is the language to take if it states none."""
    (source, target), other, found = options.languages, None, False
    for line, one, another, (first, second) in entries(file):
        second = second or named or (None if options.by_language else target)
        for pair, texts in (((source, target), (one, another)), ((target, source), (another, one))):
            if names(second, pair[1], options) and (first is None or names(first, pair[0], options)):
                found = True
                for row in by_line(*texts):
                    yield line, as_text(row[0], file.name, line), as_text(row[1], file.name, line)
                break
        else:
            other = " to ".join(filter(None, (first, second or "a language that it does not name")))
    if other and not found:
        raise MissingLanguageError(
            f"{file.name} is for {other}, not for {source} to {target}. Check the languages."
        )


def by_line(source: str, target: str) -> list[tuple[str, str]]:
    """The translator takes a message's lines one at a time, so they are pairs of their own if they match."""
    sides = [list(filter(str.strip, map(" ".join, unwrapped(text.split("\n"))))) for text in (source, target)]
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
    for code in options.languages[::-1]:
        if own := [path for path, named in found.items() if named == code]:
            return dict.fromkeys(own, code)
    return found


def read_catalogues(
    folder: Path, files: dict[Path, str | None], options: ReadOptions, notes: list[str]
) -> Iterator[Row]:
    """A compiled catalogue beside its PO file says nothing new."""
    used = others = 0
    for path, named in files.items():
        if path.suffix == ".po" or path.with_suffix(".po") not in files:
            try:
                yield from read_catalogue(unpacked(path), options, notes, named)
                used += 1
            except MissingLanguageError:
                others += 1
    passed = f", and passed over {others:,} for other languages" * bool(others)
    notes.append(f"note: {folder}: read {count(used, 'catalogue')}{passed}.")
