"""A recipe is every setting of a run. Settings are the part of one that the user gave."""

import dataclasses
import difflib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import yaml
from pydantic import BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError
from pydantic.dataclasses import dataclass

from hubmt.families import Settings
from hubmt.families.merges import MOST_NEW_PIECES
from hubmt.files import protect_inputs, user_path
from hubmt.messages import HubmtError, count, say

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parents[2] / "recipes"
SIZES = {
    "tiny": {"width": 128, "heads": 4, "feed_forward": 512},
    "small": {"width": 256, "heads": 4, "feed_forward": 1024},
    "base": {"width": 512, "heads": 8, "feed_forward": 2048},
}
# Keys that mean something only under one value of another key.
OWN_KEYS: dict[tuple[str, Any], tuple[str, ...]] = {
    ("architecture", "transformer"): (
        *("size", "heads", "feed_forward", "positions", "word_dropout", "compile"),
    ),
    ("architecture", "rnn"): (
        *("cell", "embedding_width", "bidirectional", "reverse_source", "attention", "tie_word_embeddings"),
        *("teacher_forcing", "forcing_draw"),
    ),
    ("tokenizer", "bpe"): ("augment", "hints", "recombine", "piece_sharing"),
    ("tokenizer", "words"): ("min_count", "lowercase", "word_split"),
    ("batch_sentences", None): ("batch_tokens",),
}
RETIRED_KEYS = ("length_control", "r_drop")  # Stored recipes and runs have them.
# What a stored run has if its recipe does not name the key, which is younger than it.
BEFORE_THE_KEY = {"positions": "sinusoids", "augment": 0.0}
# Each with the flag that sets it.
BUDGET_KEYS = {"max_steps": "--max-steps", "max_epochs": "--set max_epochs=N", "max_minutes": "--max-minutes"}

Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0)]
Fraction = Annotated[float, Field(ge=0, lt=1)]
Names = Annotated[
    list[str],
    BeforeValidator(lambda names: names.replace(",", " ").split() if isinstance(names, str) else names),
]


@dataclass(frozen=True, config=ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True))
class Recipe:
    """docs/reference.md explains each key.

    A default is what a run gets, unless `defaults.py` finds that its corpus or budget needs another value.
    A key that is marked as computed always follows from those, and its value here serves only to plan with.
    """

    format_version: Count = FORMAT_VERSION

    max_pairs: Count | None = None
    sample_pairs: Count | None = None
    valid_share: Annotated[float, Field(gt=0, lt=1)] | None = None
    back_translated_ratio: Positive = 4.0
    mix_ratio: Positive = 1.0
    dictionary_ratio: Positive = 1.0
    sampling_temperature: Annotated[float, Field(ge=1)] = 3.0
    max_valid_pairs: Count | None = None
    teacher_beams: Count = 1

    tokenizer: Literal["bpe", "lowercase-bpe", "words", "pretrained"] = "bpe"
    vocab_size: Annotated[int, Field(ge=5, le=1_000_000)] = 4096
    new_pieces: Annotated[int, Field(ge=0, le=100_000)] = MOST_NEW_PIECES
    min_count: Count = 2
    lowercase: bool = False
    word_split: Literal["spaces", "letters"] = "spaces"
    max_tokens: Annotated[int, Field(ge=8, le=1024)] = 128
    max_output_tokens: Annotated[int, Field(ge=1, le=1024)] | None = None
    augment: Fraction = 0.25
    hints: Fraction = 0.0
    recombine: Fraction = 0.0

    architecture: Literal["transformer", "rnn", "pretrained"] = "transformer"
    width: Count = 128
    heads: Count = 4
    feed_forward: Count = 256
    positions: Literal["rotary", "sinusoids"] = "rotary"
    encoder_layers: Count = 6
    decoder_layers: Count = 2
    dropout: Fraction = 0.1  # Computed.
    word_dropout: Fraction = 0.0
    cell: Literal["lstm", "gru"] = "lstm"
    embedding_width: Count = 128
    bidirectional: bool = True
    reverse_source: bool = False
    attention: Literal["none", "additive"] = "additive"
    tie_word_embeddings: bool = True
    teacher_forcing: Annotated[float, Field(ge=0, le=1)] = 1.0
    forcing_draw: Literal["step", "batch"] = "step"

    batch_sentences: Count | None = None
    batch_tokens: Count = 2048  # Computed.
    micro_batch_tokens: Count | None = None
    optimizer: Literal["muon", "adamw", "scaled-adamw"] = "muon"
    learning_rate: Positive = 7e-3  # Computed.
    schedule: Literal["plateau", "linear", "cosine", "constant"] = "linear"
    warmup_steps: Annotated[int, Field(ge=0)] = 100  # Computed.
    adam_beta2: Fraction = 0.98
    weight_decay: Fraction = 0.1
    label_smoothing: Fraction = 0.1
    piece_sharing: bool = False
    clip_norm: Positive | None = 1.0
    average_decay: Fraction = 0.99
    lora_rank: Annotated[int, Field(ge=0, le=1024)] = 0
    gradient_checkpointing: bool = False
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    compile: bool = False
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 1

    max_steps: Count | None = None
    max_epochs: Positive | None = None
    max_minutes: Positive | None = None
    validate_every: Count | Literal["epoch"] = 500  # Computed.
    best_by: Literal["chrf", "bleu", "loss", "free_loss"] = "chrf"
    length_penalty: Annotated[float, Field(ge=0, le=5)] | Literal["tuned"] = 1.0
    bleu_tokenizer: str | None = None
    patience: Count | None = 5
    trackers: Names = dataclasses.field(default_factory=list)

    data_name: str | None = None
    data_domain: str | None = None
    data_terms: str | None = None

    def inapplicable(self) -> dict[str, tuple[str, Any]]:
        """Return the keys that mean nothing to this recipe, each with the setting under which it would."""
        return {
            key: needs
            for needs, keys in OWN_KEYS.items()
            for key in keys
            if getattr(self, needs[0]) != needs[1]
        }

    def applicable(self) -> Settings:
        left_out = self.inapplicable()
        return {key: value for key, value in dataclasses.asdict(self).items() if key not in left_out}

    def budget(self) -> Settings:
        return {key: limit for key in BUDGET_KEYS if (limit := getattr(self, key))}

    def with_budget(self, budget: Settings) -> "Recipe":
        return recipe_of(dataclasses.asdict(self) | dict.fromkeys(BUDGET_KEYS) | budget)

    @property
    def loses_case(self) -> bool:
        return self.lowercase or self.tokenizer == "lowercase-bpe"

    def describe_batch(self) -> str:
        return count(self.batch_sentences or self.batch_tokens, "pair" if self.batch_sentences else "token")

    def describe_dropout(self) -> str:
        return f"dropout {self.dropout:g}" + f", word dropout {self.word_dropout:g}" * bool(self.word_dropout)

    def to_yaml(self) -> str:
        return yaml.safe_dump(self.applicable(), sort_keys=False, allow_unicode=True)


def refuse_inapplicable(settings: Settings, recipe: Recipe) -> None:
    for key, (chooser, needed) in recipe.inapplicable().items():
        if key in settings:
            raise HubmtError(
                f"{key} does not apply with {chooser} = {getattr(recipe, chooser)}. "
                f"Leave it out, or use --set {chooser}={needed or 'null'}."
            )


def check_settings(given: Mapping[str, Any], origin: str, quiet: bool = False) -> Settings:
    """Return the settings with the right types, and beside `size` the keys that it stands for."""
    settings = {str(key): value for key, value in given.items() if key not in RETIRED_KEYS}
    if not quiet and (retired := [key for key in RETIRED_KEYS if key in given]):
        say(f"note: {origin}: hubmt no longer has {' or '.join(retired)}, and trains without.")
    if (version := str(settings.get("format_version"))).isdecimal() and int(version) > FORMAT_VERSION:
        raise HubmtError(
            f"{origin} is in recipe format {version}, and this hubmt reads up to {FORMAT_VERSION}. "
            "Upgrade hubmt."
        )
    if (size := settings.pop("size", None)) is not None:
        if (size := str(size)) not in SIZES:
            raise HubmtError(f"{origin}: no size is named {size!r}. Use {', '.join(SIZES)}.")
        settings = SIZES[size] | settings
    known = ["size", *(field.name for field in dataclasses.fields(Recipe))]
    if unknown := [key for key in settings if key not in known]:
        close = difflib.get_close_matches(unknown[0].lower(), known, n=1)
        advice = f"Did you mean {close[0]}?" if close else f"The keys are {', '.join(known)}."
        raise HubmtError(f"{origin}: unknown recipe key {unknown[0]!r}. {advice}")
    try:
        recipe = TypeAdapter(Recipe).validate_python(settings)
    except ValidationError as error:
        key = str(error.errors()[0]["loc"][0])
        allowed = ", or ".join(problem["msg"] for problem in error.errors() if problem["loc"][0] == key)
        empty = ", or null" if type(None) in get_args(Recipe.__annotations__[key]) else ""
        raise HubmtError(f"{origin}: {key} is {settings[key]!r}. {allowed}{empty}.") from error
    for key, value in settings.items():
        if isinstance(value, bool) and not isinstance(getattr(recipe, key), bool):
            raise HubmtError(f"{origin}: {key} is {value}, but takes a number.")
    return {key: getattr(recipe, key) for key in settings} | ({"size": size} if size else {})


def recipe_of(settings: Settings) -> Recipe:
    if settings.get("tokenizer", "bpe") != "bpe":  # No other has the pieces that altered batches need.
        settings = settings | {"augment": 0.0}
    return Recipe(**{key: value for key, value in settings.items() if key != "size"})


def overridden(base: Settings, overrides: Settings) -> Settings:
    """A key of `base` goes if the overrides leave it no meaning, as another tokenizer does `min_count`."""
    lost = recipe_of(base | overrides).inapplicable().keys() - recipe_of(base).inapplicable().keys()
    return {key: value for key, value in base.items() if key not in lost} | overrides


def read_settings(recipe: str | os.PathLike[str], quiet: bool = False) -> Settings:
    """Read the settings in a YAML file, or in the shipped recipe of that name."""
    shipped = {path.stem: path for path in SHIPPED.glob("*.yaml")}
    path = shipped.get(str(recipe), user_path(recipe))
    if not path.is_file():
        raise HubmtError(
            f"there is no recipe {recipe}. Give a YAML file or one of: {', '.join(sorted(shipped))}."
        )
    protect_inputs([path])
    try:
        settings, tree = yaml.safe_load(path.read_bytes()), yaml.compose(path.read_bytes(), yaml.SafeLoader)
    except yaml.YAMLError as error:
        raise HubmtError(f"{recipe} is not valid YAML: {' '.join(str(error).split())}") from error
    if tree is None or not isinstance(settings, dict):
        raise HubmtError(f"{recipe} holds no settings. Write one `key: value` a line.")
    if len(keys := [key.value for key, _ in tree.value]) > len(set(keys)):
        raise HubmtError(f"{recipe} sets {max(keys, key=keys.count)} more than once. Keep one line of it.")
    return check_settings(settings, str(recipe), quiet)


def gather_settings(recipe: str | os.PathLike | None, given: Mapping[str, Any], **flags: Any) -> Settings:
    """A flag overrides `--set`, which overrides the recipe."""
    flags = {key: value for key, value in flags.items() if value is not None}
    overrides = check_settings(given, "--set") | check_settings(flags, "the flags")
    return overridden({} if recipe is None else read_settings(recipe), overrides)
