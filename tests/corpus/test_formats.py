import csv
import datetime
import gzip
import io
import json
import zipfile
from xml.sax.saxutils import escape

import openpyxl
import pyarrow as pa
import pytest
from datasets import Dataset, DatasetDict
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from hubmt import HubmtError
from hubmt.corpus.reader import read_corpus
from hubmt.corpus.reading import Reading

PAIRS = [
    ("Hello, you; all.", "Hallo, ihr; alle."),
    ("NA", "null"),
    ("007", "007"),
    ('"Go," he said.', '"Geh"'),
    ("a\u2028b & <c>", "Grüße 猫"),
]
RECORDS = [{"en": source, "de": target} for source, target in PAIRS]


def pairs_in(corpus, role="train", languages=("en", "de"), **flags):
    read = read_corpus(corpus, Reading(*languages, **flags), role)
    return list(zip(read.column("source"), read.column("target"), strict=True))


@pytest.fixture
def read(tmp_path):
    def write_and_read(name, content, **flags):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return pairs_in(tmp_path / name, **flags)

    return write_and_read


def as_csv(rows, separator=",", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **dialect).writerows(rows)
    return text.getvalue()


def as_xlsx(*sheets, formats=None):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    for cell, number_format in (formats or {}).items():
        sheet[cell].number_format = number_format
    book.save(file)
    return file.getvalue()


def as_zip(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def as_parquet(records):
    file = io.BytesIO()
    parquet.write_table(pa.Table.from_pylist(records), file)
    return file.getvalue()


def as_tmx(units, head='<!DOCTYPE tmx SYSTEM "tmx14.dtd">'):
    variants = (
        "".join(f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>' for code, text in unit.items())
        for unit in units
    )
    return f"{head}<tmx><header/><body>{''.join(f'<tu>{unit}</tu>' for unit in variants)}</body></tmx>"


def side(place):
    return "\n".join(pair[place] for pair in PAIRS)


TABLES = {
    "plain": [("en", "de"), *PAIRS],
    "no header": PAIRS,
    "title, no header": [("My corpus", ""), *PAIRS],
    "regions": [(" EN-us", "de_DE "), *PAIRS],
    "names": [("ENGLISH", "Deutsch"), *PAIRS],
    "longer names": [("English (UK)", "sentence_deu_Latn"), *PAIRS],
    "countries": [("German (Germany)", "EnglishText"), *(pair[::-1] for pair in PAIRS)],
    "a title that names the languages": [
        ("English", "German"),
        ("Nr", "Source", "Target"),
        *((1, *pair) for pair in PAIRS),
    ],
    "roles": [("Source text", "Target"), *PAIRS],
    "title and empty rows": [("Corpus, v2",), (), ("en", "de"), *PAIRS[:2], ("", ""), (), *PAIRS[2:]],
    "more columns": [("id", "German", "note", "English"), *((1, de, "", en) for en, de in PAIRS)],
    "two files joined": [("en", "de"), *PAIRS[:2], ("en", "de"), *PAIRS[2:]],
}
SAVED_AS = {
    "comma.csv": as_csv,
    "semicolon.CSV": lambda rows: "\ufeff" + as_csv(rows, ";").rstrip(),
    "quoted.csv": lambda rows: as_csv(rows, quoting=csv.QUOTE_ALL),
    "raw.tsv": lambda rows: "\n".join("\t".join(map(str, row)) for row in rows),
    "excel.txt": lambda rows: as_csv(rows, "\t"),
    "packed.tsv.gz": lambda rows: gzip.compress(as_csv(rows, "\t", quoting=csv.QUOTE_ALL).encode()),
    "book.xlsx": as_xlsx,
}


@pytest.mark.parametrize("name", SAVED_AS)
@pytest.mark.parametrize("layout", TABLES)
def test_a_table_gives_the_same_pairs_however_it_is_laid_out_and_saved(read, layout, name):
    assert read(name, SAVED_AS[name](TABLES[layout])) == PAIRS


OTHER_FORMATS = {
    "flat.jsonl": "\ufeff" + "\r\n\r\n".join(json.dumps(one, ensure_ascii=False) for one in RECORDS),
    "nested.json": "\n".join(json.dumps({"id": 1, "translation": one}) for one in RECORDS),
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


def test_a_saved_dataset_gives_the_split_that_fits_its_role(tmp_path):
    nested = Dataset.from_list([{"translation": one} for one in RECORDS])
    DatasetDict(train=nested, test=nested.select([3, 1])).save_to_disk(tmp_path / "set")
    assert pairs_in(tmp_path / "set") == pairs_in(f"{tmp_path}/set@train", "test") == PAIRS
    assert pairs_in(tmp_path / "set", "test") == pairs_in(tmp_path / "set/test") == [PAIRS[3], PAIRS[1]]
    with pytest.raises(HubmtError, match=r"no split 'valid'\. Add one of @train, @test"):
        pairs_in(tmp_path / "set", "valid")


def test_a_hub_address_reads_a_dataset_repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # `datasets` takes a folder of that name for the repository.
    (repository := tmp_path / "owner/name").mkdir(parents=True)
    (repository / "train.csv").write_text(as_csv(TABLES["plain"]), encoding="utf-8")
    assert pairs_in("hf:owner/name") == pairs_in("hf:owner/name:default@train", "test") == PAIRS
    (tmp_path / "owner/nested").mkdir()
    (tmp_path / "owner/nested/test.parquet").write_bytes(OTHER_FORMATS["nested.parquet"])
    assert pairs_in("hf:owner/nested", "test") == PAIRS
    with pytest.raises(HubmtError, match="hf:owner/missing could not be loaded"):
        pairs_in("hf:owner/missing")


SENTENCES = st.text(' ,;"\t\r\u2028|ab', min_size=1, max_size=8).map(lambda text: f"x{text}".strip()[::-1])


@settings(max_examples=150)
@given(st.lists(st.tuples(SENTENCES, SENTENCES), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_whatever_a_csv_writer_writes_comes_back(tmp_path_factory, pairs, separator):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(as_csv([("en", "de"), *pairs], separator).encode())
    assert pairs_in(path) == pairs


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


def test_flags_name_the_columns_and_the_encoding(read):
    rows = [("Nr", "Übersetzung", "Original"), (1, "Grüße", "Greetings")]
    named, pairs = {"source_column": "original", "target_column": "ÜBERSETZUNG"}, [("Greetings", "Grüße")]
    assert read("a.csv", as_csv(rows, ";").encode("cp1252"), encoding="cp1252", **named) == pairs
    assert read("b.txt", as_csv(rows, "\t").encode("utf-16"), encoding="utf-16", **named) == pairs
    assert read("c.csv", as_csv(rows[1:]), source_column="3", target_column="2") == pairs
    assert read("d.csv", "x,de,en\n1,Grüße,Greetings", source_column="3", target_column="2") == pairs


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
    "numbered.tsv": ("1\tone\n2\ttwo\n3\tthree\n", "column 1 holds numbers"),
    "prose.txt": ("One line\nAnother, longer\nA third\n", "is no table"),
    "header.csv": ("en,de\n", "holds no pair"),
    "nothing.csv": ("", "holds no pair"),
    "windows.csv": ("en,de\na,ü\n".encode("cp1252"), "line 2, is not UTF-8.*--encoding cp1252"),
    "array.json": ('[\n{"en": "a", "de": "b"}]', "line 1, is not one JSON object"),
    "lacks.jsonl": ('{"en": "a", "de": "b"}\n{"x": "c"}', "line 2, has no column for en"),
    "codes.tsv": ("eng\tYes\tdeu\tJa\neng\tNo\tdeu\tNein\n", "4 columns .* no header"),
    "words.tsv": ("Dog\tHund\nCat\tKatze\nEnglish\tDeutsch\nFish\tFisch", "rows above it read as pairs"),
    "origin.csv": ("text,translation,source\nYes,Ja,web\n", "several columns for en"),
    "mixed.csv": ("source_lang,source,target\nde,Ja,Yes\n", "no column for en"),
    "stray.csv": ("en,de,note\nYes, Tom,Ja,\n", "line 2, has 4 columns"),
    "odd.csv": ("My German lines,Their English\nJa,Yes\n", "no column for en"),
    "unrelated.zip": (as_zip({"train.en": "a", "test.de": "a"}), "differ in more than"),
    "list.jsonl": ('{"en": "a", "de": ["b"]}', "line 1, holds .* not as text"),
    "half.jsonl": ('{"en": "a", "de": "\\ud800"}', "half of a character"),
    "date.xlsx": (as_xlsx([("en", "de"), ("May 1", datetime.date(2020, 5, 1))]), "line 2, holds 2020-05-01"),
    "error.xlsx": (as_xlsx([("en", "de"), ("a", "#NAME?")]), "line 2, holds #NAME"),
    "text.xlsx": ("en,de", "cannot be unpacked"),
    "zip.xlsx": (as_zip({"a": "b"}), "no sound workbook"),
    "text.parquet": ("en,de", "no sound Parquet"),
    "old.xls": ("", "in no format"),
    "cut.tsv.gz": (gzip.compress(b"en\tde\na\tb\n")[:-9], "cannot be unpacked"),
    "short.zip": (as_zip({"a.en": "a\nb", "a.de": "a"}), r"a\.en has 2 lines but .*a\.de has 1"),
    "french.zip": (as_zip({"a.en": "a", "a.fr": "a"}), "needs one file that ends in .de"),
    "french.tmx": (as_tmx([{"en": "a", "fr": "b"}]), "no unit in both en and de. It has 'en', 'fr'"),
    "cut.tmx": (as_tmx([{"en": "a", "de": "b"}])[:-5], "not well-formed XML.* line 1"),
    "laughs.tmx": (as_tmx([{"en": "&e9;", "de": "b"}], f'<!DOCTYPE tmx [<!ENTITY e0 "ha">{BOMB}]>'), "entit"),
    "outside.tmx": (as_tmx([{"en": "&e;", "de": "b"}], '<!DOCTYPE tmx [<!ENTITY e SYSTEM "a">]>'), "entit"),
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


@pytest.mark.parametrize(
    ("label", "code"), [("Bahasa Malaysia", "ms"), ("Tagalog", "tl"), ("Simplified Chinese", "zh")]
)
def test_a_language_is_known_by_its_everyday_name(read, label, code):
    assert read("a.csv", f"{label},English\nb,a", languages=("en", code)) == [("a", "b")]


def test_a_column_number_that_the_header_contradicts_is_refused(read):
    with pytest.raises(HubmtError, match="'de', the other language, as column 2"):
        read("a.csv", "en,de,note\na,b,c", source_column="2", target_column="3")
    assert read("b.tsv", "eng\ta\tdeu\tb\neng\tc\tdeu\td", source_column="2", target_column="4") == [
        ("a", "b"),
        ("c", "d"),
    ]
