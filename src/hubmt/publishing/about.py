"""`about.json`: what is known of a model's present weights. The card and the demo both show it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, with_config

from hubmt.engines.backend import Backend
from hubmt.families.own import MODEL_CLASSES
from hubmt.hub.privacy import publishable_card
from hubmt.languages import language_name
from hubmt.loading import load
from hubmt.loading.configs import read_config, read_license
from hubmt.loading.records import Config, PretrainedConfig, adapter, read_json
from hubmt.modeling.formats import ABOUT_FILE, WEIGHTS_FILE, weights_hash
from hubmt.text.languages import Language, Languages
from hubmt.training.run.folder import RunFolder
from hubmt.training.run.records import Validation
from hubmt.translation.translator import Translator

FORMAT_VERSION = 1
LIBRARIES = ("torch", "transformers", "sentencex")
# By the Hub's name for a licence.
IN_PLAIN_WORDS = {
    "cc-by-sa-4.0": "Anyone may use it, in a business too. Whoever shares it, or a model that was made from "
    "it, must keep its credits and give it the same licence.",
    "cc-by-nc-4.0": "It may not be used commercially. Whoever shares it must keep its credits.",
}


@dataclass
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
    length_ratio: float | None = None  # An earlier release stored none of these four.
    copy_chrf: float | None = None
    names_kept: float | None = None
    numbers_kept: float | None = None
    bleu_cuts: str = ""
    pair: str | None = None  # As "source target", if the model has several.

    def __post_init__(self) -> None:
        if not self.signatures.keys() >= {"bleu", "chrf"}:
            raise ValueError("its signatures must include bleu and chrf")


@dataclass(kw_only=True)
class Training:
    """All but `settings` is copied from the run's record, which is not published."""

    init_from: str | None
    steps: int
    epochs: float
    minutes: float
    hardware: list[str]
    best: Validation
    components: dict[str, int]
    versions: dict[str, str] | None = None
    valid_pairs: int
    valid_seen: int
    too_long: int
    settings: str


@with_config(ConfigDict(extra="allow"))  # Unknown keys, at any depth, become attributes and are written back.
@dataclass(kw_only=True)
class About:
    format_version: int = FORMAT_VERSION
    publishable: bool = True  # See `hub_privacy.py`.
    weights_sha256: str | None = None
    length_penalty: float | None = None
    languages: list[str] = field(default_factory=list)
    architecture: str = ""
    parameters: int = 0
    examples: list[str] = field(default_factory=list)  # Only what the user gave.
    samples: list[Sample] = field(default_factory=list)
    scores: list[Score] = field(default_factory=list)
    training: Training | None = None
    limits: list[str] = field(default_factory=list)
    domains: list[str] = field(default_factory=list)
    terms: list[str] = field(default_factory=list)  # The licence's come first.
    licence: str = ""
    versions: dict[str, str] = field(default_factory=dict)
    static_space: str | None = None  # The address of the page that `push` last published with it.
    card: str | None = None  # As hubmt last wrote it, without the user's edits.
    pushed: str | None = None  # As it was last sent to the Hub, without the edits that were made there.


def read_about_json(folder: Path) -> dict[str, Any]:
    path = folder / ABOUT_FILE
    return read_json(path, lambda _: About, FORMAT_VERSION) if path.exists() else {}


def made_publishable(card: str, folder: Path, config: Config) -> tuple[str, About]:
    """Return a card and the folder's about.json, without what an older release put there unasked."""
    names = [data.name for data in config.training_data]
    card, stored = publishable_card(card, read_about_json(folder), folder, names)
    return card, adapter(About).validate_python(stored)


def gather_about(folder: Path, translator: Translator | None = None, examples: Sequence[str] = ()) -> About:
    """Bring the stored facts up to date. Whatever was measured on other weights is left out."""
    config = read_config(folder)
    _, about = made_publishable("", folder, config)
    translator = translator or load(folder, device="cpu", engine="torch")  # A run's next weights are near.
    weights = weights_hash(folder) if (folder / WEIGHTS_FILE).exists() else None
    if not weights or weights != about.weights_sha256:
        about.scores, about.samples, about.training = [], [], None
    was_padded = vars(about).pop("min_length_ratios", None)  # See `read_generation`.
    if was_padded or translator.backend.length_penalty != about.length_penalty:
        about.scores, about.samples = [], []  # The same weights now translate differently.
    about.weights_sha256, about.length_penalty = weights, translator.backend.length_penalty
    about.training = describe_training(RunFolder(folder), weights) or about.training
    about.examples = list(filter(str.strip, examples or about.examples))
    if [sample.source for sample in about.samples] != about.examples:
        first = translator.between(*next(iter(translator.languages.trained), ()))
        about.samples = list(map(Sample, about.examples, first.translate(about.examples)))
    about.languages = name_sides(config, translator.languages)
    about.architecture = ", with ".join(describe(config))
    domains = [data.domain or "" for data in config.training_data]
    about.domains = list(dict.fromkeys(domains)) if all(domains) else []
    about.parameters = translator.backend.parameters
    about.limits = limits(config, translator.backend, about.domains)
    about.terms = [f"{data.name}: {data.terms}" for data in config.training_data if data.terms]
    state_licence(about, read_license(folder).get("license"))
    about.versions = {
        name: release(name)
        for name in LIBRARIES
        if name != "sentencex" or not isinstance(config, PretrainedConfig)
    }
    return about


def state_licence(about: About, name: object) -> None:
    """`name` is the one that the card's metadata has, or is about to get."""
    others = [terms for terms in about.terms if terms != describe_licence(about.licence)]
    about.licence = str(name or "")
    about.terms = list(filter(None, [describe_licence(about.licence), *others]))


def describe_licence(name: str) -> str:
    return name and f"The model's licence is {name}. {IN_PLAIN_WORDS.get(name, '')}".strip()


def release(library: str) -> str:
    """This is 2.13.0 for "2.13.0+cpu", which names a build that a package index may lack."""
    return version(library).partition("+")[0]


def name_sides(config: Config, languages: Languages) -> list[str]:
    sides = [languages.sources, languages.targets]
    if languages.pairs:
        sides = [{pair[at]: known[pair[at]] for pair in languages.trained} for at, known in enumerate(sides)]
    return list(map(name_side, (config.source_lang, config.target_lang), sides))


def name_side(code: str | None, known: dict[str, Language]) -> str:
    """Name the language that the model was trained for, or else those that it has."""
    if code:
        return language_name(code)
    *others, last = names = sorted({language.name for language in known.values()}) or ["no language"]
    if len(names) > 4:
        return f"{len(names)} languages"
    return f"{', '.join(others)} or {last}" if others else last


def describe(config: Config) -> tuple[str, str]:
    if isinstance(config, PretrainedConfig):
        return config.architecture, f"one joint vocabulary of {config.vocab_size:,} pieces"
    shape = MODEL_CLASSES[config.model_type].config_class.from_dict(asdict(config))
    return shape.describe(), shape.describe_vocabulary()


def describe_training(run: RunFolder, weights: str | None) -> Training | None:
    """The result is None unless the folder has the records of a run that ended in these weights."""
    record = run.read_record() if (run.path / "run.json").exists() else None
    if not (weights and record and record.weights_sha256 == weights and (run.path / "recipe.yaml").exists()):
        return None
    recipe = run.read_recipe()
    facts = {key.name: getattr(record, key.name, None) for key in fields(Training)}
    facts["settings"] = (
        f"Optimizer {recipe.optimizer}, peak rate {recipe.learning_rate:g}, "
        f"{recipe.describe_batch()} a batch, {recipe.describe_dropout()}, seed {recipe.seed}"
    )
    return adapter(Training).validate_python(facts)


def limits(config: Config, backend: Backend, domains: list[str]) -> list[str]:
    *others, last = domains or ["text like its training data"]
    known = f"{', '.join(others)} and {last}" if others else last
    words, vocabulary = bool(getattr(config, "source_vocab_size", None)), backend.vocabulary
    general = isinstance(config, PretrainedConfig)
    notes = {
        f"It knows {known} only. On other text its output can be fluent and wrong.": not general,
        "Its output can be fluent and wrong, above all on text unlike its training data.": general,
        "It translates each sentence by itself, without the ones around it.": True,
        f"It reads {config.max_tokens} tokens at a time and writes {backend.max_length - 1}; "
        "a longer sentence is translated in parts.": True,
        "It cannot read a word outside its vocabulary, and writes <unk> for one.": words,
        "It reads in lower case, and cannot tell which words take a capital.": (
            vocabulary.normalize("A") == "a"
        ),
        "It reads and writes no punctuation.": not vocabulary.encode(["."])[0],
    }
    return [note for note, holds in notes.items() if holds]
