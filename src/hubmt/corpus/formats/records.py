"""Formats with named fields: JSON Lines, Parquet and `datasets`. A field may nest, as `translation` does."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from hubmt.corpus.formats.archives import File, refuse_expansion
from hubmt.corpus.formats.columns import NAME_THEM, as_text, candidates, choose_columns
from hubmt.corpus.reading import Reading
from hubmt.corpus.store import Row
from hubmt.messages import HubmtError


def flattened(record: dict[str, Any]) -> dict[str, Any]:
    """`translation.en` for the `en` inside `translation`."""
    flat: dict[str, Any] = {}
    for key, value in record.items():
        flat |= {f"{key}.{k}": v for k, v in value.items()} if isinstance(value, dict) else {key: value}
    return flat


def labels_of(fields: list[str], reading: Reading) -> list[str]:
    """An inner field goes by its own name, unless a flag gives it in full or another has that name too."""
    if "translation.id" in fields:  # OPUS's sets on the Hub have a row number beside their Indonesian.
        fields = ["" if field == "id" else field for field in fields]
    own = [field.rpartition(".")[2] for field in fields]
    return [
        field if field in reading.columns or own.count(name) > 1 else name
        for field, name in zip(fields, own, strict=True)
    ]


def chosen_fields(fields: list[str], reading: Reading, where: str) -> list[str]:
    return [fields[place] for place in choose_columns(labels_of(fields, reading), reading, where)]


def read_json_lines(file: File, reading: Reading, notes: list[str]) -> Iterator[Row]:
    fields: list[str] = []
    # Numbers are kept as they were written. pandas writes NaN for an empty cell.
    decode = json.JSONDecoder(
        parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
    ).decode
    for line, text in enumerate(map(str.strip, file.lines(reading)), start=1):
        if not text:
            continue
        try:
            record = flattened(decode(text))
        except (ValueError, AttributeError, RecursionError) as error:
            raise HubmtError(
                f"{file.name}, line {line:,}, is not one JSON object. Write one a line, such as "
                f"{json.dumps(dict.fromkeys(reading.languages, '...'))}."
            ) from error
        if not all(field in record for field in fields) or not fields:
            # A record may spell its fields another way, or lack one side, which then counts as blank.
            sides = candidates(labels_of(list(record), reading), reading)
            if all(sides) or not any(field in record for field in fields):
                fields = chosen_fields(list(record), reading, f"{file.name}, line {line:,},")
                refuse_identifier(fields, record, file.name, reading)
        source, target = (as_text(record.get(field), file.name, line) for field in fields)
        if source or target:
            yield line, source, target


def refuse_identifier(fields: list[str], record: dict[str, Any], name: str, reading: Reading) -> None:
    """`id` is Indonesian's code too."""
    for field, column in zip(fields, reading.columns, strict=True):
        if field.lower() == "id" and column is None and str(record[field]).isdecimal():
            raise HubmtError(f"{name}: the field {field!r} holds a number, not Indonesian. {NAME_THEM}.")


def read_arrow(tables: Iterable[pa.Table], name: str, reading: Reading) -> Iterator[Row]:
    line = 0
    for table in map(pa.Table.flatten, tables):
        fields = chosen_fields(table.column_names, reading, name)
        if line == 0 and len(table):
            refuse_identifier(fields, {field: table[field][0].as_py() for field in fields}, name, reading)
        for pair in zip(*(table[field].to_pylist() for field in fields), strict=True):
            line += 1
            source, target = (as_text(value, name, line) for value in pair)
            if source or target:
                yield line, source, target


def read_parquet(path: Path, reading: Reading, notes: list[str]) -> Iterator[Row]:
    packed, unpacked = path.stat().st_size, 0
    try:
        with parquet.ParquetFile(path) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            refuse_expansion(path, sum(group.total_byte_size for group in groups), packed)
            tables = (pa.Table.from_batches([batch]) for batch in file.iter_batches(500))
            for row in read_arrow(tables, str(path), reading):
                unpacked += len(row[1]) + len(row[2])  # The declared size counts a repeated value once.
                refuse_expansion(path, unpacked, packed)
                yield row
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise HubmtError(f"{path} is no sound Parquet file. Download or save it again.") from error
