"""The version of the model folder's format, and the files in one. Reading this loads no library."""

import hashlib
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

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
CHECKS_FILE = "checks.json"  # What the checks have learned from the corpus.
SOURCES_FILE = "training_sources.npy"
RUN_FILES = ("curves.png", "recipe.yaml")  # They describe how one set of weights came about.
UNNAMED = "an unnamed corpus"
CORPUS_ROLE = re.compile(r"( \((?:back-translated|mixed-in)\)|, translated by .*|)$")


def weights_hash(folder: Path) -> str:
    digest = hashlib.sha256()
    with (folder / WEIGHTS_FILE).open("rb") as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.hexdigest()


def publishable_name(corpora: Iterable[str]) -> str:
    """Name the datasets of the Hub. The name of a user's file may be private."""
    return ", ".join(dict.fromkeys(one if one.startswith("hf:") else UNNAMED for one in corpora))


def publishable_corpora(
    corpora: list[dict[str, Any]], given_names: Collection[str] = ()
) -> list[dict[str, Any]]:
    """Bring `training_data` up to date. Earlier releases stored file names and pieces of the corpus."""

    def migrated(corpus: dict[str, Any]) -> dict[str, Any]:
        files, role, *_ = CORPUS_ROLE.split(name := corpus["name"], maxsplit=1)
        name = name if name in given_names else publishable_name(files.split(", ")) + role
        facts = {key: value for key, value in corpus.items() if key != "examples"}
        return facts | {"name": name, "publishable": True}

    return [corpus if corpus.get("publishable") else migrated(corpus) for corpus in corpora]
