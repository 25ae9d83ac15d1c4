"""Read a Hub dataset of CSV files. The builder in `datasets` would turn NA into nothing and 007 into 7."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from datasets import StreamingDownloadManager
from datasets.packaged_modules.csv.csv import CsvConfig
from datasets.utils.file_utils import xopen
from pandas import RangeIndex, read_csv

from hubmt.content import refuse_expansion
from hubmt.corpus.formats.archives import File, refusing_errors
from hubmt.corpus.formats.columns import choose_columns
from hubmt.corpus.formats.delimited import noting_merges, read_delimited
from hubmt.corpus.formats.tables import Cells, read_table
from hubmt.corpus.options import ReadOptions
from hubmt.corpus.store import Row
from hubmt.files import reading


def read_hub_csv(
    address: str, paths: list[Path], card: CsvConfig, options: ReadOptions, notes: list[str]
) -> Iterator[Row]:
    """Yield the pairs. If the card sets no options, each file is read as a local one is."""
    defaults = [CsvConfig(sep=separator).pd_read_csv_kwargs for separator in ",\t"]
    if card.on_bad_lines != "error":
        notes.append(f"warning: {address}: as its card asks, rows with too many columns are not read.")
    advice = "Download its files, fix them and give those."
    with refusing_errors(f"{address} cannot be read as its card says", advice):
        for file in (file for path in paths for file in unpacked_files(path)):
            if card.pd_read_csv_kwargs in defaults:
                yield from read_delimited(file, options, notes)
            else:
                rows = noting_merges(csv_rows(file, address, card, options), card.sep, file.name, notes)
                yield from read_table(rows, file.name, options, notes, delimited=False)


def unpacked_files(path: Path) -> Iterator[File]:
    manager, size = StreamingDownloadManager(), 0
    for member in manager.iter_files(manager.extract(str(path))):
        inner = member.partition("::")[0].removeprefix("zip:/") if member.startswith("zip:") else ""
        file = File(f"{path}{inner}", partial(xopen, member, "rb"))
        with file.open() as stream, reading(path):
            while block := stream.read(1 << 22):
                refuse_expansion(size := size + len(block), path.stat().st_size)
        yield file


def csv_rows(file: File, address: str, card: CsvConfig, options: ReadOptions) -> Iterator[Cells]:
    """Yield the columns' names, if there are any, and then the rows, parsed with the card's options."""
    ours = {"na_filter": False, "index_col": None, "encoding": card.encoding or options.encoding}
    with file.open() as stream:
        for number, frame in enumerate(read_csv(stream, dtype=str, **card.pd_read_csv_kwargs | ours)):
            if not isinstance(frame.index, RangeIndex) and not card.names:
                raise ValueError("a row has more columns than the header")
            if number == 0:
                line, names = 1, list(frame.columns)
                if card.names:  # They are no pair, whatever they say.
                    choose_columns(list(map(str, names)), options, f"the card of {address}")
                if card.names or card.header is not None:
                    yield 1, names
                    line += not card.names
            yield from enumerate(frame.fillna("").to_numpy().tolist(), start=line)
            line += len(frame)
