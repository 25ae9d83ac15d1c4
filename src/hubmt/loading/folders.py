"""Find a model's folder, here or on the Hub, and read what it is. This loads no torch."""

import os
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download
from huggingface_hub.errors import HFValidationError

from hubmt.files import user_path
from hubmt.languages import shortest_code
from hubmt.loading.records import (
    Config,
    ExportConfig,
    Generation,
    RNNConfig,
    TransformerConfig,
    adapter,
    read_json,
)
from hubmt.messages import HubmtError, say
from hubmt.modeling.formats import ABOUT_FILE, FORMAT_VERSION, MODEL_FILES, RUN_FILES

CARD_FILES = ("README.md", ABOUT_FILE, *RUN_FILES)
EMBEDDED = "en-de"
MODEL_TYPES = {"hubmt-transformer": TransformerConfig, "hubmt-rnn": RNNConfig}
EXPORTED_FILES = ("model.bin", "shared_vocabulary.json")


def find_model(model: str | os.PathLike[str], revision: str | None = None) -> Path:
    """The local folder that holds the model, downloaded first if it is on the Hub."""
    if model == "":
        raise HubmtError("the model's name is empty. Give a model folder, a Hub id (owner/name) or en-de.")
    path = user_path(model)
    if model == EMBEDDED:
        if (path / "config.json").exists():
            say(f"note: {EMBEDDED} names the embedded model. For the folder here, write ./{EMBEDDED}")
        return Path(__file__).parent.parent / "pretrained" / EMBEDDED
    if path.is_dir():
        return path
    if path.exists():
        raise HubmtError(f"{model} is a file. Give the model's folder.")
    # "runs/en-de" has the form of a Hub id, but where runs/ exists it is a mistyped path.
    if not isinstance(model, str) or model.count("/") != 1 or path.parent.exists():
        raise HubmtError(f"there is no folder {model}. Give a model folder, a Hub id (owner/name) or en-de.")
    try:
        wanted = [*MODEL_FILES, *EXPORTED_FILES, *CARD_FILES]
        return Path(snapshot_download(model, revision=revision, allow_patterns=wanted))
    except (OSError, HFValidationError) as error:
        raise HubmtError(
            f"there is no folder {model}, and the Hub gave no such model ({type(error).__name__}). "
            "Check the name and the network; a private model needs `hf auth login`."
        ) from error


def read_config(folder: Path) -> Config:
    """What the folder's model is. An export's record is an `ExportConfig`."""
    content = read_config_json(folder)
    config = adapter(record_for(content)).validate_python(content)
    # The first release stored none.
    config.base_langs = shortest_code(config.source_lang or "en"), shortest_code(config.target_lang or "en")
    return config


def record_for(config: dict[str, Any]) -> type:
    exported = config.keys() & {"export", "layer_norm_epsilon"}  # The second is the engine's own.
    return ExportConfig if exported else MODEL_TYPES.get(str(config.get("model_type")), TransformerConfig)


def read_config_json(folder: Path) -> dict[str, Any]:
    """The whole of config.json, checked, for a caller that writes it back."""
    path = folder / "config.json"
    if not path.is_file():
        raise HubmtError(f"{folder} has no config.json, so it is no model. Give a run's --output-dir.")

    def record(config: dict[str, Any]) -> type:
        if isinstance(kind := config.get("model_type"), str) and kind not in MODEL_TYPES:
            raise HubmtError(
                f"{path} has the model_type {kind!r}, an architecture that hubmt does not know. "
                "Give a model made by `hubmt train`."
            )
        return record_for(config)

    return read_json(path, record, FORMAT_VERSION)


def read_generation(folder: Path) -> dict[str, Any]:
    """The folder's generation_config.json. transformers would use its defaults for a broken one."""
    require_files(folder, (name := "generation_config.json",))
    return read_json(folder / name, lambda _: Generation)


def require_files(folder: Path, names: tuple[str, ...]) -> None:
    if missing := [name for name in names if not (folder / name).is_file()]:
        raise HubmtError(
            f"{folder} lacks {', '.join(missing)}. Copy the whole model folder, tokenizer included."
        )


def damaged(path: Path, cause: Exception | str) -> HubmtError:
    first_line = str(cause).partition("\n")[0]
    return HubmtError(f"{path} is damaged ({first_line}). Copy or download the model again.")
