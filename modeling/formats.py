"""The version of the model folder's format, and the files in one. Reading this loads no library."""

import hashlib
from pathlib import Path

FORMAT_VERSION = 1
WEIGHTS_FILE = "model.safetensors"
TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json")
MODEL_FILES = ("config.json", "generation_config.json", WEIGHTS_FILE, *TOKENIZER_FILES)
# A Marian, M2M-100, NLLB, mBART or T5 model stays one of its kind. What hubmt knows of it is in this file.
PRETRAINED_FILE = "hubmt.json"
PRETRAINED_TOKENIZER_FILES = (
    *TOKENIZER_FILES,
    *("special_tokens_map.json", "added_tokens.json", "vocab.json"),
    *("source.spm", "target.spm", "sentencepiece.bpe.model", "spiece.model"),
)
ABOUT_FILE = "about.json"  # What the card says, as data.
SOURCES_FILE = "training_sources.npy"
RUN_FILES = ("curves.png", "recipe.yaml")  # They describe how one set of weights came about.


def weights_hash(folder: Path) -> str:
    return hashlib.sha256((folder / WEIGHTS_FILE).read_bytes()).hexdigest()
