"""Read a corpus that a program holds: a list of pairs or of dicts, a DataFrame or a `datasets.Dataset`."""

import os
import reprlib
import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

import numpy as np

from hubmt.corpus.formats.columns import NAME_THE_COLUMNS, candidate_columns, listed
from hubmt.corpus.formats.records import Record, flattened, read_records
from hubmt.corpus.options import CorpusPath, InMemory, ReadOptions
from hubmt.corpus.store import SIDES, Row
from hubmt.messages import ArgumentError, HubmtError, count, say

ROWS = (tuple, list, np.ndarray, Mapping)
GIVE = 'Give a path, a list of pairs such as [("A dog.", "Ein Hund.")], a Dataset or a DataFrame.'


def is_frame(data: Any) -> bool:
    return "pandas" in sys.modules and isinstance(data, sys.modules["pandas"].DataFrame)


def is_dataset(data: Any) -> bool:
    return hasattr(data, "with_format")  # Streamed or not, and with splits or not.


def is_row(data: Any) -> bool:
    """Tell a pair or a record from a whole corpus. Only types decide, so no text is ever taken for a path."""
    if is_dataset(data) or not isinstance(data, ROWS):
        return False
    return isinstance(data, Mapping) or not any(isinstance(cell, ROWS) for cell in data)


def corpora_of(given: Any, argument: str) -> list[CorpusPath]:
    """Take an argument that is one corpus, a list of them, or None."""
    is_list = isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping)
    if not is_list or is_frame(given) or is_dataset(given):
        return [] if given is None else [one_corpus(given, argument)]
    if any(map(is_row, items := list(given))):
        return [one_corpus(items, argument)]
    return [one_corpus(item, f"{argument}[{at}]" if items[1:] else argument) for at, item in enumerate(items)]


def one_corpus(given: Any, argument: str) -> CorpusPath:
    if isinstance(given, str | os.PathLike | InMemory):
        return given
    if is_frame(given) or is_dataset(given):
        return InMemory(f"the {type(given).__name__} `{argument}`", given)
    if not isinstance(given, Iterable) or isinstance(given, bytes | Mapping):
        raise ArgumentError(f"{argument} is {reprlib.repr(given)}, which is no corpus. {GIVE}")
    for at, row in enumerate(rows := list(given)):
        if not isinstance(row, ROWS) or isinstance(row, Mapping) != isinstance(rows[0], Mapping):
            raise ArgumentError(f"{argument}[{at}] is {reprlib.repr(row)}, which is no pair. {GIVE}")
    return InMemory(f"the list `{argument}`", rows)


def read_in_memory(corpus: InMemory, options: ReadOptions) -> list[Row]:
    data, name = corpus.data, corpus.name
    if is_frame(data):
        is_numbered = all(isinstance(label, int) for label in data.columns) and not any(options.columns)
        labels = None if is_numbered else list(map(str, data.columns))
        records = list(table_records(data.itertuples(index=False, name=None), labels, name, options))
    elif data and isinstance(data[0], Mapping):
        records = [(line, as_record(row.items())) for line, row in enumerate(data, start=1)]
    else:
        records = list(table_records(data, None, name, options))
    return list(read_records(lambda: records, name, options))


def table_records(
    rows: Iterable[Any], labels: list[str] | None, name: str, options: ReadOptions
) -> Iterator[Record]:
    """With no `labels` a row is the source and then the target, unless the first names the languages."""
    numbered = ((line, row) for line, row in enumerate(rows, start=1) if len(row))
    if not (head := list(islice(numbered, 1))):
        return
    first = head[0][1]
    header = [str(cell) for cell in getattr(first, "_fields", first)]
    if labels is None and not options.by_number and all(candidate_columns(header, options, remarks=False)):
        labels = header
        if not hasattr(first, "_fields"):
            say(f"note: {name} starts with a header: {listed(header)}.")
            head = []
    elif labels is None and any(options.columns):
        labels = [str(number) for number in range(1, len(first) + 1)]
    labels = labels or list(SIDES)
    if len(set(labels)) < len(labels):
        raise HubmtError(f"{name} has several columns named {max(labels, key=labels.count)!r}. Rename them.")
    for line, row in chain(head, numbered):
        if len(row) != len(labels):
            raise HubmtError(
                f"{name}, line {line:,}, has {count(len(row), 'item')}, not {len(labels)}. Give one pair in "
                f"each row, as zip(sources, targets) does. If all rows are wider: {NAME_THE_COLUMNS}."
            )
        yield line, as_record(zip(labels, row, strict=True))


def as_record(fields: Iterable[tuple[Any, Any]]) -> dict[str, Any]:
    return {key: plain(value) for key, value in flattened({str(key): one for key, one in fields}).items()}


def plain(value: Any) -> Any:
    """Give None for any mark of a missing value, and Python's own types for NumPy's."""
    if type(value) is str:
        return value
    from pandas import isna  # It is slow to import.

    return None if isna(value) is True else value.item() if isinstance(value, np.generic) else value
