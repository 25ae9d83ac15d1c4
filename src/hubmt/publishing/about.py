"""`about.json`: what is known of a model's present weights. The card and the demo both show it."""

import re
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

from babel import Locale

from hubmt.families.own import MODEL_CLASSES
from hubmt.languages import base_language
from hubmt.loading import load
from hubmt.loading.folders import read_config_json, read_generation
from hubmt.loading.records import read_json
from hubmt.modeling.formats import ABOUT_FILE, weights_hash
from hubmt.training.run.folder import RunFolder
from hubmt.training.run.records import Validation, as_json

FORMAT_VERSION = 1
About = dict[str, Any]


@dataclass(kw_only=True)
class Sample:
    source: str
    translation: str


@dataclass(kw_only=True)
class Score:
    test: str
    hub_id: str | None
    test_sha256: str
    sentences: int
    beams: int
    protocol: str
    bleu: float
    chrf: float
    signatures: dict[str, str]  # By metric.
    seen_in_training: int | None

    def __post_init__(self) -> None:
        if not self.signatures.keys() >= {"bleu", "chrf"}:
            raise ValueError("its signatures must include bleu and chrf")


@dataclass(kw_only=True)
class Training:
    init_from: str | None
    valid_pairs: int
    valid_seen: int
    too_long: int
    components: dict[str, int]
    hardware: list[str]
    steps: int
    epochs: float
    minutes: float
    best: Validation
    settings: str


@dataclass(kw_only=True)
class StoredAbout:
    """The keys of about.json that are read back. The others are worked out anew each time."""

    format_version: int = FORMAT_VERSION
    weights_sha256: str | None = None
    length_penalty: float | None = None
    examples: list[str] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)
    scores: list[Score] = field(default_factory=list)
    training: Training | None = None
    card: str | None = None
    pushed: str | None = None


def read_about(path: Path) -> About:
    return read_json(path, lambda _: StoredAbout, FORMAT_VERSION) if path.exists() else {}


def gather_about(folder: Path) -> About:
    """The stored facts brought up to date. Whatever was measured on other weights is left out."""
    config, stored, run = read_config_json(folder), read_about(folder / ABOUT_FILE), RunFolder(folder)
    weights = None if "export" in config else weights_hash(folder)
    record = as_json(run.read_record()) if (folder / "run.json").exists() else {}
    kept = stored if weights and stored.get("weights_sha256") == weights else {}
    training = kept.get("training")
    if weights and record.get("weights_sha256") == weights and (folder / "recipe.yaml").exists():
        training = describe_training(record, run)
    latest = config["training_data"][-1] if config["training_data"] else {}
    examples = stored.get("examples") or latest.get("examples", [])
    translator = load(folder, device="cpu")
    penalty = read_generation(folder).get("length_penalty")
    if penalty != kept.get("length_penalty"):  # The same weights now translate differently.
        kept = {}
    samples = kept.get("samples", [])
    if [sample["source"] for sample in samples] != examples:
        translated = zip(examples, translator.translate(examples), strict=True)
        samples = [{"source": source, "translation": translation} for source, translation in translated]
    shape = MODEL_CLASSES[config["model_type"]].config_class.from_dict(dict(config))
    return stored | {
        "format_version": FORMAT_VERSION,
        "weights_sha256": weights,
        "length_penalty": penalty,
        "languages": [language_name(config.get(side)) for side in ("source_lang", "target_lang")],
        "architecture": f"{shape.describe()}, with {shape.describe_vocabulary()}",
        "parameters": config["export"]["parameters"]
        if weights is None
        else translator.model.num_parameters(),
        "examples": examples,
        "samples": samples,
        "scores": kept.get("scores", []),
        "training": training,
        "limits": limits(config, translator.backend),
        "versions": {
            name: version(name).partition("+")[0] for name in ("torch", "transformers", "sentencex")
        },
        "card": stored.get("card"),
    }


def language_name(code: str | None) -> str:
    name = Locale("en").languages.get(base_language(code or "und"), code)
    return f"{name} ({code})" if code and name != code and re.search("[-_]", code) else name


def describe_training(record: dict[str, Any], run: RunFolder) -> dict[str, Any]:
    recipe = run.read_recipe()
    keys = "init_from", "steps", "epochs", "minutes", "hardware", "best", "components", "versions"
    counts = "valid_pairs", "valid_seen", "too_long"
    return {key: record.get(key) for key in (*keys, *counts)} | {
        "settings": f"Optimizer {recipe.optimizer}, peak rate {recipe.learning_rate:g}, "
        f"{recipe.describe_batch()} a batch, dropout {recipe.dropout:g}, seed {recipe.seed}"
    }


def limits(config: dict[str, Any], backend: Any) -> list[str]:
    domains = [data["domain"] for data in config["training_data"]]
    known = (
        " and ".join(dict.fromkeys(domains)) if domains and all(domains) else "text like its training data"
    )
    words, pieces = bool(config.get("source_vocab_size")), backend.pieces
    notes = {
        f"It knows {known} only. On other text its output can be fluent and wrong.": True,
        "It translates each sentence by itself, without the ones around it.": True,
        f"It reads {config['max_tokens']} tokens at a time and writes {backend.max_length - 1}; "
        "a longer sentence is translated in parts.": True,
        "It cannot read a word outside its vocabulary, and writes <unk> for one.": words,
        "It reads in lower case, and cannot tell which words take a capital.": (
            pieces.normalizer.normalize_str("A") == "a"
        ),
        "It reads and writes no punctuation.": not pieces.encode(".", add_special_tokens=False).ids,
    }
    return [note for note, holds in notes.items() if holds]
