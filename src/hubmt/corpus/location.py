"""Find the files that a CORPUS argument names, and the reader for their format."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from xxhash import xxh3_128

from hubmt.corpus.formats import catalogues
from hubmt.corpus.formats.aligned import files_for, read_aligned, read_zip, side_file
from hubmt.corpus.formats.archives import refusing_errors, unpacked
from hubmt.corpus.formats.delimited import read_delimited
from hubmt.corpus.formats.in_memory import is_dataset, read_in_memory
from hubmt.corpus.formats.records import read_arrow, read_json, read_parquet
from hubmt.corpus.formats.spreadsheet import read_workbook
from hubmt.corpus.formats.tbx import read_tbx
from hubmt.corpus.formats.tmx import read_tmx
from hubmt.corpus.options import CorpusPath, InMemory, MissingLanguageError, ReadOptions
from hubmt.corpus.store import Row
from hubmt.documents import RESOURCES
from hubmt.files import protect_inputs, user_path
from hubmt.messages import HubmtError, say

# By file ending. The text formats may have .gz after it.
TEXT_FORMATS: dict[str, Callable[..., Iterator[Row]]] = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt"], read_delimited),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], read_json),
    ".tmx": read_tmx,
    ".tbx": read_tbx,
    **dict.fromkeys(catalogues.SUFFIXES, catalogues.read_catalogue),
}
PACKED_FORMATS = {".xlsx": read_workbook, ".parquet": read_parquet, ".zip": read_zip}
HUB_ADDRESS = re.compile(r"hf:(?P<name>\w[\w.-]*/[\w.-]+)(?::(?P<config>[^@]+))?(?:@(?P<split>.+))?")
SPLITS = {"train": ["train"], "valid": ["validation", "valid", "dev"], "test": ["test"]}


@dataclass(frozen=True)
class CorpusLocation:
    """A corpus has been found in these files, and has not been read yet."""

    name: str
    files: Sequence[Path]
    rows: Callable[[list[str]], Iterator[Row]]  # It adds to the list what the user should be told.
    cache_key: str = ""  # Whatever decides the content besides the files.
    line_aligned: bool = False
    # A folder of catalogues also has these, which keep the contexts, plural forms and inline codes.
    entries: Callable[[list[str]], Iterator[catalogues.Entry]] | None = None


def locate(corpus: CorpusPath, options: ReadOptions, role: str = "train") -> CorpusLocation:
    """Find a corpus. `role` is train, valid or test, and picks the split of a dataset that has several."""
    if isinstance(corpus, InMemory):
        return locate_in_memory(corpus, options, role)
    if not (name := os.fspath(corpus)):
        raise HubmtError("a corpus's name is empty. Give a file, or the prefix of two, such as data/train.")
    if name.startswith("hf:"):
        return locate_on_hub(name, options, role)
    path = user_path(name)
    if is_saved_dataset(path):
        return locate_dataset(name, open_saved(path, None, role), options)
    folder, at, split = str(path).rpartition("@")
    if at and is_saved_dataset(Path(folder)):
        return locate_dataset(name, open_saved(Path(folder), split, role), options)
    is_folder = path.is_dir() and not Path(f"{path}.{options.source_lang}").exists()
    if (is_folder or path.is_file()) and (location := locate_resources(name, path, options)):
        return location
    if is_single_file(path, options.languages):
        rows = partial(read_file, path, options)
        return CorpusLocation(name, [path], rows, line_aligned=ending(path) == ".zip")
    if is_folder:
        raise MissingLanguageError(
            f"{name} is a folder, and holds neither catalogues for {' and '.join(options.languages)} nor a "
            f"dataset. Give a file in it, or the prefix of two, such as {path / 'train'}."
        )
    source, target = files = [side_file(path, language, options.languages) for language in options.languages]
    if source == target:
        raise HubmtError(f"both sides would be {source}. Each language needs a file of its own.")
    return CorpusLocation(
        name,
        files,
        lambda notes: read_aligned(unpacked(source), unpacked(target), options),
        line_aligned=True,
    )


def locate_in_memory(corpus: InMemory, options: ReadOptions, role: str) -> CorpusLocation:
    """It is cached by its pairs. A dataset's files would not do, since `filter` and `select` keep them."""
    data = corpus.data
    if isinstance(data, Mapping):
        if not (found := [split for split in SPLITS[role] if split in data]):
            raise HubmtError(f"{corpus} has no split {role!r}. Give one of its splits: {', '.join(data)}.")
        data = data[found[0]]
    if is_dataset(data):
        rows = list(read_arrow(data.with_format("arrow").iter(10_000), corpus.name, options))
    else:
        rows = read_in_memory(corpus, options)
    digest = xxh3_128()
    for row in rows:
        digest.update(repr(row).encode())
    return CorpusLocation(corpus.name, [], lambda notes: iter(rows), cache_key=digest.hexdigest())


def locate_resources(name: str, path: Path, options: ReadOptions) -> CorpusLocation | None:
    """Find a folder's catalogues and resource files, or a resource file and its partner."""
    found = catalogues.catalogues_in(path, options) if path.is_dir() else {}
    bundles = catalogues.resources_in(path, options)

    def entries(notes: list[str]) -> Iterator[catalogues.Entry]:
        yield from catalogues.read_folder(path, found, options, notes) if found else ()
        yield from catalogues.read_resources(bundles, options)

    if not (files := [*found, *catalogues.resource_files(bundles, options)]):
        if path.is_file() and path.suffix.lower() in RESOURCES - TEXT_FORMATS.keys() - {".ts", ".pot"}:
            raise MissingLanguageError(
                f"{name} is not one of two resource files for {' and '.join(options.languages)}. Name them "
                "as the platform does, such as en.yml and de.yml, or values/ and values-de/."
            )
        return None
    key = repr([*found.values(), *(is_reversed for _, is_reversed in bundles)])
    return CorpusLocation(
        name, files, lambda notes: catalogues.rows_of(entries(notes), name), key, entries=entries
    )


def lone_side(corpus: CorpusPath, language: str) -> Path | None:
    """Find the plain file for one language, if the corpus is a prefix that has one, or is that file."""
    if isinstance(corpus, InMemory):
        return None
    path = user_path(corpus)
    if (side := Path(f"{path}.{language}")).is_file():
        return side
    return path if path.suffix == f".{language}" and path.is_file() else None


def ending(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def is_single_file(path: Path, languages: tuple[str, ...]) -> bool:
    """Tell whether the path is one file with both sides, as opposed to a prefix or one side's file."""
    if any(files_for([path.name], code, languages) for code in languages):
        return False
    known = ending(path) in TEXT_FORMATS or path.suffix.lower() in PACKED_FORMATS
    if path.is_file() and not known and not Path(f"{path}.{languages[0]}").exists():
        raise MissingLanguageError(
            f"{path} is in no format that its name shows. Save it as {', '.join(TEXT_FORMATS)}, "
            f"{', '.join(PACKED_FORMATS)}, or as two files that end in .{' and .'.join(languages)}."
        )
    if known and not path.exists() and not Path(f"{path}.{languages[0]}").exists():
        raise MissingLanguageError(f"{path} does not exist. Check the path.")
    return known and path.is_file()


def read_file(path: Path, options: ReadOptions, notes: list[str]) -> Iterator[Row]:
    if ending(path) in TEXT_FORMATS:
        return TEXT_FORMATS[ending(path)](unpacked(path), options, notes)
    return PACKED_FORMATS[ending(path)](path, options, notes)


def is_saved_dataset(path: Path) -> bool:
    return (path / "state.json").is_file() or (path / "dataset_dict.json").is_file()


def open_saved(path: Path, split: str | None, role: str) -> Any:
    from datasets import DatasetDict, load_from_disk  # It takes a second to import.

    protect_inputs([*path.rglob("*.json"), *path.rglob("*.arrow")])
    with refusing_errors(f"{path} is damaged", "Save the dataset again."):
        saved = load_from_disk(str(path), keep_in_memory=False)
    if isinstance(saved, DatasetDict):
        return chosen_split(saved, str(path), split, role)
    if split:
        raise HubmtError(f"{path} has no splits. Leave out @{split}.")
    return saved


def locate_on_hub(address: str, options: ReadOptions, role: str) -> CorpusLocation:
    from datasets import DownloadManager, load_dataset_builder

    from hubmt.corpus.formats.hub_csv import read_hub_csv

    if not (parts := HUB_ADDRESS.fullmatch(address)):
        raise HubmtError(f"{address} names no dataset. Write hf:owner/name, then any :config and @split.")
    choice = address.partition("@")[0], parts["split"], role
    advice = "Check the name, the config and the network; a private dataset needs `hf auth login`."
    with refusing_errors(f"{address} could not be loaded", advice):
        builder = load_dataset_builder(parts["name"], parts["config"])
        if builder.name == "csv":
            urls = list(chosen_split(builder.config.data_files, *choice))
            files = list(map(Path, DownloadManager().download(urls)))
            rows = partial(read_hub_csv, address, files, builder.config, options)
            return CorpusLocation(address, files, rows, cache_key=repr(builder.config.pd_read_csv_kwargs))
        builder.download_and_prepare()
        return locate_dataset(address, chosen_split(builder.as_dataset(), *choice), options)


def locate_dataset(name: str, dataset: Any, options: ReadOptions) -> CorpusLocation:
    files = [Path(file["filename"]) for file in dataset.cache_files]
    tables = dataset.with_format("arrow").iter(10_000)
    return CorpusLocation(name, files, lambda notes: read_arrow(tables, name, options))


def chosen_split(splits: Any, name: str, split: str | None, role: str) -> Any:
    """Return the named split, or else the role's own. A training split is never taken for a test unasked."""
    found = [one for one in ([split] if split else SPLITS[role]) if one in splits]
    if not found:
        raise HubmtError(
            f"{name} has no split {split or role!r}. Add one of {', '.join(f'@{one}' for one in splits)}."
        )
    if not split:
        say(f"note: reading {name}@{found[0]}.")
    return splits[found[0]]
