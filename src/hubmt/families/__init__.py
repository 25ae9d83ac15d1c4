"""A family holds what differs between kinds of model, so that the trainer never asks which one it has."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from hubmt.engines.pytorch import TorchBackend
from hubmt.text.languages import Pair

Settings = dict[str, Any]  # By the keys of a recipe.
Sentences = Callable[[str], Iterable[list[str]]]  # Gives the "source" or the "target" side, in blocks.
Sample = dict[str, list[str]]  # By side.
Encoded = tuple[np.ndarray, np.ndarray]  # All the sentences' ids in a row, and each one's length.
Seen = dict[str, bytes] | None  # Words with their ids, as 32-bit integers.
Tokenizer = Any  # One of transformers', fast or slow.


class NewText(NamedTuple):
    """This is the text that a model is to be fine-tuned on, or a vocabulary learned on."""

    languages: list[Pair]
    sentences: Sentences  # All of it, with the validation pairs.
    sample: Sample
    signs: str = ""  # Those that its languages spell words with. See `letter_signs`.
    by_pair: Sequence[Sample] = ()  # A sample for each pair of languages, if there are several.


class Parent(NamedTuple):
    """A model that has been made ready for fine-tuning on a text."""

    family: "Family"
    tokenizer: Tokenizer
    weights: dict[str, Any]
    inherited: Settings  # What fine-tuning has to keep.
    usual: Settings  # What suits this model, unless the user says otherwise.
    training_data: list[dict[str, Any]]
    backend: TorchBackend  # The model as it was loaded.
    knows_languages: bool = True
    new_ids: tuple[int, int] = (0, 0)  # The start and the end of the tokens that it has gained.


class Family(Protocol):
    facts_file: str  # The one that names the model's corpora.
    tokenizer_files: tuple[str, ...]  # Any that it may have.
    fits_fp16: bool
    stored: dict[str, Any] | None  # What run.json has to keep, for a resumed run to have the same family.

    def load_model(self, folder: Path, **overrides: Any) -> Any:
        """Read the network, and raise if its weights do not fit its config."""

    def load_tokenizer(self, folder: Path) -> Tokenizer:
        """Read the tokenizer with an installed class."""

    def fits(self, model: Any, tokenizer: Tokenizer) -> bool:
        """Tell whether the two have one vocabulary."""

    def backend(self, model: Any, tokenizer: Tokenizer) -> TorchBackend:
        """Return the backend that translates with the model."""

    def fit_memory(self, name: object, free: int, on_cpu: bool, asked: Settings) -> Settings:
        """Return settings with which fine-tuning fits in that many bytes, or refuse if there are none."""

    def adapt(self, name: object, backend: TorchBackend, text: NewText, asked: Settings) -> Parent:
        """Add the languages and characters that the model lacks, or warn that it suits the text badly."""

    def new_model(self, settings: Settings, tokenizer: Tokenizer, **facts: Any) -> Any:
        """Build a network whose weights are yet to be trained or loaded. `facts` go into the `facts_file`."""

    def describe(self, model: Any) -> tuple[str, str]:
        """Give a phrase for the network, and one for its vocabulary."""

    def decoder_states(self, model: Any, source: Any, target: Any) -> Any:
        """Return (pairs, target, width) for two batches of ids that are padded on the right."""

    def projection(self, model: Any) -> tuple[Any, Any]:
        """Return the weight, and the bias or None, that turn decoder states into logits."""

    def configs(self, model: Any) -> dict[str, dict[str, Any]]:
        """Return config.json and the `facts_file`, by name."""

    def save(self, model: Any, folder: Path) -> None:
        """Write the model's weights, configs and any code."""

    def encode(
        self, sentences: Any, tokenizer: Tokenizer, side: str, pair: Pair | None = None, seen: Seen = None
    ) -> Encoded:
        """Turn an Arrow array of one side's sentences into ids, with any prefix or tag for the `pair`.

        The family may keep words' ids in `seen`, for the next call with this tokenizer and side.
        """

    def back_translation_tag(self, tokenizer: Tokenizer) -> int | None:
        """Return the token that opens a source which a model wrote."""

    def cache_key(self, tokenizer: Tokenizer) -> tuple[object, ...]:
        """Return everything beside the text and its languages that decides what `encode` gives."""
