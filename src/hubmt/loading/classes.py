"""The PyTorch models and their tokenizers, read with the installed classes."""

from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import GenerationConfig, PreTrainedTokenizerFast
from transformers.utils import logging as transformers_logging

from hubmt.loading.folders import damaged, read_config, read_generation, require_files
from hubmt.loading.records import ExportConfig, TokenizerConfig, WordTokenizerConfig, read_json
from hubmt.messages import HubmtError
from hubmt.modeling.backend_torch import TorchBackend
from hubmt.modeling.formats import MODEL_FILES, WEIGHTS_FILE
from hubmt.modeling.modeling_rnn import HubmtRNN
from hubmt.modeling.modeling_seq2seq import Seq2SeqModel
from hubmt.modeling.modeling_transformer import HubmtTransformer
from hubmt.tokenization.tokenization_bpe import HubmtTokenizer
from hubmt.tokenization.tokenization_lowercase import HubmtLowercaseTokenizer
from hubmt.tokenization.tokenization_words import HubmtWordTokenizer

ARCHITECTURES: dict[str, Any] = {"transformer": HubmtTransformer, "rnn": HubmtRNN}
MODEL_CLASSES = {model.config_class.model_type: model for model in ARCHITECTURES.values()}
TOKENIZER_KINDS = {
    HubmtTokenizer: "bpe",
    HubmtLowercaseTokenizer: "lowercase-bpe",
    HubmtWordTokenizer: "words",
}
TOKENIZERS = {tokenizer.__name__: tokenizer for tokenizer in TOKENIZER_KINDS}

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


def read_model_and_tokenizer(folder: Path) -> tuple[Seq2SeqModel, PreTrainedTokenizerFast]:
    model, tokenizer = read_model(folder), read_tokenizer(folder)
    source = tokenizer.source if isinstance(tokenizer, HubmtWordTokenizer) else tokenizer
    if (len(source), len(tokenizer)) != (model.encoder.embedding.num_embeddings, model.config.vocab_size):
        raise damaged(folder, "its tokenizer is another model's")
    return model, tokenizer


def read_model(folder: Path) -> Seq2SeqModel:
    if isinstance(config := read_config(folder), ExportConfig):
        raise HubmtError(
            f"{folder} is an exported model, which can only translate. Give the original folder."
        )
    architecture = MODEL_CLASSES[config.model_type]
    require_files(folder, MODEL_FILES)
    generation = read_generation(folder)
    try:
        model, report = architecture.from_pretrained(
            folder,
            dtype=torch.float32,
            use_safetensors=True,
            output_loading_info=True,
            ignore_mismatched_sizes=True,
            base_langs=list(config.base_langs or ()),
        )
        # transformers passes over a file that only it cannot read, such as one with a byte-order mark.
        model.generation_config = GenerationConfig.from_dict(generation)
    except SafetensorError as error:
        raise damaged(folder / WEIGHTS_FILE, error) from error
    except Exception as error:  # Each of the libraries underneath has its own kinds.
        raise damaged(folder, error) from error
    resized = [name for name, *_ in report["mismatched_keys"]]
    if unmatched := [*report["missing_keys"], *report["unexpected_keys"], *resized]:
        raise damaged(folder, f"config.json and {WEIGHTS_FILE} disagree about {min(unmatched)}")
    return model


def read_tokenizer(folder: Path) -> PreTrainedTokenizerFast:
    def record(config: dict[str, Any]) -> type:
        by_words = config.get("tokenizer_class") == HubmtWordTokenizer.__name__
        return WordTokenizerConfig if by_words else TokenizerConfig

    tokenizer_class = TOKENIZERS[read_json(folder / "tokenizer_config.json", record)["tokenizer_class"]]
    try:
        return tokenizer_class.from_pretrained(folder, trust_remote_code=False)
    except Exception as error:  # `tokenizers` raises plain Exception.
        raise damaged(folder / "tokenizer.json", error) from error
