import json

import pytest
from corpus_files import as_parquet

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
