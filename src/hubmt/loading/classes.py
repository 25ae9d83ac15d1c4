"""Check a PyTorch model's folder, and read it through its family with the installed classes."""

from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import GenerationConfig, PreTrainedTokenizerFast
from transformers.utils import logging as transformers_logging

from hubmt.families.own import OWN
from hubmt.loading.folders import damaged, read_config, read_generation, require_files
from hubmt.loading.records import ExportConfig, TokenizerConfig, WordTokenizerConfig, read_json
from hubmt.messages import HubmtError
from hubmt.modeling.backend_torch import TorchBackend
from hubmt.modeling.formats import MODEL_FILES, WEIGHTS_FILE

# Our models load and save in a blink, and a bar for each would bury the messages that matter.
transformers_logging.disable_progress_bar()


def open_backend(folder: Path, device: Any, threads: int | None) -> TorchBackend:
    model, tokenizer = read_model_and_tokenizer(folder)
    device = device or ("cuda" if torch.cuda.is_available() else "cpu")
    try:
        model.to(device)
    except (RuntimeError, AssertionError) as error:  # torch asserts when it was built without the device.
        raise HubmtError(f"the device {device!r} cannot be used here. Try 'cpu'.") from error
    if threads:
        torch.set_num_threads(threads)
    return TorchBackend(model, tokenizer)


def read_model_and_tokenizer(folder: Path) -> tuple[Any, PreTrainedTokenizerFast]:
    model, tokenizer = read_model(folder), read_tokenizer(folder)
    sizes = model.get_input_embeddings().num_embeddings, model.config.vocab_size
    if (len(OWN.source_tokenizer(tokenizer)), len(tokenizer)) != sizes:
        raise damaged(folder, "its tokenizer is another model's")
    return model, tokenizer


def read_model(folder: Path) -> Any:
    if isinstance(config := read_config(folder), ExportConfig):
        raise HubmtError(
            f"{folder} is an exported model, which can only translate. Give the original folder."
        )
    require_files(folder, MODEL_FILES)
    generation, languages = read_generation(folder), list(config.base_langs or ())
    try:
        model = OWN.load_model(folder, config.model_type, dtype=torch.float32, base_langs=languages)
        # transformers passes over a file that only it cannot read, such as one with a byte-order mark.
        model.generation_config = GenerationConfig.from_dict(generation)
    except SafetensorError as error:
        raise damaged(folder / WEIGHTS_FILE, error) from error
    except Exception as error:  # Each of the libraries underneath has its own kinds.
        raise damaged(folder, error) from error
    return model


def read_tokenizer(folder: Path) -> PreTrainedTokenizerFast:
    def record(config: dict[str, Any]) -> type:
        by_words = config.get("tokenizer_class") == "HubmtWordTokenizer"
        return WordTokenizerConfig if by_words else TokenizerConfig

    class_name = read_json(folder / "tokenizer_config.json", record)["tokenizer_class"]
    try:
        return OWN.load_tokenizer(folder, class_name)
    except Exception as error:  # `tokenizers` raises plain Exception.
        raise damaged(folder / "tokenizer.json", error) from error
