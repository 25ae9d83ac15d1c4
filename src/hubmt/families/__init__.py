"""A family holds what differs between kinds of model, so that the trainer never asks which one it has."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from torch import Tensor, nn
from transformers import PreTrainedTokenizerFast as Tokenizer

Settings = dict[str, Any]  # By the keys of a recipe.
Sentences = Callable[[str], Iterable[list[str]]]  # Gives the "source" or the "target" side, in blocks.
Sample = dict[str, list[str]]  # By side.
Encoded = tuple[np.ndarray, np.ndarray]  # All the sentences' ids in a row, and each one's length.


class Family(Protocol):
    def load_model(self, folder: Path, model_type: str, **facts: Any) -> Any:
        """Read the network, and raise if its weights do not fit its config."""

    def load_tokenizer(self, folder: Path, class_name: str) -> Tokenizer:
        """Read the tokenizer with the installed class of that name."""

    def new_model(self, settings: Settings, tokenizer: Tokenizer, **facts: Any) -> Any:
        """Build a network with random weights. `facts` go into its config."""

    def inherited_settings(self, model: Any, tokenizer: Tokenizer) -> Settings:
        """Return the settings that fine-tuning this model has to keep."""

    def parameters_by_component(self, model: Any) -> dict[str, int]:
        """Count the parameters in each part of the network."""

    def decoder_states(self, model: nn.Module, source: Tensor, target: Tensor) -> Tensor:
        """Return (pairs, target, width) for two batches of ids that are padded on the right."""

    def projection(self, model: Any) -> tuple[Tensor, Tensor | None]:
        """Return the weight and the bias that turn decoder states into logits."""

    def save(self, model: Any, folder: Path) -> None:
        """Write the model's weights, configs and code."""

    def learn_tokenizer(self, sentences: Sentences, settings: Settings) -> Tokenizer:
        """Learn a vocabulary, the same one each time."""

    def warn_of_poor_fit(self, tokenizer: Tokenizer, sample: Sample, inherited_from: object) -> None:
        """Tell the user if a vocabulary, new or inherited from a model, suits the text badly."""

    def source_tokenizer(self, tokenizer: Tokenizer) -> Tokenizer:
        """Return the tokenizer that reads sources, which is the given one if the vocabulary is joint."""

    def encode(self, sentences: Any, tokenizer: Tokenizer, side: str) -> Encoded:
        """Turn an Arrow array of one side's sentences into ids."""

    def cache_key(self, tokenizer: Tokenizer) -> tuple[object, ...]:
        """Return everything beside the text that decides what `encode` gives."""
