"""Read CSV and TSV, having found the separator and whether the quotation marks are text."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from hubmt.corpus.formats.archives import File
from hubmt.corpus.formats.columns import HEAD_ROWS, NAME_THE_COLUMNS
from hubmt.corpus.formats.lines import LONGEST_LINE
from hubmt.corpus.formats.tables import Cells, find_header, nonblank_rows, noting, read_table
from hubmt.corpus.options import ReadOptions
from hubmt.corpus.store import Row
from hubmt.messages import HubmtError

SEPARATORS = "\t,;|"
QUOTED = re.compile(r'"[^"]*(?:""[^"]*)*"')


def read_delimited(file: File, options: ReadOptions, notes: list[str]) -> Iterator[Row]:
    head = list(islice(filter(str.strip, file.lines(options)), 10 * HEAD_ROWS))
    separator = find_separator(head, file.name, options)
    rows: Iterable[Cells]
    if separator == "\t" and not is_quoted(file, head, options, notes):
        rows = enumerate((line.split("\t") for line in file.lines(options)), start=1)
    else:
        rows = quoted_rows(file.lines(options), separator, file.name)
        spaced = any(line.count(separator) == line.count(f"{separator} ") > 0 for line in head[:1])
        rows = noting_merges(rows, separator, file.name, notes, spaced)
    return read_table(rows, file.name, options, notes, delimited=True)


def noting_merges(
    rows: Iterable[Cells], separator: str, name: str, notes: list[str], spaced: bool = False
) -> Iterator[Cells]:
    """Pass the rows on, and warn where two stray quotation marks may have made one cell of several rows.

    Each line of such a row would be a whole row by itself. A comma with a space after it is part of a
    sentence, unless the file is `spaced` in that way.
    """
    divider = re.compile(re.escape(separator) + ("" if spaced or separator == "\t" else "(?! )"))

    def may_be_merged(row: Cells) -> bool:
        _, cells = row
        if "\n" not in "".join(cells) or sum("\n" in cell for cell in cells) > 1:
            return False
        lines = list(filter(str.strip, separator.join(cells).split("\n")))
        return len(lines) > 1 and all(len(divider.split(line.rstrip())) >= len(cells) for line in lines)

    warning = f"{name}: a stray quotation mark may have merged several rows into one"
    advice = 'If so, put that cell in quotation marks, and write each one inside it as "".'
    return noting(rows, may_be_merged, notes, warning, advice)


def quoted_rows(lines: Iterable[str], separator: str, name: str, strict: bool = True) -> Iterator[Cells]:
    csv.field_size_limit(LONGEST_LINE)
    # `csv` ends a row at a lone CR, so NUL, which no line holds, stands in for it.
    hidden = (line.rstrip("\r\n ").replace("\r", "\0") + "\n" for line in lines)
    reader, line = csv.reader(hidden, delimiter=separator, strict=strict, skipinitialspace=True), 1
    try:
        for cells in reader:
            yield line, [cell.replace("\0", "\r") for cell in cells] if "\0" in "".join(cells) else cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise HubmtError(
            f"{name}, line {line:,}, has a quotation mark that does not close at its cell's end. "
            'Put the whole cell in quotation marks, and write each one inside it as "". '
            "Lines must end in LF or CRLF, not in CR alone."
        ) from error


def find_separator(head: list[str], name: str, options: ReadOptions) -> str:
    """Return the separator that gives a header, or else the one that gives rows of equal width."""
    even, tables = {}, {"\t": [(0, line.split("\t")) for line in head]}
    for mark in SEPARATORS[1:]:
        tables[mark] = list(nonblank_rows(quoted_rows(head, mark, name, strict=False)))
    headed = set()
    for separator, rows in tables.items():
        if find_header([row for row in rows[:HEAD_ROWS] if len(row[1]) > 1], options) is not None:
            headed.add(separator)
        widths = Counter(len(cells) for _, cells in rows)
        if usual := max(widths.keys() - {1}, key=widths.__getitem__, default=None):
            even[separator] = widths[usual] / len(rows), usual == 2
    if headed:  # A title such as "English, German" gives a header too, but not even rows.
        return max(sorted(headed), key=even.__getitem__)
    if even.get("\t", (0, False))[0] >= 0.5:  # Sentences are full of the others, but seldom hold a tab.
        return "\t"
    best = [separator for separator in even if even[separator] == max(even.values())]
    if len(best) > 1:
        raise HubmtError(
            f"{name} has no header, and its separator could be {best[0]!r} or {best[1]!r}. "
            f"Add a first line such as {best[0].join(options.languages)}."
        )
    if head and (not best or even[best[0]][0] < 0.5):
        raise HubmtError(
            f"{name} is no table: no tab, comma or semicolon divides its lines evenly. For line-aligned "
            f"files give their prefix, with the endings .{' and .'.join(options.languages)}. Otherwise add a "
            f"header. {NAME_THE_COLUMNS}."
        )
    return best[0] if best else "\t"


def is_quoted(file: File, head: list[str], options: ReadOptions, notes: list[str]) -> bool:
    """Tell whether a TSV's quotation marks were added by a spreadsheet, or belong to its sentences.

    Read wrongly, the first kind gains marks, and the second loses them or has its rows run together.
    """
    header = find_header([(0, line.split("\t")) for line in head[:HEAD_ROWS]], options)
    if header is not None and head[header].count('"') >= 4:
        return True
    widths: dict[bool, Counter[int]] = {True: Counter(), False: Counter()}  # By whether a quote is left open.
    seen: set[str] = set()
    for line in filter(str.strip, file.lines(options)):
        cells = list(map(str.strip, line.split("\t")))
        seen.update(map(kind_of_cell, cells) if len(cells) > 1 else ())
        unclosed = '"' in line and any(cell.count('"') % 2 and '"' in cell[0] + cell[-1] for cell in cells)
        if unclosed or len(cells) > 1:
            widths[unclosed][len(cells)] += 1
    if widths[True].keys() - {width for width, _ in (widths[False] or widths[True]).most_common(1)}:
        return True  # A quoted cell holds a tab or a line break.
    if "stray" in seen:
        return False
    every_cell = not seen & {"bare", "bare comma"}  # As R and LibreOffice can write it.
    for_commas = not seen & {"quoted", "bare comma"}  # As Excel does.
    if "escaped" not in seen and (every_cell or for_commas) and seen & {"quoted", "quoted comma"}:
        notes.append(f"note: {file.name}: quotation marks around whole cells are taken as a spreadsheet's.")
    return "escaped" in seen or every_cell or for_commas


def kind_of_cell(cell: str) -> str:
    if '"' not in cell:
        return "bare comma" if "," in cell else "bare" if cell and not cell.isdecimal() else "number"
    if not QUOTED.fullmatch(cell):
        return "stray"
    return "escaped" if '""' in cell[1:-1] or "\r" in cell else "quoted comma" if "," in cell else "quoted"
