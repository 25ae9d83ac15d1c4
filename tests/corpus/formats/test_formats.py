import bz2
import csv
import datetime
import gzip
import io
import json
import lzma
import re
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
from hubmt.corpus.formats.labels import closest
from hubmt.corpus.options import ReadOptions
from hubmt.corpus.reader import read_corpus
from hubmt.languages import shortest_code

PAIRS = [
    ("Hello, you; all.", "Hallo, ihr; alle."),
    ("NA", "null"),
    ("007", "007"),
    ('"Go," he said.', '"Geh"'),
    ("a\u2028b & <c>", "Grüße 猫"),
]
RECORDS = [{"en": source, "de": target} for source, target in PAIRS]


def pairs_in(corpus, role="train", languages=("en", "de"), **flags):
    read = read_corpus(corpus, ReadOptions(*languages, **flags), role)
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
    "codes in brackets": [("German(de)", "English [en]"), *(pair[::-1] for pair in PAIRS)],
    "names in brackets": [("de (German)", "English (en-US)"), *(pair[::-1] for pair in PAIRS)],
    "remarks": [("Deutsch (Quelle)", "Englisch (Ziel)"), *(pair[::-1] for pair in PAIRS)],
    "versions": [("My corpus", "2024"), ("DE_v2", "EN v2"), *(pair[::-1] for pair in PAIRS)],
    "names in French": [("Allemand", "Anglais"), *(pair[::-1] for pair in PAIRS)],
    "segments": [("Nr", "Target segment", "Source segment"), *((1, de, en) for en, de in PAIRS)],
    "a score for the pair": [("en-de", "source", "target"), *((1, *pair) for pair in PAIRS)],
    "wide brackets": [("German（de）", "English（Ziel）"), *(pair[::-1] for pair in PAIRS)],
    "a title with remarks": [
        ("Corpus: English", "German"),
        ("May",),
        ("de", "en"),
        *(one[::-1] for one in PAIRS),
    ],
    "a title in the other order": [("English", "German"), ("de", "en"), *(pair[::-1] for pair in PAIRS)],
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


@pytest.mark.parametrize(
    "header",
    [
        "Deutscher Text,Englischer Text",
        "DE final,EN final",
        "Ziel,Quelle",
        "output,input",
        "Target_v2,Source_v2",
        "DE_v2,Text",
        "The German as the client sent it in May,Our English after the second review",
    ],
)
def test_a_first_row_that_hints_at_the_sides_is_not_taken_for_a_pair(read, header):
    with pytest.raises(HubmtError, match="line 1, looks like a header"):
        read("a.csv", f"{header}\nJa,Yes")


@pytest.mark.parametrize("header", [("Vorne", "Hinten"), ("Dt.", "Engl.")])
def test_under_a_header_that_says_nothing_the_text_shows_a_swap(read, header):
    pairs = [("The dog runs across the meadow.", "Der Hund läuft über die Wiese."), ("Thank you.", "Danke.")]
    swapped = as_csv([header, *(pair[::-1] for pair in pairs)])
    with pytest.raises(HubmtError, match="reads as de before en"):
        read("a.csv", swapped)
    assert read("a.csv", swapped, source_column="2", target_column="1")[1:] == pairs
    assert read("b.csv", as_csv([header, *pairs]))[1:] == pairs


@pytest.mark.parametrize(
    ("code", "right", "others"),
    [
        ("zh-Hant", "zh-Hant-TW", ["zh-Hans-CN", "zh"]),
        ("zh-Hant", "zh-TW", ["zh-CN"]),
        ("zh-TW", "zh-Hant", ["zh-Hans", "zh-HK"]),
        ("de", "de-DE-1996", []),
        ("de", "de-DE", ["de-DE-1901"]),
        ("de-CH", "de-CH-1996", ["de-DE-1996"]),
        ("sr-Latn", "sr-Latn-RS", ["sr-Cyrl-RS"]),
        ("pt-BR", "pt", ["pt-PT"]),
        ("es", "es-419", []),
        ("ca", "ca-ES-valencia", []),
        ("km", "khm_Khmr", []),
        ("ms", "zsm", ["id"]),
        ("jp", "JP", []),
        ("hsb", "hsb-DE", ["dsb-DE"]),
        ("my_own-1", "my_own-1", ["my-MM"]),
    ],
)
def test_a_language_tag_is_matched_by_what_it_means(read, code, right, others):
    unit = {**dict.fromkeys(others, "wrong"), right: "b", "en": "a"}
    assert read("a.tmx", as_tmx([unit]), languages=("en", code)) == [("a", "b")]
    assert read("a.csv", as_csv([unit, unit.values()]), languages=("en", code)) == [("a", "b")]


def test_a_region_may_be_spelt_as_the_other_language_is(read, tmp_path):
    languages = {"languages": ("en", "mt")}
    assert read("a.tmx", as_tmx([{"MT-MT": "b", "EN-MT": "a"}]), **languages) == [("a", "b")]
    (tmp_path / "c.en-MT").write_text("a")
    assert read("c.mt", "b", **languages) == [("a", "b")]


@given(st.from_regex(r"[A-Za-z][A-Za-z0-9_-]{0,12}", fullmatch=True), st.text("deZH-_ (1t)", max_size=12))
def test_any_code_names_its_own_column_and_no_label_breaks_the_match(code, label):
    assert 1 in closest([label, code], code, ("en", code))
    assert closest([f"{shortest_code(code)}-{label}"], code, ("en", code)) in ([], [0])


@pytest.mark.parametrize(
    ("segment", "text"),
    [
        ('one<ph type="lb"/>two', "one two"),
        ('one <ph>&lt;br class="x"/></ph> two', "one two"),
        ("Cannot copy <ph>%s</ph> to <ph>%s</ph>.", "Cannot copy %s to %s."),
        ("<hi><ph>{{ name }}</ph>'s</hi> <ut>%d</ut>px", "{{ name }}'s %dpx"),
        ('Copy <ph x="1"/> to "<ph>&lt;img src="a"/></ph>".', 'Copy {1} to "{2}".'),
        ("<ph/>One.<ph/>Two<ph/><ph/>three<ph/>.", "One. Two three."),
        ("one<ept>&lt;/li></ept><bpt>&lt;li></bpt>two<ph>&amp;nbsp;</ph>km", "one two km"),
        ("<bpt>&lt;b></bpt>O<ept>&lt;/b></ept>pen <ph>&lt;i></ph>it<ph>&lt;/i></ph>", "Open it"),
        (r"<ut>{\b </ut>one<ut>}</ut><ut>\par </ut>two<ph>{\footnote <sub>A note</sub>}</ph>", "one two"),
    ],
)
def test_an_inline_code_keeps_its_place_in_the_text(read, segment, text):
    assert read("a.tmx", as_tmx([{"en": segment, "de": "x"}])) == [(text, "x")]


def test_an_array_on_one_line_may_be_longer_than_a_line_may(read):
    assert read("a.json", json.dumps([{"en": "a" * 600_000, "de": "b"}] * 2)) == [("a" * 600_000, "b")] * 2


def test_a_first_record_that_lacks_a_side_is_counted_as_blank(read, capsys):
    assert read("a.jsonl", '{"en": "x"}\n' * 200 + '{"en": "a", "de": "b"}') == [("a", "b")]
    assert "200 pairs blank on one side, the first at line 1" in capsys.readouterr().err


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


@pytest.mark.parametrize("separator", ",;")
def test_rows_merged_by_stray_quotation_marks_get_a_warning_and_a_line_break_does_not(
    read, capsys, separator
):
    read("a.csv", 'en,de\n"One, two\nthree\nfour",x\n'.replace(",", separator))
    assert "warning" not in capsys.readouterr().err
    read("b.csv", 'en,de\na,b\n"One,Eins\nTwo,Zwei\nThree",Drei\n'.replace(",", separator))
    assert re.search("warning: .*stray quotation mark.* line 3", capsys.readouterr().err)


@pytest.fixture
def hub_dataset(tmp_path, monkeypatch):
    """Writes a dataset repository with one file, and the options of its card, and reads it."""
    monkeypatch.chdir(tmp_path)
    (repository := tmp_path / "owner/name").mkdir(parents=True)

    def write_and_read(name, content, **options):
        (repository / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        config = {"config_name": "default", "data_files": name, **options}
        (repository / "README.md").write_text(f"---\nconfigs: {json.dumps([config])}\n---\n")
        return pairs_in("hf:owner/name")

    return write_and_read


PACKINGS = {
    "train.csv": bytes,
    "train.csv.gz": gzip.compress,
    "train.csv.bz2": bz2.compress,
    "train.csv.xz": lzma.compress,
    "train.zip": lambda content: as_zip({"data/train.csv": content}),
}


@pytest.mark.parametrize("name", PACKINGS)
def test_a_hub_dataset_is_unpacked_and_read_as_its_card_says(hub_dataset, name):
    assert hub_dataset(name, PACKINGS[name](as_csv(TABLES["plain"]).encode())) == PAIRS
    swapped = PACKINGS[name](as_csv(pair[::-1] for pair in PAIRS).encode())
    assert hub_dataset(name, swapped, column_names=["de", "en"]) == PAIRS
    assert hub_dataset(name, swapped, column_names=["en", "de"]) == [pair[::-1] for pair in PAIRS]


def test_a_cards_other_options_are_followed(hub_dataset):
    content = 'Corpus\nde~en\n"Grüße"~NA\n007~1.50\n'.encode("cp1252")
    options = {"sep": "~", "skiprows": 1, "quoting": 3, "encoding": "cp1252"}
    assert hub_dataset("train.csv", content, **options) == [("NA", '"Grüße"'), ("1.50", "007")]


@pytest.mark.parametrize(
    ("name", "content", "options", "cause"),
    [
        (
            "train.csv",
            "Ja,Yes\n",
            {"column_names": ["a", "b"]},
            "the card of hf:owner/name has no column for en",
        ),
        ("train.csv", "en;de\nYes; sir;Ja\n", {"sep": ";"}, "more columns than the header"),
        ("train.csv.bz2", bz2.compress(b"en,de\na,b\n")[:-9], {}, "cannot be read"),
        ("train.csv.gz", REFUSED["bomb.tsv.gz"][0], {}, "over 200 times its size"),
    ],
    ids=["unknown names", "stray separator", "cut short", "bomb"],
)
def test_a_hub_dataset_that_could_be_misread_is_refused(hub_dataset, name, content, options, cause):
    with pytest.raises(HubmtError, match=cause):
        hub_dataset(name, content, **options)
