"""Read Excel workbooks."""

import re
import warnings
from collections import UserString
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, repeat
from pathlib import Path
from typing import Any

from lxml import etree

from hubmt.content import opened_zip, refuse_entities
from hubmt.corpus.formats.columns import HEAD_ROWS
from hubmt.corpus.formats.review_sheet import VERSION
from hubmt.corpus.formats.tables import Cells, filled_width, find_header, nonblank_rows, noting, read_table
from hubmt.corpus.options import MissingLanguageError, ReadOptions
from hubmt.corpus.store import Row
from hubmt.files import reading
from hubmt.languages import may_be_the_same
from hubmt.messages import HubmtError

MOST_ROWS = 1_048_576  # Excel's own limit.
# Libraries write any text that opens with = as a formula, and leave its result out or put 0 for it.
NO_RESULT = re.compile(rb"f>\s*(<(\w+:)?v ?/>|<(\w+:)?v>0?</(\w+:)?v>)?\s*</(\w+:)?c>")
CALCULATION = re.compile(r"=([\w.]+\(.*\)$|(.*!)?\$?[A-Z]{1,3}\$?\d+\b)", re.S)


class Formula(UserString):
    """This formula gave an error, or was never calculated. It is no `str`, so it is refused as a sentence."""


def read_workbook(path: Path, options: ReadOptions, notes: list[str]) -> Iterator[Row]:
    from openpyxl import load_workbook  # Slow to import.

    with (
        reading(path),
        path.open("rb") as file,
        opened_zip(file, "a workbook") as archive,
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore")  # They are about styles and extensions, which are not read.
        for name in archive.namelist():
            with archive.open(name) as part, suppress(etree.XMLSyntaxError):  # A picture is no XML.
                refuse_entities(next(etree.iterparse(part, ("start",), resolve_entities=False))[1])
        try:
            sheets = load_workbook(file, read_only=True, data_only=True).worksheets
            # openpyxl gives either results or formulas, and reading both takes twice as long.
            parts = (archive.read(name) for name in archive.namelist() if "sheets/" in name)
            uncalculated = any(map(NO_RESULT.search, parts))
            formulas = load_workbook(file, read_only=True).worksheets if uncalculated else repeat(None)
            named = {f"{path}, sheet {pair[0].title!r}": pair for pair in zip(sheets, formulas, strict=False)}
            heads = {name: list(islice(nonblank_rows(sheet_rows(*named[name])), HEAD_ROWS)) for name in named}
            for name in chosen_sheets(heads, path, options, notes):
                require_fitting_review(named[name][0].title, name, options)
                rows = read_table(sheet_rows(*named[name]), name, options, notes, delimited=False)
                yield from noting(
                    rows,
                    lambda row: uncalculated and "=" in (row[1][:1], row[2][:1]),
                    notes,
                    warning=f"{name}: text that opens with = is read as written",
                    advice="If it is a formula, open the workbook and save it again.",
                )
        except (KeyError, IndexError, ValueError, TypeError, SyntaxError, OSError) as error:
            raise HubmtError(f"{path} is no sound workbook. Save it again as .xlsx or CSV.") from error


def require_fitting_review(title: str, name: str, options: ReadOptions) -> None:
    """A sheet that hubmt wrote for a reviewer has its version and its languages in its title."""
    if found := re.fullmatch(r"Review (\d+), (\S+) to (\S+)", title):
        if int(found[1]) > VERSION:
            raise HubmtError(f"{name} was written by a later hubmt. Upgrade hubmt to read it.")
        if not all(map(may_be_the_same, found.groups()[1:], options.languages)):
            raise MissingLanguageError(
                f"{name} is not from {' to '.join(options.languages)}. Check the languages."
            )


def chosen_sheets(
    heads: dict[str, list[Cells]], path: Path, options: ReadOptions, notes: list[str]
) -> list[str]:
    """Choose the sheets with a header for the languages, else with the numbered columns, else a lone one."""
    heads = {name: head for name, head in heads.items() if head}
    chosen = [name for name, head in heads.items() if find_header(head, options) is not None]
    wanted = f"a header for {' and '.join(options.languages)}"
    if not chosen and options.by_number:
        last = max(int(column or 0) for column in options.columns)
        chosen = [name for name, head in heads.items() if any(filled_width(row) >= last for _, row in head)]
        wanted = f"a column {last}"
    if not chosen and len(heads) > 1:
        raise HubmtError(
            f"{path} has {len(heads)} sheets, and none has {wanted}. Add one to each sheet to be read."
        )
    notes += [
        f"note: {name} lacks {wanted}, and is not read." for name in heads if chosen and name not in chosen
    ]
    return chosen or list(heads)


def sheet_rows(sheet: Any, formulas: Any) -> Iterator[Cells]:
    """Yield the rows. `formulas` is None, or the same sheet with its formulas in place of their results."""
    for one in filter(None, (sheet, formulas)):
        one.reset_dimensions()  # Some programs declare too few rows, and the rest would be lost.
    written = formulas.iter_rows() if formulas else None
    for line, cells in enumerate(sheet.iter_rows(), start=1):
        if line > MOST_ROWS:
            raise ValueError(line)
        yield line, list(map(value_or_formula, cells, next(written)) if written else map(cell_value, cells))


def value_or_formula(cell: Any, written: Any) -> Any:
    if written.data_type != "f" or cell.data_type != "n" or cell.value:
        return cell_value(cell)
    text = getattr(written.value, "text", written.value)  # An array formula is an object.
    return text if isinstance(text, str) and not CALCULATION.match(text) else Formula(str(text))


def cell_value(cell: Any) -> Any:
    """Return what the cell shows on the screen, where that is sure. Dates and the like stay as they are."""
    value = cell.value
    if cell.data_type == "e":
        return Formula(value)
    if isinstance(value, str):  # Excel writes control characters in this way.
        return re.sub("_x(00[01][0-9A-F]|005F)_", lambda match: chr(int(match[1], 16)), value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        if cell.number_format in ("General", "@"):
            return f"{value:.15g}"
        if isinstance(value, int) and not cell.number_format.strip("0"):
            return str(value).zfill(len(cell.number_format))
        return float(value)
    return value
