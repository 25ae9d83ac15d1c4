"""A recipe is every setting of a run. Settings are the part of one that the user gave."""

import dataclasses
import difflib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError
from pydantic.dataclasses import dataclass

from hubmt.corpus.vocabulary import SMALLEST_VOCABULARY
from hubmt.messages import HubmtError

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent.parent / "recipes"
SIZES = {
    "tiny": {"width": 128, "heads": 4, "feed_forward": 512},
    "small": {"width": 256, "heads": 4, "feed_forward": 1024},
    "base": {"width": 512, "heads": 8, "feed_forward": 2048},
}
SHAPE_KEYS = ("width", "heads", "feed_forward", "encoder_layers", "decoder_layers")
BUDGET_KEYS = ("max_steps", "max_epochs", "max_minutes")

Settings = dict[str, Any]
Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0)]
Share = Annotated[float, Field(ge=0, lt=1)]
Names = Annotated[
    list[str],
    BeforeValidator(lambda names: names.replace(",", " ").split() if isinstance(names, str) else names),
]


@dataclass(frozen=True, config=ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True))
class Recipe:
    """docs/training.md explains each key. `defaults.py` fits several of them to the corpus and the budget."""

    format_version: Count = FORMAT_VERSION

    vocab_size: Annotated[int, Field(ge=SMALLEST_VOCABULARY, le=1_000_000)] = 4096
    max_tokens: Annotated[int, Field(ge=8, le=1024)] = 128

    width: Count = 128
    heads: Count = 4
    feed_forward: Count = 512
    encoder_layers: Count = 6
    decoder_layers: Count = 2
    dropout: Share = 0.1

    batch_tokens: Count = 2048
    micro_batch_tokens: Count | None = None
    optimizer: Literal["muon", "adamw"] = "muon"
    learning_rate: Positive = 7e-3
    warmup_steps: Count = 100
    weight_decay: Share = 0.1
    label_smoothing: Share = 0.1
    clip_norm: Positive = 1.0
    average_decay: Share = 0.99
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 1

    max_steps: Count | None = None
    max_epochs: Positive | None = None
    max_minutes: Positive | None = None
    validate_every: Count = 500
    best_by: Literal["chrf", "bleu", "loss"] = "chrf"
    patience: Count | None = 5
    trackers: Names = dataclasses.field(default_factory=list)

    data_name: str | None = None
    data_domain: str | None = None
    data_terms: str | None = None

    def to_yaml(self) -> str:
        return yaml.safe_dump(dataclasses.asdict(self), sort_keys=False, allow_unicode=True)


def check_settings(given: Mapping[str, Any], origin: str) -> Settings:
    """The settings with the right types, and `size` spelled out as the keys that it stands for."""
    settings = {str(key): value for key, value in given.items()}
    if isinstance(version := settings.get("format_version"), int) and version > FORMAT_VERSION:
        raise HubmtError(
            f"{origin} is in recipe format {version}, and this hubmt reads up to {FORMAT_VERSION}. "
            "Upgrade hubmt."
        )
    if "size" in settings:
        if (size := str(settings.pop("size"))) not in SIZES:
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
        problem = error.errors()[0]
        raise HubmtError(
            f"{origin}: {problem['loc'][0]} is {problem['input']!r}. {problem['msg']}."
        ) from error
    return {key: getattr(recipe, key) for key in settings}


def read_settings(recipe: str | os.PathLike[str]) -> Settings:
    """The settings in a YAML file, or in the shipped recipe of that name."""
    shipped = {path.stem: path for path in SHIPPED.glob("*.yaml")}
    path = shipped.get(str(recipe), Path(recipe).expanduser())
    if not path.is_file():
        raise HubmtError(
            f"there is no recipe {recipe}. Give a YAML file or one of: {', '.join(sorted(shipped))}."
        )
    try:
        settings = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise HubmtError(f"{recipe} is not valid YAML: {' '.join(str(error).split())}") from error
    if not isinstance(settings, dict):
        raise HubmtError(f"{recipe} holds no settings. Write one `key: value` a line.")
    return check_settings(settings, str(recipe))
