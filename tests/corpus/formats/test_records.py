import json

import pytest
from corpus_files import as_csv, as_parquet, as_xlsx

from hubmt import HubmtError


def test_an_id_column_is_not_taken_for_indonesian(read):
    languages = {"languages": ("en", "id")}
    for name, content in {"a.csv": "id,en\n1,a\n2,b\n3,c", "a.jsonl": '{"id": 1, "en": "a"}'}.items():
        with pytest.raises(HubmtError, match="number"):
            read(name, content, **languages)
    opus = {"id": "0", "translation": {"en": "Yes", "id": "Ya"}}
    assert read("b.parquet", as_parquet([opus]), **languages) == [("Yes", "Ya")]
    assert read("b.jsonl", json.dumps(opus), **languages) == [("Yes", "Ya")]
    assert read("c.csv", "id,English,Indonesian\ns1,Yes,Ya", **languages) == [("Yes", "Ya")]
    assert read("c.jsonl", '{"id": "s1", "source": "Yes", "target": "Ya"}', **languages) == [("Yes", "Ya")]


def test_an_array_on_one_line_may_be_longer_than_a_line_may(read):
    assert read("a.json", json.dumps([{"en": "a" * 600_000, "de": "b"}] * 2)) == [("a" * 600_000, "b")] * 2


def test_a_first_record_that_lacks_a_side_is_counted_as_blank(read, capsys):
    assert read("a.jsonl", '{"en": "x"}\n' * 200 + '{"en": "a", "de": "b"}') == [("a", "b")]
    assert "200 pairs blank on one side, the first at line 1" in capsys.readouterr().err


SAVED_AS = {
    "a.csv": lambda records: as_csv([records[0], *(record.values() for record in records)]),
    "a.xlsx": lambda records: as_xlsx([list(records[0]), *(list(record.values()) for record in records)]),
    "a.json": json.dumps,
    "a.parquet": as_parquet,
}


@pytest.mark.parametrize("name", SAVED_AS)
@pytest.mark.parametrize(
    ("label", "pattern", "code"),
    [
        ("id", "emot-train-{}", "id"),
        ("ID", "3f2a{}c9e-11b", "id"),
        ("sentence_id", "1 John 3:{}", "id"),
        ("id", "menu.open", "id"),
        ("No.", "{}.", "no"),
        ("no", "s{}", "no"),
    ],
)
def test_row_ids_are_not_read_as_a_language(read, name, label, pattern, code):
    records = [
        {label: pattern.format(n), "body": f"Ada {n} ayam.", "bbc": f"Adong {n} manuk."} for n in (1, 2)
    ]
    content = SAVED_AS[name](records)
    with pytest.raises(HubmtError, match=r"(row ids|no column for no).*--source-column"):
        read(name, content, languages=(code, "bbc"))
    assert read(name, content, languages=(code, "bbc"), source_column="body")[0][0] == "Ada 1 ayam."


def test_a_word_list_under_id_is_indonesian(read):
    pairs = [("ayam", "chicken"), ("anak2", "children"), ("rata-rata", "average"), ("Ya.", "Yes.")]
    assert read("a.csv", as_csv([("id", "en"), *pairs]), languages=("id", "en")) == pairs
