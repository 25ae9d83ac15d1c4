"""Rows of cells to pairs: the header and any title above it. Shared by CSV, TSV and xlsx."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice, pairwise
from typing import Any

from hubmt.corpus.formats.columns import NAME_THEM, as_text, candidates, choose_columns
from hubmt.corpus.formats.headerless import headerless_columns
from hubmt.corpus.options import ReadOptions
from hubmt.corpus.store import Row
from hubmt.messages import HubmtError, count

Cells = tuple[int, list[Any]]  # The line that the row starts on, and its cells.

HEAD_ROWS = 30  # The header is looked for among this many rows.


def labels_of(cells: list[Any]) -> list[str]:
    return ["" if cell is None else str(cell).strip() for cell in cells]


def filled_width(cells: list[Any]) -> int:
    return max((place for place, label in enumerate(labels_of(cells), start=1) if label), default=0)


def with_text(rows: Iterable[Cells]) -> Iterator[Cells]:
    return (row for row in rows if any(cell is not None and str(cell).strip() for cell in row[1]))


def header_place(head: list[Cells], options: ReadOptions, remarks: bool = False) -> int | None:
    """The first row that names both sides. A column given by its number needs no name.

    Names with `remarks` count only if no row has plain ones, since a title may have them too.
    """
    names = [None if column and column.isdecimal() else column for column in options.columns]
    by_name = replace(options, source_column=names[0], target_column=names[1])
    one_is_enough = (names[0] == options.source_column) != (names[1] == options.target_column)

    def naming(cells: list[Any]) -> list[tuple[int, str]]:
        source, target = candidates(labels := labels_of(cells), by_name, remarks)
        named = (source and target and len({*source, *target}) > 1) or one_is_enough
        return [(place, labels[place]) for place in source + target] if named else []

    for place, (cells, below) in enumerate(pairwise([*(cells for _, cells in head), []])):
        if naming(cells) and cells != below:
            if naming(cells) == naming(below):
                return None  # Every row names its languages, as Tatoeba's do.
            wider = filled_width(below) > filled_width(cells)
            if not (naming(below) and (wider or naming(below)[0][0] != naming(cells)[0][0])):
                return place  # Otherwise it is the title of a header that is wider, or in another order.
    return None if remarks else header_place(head, options, remarks=True)


def refuse_late_header(
    head: list[Cells], start: int, places: list[int], name: str, options: ReadOptions
) -> None:
    """A word list may well have the pair English, Deutsch, and the rows above it are then no title."""
    line, header = head[start][0], labels_of(head[start][1])
    full = [cells for _, cells in head[:start] if len(cells) == len(header) and all(labels_of(cells))]
    if len(full) > 1 and tuple(header[place].lower() for place in places) != options.languages:
        raise HubmtError(
            f"{name}, line {line:,}, reads as a header, but the rows above it read as pairs. "
            "Make the header the first row."
        )


def read_table(
    rows: Iterable[Cells], name: str, options: ReadOptions, notes: list[str], *, delimited: bool
) -> Iterator[Row]:
    """In `delimited` text a row of another width means a stray separator, and so columns out of place."""
    remaining = with_text(rows)
    head = list(islice(remaining, HEAD_ROWS))
    if not head:
        return
    header, start = None, header_place(head, options)
    if start is None:
        start = next((at for at, row in enumerate(head) if sum(map(bool, labels_of(row[1]))) > 1), 0)
        where, texts = f"line {head[start][0]:,}", [labels_of(cells) for _, cells in head[start:]]
        places = headerless_columns(texts, options, f"{name}, {where},")
        source, target = (repr(texts[0][place][:40]) for place in places)
        notes.append(
            f"note: {name} has no header that names the languages, so {where} is its first pair: "
            f"{source} as {options.source_lang}, {target} as {options.target_lang}."
        )
    else:
        header = head[start][1]
        places = choose_columns(labels_of(header), options, f"{name}, line {head[start][0]:,},")
        refuse_late_header(head, start, places, name, options)
    first_line, first = head[start]
    if start:
        notes.append(f"note: {name}: passed over {count(start, 'row')} above line {first_line:,} as a title.")
    refuse_numbering(head[start + bool(header) :], places, name, options)

    width = max(filled_width(first), max(places) + 1)
    for line, cells in chain(head[start:], remaining):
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


def refuse_numbering(head: list[Cells], places: list[int], name: str, options: ReadOptions) -> None:
    """`id` is Indonesian's code too, and a numbered list has two columns as a corpus does."""
    numeric = [
        all("".join(labels_of(cells[place : place + 1])).isdecimal() for _, cells in head) for place in places
    ]
    side = numeric.index(any(numeric))
    if len(head) > 2 and sum(numeric) == 1 and options.columns[side] is None:
        raise HubmtError(
            f"{name}: column {places[side] + 1} holds numbers, not text in {options.languages[side]}. "
            f"{NAME_THEM}."
        )
