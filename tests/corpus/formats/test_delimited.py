import re

import pytest
from corpus_files import as_csv, pairs_in
from hypothesis import given, settings
from hypothesis import strategies as st

SENTENCES = st.text(' ,;"\t\r\u2028|ab', min_size=1, max_size=8).map(lambda text: f"x{text}".strip()[::-1])


@settings(max_examples=150)
@given(st.lists(st.tuples(SENTENCES, SENTENCES), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_whatever_a_csv_writer_writes_comes_back(tmp_path_factory, pairs, separator):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(as_csv([("en", "de"), *pairs], separator).encode())
    assert pairs_in(path) == pairs


@pytest.mark.parametrize("separator", ",;")
def test_rows_merged_by_stray_quotation_marks_get_a_warning_and_a_line_break_does_not(
    read, capsys, separator
):
    read("a.csv", 'en,de\n"One, two\nthree\nfour",x\n'.replace(",", separator))
    assert "warning" not in capsys.readouterr().err
    read("b.csv", 'en,de\na,b\n"One,Eins\nTwo,Zwei\nThree",Drei\n'.replace(",", separator))
    assert re.search("warning: .*stray quotation mark.* line 3", capsys.readouterr().err)


@pytest.mark.parametrize(
    "row",
    [
        '"Save it, please.\nClose it, thanks.\nOpen it, too.","Bitte, sichern.\nDann, zu.\nAuch, auf."',
        '"Morning, Madam.","Morgen, Madame.\n"',
        '"Hello, Tom.\nBye.",Tschüss',
        '"1,000\n2,000","1,000\n2,000"',
        'Price,"1,50\n"',
    ],
)
def test_a_cell_with_line_breaks_and_commas_is_valid_csv(read, capsys, row):
    assert len(read("a.csv", f"en,de\n{row}\nOpen,Öffnen\n")) == 2
    assert capsys.readouterr().err == ""


def test_merged_rows_are_noticed_where_a_space_follows_every_separator(read, capsys):
    read("a.csv", 'en, de\n"One, Eins\nTwo", Zwei\n')
    assert "stray quotation mark" in capsys.readouterr().err
