"""Write small corpora in every format, and read them back."""

import csv
import io
import zipfile

import openpyxl
import pyarrow as pa
from pyarrow import parquet

from hubmt.corpus.options import ReadOptions
from hubmt.corpus.reader import read_corpus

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
