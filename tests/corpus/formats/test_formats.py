import gzip
import json
from xml.sax.saxutils import escape

import pytest
from corpus_files import PAIRS, RECORDS, as_csv, as_parquet, as_tmx, as_xlsx, as_zip


def side(place):
    return "\n".join(pair[place] for pair in PAIRS)


OTHER_FORMATS = {
    "flat.jsonl": "\ufeff" + "\r\n\r\n".join(json.dumps(one, ensure_ascii=False) for one in RECORDS),
    "nested.json": "\n".join(json.dumps({"id": 1, "translation": one}) for one in RECORDS),
    "array.json": "\ufeff\n" + json.dumps(RECORDS, indent=2),
    "array.json.gz": gzip.compress(json.dumps([{"translation": one} for one in RECORDS]).encode()),
    "flat.parquet": as_parquet(RECORDS),
    "nested.parquet": as_parquet([{"id": "1", "translation": one} for one in RECORDS]),
    "memory.tmx": as_tmx({"de-DE": escape(de), "fr": "non", "EN-US": escape(en)} for en, de in PAIRS).encode(
        "utf-16"
    ),
    "de-en.txt.zip": as_zip(
        {"README": "", "A.de-en.en": side(0), "A.de-en.de": side(1), "A.de-en.ids": "", "__MACOSX/._A.en": ""}
    ),
    "news.en-de.txt": as_csv(PAIRS, "\t"),
}


@pytest.mark.parametrize("name", OTHER_FORMATS)
def test_every_other_format_gives_the_same_pairs(read, name):
    assert read(name, OTHER_FORMATS[name]) == PAIRS


@pytest.mark.parametrize(
    ("name", "content", "pairs"),
    [
        ("open.tsv", 'en\tde\n"One\tEins\ntwo"\tzwei\n', [('"One', "Eins"), ('two"', "zwei")]),
        ("whole.tsv", 'en\tde\n"Yes"\t"Ja"\nNo\tNein\n', [('"Yes"', '"Ja"'), ("No", "Nein")]),
        ("excel.tsv", 'en\tde\n"Yes, sir"\tJa\n', [("Yes, sir", "Ja")]),
        ("break.tsv", 'en\tde\r\n"One\r\ntwo"\t"a\tb"\r\n', [("One two", "a\tb")]),
        ("return.csv", "en,de\na\rb,c\n", [("a\rb", "c")]),
        ("r.tsv", '"en"\t"de"\t"fit"\n"Yes"\t"Ja"\t0.9\n', [("Yes", "Ja")]),
        ("title.csv", "English, German\nen;de\na;b\nc;d\n", [("a", "b"), ("c", "d")]),
        ("late.tsv", "Dog\tHund\nEnglish.\tDeutsch.\n", [("Dog", "Hund"), ("English.", "Deutsch.")]),
        ("lacks.jsonl", '{"en": "a", "de": "b"}\n{"en": "c"}\n{"EN": "d", "de": "e"}',
         [("a", "b"), ("d", "e")]),
        ("first.jsonl", '{"de": "x", "source": "web"}\n{"en": "a", "de": "b", "source": "web"}\n'
         '{"de": "y", "source": "web"}\n{}', [("a", "b")]),
        ("spoken.csv", "I speak English,Ich spreche Englisch", [("I speak English", "Ich spreche Englisch")]),
        ("dog.csv", "German shepherd,Schäferhund", [("German shepherd", "Schäferhund")]),
        ("break.tmx", as_tmx([{"en": "a<ph>&lt;br/></ph>b", "de": "x"}]), [("a b", "x")]),
        ("hint.csv", "sep=;\nen;de\na,b;c\n", [("a,b", "c")]),
        ("number.jsonl", '{"en": 1.50, "de": 7}\n{"en": NaN, "de": "x"}', [("1.50", "7")]),
        ("tags.tmx", as_tmx([{"en": "A <bpt>&lt;b></bpt><hi>b</hi>\n  c<!--d-->", "de": "x"}]),
         [("A b c", "x")]),
        ("cells.xlsx", as_xlsx([("en", "de"), (7, True), (1.5, "a_x000D_\nb")], formats={"A2": "000"}),
         [("007", "TRUE"), ("1.5", "a b")]),
        ("sheets.xlsx", as_xlsx([("Read me",)], [("en", "de"), ("a", "b")], [("de", "en"), ("d", "c")]),
         [("a", "b"), ("c", "d")]),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value and len(value) < 20 else "",
)  # fmt: skip
def test_marks_breaks_and_numbers_are_read_as_they_were_meant(read, name, content, pairs):
    assert read(name, content) == pairs
