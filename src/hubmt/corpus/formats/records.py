"""Read JSON, Parquet and `datasets`, whose fields have names and may nest, as `translation` does."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from hubmt.content import refuse_expansion
from hubmt.corpus.formats.archives import File
from hubmt.corpus.formats.columns import as_text, candidate_columns, choose_columns, without_row_ids
from hubmt.corpus.formats.labels import best_matches
from hubmt.corpus.options import ReadOptions
from hubmt.corpus.store import Row
from hubmt.files import reading
from hubmt.messages import HubmtError

Record = tuple[int, dict[str, Any]]  # Its line, or its number in an array, and its flattened fields.

HEAD_RECORDS = 100
# Numbers are kept as they were written. pandas writes NaN for an empty cell.
DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)


def flattened(record: dict[str, Any]) -> dict[str, Any]:
    """Lift nested fields, so that the `en` inside `translation` is `translation.en`."""
    flat: dict[str, Any] = {}
    for key, value in record.items():
        flat |= {f"{key}.{k}": v for k, v in value.items()} if isinstance(value, dict) else {key: value}
    return flat


def field_labels(fields: list[str], options: ReadOptions) -> list[str]:
    """Label an inner field by its own name, unless a flag gives it in full or another has that name too."""
    if "translation.id" in fields:  # OPUS's sets on the Hub have a row number beside their Indonesian.
        fields = ["" if field == "id" else field for field in fields]
    own = [field.rpartition(".")[2] for field in fields]
    given = ",".join(filter(None, options.columns)).split(",")
    return [
        field if field in given or own.count(name) > 1 else name
        for field, name in zip(fields, own, strict=True)
    ]


def chosen_fields(fields: list[str], options: ReadOptions, name: str, line: int = 0) -> list[str]:
    """Choose the source's and the target's field."""
    where = f"{name}, line {line:,}," if line else name
    return [fields[place] for place in choose_columns(field_labels(fields, options), options, where)]


def read_json(file: File, options: ReadOptions, notes: list[str]) -> Iterator[Row]:
    yield from read_records(json_records(file, options), file.name, options)


def read_records(records: Callable[[], Iterable[Record]], name: str, options: ReadOptions) -> Iterator[Row]:
    if typical := typical_record(records, options):
        line, record = typical
        fields = chosen_fields(list(record), options, name, line)
        pairs = json_pairs(records(), fields, record.keys() - fields, name, options)
        yield from without_row_ids(pairs, fields, name, options)


def json_pairs(
    records: Iterable[Record], fields: list[str], others: set[str], name: str, options: ReadOptions
) -> Iterator[Row]:
    """A record may spell its fields another way, or lack a side, which is then blank.

    One of the `others` may be called `source`, but it stands in for no missing side.
    """
    for line, record in records:
        if record and not (fields[0] in record and fields[1] in record):
            own = {key: value for key, value in record.items() if key not in others}
            if has_both_sides(tuple(own), options):
                fields = chosen_fields(list(own), options, name, line)
            elif not (fields[0] in record or fields[1] in record):
                fields = chosen_fields(list(record), options, name, line)
        source, target = (as_text(record.get(field), name, line) for field in fields)
        if source or target:
            yield line, source, target


@lru_cache(1000)
def has_both_sides(fields: tuple[str, ...], options: ReadOptions) -> bool:
    return all(candidate_columns(field_labels(list(fields), options), options))


def typical_record(records: Callable[[], Iterable[Record]], options: ReadOptions) -> Record | None:
    """Return the early record that names the two sides best, or the first if none has both."""

    def languages_named(record: Record) -> int:
        labels = field_labels(list(record[1]), options)
        return sum(bool(best_matches(labels, code, options.languages)) for code in options.languages)

    complete = (record for record in records() if has_both_sides(tuple(record[1]), options))
    return max(islice(complete, HEAD_RECORDS), key=languages_named, default=next(iter(records()), None))


def json_lines(file: File, options: ReadOptions) -> Iterator[Record]:
    for line, text in enumerate(map(str.strip, file.lines(options)), start=1):
        try:
            if text:
                yield line, flattened(DECODER.decode(text))
        except (ValueError, AttributeError, RecursionError) as error:
            raise json_error(f"{file.name}, line {line:,}, is not one JSON object", options) from error


def json_records(file: File, options: ReadOptions) -> Callable[[], Iterable[Record]]:
    """Return a function that goes through the records, whether they are one a line or in an array."""
    with file.open() as stream:
        if not re.match(rb"[^{\[]*\[", stream.read(1000)):
            return lambda: json_lines(file, options)
    try:
        array = list(map(flattened, DECODER.decode(file.text(options))))
    except (ValueError, AttributeError, RecursionError) as error:
        place = f" ({error})" if isinstance(error, ValueError) else ""
        raise json_error(f"{file.name} is not an array of JSON objects{place}", options) from error
    return lambda: enumerate(array, start=1)


def json_error(fault: str, options: ReadOptions) -> HubmtError:
    example = json.dumps(dict.fromkeys(options.languages, "..."))
    return HubmtError(f"{fault}. Write objects such as {example}, one a line or all in one array.")


def read_arrow(tables: Iterable[pa.Table], name: str, options: ReadOptions) -> Iterator[Row]:
    flat = map(pa.Table.flatten, filter(len, tables))
    if first := next(flat, None):
        fields = chosen_fields(first.column_names, options, name)
        pairs = chain.from_iterable(
            zip(*(table[field].to_pylist() for field in fields), strict=True)
            for table in chain([first], flat)
        )
        rows = (
            (line, as_text(source, name, line), as_text(target, name, line))
            for line, (source, target) in enumerate(pairs, start=1)
        )
        yield from without_row_ids((row for row in rows if row[1] or row[2]), fields, name, options)


def read_parquet(path: Path, options: ReadOptions, notes: list[str]) -> Iterator[Row]:
    packed, unpacked = path.stat().st_size, 0
    try:
        with reading(path), parquet.ParquetFile(path) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            refuse_expansion(sum(group.total_byte_size for group in groups), packed)
            tables = (pa.Table.from_batches([batch]) for batch in file.iter_batches(500))
            for row in read_arrow(tables, str(path), options):
                unpacked += len(row[1]) + len(row[2])  # The declared size counts a repeated value once.
                refuse_expansion(unpacked, packed)
                yield row
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise HubmtError(f"{path} is no sound Parquet file. Download or save it again.") from error
