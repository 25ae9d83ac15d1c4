"""Datasets of the `datasets` library, in a folder or on the Hub. It takes a second to import."""

import re
from pathlib import Path
from typing import Any

from hubmt.corpus.formats.archives import first_line
from hubmt.corpus.formats.hub_csv import CsvFiles
from hubmt.messages import HubmtError, say

ADDRESS = re.compile(r"hf:(?P<name>\w[\w.-]*/[\w.-]+)(?::(?P<config>[^@]+))?(?:@(?P<split>.+))?")
SPLITS = {"train": ["train"], "valid": ["validation", "valid", "dev"], "test": ["test"]}


def is_saved_dataset(path: Path) -> bool:
    return (path / "state.json").is_file() or (path / "dataset_dict.json").is_file()


def open_saved(path: Path, split: str | None, role: str) -> Any:
    from datasets import DatasetDict, load_from_disk

    try:
        saved = load_from_disk(str(path), keep_in_memory=False)
    except Exception as error:  # Each of the libraries underneath has its own kinds.
        raise HubmtError(f"{path} is damaged ({first_line(error)}). Save the dataset again.") from error
    if isinstance(saved, DatasetDict):
        return chosen_split(saved, str(path), split, role)
    if split:
        raise HubmtError(f"{path} has no splits. Leave out @{split}.")
    return saved


def open_hub(address: str, role: str) -> Any:
    """A `Dataset`, or `CsvFiles`."""
    from datasets import DownloadManager, load_dataset_builder

    if not (parts := ADDRESS.fullmatch(address)):
        raise HubmtError(f"{address} names no dataset. Write hf:owner/name, then any :config and @split.")
    choice = address.partition("@")[0], parts["split"], role
    try:
        builder = load_dataset_builder(parts["name"], parts["config"])
        if builder.name == "csv":
            files = DownloadManager().download(list(chosen_split(builder.config.data_files, *choice)))
            return CsvFiles(address, list(map(Path, files)), builder.config.pd_read_csv_kwargs)
        builder.download_and_prepare()
        return chosen_split(builder.as_dataset(), *choice)
    except HubmtError:
        raise
    except Exception as error:
        raise HubmtError(
            f"{address} could not be loaded ({first_line(error)}). Check the name, the config and the "
            "network; a private dataset needs `hf auth login`."
        ) from error


def chosen_split(splits: Any, name: str, split: str | None, role: str) -> Any:
    """The named split, or else the role's own. A training split is never taken for a test unasked."""
    found = [one for one in ([split] if split else SPLITS[role]) if one in splits]
    if not found:
        raise HubmtError(
            f"{name} has no split {split or role!r}. Add one of {', '.join(f'@{one}' for one in splits)}."
        )
    if not split:
        say(f"note: reading {name}@{found[0]}.")
    return splits[found[0]]
