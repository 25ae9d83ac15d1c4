"""Pick the recipe for fine-tuning a pretrained model, which is large and knows much already."""

from hubmt.corpus.store import Corpus
from hubmt.families import Parent, Settings
from hubmt.training.recipe.defaults import (
    FEWEST_VALID_PAIRS,
    LORA,
    VALIDATION_SHARE,
    estimated_lengths,
    pick_batch,
    planned_tokens,
    refuse_contradictions,
)
from hubmt.training.recipe.settings import Recipe, recipe_of

LARGEST_BATCH = 2048  # Tokens, or about 64 sentences.
DROPOUT_EPOCHS = 4  # A shorter run has little chance to learn by heart, and dropout only slows it.
OTHER_RATES = {"adamw": 5e-4, "muon": 5e-4, "scaled-adamw": 2e-3}  # Where the user changes the optimizer.
# The averaging of weights takes memory, and gains nothing once the rate has fallen to zero.
USUAL: Settings = {"weight_decay": 0.0, "average_decay": 0.0}


def pick_fine_tuning(settings: Settings, corpus: Corpus, flops: float, parent: Parent) -> Recipe:
    # The recipe keeps the vocab_size that was asked for, which trimming may not have met exactly.
    refuse_contradictions(
        settings, {key: value for key, value in parent.inherited.items() if key != "vocab_size"}
    )
    tokens = max(1, int(estimated_lengths(corpus).sum()))
    if not recipe_of(settings).budget():
        settings = settings | {"max_epochs": min(10, max(1, round(2e7 / tokens)))}
    picked = USUAL | parent.usual | parent.inherited | (LORA if settings["lora_rank"] else {})
    if settings.get("optimizer", picked["optimizer"]) != picked["optimizer"]:
        picked["learning_rate"] = OTHER_RATES[settings["optimizer"]]
    parameters = parent.backend.parameters
    draft = recipe_of(picked | settings)
    picked["batch_tokens"] = pick_batch(draft, tokens, len(corpus), flops, parameters, LARGEST_BATCH)
    draft = recipe_of(picked | settings)
    planned = planned_tokens(draft, tokens, flops, parameters)
    epochs, steps = planned / tokens, planned / draft.batch_tokens
    validations = min(8, max(2, round(epochs / 2)))
    picked |= {
        "dropout": 0.0 if epochs < DROPOUT_EPOCHS else 0.1,
        "warmup_steps": round(min(1000, max(15, steps / 20))),
        "validate_every": round(min(5000, max(20, 1.1 * steps / validations))),
    }
    if settings.get("max_minutes"):  # With the one before the first step.
        affordable = VALIDATION_SHARE * epochs * len(corpus) / (validations + 1)
        picked["max_valid_pairs"] = max(FEWEST_VALID_PAIRS, round(affordable / len(corpus.by_languages())))
    return recipe_of(picked | settings)
