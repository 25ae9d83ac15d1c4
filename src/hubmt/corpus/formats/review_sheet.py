"""A workbook in which a reviewer corrects translations. `hubmt learn` reads it back."""

import re
from collections.abc import Mapping
from io import BytesIO
from pathlib import PurePath
from typing import Any

from hubmt.content import ContentError
from hubmt.text.languages import Pair
from hubmt.text.segment import Origin, Result, Segment, described

VERSION = 1
WIDTHS = {"source": 55, "draft": 55, "problems": 28, "correction": 55, "context": 28}
MOST_ROWS, MOST_CHARACTERS = 1_048_575, 32_767  # Excel's own limits.
# XML has no place for these, so Excel spells them out. What looks like that spelling is escaped in turn.
UNWRITABLE = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def is_sheet(output: PurePath | None) -> bool:
    return output is not None and output.suffix.lower() == ".xlsx"


def review_sheet(results: Mapping[Segment, Result], languages: Pair) -> bytes:
    """Those with a problem come first, and then the others from the least confidence up."""
    from openpyxl import Workbook  # Slow to import.
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Alignment, Font

    worded = [pair for pair in results.items() if pair[1].origin != Origin.COPIED or pair[1].is_doubtful]
    worded.sort(key=lambda pair: (not pair[1].problems, pair[1].confidence))
    rows = [list(map(spelt_out, row_of(*pair))) for pair in worded]
    if len(rows) > MOST_ROWS or any(len(text) > MOST_CHARACTERS for row in rows for text in row):
        raise ContentError(
            f"does not fit a sheet of {MOST_ROWS:,} texts of {MOST_CHARACTERS:,} characters. Divide it."
        )
    workbook, wrapped = Workbook(write_only=True), Alignment(wrap_text=True, vertical="top")
    sheet = workbook.create_sheet(f"Review {VERSION}, {' to '.join(languages)}"[:31])
    sheet.freeze_panes = "A2"
    for letter, width in zip("ABCDE", WIDTHS.values(), strict=True):
        sheet.column_dimensions[letter].width = width

    def cell(text: str, font: Font | None = None) -> Any:
        """It stays text, also when it is edited and when it opens with `=`."""
        made = WriteOnlyCell(sheet, text or None)
        made.data_type, made.number_format, made.alignment = "s" if text else "n", "@", wrapped
        if font:
            made.font = font
        return made

    sheet.append([cell(name, Font(bold=True)) for name in WIDTHS])
    for row in rows:
        sheet.append(list(map(cell, row)))
    workbook.save(content := BytesIO())
    return content.getvalue()


def row_of(segment: Segment, result: Result) -> list[str]:
    problems = described(result.problems) or "the model doubts it" * result.is_doubtful
    context = ", ".join(filter(None, (segment.key, segment.plural)))
    return [segment.text.strip(), result.text.strip(), problems, "", context]


def spelt_out(text: str) -> str:
    return UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
