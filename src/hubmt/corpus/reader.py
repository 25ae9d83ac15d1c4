"""The one reader behind every CORPUS argument. Whatever the format, a corpus is parsed once into Arrow."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from hubmt.corpus.cache import cached, file_digest
from hubmt.corpus.formats.aligned import named_for, read_aligned, read_zip, side_file
from hubmt.corpus.formats.archives import unpacked
from hubmt.corpus.formats.delimited import read_delimited
from hubmt.corpus.formats.hub import is_saved_dataset, open_hub, open_saved
from hubmt.corpus.formats.hub_csv import CsvFiles
from hubmt.corpus.formats.records import read_arrow, read_json, read_parquet
from hubmt.corpus.formats.shifts import refuse_shift
from hubmt.corpus.formats.spreadsheet import read_workbook
from hubmt.corpus.formats.tmx import read_tmx
from hubmt.corpus.options import CorpusPath, ReadOptions
from hubmt.corpus.store import Corpus, Row, write_shards
from hubmt.files import user_path
from hubmt.messages import HubmtError, count, say

# By file ending. The text formats may have .gz after it.
TEXT_FORMATS = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt"], read_delimited),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], read_json),
    ".tmx": read_tmx,
}
PACKED_FORMATS = {".xlsx": read_workbook, ".parquet": read_parquet, ".zip": read_zip}


@dataclass(frozen=True)
class Origin:
    """Where a CORPUS argument leads."""

    name: str
    rows: Callable[[list[str]], Iterator[Row]]  # It adds to the list what the user should be told.
    files: Sequence[Path] = ()
    version: str = ""  # Stands for whatever decides the content besides the files.
    line_aligned: bool = False

    @property
    def path_name(self) -> str:
        return str(self.files[0]) if self.files else self.name


def locate(corpus: CorpusPath, options: ReadOptions, role: str = "train") -> Origin:
    """`role` is train, valid or test, and picks the split of a dataset that has several."""
    name = os.fspath(corpus)
    if not name:
        raise HubmtError("a corpus's name is empty. Give a file, or the prefix of two, such as data/train.")
    if name.startswith("hf:"):
        if isinstance(found := open_hub(name, role), CsvFiles):
            return Origin(name, partial(found.rows, options), found.paths, version=repr(found.csv_options))
        return dataset_origin(name, found, options)
    path = user_path(name)
    if is_saved_dataset(path):
        return dataset_origin(name, open_saved(path, None, role), options)
    folder, at, split = str(path).rpartition("@")
    if at and is_saved_dataset(Path(folder)):
        return dataset_origin(name, open_saved(Path(folder), split, role), options)
    if is_table(path, options.languages):
        return Origin(
            name, lambda notes: read_file(path, options, notes), [path], line_aligned=ending(path) == ".zip"
        )
    if path.is_dir() and not Path(f"{path}.{options.source_lang}").exists():
        raise HubmtError(
            f"{name} is a folder, and not one that `datasets` saved. Give a file in it, or the prefix of "
            f"two, such as {path / 'train'}."
        )
    files = [side_file(path, language, options.languages) for language in options.languages]
    if files[0] == files[1]:
        raise HubmtError(f"both sides would be {files[0]}. Each language needs a file of its own.")
    return Origin(
        name,
        lambda notes: read_aligned(unpacked(files[0]), unpacked(files[1]), options),
        files,
        line_aligned=True,
    )


def lone_side(corpus: CorpusPath, language: str) -> Path | None:
    """The plain file for one language, if the corpus is a prefix that has one, or is that file."""
    path = user_path(corpus)
    return next(
        filter(Path.is_file, [Path(f"{path}.{language}"), *[path] * (path.suffix == f".{language}")]), None
    )


def ending(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def is_table(path: Path, languages: tuple[str, ...]) -> bool:
    """Whether it names one file with both sides, as opposed to a prefix or one side's file."""
    if any(named_for([path.name], code, languages) for code in languages):
        return False
    known = ending(path) in TEXT_FORMATS or path.suffix.lower() in PACKED_FORMATS
    if path.is_file() and not known and not Path(f"{path}.{languages[0]}").exists():
        raise HubmtError(
            f"{path} is in no format that its name shows. Save it as {', '.join(TEXT_FORMATS)}, "
            f"{', '.join(PACKED_FORMATS)}, or as two files that end in .{' and .'.join(languages)}."
        )
    if known and not path.exists() and not Path(f"{path}.{languages[0]}").exists():
        raise HubmtError(f"{path} does not exist. Check the path.")
    return known and path.is_file()


def read_file(path: Path, options: ReadOptions, notes: list[str]) -> Iterator[Row]:
    if ending(path) in TEXT_FORMATS:
        return TEXT_FORMATS[ending(path)](unpacked(path), options, notes)
    return PACKED_FORMATS[ending(path)](path, options, notes)


def dataset_origin(name: str, dataset: Any, options: ReadOptions) -> Origin:
    tables = dataset.with_format("arrow").iter(10_000)
    return Origin(name, lambda notes: read_arrow(tables, name, options), version=dataset._fingerprint)


def read_rows(origin: Origin, options: ReadOptions) -> Corpus:
    """Every row that has text on either side."""

    def build(folder: Path) -> None:
        notes: list[str] = []
        with tqdm(desc="Reading", unit=" pairs", unit_scale=True, delay=3) as bar:
            write_shards(origin.rows(notes), folder, bar.update)
        rows = Corpus.stored_in(folder)
        source, target = rows.lengths()
        if not np.logical_and(source, target).any():
            raise HubmtError(f"{origin.name} holds no pair with text on both sides. Check the file.")
        if origin.line_aligned and not (source.all() and target.all()):
            refuse_shift(origin.name, rows.measure("line"), source, target)
        (folder / "notes.json").write_text(json.dumps([origin.path_name, notes]))

    files = [(path.name, file_digest(path)) for path in origin.files]
    folder = cached("pairs", (files, origin.version, options), build)
    first_name, notes = json.loads((folder / "notes.json").read_bytes())
    for note in notes:  # The same content may have been read from another place.
        say(note.replace(f": {first_name}", f": {origin.path_name}", 1))
    return Corpus.stored_in(folder)


def whole_rows(rows: Corpus, name: str, action: str) -> np.ndarray:
    """Which rows have text on both sides. The user is told of any others, and of their `fate`."""
    whole = np.logical_and(*rows.lengths())
    if not whole.all():
        half = rows.where(~whole)
        say(
            f"warning: {name}: {action} {count(len(half), 'pair')} blank on one side, the first at "
            f"line {half.first(1).column('line')[0]:,}. Check that the two sides line up."
        )
    return whole


def read_corpus(corpus: CorpusPath, options: ReadOptions, role: str = "train") -> Corpus:
    """The pairs that have text on both sides."""
    origin = locate(corpus, options, role)
    rows = read_rows(origin, options)
    return rows.where(whole_rows(rows, origin.name, "left out"))


def read_corpora(corpora: Sequence[CorpusPath], options: ReadOptions) -> Corpus:
    return Corpus.joined([read_corpus(corpus, options) for corpus in corpora])
