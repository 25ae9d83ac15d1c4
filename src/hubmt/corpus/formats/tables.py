"""Turn the rows of a CSV, TSV or xlsx table into pairs, passing over the header and any title above it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice, pairwise
from typing import Any, TypeVar

from hubmt.corpus.formats.columns import (
    CORRECTION,
    HEAD_ROWS,
    as_text,
    candidate_columns,
    choose_columns,
    columns_named,
    without_row_ids,
)
from hubmt.corpus.formats.headerless import headerless_columns
from hubmt.corpus.options import ReadOptions
from hubmt.corpus.store import Row
from hubmt.messages import HubmtError, count

Cells = tuple[int, list[Any]]  # The line that the row starts on, and its cells.
Numbered = TypeVar("Numbered", Cells, Row)


def noting(
    rows: Iterable[Numbered],
    is_suspect: Callable[[Numbered], bool],
    notes: list[str],
    warning: str,
    advice: str,
) -> Iterator[Numbered]:
    """Pass the rows on, and then note how many were suspect."""
    lines = []
    for row in rows:
        if is_suspect(row):
            lines.append(row[0])
        yield row
    if lines:
        notes.append(
            f"warning: {warning}, in {count(len(lines), 'row')}, the first at line {lines[0]:,}. {advice}"
        )


def cell_texts(cells: list[Any]) -> list[str]:
    return ["" if cell is None else str(cell).strip() for cell in cells]


def filled_width(cells: list[Any]) -> int:
    return max((place for place, label in enumerate(cell_texts(cells), start=1) if label), default=0)


def nonblank_rows(rows: Iterable[Cells]) -> Iterator[Cells]:
    return (row for row in rows if any(cell is not None and str(cell).strip() for cell in row[1]))


def find_header(head: list[Cells], options: ReadOptions, remarks: bool = False) -> int | None:
    """Find the first row that names both sides. A column given by its number needs no name.

    Names with `remarks` count only if no row has plain ones, since a title may have them too.
    """
    names = [None if column and column.isdecimal() else column for column in options.columns]
    by_name = replace(options, source_column=names[0], target_column=names[1])
    one_is_enough = (names[0] == options.source_column) != (names[1] == options.target_column)

    def named_columns(cells: list[Any]) -> list[tuple[int, str]]:
        source, target = candidate_columns(labels := cell_texts(cells), by_name, remarks)
        named = (source and target and len({*source, *target}) > 1) or one_is_enough
        return [(place, labels[place]) for place in source + target] if named else []

    for place, (cells, below) in enumerate(pairwise([*(cells for _, cells in head), []])):
        if (here := named_columns(cells)) and cells != below:
            if here == (there := named_columns(below)):
                return None  # Every row names its languages, as Tatoeba's do.
            if not (there and (filled_width(below) > filled_width(cells) or there[0][0] != here[0][0])):
                return place  # Otherwise it is the title of a header that is wider, or in another order.
    return None if remarks else find_header(head, options, remarks=True)


def refuse_late_header(
    head: list[Cells], start: int, places: list[int], name: str, options: ReadOptions
) -> None:
    """Refuse a header below full rows: a word list may well have the pair English, Deutsch."""
    line, header = head[start][0], cell_texts(head[start][1])
    full = [cells for _, cells in head[:start] if len(cells) == len(header) and all(cell_texts(cells))]
    if len(full) > 1 and tuple(header[place].lower() for place in places) != options.languages:
        raise HubmtError(
            f"{name}, line {line:,}, reads as a header, but the rows above it read as pairs. "
            "Make the header the first row."
        )


def read_table(
    rows: Iterable[Cells], name: str, options: ReadOptions, notes: list[str], *, delimited: bool
) -> Iterator[Row]:
    """Yield the pairs. In `delimited` text a row of another width has a stray separator, and is refused."""
    remaining = nonblank_rows(rows)
    head = list(islice(remaining, HEAD_ROWS))
    if not head:
        return
    header, start = None, find_header(head, options)
    if start is None:
        start = next((at for at, row in enumerate(head) if sum(map(bool, cell_texts(row[1]))) > 1), 0)
        where, texts = f"line {head[start][0]:,}", [cell_texts(cells) for _, cells in head[start:]]
        places = headerless_columns(texts, options, f"{name}, {where},")
        source, target = (repr(texts[0][place][:40]) for place in places)
        notes.append(
            f"note: {name} has no header that names the languages, so {where} is its first pair: "
            f"{source} as {options.source_lang}, {target} as {options.target_lang}."
        )
    else:
        header = head[start][1]
        places = choose_columns(cell_texts(header), options, f"{name}, line {head[start][0]:,},")
        refuse_late_header(head, start, places, name, options)
    if start:
        notes.append(
            f"note: {name}: passed over {count(start, 'row')} above line {head[start][0]:,} as a title."
        )
    labels = [cell_texts(header)[place] if header else "" for place in places]
    pairs = table_pairs(chain(head[start:], remaining), head[start], header, places, name, delimited)
    if columns_named(labels[1:], CORRECTION):
        pairs = corrected(list(pairs), name, notes)
    yield from without_row_ids(pairs, labels, name, options)


def corrected(pairs: list[Row], name: str, notes: list[str]) -> Iterator[Row]:
    """A draft that nobody has corrected may never have been read, so it is no translation."""
    if not (filled := [row for row in pairs if row[2]]):
        raise HubmtError(f"{name} has no corrections. Write them in the column {CORRECTION!r}.")
    if unused := len(pairs) - len(filled):
        notes.append(
            f"note: {name}: passed over {count(unused, 'row')} with no correction. "
            "A draft is never read, even if it was edited."
        )
    return iter(filled)


def table_pairs(
    rows: Iterable[Cells], top: Cells, header: list[Any] | None, places: list[int], name: str, delimited: bool
) -> Iterator[Row]:
    first_line, first = top
    width = max(filled_width(first), max(places) + 1)
    for line, cells in rows:
        if cells == header:  # Files that were joined have a header each.
            continue
        if delimited and len(cells) != len(first):
            # Separators at a row's end are harmless only after a side. Elsewhere they may be a shifted blank.
            padded = filled_width(cells) <= width == max(places) + 1
            if len(cells) < width or (len(cells) > len(first) and not padded):
                raise HubmtError(
                    f"{name}, line {line:,}, has {count(len(cells), 'column')} but line {first_line:,} has "
                    f"{width}. Give each row every column, and put quotation marks around a cell that holds "
                    "the separator or a line break."
                )
        source, target = (as_text(cells[at] if at < len(cells) else None, name, line) for at in places)
        if source or target:
            yield line, source, target
