import io
import re
import zipfile

import pytest
from corpus_files import as_xlsx, as_zip


def test_numbered_columns_are_read_from_each_sheet_that_has_them(read, capsys):
    book = as_xlsx([("Read me",)], [(1, "b", "a")], [(2, "d", "c")])
    assert read("a.xlsx", book, source_column="3", target_column="2") == [("a", "b"), ("c", "d")]
    assert "lacks a column 3, and is not read" in capsys.readouterr().err


@pytest.mark.parametrize("result", ["<v></v>", "<v>0</v>", ""])
def test_text_that_a_library_stored_as_a_formula_is_read_as_written(read, capsys, result):
    pairs = [("a", "b"), ("= means equal", "= heißt gleich"), ("=> Next", "Weiter")]
    with zipfile.ZipFile(
        io.BytesIO(as_xlsx([("en", "de", "n"), *((*one, "=LEN(A2)") for one in pairs)]))
    ) as book:
        members = {
            name: re.sub("<v ?/>|<v></v>", result, book.read(name).decode()) for name in book.namelist()
        }
    assert read("a.xlsx", as_zip(members)) == pairs
    assert "in 2 rows, the first at line 3" in capsys.readouterr().err
