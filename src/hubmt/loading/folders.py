"""Find a model's folder, here or on the Hub. This loads no torch."""

import os
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path

from hubmt.files import protect_inputs, user_path
from hubmt.loading.adapters import ADAPTER_CONFIG, ADAPTER_FILES, merged_folder
from hubmt.loading.configs import EMBEDDED_FOLDER, is_pretrained, read_config_json
from hubmt.messages import HubmtError, say
from hubmt.modeling.formats import (
    ABOUT_FILE,
    CHECKS_FILE,
    MODEL_FILES,
    PRETRAINED_FILE,
    PRETRAINED_TOKENIZER_FILES,
    RUN_FILES,
    SOURCES_FILE,
)

CARD_FILES = ("README.md", ABOUT_FILE, *RUN_FILES)
EMBEDDED = EMBEDDED_FOLDER.name
# A large model comes in shards. Many older ones have only a pickle, which is read as bare tensors.
SAFE_WEIGHTS = ("model.safetensors", "model.safetensors.index.json", "model-*.safetensors")
PICKLED_WEIGHTS = ("pytorch_model.bin", "pytorch_model.bin.index.json", "pytorch_model-*.bin")
EXPORTED_FILES = ("model.bin", "shared_vocabulary.json")


def find_model(model: str | os.PathLike[str], revision: str | None = None) -> Path:
    """Return the local folder that holds the model, downloaded first if it is on the Hub."""
    folder = locate_model(model, revision)
    protect_inputs(model_files(folder))
    return merged_folder(folder, locate_model, weight_files) if (folder / ADAPTER_CONFIG).exists() else folder


def model_files(folder: Path) -> Iterator[Path]:
    """List the files of a model and of its run. The user may keep others beside them."""
    weights = *SAFE_WEIGHTS, *PICKLED_WEIGHTS, *EXPORTED_FILES, ADAPTER_CONFIG, "adapter_model.*"
    records = *CARD_FILES, CHECKS_FILE, SOURCES_FILE, "run.json", "metrics.jsonl", "checkpoints/*"
    for pattern in (*MODEL_FILES, PRETRAINED_FILE, *PRETRAINED_TOKENIZER_FILES, *weights, *records, "*.py"):
        yield from folder.glob(pattern)


def locate_model(model: str | os.PathLike[str], revision: str | None) -> Path:
    if model == "":
        raise HubmtError("the model's name is empty. Give a model folder, a Hub id (owner/name) or en-de.")
    path = user_path(model)
    if model == EMBEDDED:
        if (path / "config.json").exists():
            say(f"note: {EMBEDDED} names the embedded model. For the folder here, write ./{EMBEDDED}")
        return EMBEDDED_FOLDER
    if path.is_dir():
        return path
    if path.exists():
        raise HubmtError(f"{model} is a file. Give the model's folder.")
    # "runs/en-de" has the form of a Hub id, but where runs/ exists it is a mistyped path.
    if not isinstance(model, str) or model.count("/") != 1 or path.parent.exists():
        raise HubmtError(f"there is no folder {model}. Give a model folder, a Hub id (owner/name) or en-de.")
    from huggingface_hub.errors import HFValidationError  # A local model opens sooner without that library.

    try:
        return download(model, revision)
    except (OSError, HFValidationError) as error:
        raise HubmtError(
            f"there is no folder {model}, and the Hub gave no such model ({type(error).__name__}). "
            "Check the name and the network; a private model needs `hf auth login`."
        ) from error


def download(model: str, revision: str | None) -> Path:
    """The config comes first, so that no weights are fetched for a model that cannot be used."""
    from huggingface_hub import hf_hub_download, snapshot_download
    from huggingface_hub.errors import EntryNotFoundError

    try:
        folder = Path(hf_hub_download(model, "config.json", revision=revision)).parent
    except EntryNotFoundError:
        folder = Path(hf_hub_download(model, ADAPTER_CONFIG, revision=revision)).parent
    fetch = partial(snapshot_download, model, revision=folder.name)
    if not (folder / "config.json").exists():
        return Path(fetch(allow_patterns=list(ADAPTER_FILES)))
    if not is_pretrained(read_config_json(folder, model)):
        wanted = [*MODEL_FILES, *EXPORTED_FILES, *PRETRAINED_TOKENIZER_FILES, CHECKS_FILE]
        return Path(fetch(allow_patterns=[*wanted, *CARD_FILES]))
    wanted = [*MODEL_FILES, *SAFE_WEIGHTS, *PRETRAINED_TOKENIZER_FILES, PRETRAINED_FILE, CHECKS_FILE]
    fetch(allow_patterns=[*wanted, *CARD_FILES])
    if not weight_files(folder):
        fetch(allow_patterns=list(PICKLED_WEIGHTS))
    if not weight_files(folder):
        fetch(allow_patterns=list(ADAPTER_FILES))
    return folder


def weight_files(folder: Path) -> list[Path]:
    kinds = SAFE_WEIGHTS, PICKLED_WEIGHTS, EXPORTED_FILES
    return next(filter(None, (sorted(chain(*map(folder.glob, names))) for names in kinds)), [])
