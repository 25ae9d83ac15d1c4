"""Choose the two columns of a table or a record that hold the pair, and read their values as text."""

import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from hubmt.corpus.formats.labels import best_matches, names_both, names_in_part, words
from hubmt.corpus.formats.lines import LONGEST_LINE, too_long
from hubmt.corpus.options import MissingLanguageError, ReadOptions
from hubmt.corpus.store import Row
from hubmt.messages import HubmtError, clipped

FLAGS = ("--source-column", "--target-column")
ROLES = ({"source", "src", "original"}, {"target", "tgt", "trg", "translation"})
CORRECTION = "correction"  # The column that a reviewer fills in, where a draft needs it.
# Words for what a cell holds, as in "Target segment".
UNITS = {"text", "phrase", "term", "line", "sentence", "segment", "string"}
UNITS |= {"sentences", "segments", "strings"}
ROW_NUMBERS = {"id", "no", "nr"}  # Also the codes of Indonesian, Norwegian and Ndebele.
# Such as 17, train-17, menu.open, dQwXcQ or 1 John 3:16.
ROW_ID = re.compile(r"(?=\S*(?:[\d_]|[a-z][A-Z]|\w[./:-]\w))\S+|(?:\S+ ){1,2}[\d:.,-]*\d")
HEAD_ROWS = 30  # What a file holds is judged by this many rows.
NAME_THE_COLUMNS = "Name the two to read with --source-column and --target-column"


def candidate_columns(labels: Sequence[str], options: ReadOptions, remarks: bool = True) -> list[list[int]]:
    """Return, for each side, the places of the labels that could be its column."""
    sides = []
    for column, language, role in zip(options.columns, options.languages, ROLES, strict=True):
        if column is None:
            found = columns_for(labels, language, role, options)
        elif column.isdecimal() and column not in labels:
            found = [int(column) - 1] if 0 < int(column) <= len(labels) else []
        else:
            found = columns_named(labels, column)
        sides.append(found)
    filled = [place for place, label in enumerate(labels) if label]
    if remarks and len(filled) == 2 and not all(sides) and not any(options.columns):
        # With no other column to mistake them for, the names may carry any remark.
        loose = [
            [place for place in filled if names_in_part(labels[place], language, options.languages)]
            for language in options.languages
        ]
        if sorted(loose) == [filled[:1], filled[1:]]:
            return loose
    return sides


def columns_named(labels: Sequence[str], column: str) -> list[int]:
    """A flag may list several names with commas, for files that differ. The first that is there counts."""
    for name in (column, *filter(words, column.split(","))):
        if found := [place for place, label in enumerate(labels) if words(label) == words(name)]:
            return found
    return []


def columns_for(labels: Sequence[str], language: str, role: set[str], options: ReadOptions) -> list[int]:
    """Find a side's columns by the language if possible, and otherwise by a word such as `source`."""
    languages = options.languages
    corrections = columns_named(labels, CORRECTION) if "target" in role else []
    if corrections and columns_named(labels, "problems"):  # A review sheet, whatever its drafts are called.
        return corrections
    plain = ["" if one.lower() in ROW_NUMBERS or names_both(one, languages) else one for one in labels]
    if found := best_matches(plain, language, languages):
        return found
    if options.by_language:
        return best_matches(labels, language, languages)
    parts = [set(words(label)) - {"text", "sentence"} for label in labels]
    # With a column such as source_lang, `source` may be either language. Beside `text` it may be the origin.
    if not any(part & role and part & {"lang", "language"} for part in parts):
        found = [place for place, part in enumerate(parts) if len(part) == 1 and part <= role] or [
            place for place, part in enumerate(parts) if part & role and part <= role | UNITS
        ]
    if found and "source" in role:
        found += [place for place, label in enumerate(labels) if label.lower() in ("text", "sentence")]
    return found or corrections or best_matches(labels, language, languages)


def choose_columns(labels: Sequence[str], options: ReadOptions, where: str) -> list[int]:
    sides = candidate_columns(labels, options)
    for side, found in enumerate(sides):
        if len(found) != 1:
            column = options.columns[side]
            wanted = f"for {options.languages[side]}" if column is None else repr(column)
            raise (HubmtError if found else MissingLanguageError)(
                f"{where} has {'several columns' if found else 'no column'} {wanted} among "
                f"{listed(labels)}. {column_advice(labels, side, found, options)}"
            )
    if sides[0] == sides[1]:
        label = labels[sides[0][0]]
        raise HubmtError(f"{where} would give both sides the column {label!r}. {NAME_THE_COLUMNS}.")
    for (place,), column, other in zip(sides, options.columns, reversed(options.languages), strict=True):
        if column and column.isdecimal() and best_matches([labels[place]], other, options.languages):
            raise HubmtError(
                f"{where} has {labels[place]!r}, the other language, as column {column}. {NAME_THE_COLUMNS}."
            )
    return [place for (place,) in sides]


def column_advice(labels: Sequence[str], side: int, found: list[int], options: ReadOptions) -> str:
    column, flag = options.columns[side], FLAGS[side]
    if column is None:
        return f"Name the one to read with {flag}."
    if found:
        return f"Rename one, or give {flag} the column's number, such as {found[0] + 1}."
    likely = columns_for(labels, options.languages[side], ROLES[side], options)
    names = f"{'NAME' if column.isdecimal() else column},{labels[likely[0]] if likely else 'OTHER'}"
    return (
        f"If your files have different names for it, list them all, as in {flag} {shlex.quote(names)}. "
        "Each file then needs a header."
    )


def without_row_ids(
    rows: Iterator[Row], labels: Sequence[str], name: str, options: ReadOptions
) -> Iterator[Row]:
    """Pass the rows on, unless a side that no flag chose holds their numbers or ids.

    `labels` are the two columns' names, or empty where the table has no header.
    """
    head = list(islice(rows, HEAD_ROWS))
    pairs = [(source, target) for _, source, target in head]
    for side, label in enumerate(labels):
        suspect = bool({*ROW_NUMBERS, "ind"} & set(words(label.rstrip("."))))
        is_id = ROW_ID.fullmatch if suspect or not label else str.isdecimal
        own, other = ([pair[at] for pair in pairs if is_id(pair[at])] for at in (side, 1 - side))
        is_judged = options.columns[side] is None and (suspect or len(head) > 2)
        if is_judged and len(own) > 0.8 * len(head) >= len(other):
            column = f"the column {label!r}" if label else f"the {('first', 'second')[side]} column"
            raise MissingLanguageError(
                f"{name}: {column} holds numbers or row ids, such as {clipped(own[0])}, not text in "
                f"{options.languages[side]}. Name the column to read with {FLAGS[side]}."
            )
    return chain(head, rows)


def listed(labels: Sequence[str]) -> str:
    return ", ".join(repr(label[:30]) for label in labels[:12]) + ", …" * (len(labels) > 12)


def as_text(value: Any, name: object, line: int) -> str:
    """Return a cell or a field as one sentence. A line break inside it becomes a space."""
    if value is None:
        return ""
    if isinstance(value, int) and not isinstance(value, bool):
        return str(value)
    if not isinstance(value, str):
        raise HubmtError(
            f"{name}, line {line:,}, holds {str(value)[:40]} as a {type(value).__name__}, not as text. "
            "Store it as text."
        )
    if len(value) > LONGEST_LINE:
        raise too_long(name, line)
    if not value.isprintable():
        if re.search("[\0\ud800-\udfff]", value):
            raise HubmtError(f"{name}, line {line:,}, holds a NUL or half of a character. Fix or remove it.")
        value = " ".join(filter(None, map(str.strip, value.split("\n")))).lstrip("\ufeff")
    return value.strip()
