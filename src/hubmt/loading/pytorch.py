"""Check a PyTorch model's folder, and read it through its family with the installed classes."""

from pathlib import Path
from pickle import UnpicklingError
from threading import Lock
from typing import Any

from safetensors import SafetensorError
from transformers import GenerationConfig
from transformers.utils import logging as transformers_logging

from hubmt.engines.pytorch import TorchBackend
from hubmt.families import Family, Tokenizer
from hubmt.families.own import OWN
from hubmt.loading.configs import (
    credited,
    damaged,
    hub_id_of,
    is_pretrained,
    read_checks,
    read_config,
    read_config_json,
    read_facts,
    read_generation,
    require_files,
)
from hubmt.loading.folders import weight_files
from hubmt.loading.records import ExportConfig, TokenizerConfig, WordTokenizerConfig, read_json
from hubmt.messages import HubmtError
from hubmt.modeling.formats import MODEL_FILES, PRETRAINED_FILE, WEIGHTS_FILE

# Most models load and save in a blink, and a bar for each would bury the messages that matter.
transformers_logging.disable_progress_bar()
LOADING = Lock()  # transformers patches its classes while it loads, and two threads would leave them patched.


def read_family(folder: Path) -> Family:
    if is_pretrained(config := read_config_json(folder)):
        return stored_family({"facts": read_facts(folder, config), "network": config})
    if isinstance(read_config(folder), ExportConfig):
        raise HubmtError(
            f"{folder} is an exported model, which can only translate. Give the original folder."
        )
    return OWN


def stored_family(stored: dict[str, Any] | None) -> Family:
    """The way back from `Family.stored`."""
    if stored is None:
        return OWN
    from hubmt.families.pretrained import PretrainedFamily  # Our own models start sooner without it.

    return PretrainedFamily(**stored)


def open_backend(folder: Path, family: Family | None = None) -> TorchBackend:
    """Read the network and its tokenizer, on the CPU. A caller that has the folder's `family` may give it."""
    family, overrides = family or read_family(folder), {}
    if family is OWN:
        require_files(folder, MODEL_FILES)
        overrides = {  # What an older model lacks, or must not pass on.
            "base_langs": list(read_config(folder).base_langs or ()),
            "training_data": credited(read_config_json(folder)["training_data"], folder),
        }
    elif not weight_files(folder):
        raise HubmtError(f"{hub_id_of(folder) or folder} has no PyTorch weights, such as {WEIGHTS_FILE}.")
    # A published model's may be missing or incomplete.
    generation = read_generation(folder) if family is OWN or (folder / PRETRAINED_FILE).exists() else None
    try:
        with LOADING:
            model = family.load_model(folder, **overrides)
        if generation:  # transformers passes over a file that only it cannot read, as with a byte-order mark.
            model.generation_config = GenerationConfig.from_dict(generation)
    except SafetensorError as error:
        raise damaged(folder / WEIGHTS_FILE, error) from error
    except UnpicklingError as error:
        raise HubmtError(
            f"{hub_id_of(folder) or folder} has its weights only in a pickle that holds more than tensors, "
            f"and loading it could run code. Use a copy of the model that has {WEIGHTS_FILE}."
        ) from error
    except Exception as error:  # Each of the libraries underneath has its own kinds.
        raise damaged(folder, error) from error
    if any(weight.detach().sum().isnan() for weight in model.parameters()):
        raise damaged(folder, "some of its weights are not numbers")
    if not family.fits(model, tokenizer := read_tokenizer(folder, family)):
        raise damaged(folder, "its tokenizer is another model's")
    model.checks = read_checks(folder)
    return family.backend(model, tokenizer)


def read_tokenizer(folder: Path, family: Family = OWN) -> Tokenizer:
    def record(config: dict[str, Any]) -> type:
        by_words = config.get("tokenizer_class") == "HubmtWordTokenizer"
        return WordTokenizerConfig if by_words else TokenizerConfig

    if family is OWN:
        read_json(folder / "tokenizer_config.json", record)
    try:
        return family.load_tokenizer(folder)
    except Exception as error:  # `tokenizers` raises plain Exception.
        raise damaged(folder / "tokenizer.json" if family is OWN else folder, error) from error
