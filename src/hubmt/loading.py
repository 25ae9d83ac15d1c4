"""Open a folder, a Hub model or the embedded one with the installed classes. No downloaded code runs."""

import json
import os
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import snapshot_download
from huggingface_hub.errors import HFValidationError
from transformers import PreTrainedTokenizerFast
from transformers.utils import logging as transformers_logging

from hubmt.files import user_path
from hubmt.messages import HubmtError, say
from hubmt.modeling.configuration_seq2seq import FORMAT_VERSION
from hubmt.modeling.modeling_rnn import HubmtRNN
from hubmt.modeling.modeling_seq2seq import Seq2SeqModel
from hubmt.modeling.modeling_transformer import HubmtTransformer
from hubmt.modeling.torch_backend import TorchBackend
from hubmt.modeling.translator import Translator
from hubmt.tokenization.tokenization_bpe import HubmtTokenizer
from hubmt.tokenization.tokenization_lowercase import HubmtLowercaseTokenizer
from hubmt.tokenization.tokenization_words import HubmtWordTokenizer

EMBEDDED = "en-de"
ARCHITECTURES: dict[str, Any] = {"transformer": HubmtTransformer, "rnn": HubmtRNN}
MODEL_TYPES = {model.config_class.model_type: model for model in ARCHITECTURES.values()}
TOKENIZER_KINDS = {
    HubmtTokenizer: "bpe",
    HubmtLowercaseTokenizer: "lowercase-bpe",
    HubmtWordTokenizer: "words",
}
TOKENIZERS = {tokenizer.__name__: tokenizer for tokenizer in TOKENIZER_KINDS}
MODEL_FILES = (
    "config.json",
    "generation_config.json",
    "model.safetensors",
    "tokenizer.json",
    "tokenizer_config.json",
)

# Our models load and save in a blink, and a bar for each would bury the messages that matter.
transformers_logging.disable_progress_bar()


def load(
    model: str | os.PathLike[str] = EMBEDDED,
    revision: str | None = None,
    device: str | torch.device | None = None,
) -> Translator:
    """A translator for a folder, a Hub id (at `revision`) or "en-de", the embedded model.

    It runs in fp32 on `device`; by default on a CUDA GPU if there is one.
    """
    folder = find_model(model, revision)
    network, tokenizer = read_model_and_tokenizer(folder)
    device = device or ("cuda" if torch.cuda.is_available() else "cpu")
    try:
        network.to(device)
    except (RuntimeError, AssertionError) as error:  # torch asserts when it was built without the device.
        raise HubmtError(f"the device {device!r} cannot be used here. Try 'cpu'.") from error
    return Translator(TorchBackend(network, tokenizer))


def find_model(model: str | os.PathLike[str], revision: str | None = None) -> Path:
    """The local folder that holds the model, downloaded first if it is on the Hub."""
    if model == "":
        raise HubmtError("the model's name is empty. Give a model folder, a Hub id (owner/name) or en-de.")
    path = user_path(model)
    if model == EMBEDDED:
        if (path / "config.json").exists():
            say(f"note: {EMBEDDED} names the embedded model. For the folder here, write ./{EMBEDDED}")
        return Path(__file__).parent / "pretrained" / EMBEDDED
    if path.is_dir():
        return path
    if path.exists():
        raise HubmtError(f"{model} is a file. Give the model's folder.")
    # "runs/en-de" has the form of a Hub id, but where runs/ exists it is a mistyped path.
    if not isinstance(model, str) or model.count("/") != 1 or path.parent.exists():
        raise HubmtError(f"there is no folder {model}. Give a model folder, a Hub id (owner/name) or en-de.")
    try:
        return Path(snapshot_download(model, revision=revision, allow_patterns=list(MODEL_FILES)))
    except (OSError, HFValidationError) as error:
        raise HubmtError(
            f"there is no folder {model}, and the Hub gave no such model ({type(error).__name__}). "
            "Check the name and the network; a private model needs `hf auth login`."
        ) from error


def read_config(folder: Path) -> dict[str, Any]:
    """The folder's config.json, once it is known to describe a model that this release can open."""
    path = folder / "config.json"
    if not path.is_file():
        raise HubmtError(f"{folder} has no config.json, so it is no model. Give a run's --output-dir.")
    try:
        config = dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise damaged(path, error) from error
    if config.get("model_type") not in MODEL_TYPES:
        raise HubmtError(
            f"{folder} holds the architecture {config.get('model_type')!r}, which hubmt does not know. "
            "Give a model made by `hubmt train`."
        )
    if config.get("format_version", FORMAT_VERSION) > FORMAT_VERSION:
        raise HubmtError(
            f"{folder} is in model format {config['format_version']}, and this hubmt reads up to "
            f"{FORMAT_VERSION}. Upgrade hubmt."
        )
    return config


def read_model_and_tokenizer(folder: Path) -> tuple[Seq2SeqModel, PreTrainedTokenizerFast]:
    model, tokenizer = read_model(folder), read_tokenizer(folder)
    source = tokenizer.source if isinstance(tokenizer, HubmtWordTokenizer) else tokenizer
    if (len(source), len(tokenizer)) != (model.encoder.embedding.num_embeddings, model.config.vocab_size):
        raise damaged(folder, "its tokenizer is another model's")
    return model, tokenizer


def read_model(folder: Path) -> Seq2SeqModel:
    architecture = MODEL_TYPES[read_config(folder)["model_type"]]
    if missing := [name for name in MODEL_FILES if not (folder / name).is_file()]:
        raise HubmtError(
            f"{folder} lacks {', '.join(missing)}. Copy the whole model folder, tokenizer included."
        )
    try:
        model, report = architecture.from_pretrained(
            folder, dtype=torch.float32, use_safetensors=True, output_loading_info=True
        )
    except Exception as error:  # Each of the libraries underneath has its own kinds.
        raise damaged(folder, error) from error
    if unmatched := [*report["missing_keys"], *report["unexpected_keys"]]:
        raise damaged(folder, f"config.json and the weights disagree about {min(unmatched)}")
    return model


def read_tokenizer(folder: Path) -> PreTrainedTokenizerFast:
    path = folder / "tokenizer_config.json"
    try:
        tokenizer_class = TOKENIZERS[json.loads(path.read_bytes())["tokenizer_class"]]
    except (ValueError, KeyError, TypeError) as error:
        raise damaged(path, "it names no tokenizer of hubmt's") from error
    try:
        return tokenizer_class.from_pretrained(folder, trust_remote_code=False)
    except Exception as error:  # `tokenizers` raises plain Exception.
        raise damaged(folder / "tokenizer.json", error) from error


def damaged(path: Path, cause: Exception | str) -> HubmtError:
    first_line = str(cause).partition("\n")[0]
    return HubmtError(f"{path} is damaged ({first_line}). Copy or download the model again.")
