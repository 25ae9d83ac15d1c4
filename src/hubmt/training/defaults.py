"""Settle a run's recipe: what the user left open is picked for a new run and recalled for a resumed one."""

import dataclasses
import math

import numpy as np
from datasets import Dataset

from hubmt.corpus.reader import sentences
from hubmt.messages import HubmtError
from hubmt.modeling.configuration_transformer import HubmtTransformerConfig
from hubmt.training.recipe import BUDGET_KEYS, SHAPE_KEYS, SIZES, Recipe, Settings

BYTES_A_TOKEN = 4
# A size is picked once the corpus has this many tokens on its longer side, with this vocabulary.
SIZE_STEPS = {"tiny": (0, 4096), "small": (1_500_000, 8192), "base": (15_000_000, 16_000)}
# Rough sustained speeds, for planning only: the schedule follows the clock, not this guess.
CPU_THREAD_FLOPS, GPU_FLOPS = 4e10, 4e12

# These leave a run what it is, so they may change when it resumes.
FREE_KEYS = (
    *BUDGET_KEYS,
    *("micro_batch_tokens", "precision", "patience", "trackers", "data_name", "data_domain", "data_terms"),
)


def pick_recipe(
    settings: Settings, corpus: Dataset, flops: float, parent: HubmtTransformerConfig | None
) -> Recipe:
    """The recipe for a new run on a machine of about `flops`, fine-tuning `parent` if there is one."""
    lengths = estimated_lengths(corpus)
    tokens = max(1, int(lengths.sum()))
    picked: Settings = {"max_tokens": 128 if np.percentile(lengths, 99) <= 100 else 256}
    if all(settings.get(key) is None for key in BUDGET_KEYS):
        settings = settings | {"max_epochs": min(40, max(5, round(2e8 / tokens)))}
    if parent is None:
        picked |= pick_shape(settings, tokens, flops)
    else:
        picked |= inherit_shape(settings, parent)
        picked["max_tokens"] = max(picked["max_tokens"], parent.max_tokens)
    # Small corpora and short runs need many updates more than they need exact ones.
    picked["batch_tokens"] = batch_near(3 * math.sqrt(tokens))
    planned = planned_tokens(Recipe(**picked | settings), tokens, flops)
    picked["batch_tokens"] = min(picked["batch_tokens"], batch_near(0.8 * math.sqrt(planned)))

    draft = Recipe(**picked | settings)
    if draft.width % draft.heads or draft.width % 2:
        raise HubmtError(f"width is {draft.width}, but must be even and a multiple of heads ({draft.heads}).")
    planned = planned_tokens(draft, tokens, flops)
    epochs, steps_an_epoch = planned / tokens, tokens / draft.batch_tokens
    rate = 7e-3 * math.sqrt(128 / draft.width) / (4 if parent else 1) / (2 if draft.optimizer == "adamw" else 1)
    picked |= {
        # The more often each pair is seen, the more the model must be kept from learning it by heart.
        "dropout": min(6, max(1, round(0.9 * math.log2(epochs)))) / 20,
        "learning_rate": round(rate, 5),
        "warmup_steps": round(min(2000, max(20, epochs * steps_an_epoch / 30))),
        "validate_every": round(min(5000, max(20, min(epochs / 8, 5) * steps_an_epoch))),
    }
    if flops < GPU_FLOPS:
        picked["micro_batch_tokens"] = 4096  # Larger passes only cost a CPU memory.
    return Recipe(**picked | settings)


def batch_near(tokens: float) -> int:
    return min(16_384, max(512, 2 ** round(math.log2(tokens))))


def estimated_lengths(corpus: Dataset) -> np.ndarray:
    """Tokens on the longer side of each pair, guessed from bytes because there is no vocabulary yet."""
    sides = [
        np.fromiter((len(text.encode()) for block in sentences(corpus, side) for text in block), np.int32)
        for side in ("source", "target")
    ]
    return np.maximum(*sides) / BYTES_A_TOKEN


def pick_shape(settings: Settings, tokens: int, flops: float) -> Settings:
    """The largest size that the corpus can feed and that the time allows five tokens a parameter."""
    for size in reversed(SIZES):
        least_tokens, vocab_size = SIZE_STEPS[size]
        shape: Settings = SIZES[size] | {"vocab_size": vocab_size if tokens >= 200_000 else 2048}
        draft = Recipe(**shape | settings)
        seconds = 60 * (draft.max_minutes or 24 * 60)
        if tokens >= least_tokens and seconds * flops / (6 * parameters(draft)) >= 5 * parameters(draft):
            break
    return shape


def inherit_shape(settings: Settings, parent: HubmtTransformerConfig) -> Settings:
    shape = {key: getattr(parent, key) for key in (*SHAPE_KEYS, "vocab_size")}
    for key, value in shape.items():
        if settings.get(key, value) != value:
            raise HubmtError(
                f"{key} is set to {settings[key]}, but the --init-from model has {value}. "
                "Fine-tuning keeps the shape and the vocabulary, so leave that setting out."
            )
    return shape


def parameters(recipe: Recipe) -> int:
    """Weights in the matrices. Training takes about six operations for each, for each token."""
    attention, feed_forward = 4 * recipe.width**2, 2 * recipe.width * recipe.feed_forward
    encoder = recipe.encoder_layers * (attention + feed_forward)
    return encoder + recipe.decoder_layers * (2 * attention + feed_forward) + recipe.vocab_size * recipe.width


def planned_tokens(recipe: Recipe, tokens: int, flops: float) -> float:
    return min(
        (recipe.max_steps or math.inf) * recipe.batch_tokens,
        (recipe.max_epochs or math.inf) * tokens,
        (recipe.max_minutes or math.inf) * 60 * flops / (6 * parameters(recipe)),
    )


def recall_recipe(stored: Recipe, settings: Settings, folder: str) -> Recipe:
    """The stored recipe with the changes that a resumed run may take. A new budget replaces the old whole."""
    for key, value in settings.items():
        if key not in FREE_KEYS and value != getattr(stored, key):
            raise HubmtError(
                f"{folder} holds a run with {key} = {getattr(stored, key)}, not {value}. "
                "Leave that setting out to resume it, or give another --output-dir."
            )
    budget: Settings = {key: settings.get(key) for key in BUDGET_KEYS}
    changes = {key: value for key, value in settings.items() if key not in BUDGET_KEYS}
    return dataclasses.replace(stored, **changes, **(budget if any(budget.values()) else {}))
