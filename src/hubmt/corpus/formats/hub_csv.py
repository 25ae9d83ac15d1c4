"""A Hub dataset of CSV files. The builder in `datasets` would turn NA into nothing and 007 into 7."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from hubmt.corpus.formats.archives import File, first_line, refuse_expansion
from hubmt.corpus.formats.columns import choose_columns
from hubmt.corpus.formats.delimited import noting_merges, read_delimited
from hubmt.corpus.formats.tables import Cells, read_table
from hubmt.corpus.options import ReadOptions
from hubmt.corpus.store import Row
from hubmt.messages import HubmtError


@dataclass(frozen=True)
class CsvFiles:
    address: str
    paths: list[Path]
    csv_options: dict[str, Any]  # What `datasets` makes of the card, for `pandas.read_csv`.

    def rows(self, options: ReadOptions, notes: list[str]) -> Iterator[Row]:
        """A file of which the card says nothing is read as a local one is."""
        from datasets.packaged_modules.csv.csv import CsvConfig

        described = self.csv_options not in [
            CsvConfig(sep=separator).pd_read_csv_kwargs for separator in ",\t"
        ]
        if self.csv_options.get("on_bad_lines", "error") != "error":
            notes.append(
                f"warning: {self.address}: as its card asks, rows with too many columns are not read."
            )
        try:
            for file in self.unpacked():
                if described:
                    rows = noting_merges(
                        self.as_described(file, options), self.csv_options["sep"], file.name, notes
                    )
                    yield from read_table(rows, file.name, options, notes, delimited=False)
                else:
                    yield from read_delimited(file, options, notes)
        except HubmtError:
            raise
        except Exception as error:  # pandas and each kind of archive have their own.
            raise HubmtError(
                f"{self.address} cannot be read as its card says ({first_line(error)}). "
                "Download its files, mend them and give those."
            ) from error

    def unpacked(self) -> Iterator[File]:
        from datasets import StreamingDownloadManager
        from datasets.utils.file_utils import xopen

        manager = StreamingDownloadManager()
        for path in self.paths:
            size = 0
            for member in manager.iter_files(manager.extract(str(path))):
                inner = member.partition("::")[0].removeprefix("zip:/") if member.startswith("zip:") else ""
                file = File(f"{path}{inner}", partial(xopen, member, "rb"))
                with file.open() as stream:
                    while block := stream.read(1 << 22):
                        refuse_expansion(path, size := size + len(block), path.stat().st_size)
                yield file

    def as_described(self, file: File, options: ReadOptions) -> Iterator[Cells]:
        """The columns' names, if there are any, and then the rows."""
        from pandas import RangeIndex, read_csv

        chosen = self.csv_options | {
            "na_filter": False,
            "encoding": self.csv_options["encoding"] or options.encoding,
        }
        named_by_card = bool(chosen.get("names"))
        with file.open() as stream:
            for number, frame in enumerate(read_csv(stream, dtype=str, **chosen | {"index_col": None})):
                if not isinstance(frame.index, RangeIndex) and not named_by_card:
                    raise ValueError("a row has more columns than the header")
                if number == 0:
                    line, names = 1, list(frame.columns)
                    if named_by_card:  # They are no pair, whatever they say.
                        choose_columns(list(map(str, names)), options, f"the card of {self.address}")
                    if named_by_card or chosen["header"] is not None:
                        yield 1, names
                        line += not named_by_card
                yield from enumerate(frame.fillna("").to_numpy().tolist(), start=line)
                line += len(frame)
