import csv
import gzip

import pytest
from corpus_files import PAIRS, as_csv, as_xlsx

from hubmt import HubmtError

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


def test_flags_name_the_columns_and_the_encoding(read):
    rows = [("Nr", "Übersetzung", "Original"), (1, "Grüße", "Greetings")]
    named, pairs = {"source_column": "original", "target_column": "ÜBERSETZUNG"}, [("Greetings", "Grüße")]
    assert read("a.csv", as_csv(rows, ";").encode("cp1252"), encoding="cp1252", **named) == pairs
    assert read("b.txt", as_csv(rows, "\t").encode("utf-16"), encoding="utf-16", **named) == pairs
    assert read("c.csv", as_csv(rows[1:]), source_column="3", target_column="2") == pairs
    assert read("d.csv", "x,de,en\n1,Grüße,Greetings", source_column="3", target_column="2") == pairs


def test_a_column_number_that_the_header_contradicts_is_refused(read):
    with pytest.raises(HubmtError, match="'de', the other language, as column 2"):
        read("a.csv", "en,de,note\na,b,c", source_column="2", target_column="3")
    assert read("b.tsv", "eng\ta\tdeu\tb\neng\tc\tdeu\td", source_column="2", target_column="4") == [
        ("a", "b"),
        ("c", "d"),
    ]


@pytest.mark.parametrize("header", ["Französisch;Niedersorbisch", "Español;Guaraní", "Polish;Czech"])
def test_a_header_that_names_other_languages_is_not_taken_for_a_pair(read, header):
    with pytest.raises(HubmtError, match="no column for en"):
        read("a.csv", f"{header}\nchien;pjas\nchat;kocka\n")


def test_the_advice_for_files_with_different_headers_can_be_followed(read):
    files = {
        "a.csv": "indonesian,english,toba_batak\nYa,Yes,Olo",
        "b.csv": "key,ind_text,tgt_text\nk1,Ya,Olo",
    }
    with pytest.raises(HubmtError, match=r"no column 'toba_batak'.* --target-column toba_batak,tgt_text\."):
        read("b.csv", files["b.csv"], languages=("id", "bbc"), target_column="toba_batak")
    for column in ("toba_batak,tgt_text", None):
        for name, content in files.items():
            assert read(name, content, languages=("id", "bbc"), target_column=column) == [("Ya", "Olo")]
