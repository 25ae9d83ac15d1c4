import datetime
import gzip

import pytest
from corpus_files import as_parquet, as_tmx, as_xlsx, as_zip

from hubmt import HubmtError

BOMB = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 10))


REFUSED = {
    "tab.tsv": ("en\tde\na\tb\nc\td\te\n", "tab.tsv, line 3, has 3 columns but line 1 has 2"),
    "comma.csv": ("en,de\nYes, sir,Ja\n", "comma.csv, line 2, has 3 columns"),
    "quote.csv": ('en,de\na,b\n"c,d\ne,f\n', "quote.csv, line 3, has a quotation mark"),
    "french.csv": ("en,fr\na,b\n", "no column for de among 'en', 'fr'"),
    "others.csv": ("Spanish,French\na,b\n", "no column for en"),
    "twice.csv": ("en-US,en-GB,de\na,b,c\n", "several columns for en"),
    "wide.tsv": ("one\ttwo\tthree\n", "3 columns .* no header"),
    "either.csv": ("one,two;three\n", "could be ',' or ';'"),
    "numbered.tsv": ("1\tone\n2\ttwo\n3\tthree\n", "the first column holds numbers"),
    "prose.txt": ("One line\nAnother, longer\nA third\n", "is no table"),
    "header.csv": ("en,de\n", "holds no pair"),
    "nothing.csv": ("", "holds no pair"),
    "windows.csv": ("en,de\na,ü\n".encode("cp1252"), "is not UTF-8 at line 2.*--encoding cp1252"),
    "comma.json": ('[\n{"en": "a", "de": "b"},]', "not an array of JSON objects .*line 2"),
    "lists.json": ('[["a", "b"]]', "not an array of JSON objects"),
    "windows.json": ('[{"en": "a", "de": "ü"}]'.encode("cp1252"), "is not UTF-8.*--encoding cp1252"),
    "french.jsonl": ('{"en": "a"}\n{"en": "a", "fr": "b"}', "line 1, has no column for de"),
    "sum.xlsx": (as_xlsx([("en", "de"), ("a", "b"), ("=A2", "=UPPER(B2)")]), "line 3, holds =A2"),
    "sheets.xlsx": (as_xlsx([("a", "b")], [("c", "d")]), "2 sheets, and none has a header"),
    "lacks.jsonl": ('{"en": "a", "de": "b"}\n{"x": "c"}', "line 2, has no column for en"),
    "codes.tsv": ("eng\tYes\tdeu\tJa\neng\tNo\tdeu\tNein\n", "4 columns .* no header"),
    "words.tsv": ("Dog\tHund\nCat\tKatze\nEnglish\tDeutsch\nFish\tFisch", "rows above it read as pairs"),
    "origin.csv": ("text,translation,source\nYes,Ja,web\n", "several columns for en"),
    "mixed.csv": ("source_lang,source,target\nde,Ja,Yes\n", "no column for en"),
    "stray.csv": ("en,de,note\nYes, Tom,Ja,\n", "line 2, has 4 columns"),
    "odd.csv": ("My German lines,Their English\nJa,Yes\n", "looks like a header"),
    "unrelated.zip": (as_zip({"train.en": "a", "test.de": "a"}), "differ in more than"),
    "list.jsonl": ('{"en": "a", "de": ["b"]}', "line 1, holds .* not as text"),
    "half.jsonl": ('{"en": "a", "de": "\\ud800"}', "half of a character"),
    "date.xlsx": (as_xlsx([("en", "de"), ("May 1", datetime.date(2020, 5, 1))]), "line 2, holds 2020-05-01"),
    "error.xlsx": (as_xlsx([("en", "de"), ("a", "#NAME?")]), "line 2, holds #NAME"),
    "text.xlsx": ("en,de", "cannot be unpacked"),
    "zip.xlsx": (as_zip({"a": "b"}), "no sound workbook"),
    "entity.xlsx": (as_zip({"a.png": b"\x89", "b.xml": '<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>'}), "entit"),
    "text.parquet": ("en,de", "no sound Parquet"),
    "old.xls": ("", "in no format"),
    "cut.tsv.gz": (gzip.compress(b"en\tde\na\tb\n")[:-9], "cannot be unpacked"),
    "short.zip": (as_zip({"a.en": "a\nb", "a.de": "a"}), r"a\.en has 2 lines but .*a\.de has 1"),
    "french.zip": (as_zip({"a.en": "a", "a.fr": "a"}), "needs one file that ends in .de"),
    "french.tmx": (as_tmx([{"en": "a", "fr": "b"}]), "no unit in both en and de. It has 'en', 'fr'"),
    "cut.tmx": (as_tmx([{"en": "a", "de": "b"}])[:-5], "not well-formed XML.* line 1"),
    "laughs.tmx": (as_tmx([{"en": "&e9;", "de": "b"}], f'<!DOCTYPE tmx [<!ENTITY e0 "ha">{BOMB}]>'), "entit"),
    "outside.tmx": (as_tmx([{"en": "&e;", "de": "b"}], '<!DOCTYPE tmx [<!ENTITY e SYSTEM "a">]>'), "entit"),
    "used.tmx": (as_tmx([{"en": "&e;", "de": "b"}], '<!DOCTYPE tmx SYSTEM "tmx14.dtd">'), "entit"),
    "bomb.tsv.gz": (gzip.compress(b"\n" * 4_000_000) * 10, "over 200 times its size"),
    "bomb.zip": (as_zip({"a.en": "\n" * 31_000_000, "a.de": ""}), "over 200 times its size"),
    "bomb.parquet": (as_parquet([{"en": "a" * 40_000, "de": "b"}] * 1000), "over 200 times its size"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_file_that_is_broken_or_could_be_misread_is_refused_with_its_cause(read, name):
    content, cause = REFUSED[name]
    with pytest.raises(HubmtError, match=cause) as refusal:
        read(name, content)
    assert name in str(refusal.value)
    assert "\n" not in str(refusal.value)
