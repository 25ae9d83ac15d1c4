"""Excel workbooks."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from hubmt.corpus.formats.archives import opened_zip
from hubmt.corpus.formats.tables import HEAD_ROWS, Cells, header_place, read_table, with_text
from hubmt.corpus.reading import Reading
from hubmt.corpus.store import Row
from hubmt.messages import HubmtError

MOST_ROWS = 1_048_576  # Excel's own limit.


@dataclass
class Formula:
    """One that has no result, as when a sentence opened with = or a dash. No sentence, so it is refused."""

    shown: str

    def __str__(self) -> str:
        return self.shown


def read_workbook(path: Path, reading: Reading, notes: list[str]) -> Iterator[Row]:
    """Every sheet that has a header for the two languages, or else the only sheet."""
    from openpyxl import load_workbook  # Slow to import.

    with opened_zip(path), path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They are about styles and extensions, which are not read.
        try:
            sheets = load_workbook(file, read_only=True, data_only=True).worksheets
            heads = {sheet: list(islice(with_text(sheet_rows(sheet)), HEAD_ROWS)) for sheet in sheets}
            filled = [sheet for sheet, head in heads.items() if head]
            headed = [sheet for sheet in filled if header_place(heads[sheet], reading) is not None]
            if len(filled) > 1 and not headed:
                raise HubmtError(
                    f"{path} has {len(filled)} sheets, and none has a header for "
                    f"{' and '.join(reading.languages)}. Add one to each sheet that is to be read."
                )
            for sheet in filled:
                name = f"{path}, sheet {sheet.title!r}"
                if headed and sheet not in headed:
                    notes.append(f"note: {name} has no header for the two languages, and is not read.")
                else:
                    yield from read_table(sheet_rows(sheet), name, reading, notes, delimited=False)
        except (KeyError, IndexError, ValueError, TypeError, SyntaxError, OSError) as error:
            raise HubmtError(
                f"{path} is no sound workbook, or declares XML entities. Save it again as .xlsx or CSV."
            ) from error


def sheet_rows(sheet: Any) -> Iterator[Cells]:
    sheet.reset_dimensions()  # Some programs declare too few rows, and the rest would be lost.
    for line, cells in enumerate(sheet.iter_rows(), start=1):
        if line > MOST_ROWS:
            raise ValueError(line)
        yield line, list(map(shown, cells))


def shown(cell: Any) -> Any:
    """What the cell reads on the screen, where that is sure. Dates and other formats stay as they are."""
    value = cell.value
    if cell.data_type == "e":
        return Formula(value)
    if isinstance(value, str):  # Excel writes control characters in this way.
        return re.sub("_x(00[01][0-9A-F])_", lambda match: chr(int(match[1], 16)), value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        if cell.number_format in ("General", "@"):
            return f"{value:.15g}"
        if isinstance(value, int) and not cell.number_format.strip("0"):
            return str(value).zfill(len(cell.number_format))
        return float(value)
    return value
