"""Settle a run's recipe: what the user left open is picked for a new run and recalled for a resumed one."""

import math
from dataclasses import asdict, replace

import numpy as np
import pyarrow.compute as pc

from hubmt.corpus.store import SIDES, Corpus
from hubmt.families import Parent, Settings
from hubmt.families.own import count_parameters
from hubmt.families.own_vocabulary import SMALLEST_VOCABULARY
from hubmt.messages import HubmtError
from hubmt.training.recipe.settings import BUDGET_KEYS, SIZES, Recipe, recipe_of, refuse_inapplicable

BYTES_A_TOKEN = 4
# From this many tokens on the corpus's longer side: this vocabulary, and the architecture's next shape.
VOCABULARY_STEPS = {0: 4096, 1_500_000: 8192, 15_000_000: 16_000}
SHAPES: dict[str, list[Settings]] = {
    "transformer": [SIZES["tiny"] | {"feed_forward": 256}, SIZES["small"], SIZES["base"]],
    "rnn": [
        {"width": 256, "embedding_width": 128, "encoder_layers": 1, "decoder_layers": 1},
        {"width": 512, "embedding_width": 256, "encoder_layers": 2, "decoder_layers": 1},
        {"width": 1024, "embedding_width": 512, "encoder_layers": 2, "decoder_layers": 2},
    ],
}
LARGE_CORPUS, ALTERED_IN_LARGE = 15_000_000, 0.05  # So many tokens give enough altered pairs at this share.
HINTS = 0.15
RECOMBINED = 1.75  # Times the word dropout, which says how likely the run is to learn its corpus by heart.
WORDS_A_LANGUAGE = 30_000
TOKENS_WORTH_TUNING = 2_000_000  # A shorter run gains more from the time that the length penalty would take.
# A model needs all of its steps to learn to translate, unless its corpus and its run have so many tokens.
HINTS_CORPUS, HINTS_RUN = 5_000_000, 10_000_000
SHARING_CORPUS = 5_000_000  # Tokens. A larger corpus shows each piece often enough.
FEW_WORDS = 200  # So does a corpus of so few different words, and sharing would only blur them.
# A deep encoder repays its cost only with this many tokens in the corpus, and time to train on that many.
DEEP_CORPUS, DEEP_RUN, SHALLOW_LAYERS = 400_000, 3_000_000, 2
LONGEST_PLATEAU = 4000  # Steps. In a longer run the scores stand still until the rate falls.
FEWEST_VALID_PAIRS, MOST_VALID_PAIRS = 100, 2000  # For each pair of languages, and for all of several.
ENOUGH_VALID_PAIRS = 300
VALIDATION_SHARE = 0.05  # Of the pairs that a run trains on. Validating one costs about as much.
OTHER_ROUNDS = 4  # One before a fine-tuning's first step, and three for the fit of the confidence.
# The rate is a share of each tensor's size, so it suits any model.
LORA: Settings = {"optimizer": "scaled-adamw", "learning_rate": 0.02}
# Usual sustained speeds, for planning only: the schedule follows the clock, not this guess.
CPU_THREAD_FLOPS, GPU_FLOPS = 4e10, 4e12

# These leave a run what it is, so they may change when it resumes.
FREE_KEYS = (
    *BUDGET_KEYS,
    *("micro_batch_tokens", "gradient_checkpointing", "precision", "compile", "patience", "trackers"),
    *("data_name", "data_domain", "data_terms"),
)


def pick_recipe(settings: Settings, corpus: Corpus, flops: float, parent: Parent | None) -> Recipe:
    """Pick a new run's recipe for a machine of about `flops`. A fine-tuned model has its `parent`'s shape."""
    inherited = parent.inherited if parent else None
    refuse_contradictions(settings, inherited or {})
    lengths = estimated_lengths(corpus)
    tokens = max(1, int(lengths.sum()))
    if not recipe_of(settings).budget():
        settings = settings | {"max_epochs": min(40, max(5, round(2e8 / tokens)))}
    picked = dict(inherited or pick_shape(settings, tokens, flops))
    picked["max_tokens"] = max(picked.get("max_tokens", 0), 128 if np.percentile(lengths, 99) <= 100 else 256)
    picked["batch_tokens"] = pick_batch(recipe_of(picked | settings), tokens, len(corpus), flops)

    draft = recipe_of(picked | settings)
    planned = planned_tokens(draft, tokens, flops)
    epochs, steps = planned / tokens, planned / draft.batch_tokens
    picked |= pick_pace(draft, epochs, steps, parent)
    if {"format_version", "dropout"} <= settings.keys():  # A written-out recipe trains as it always has.
        picked.pop("word_dropout", None)
    picked |= {
        "warmup_steps": round(min(2000, max(20, steps / 30))),
        "validate_every": round(min(5000, max(20, min(1 / 8, 5 / epochs) * steps))),
    }
    if planned >= TOKENS_WORTH_TUNING:
        picked["length_penalty"] = "tuned"
    if draft.max_minutes:
        picked |= pick_validation(corpus, epochs, steps, picked["validate_every"])
    if draft.tokenizer == "bpe":
        if tokens >= LARGE_CORPUS:
            picked["augment"] = ALTERED_IN_LARGE
        if draft.architecture == "transformer" and tokens >= HINTS_CORPUS and planned >= HINTS_RUN:
            picked["hints"] = ALTERED_IN_LARGE
        elif parent and parent.backend.config.hints:
            picked["hints"] = HINTS
        if tokens < DEEP_CORPUS and draft.augment and len(corpus.by_languages()) == 1:
            picked["recombine"] = round(RECOMBINED * picked.get("word_dropout", 0), 2)
        if draft.architecture == "transformer" and not parent:
            picked["piece_sharing"] = tokens < SHARING_CORPUS and different_words(corpus) > FEW_WORDS
    if draft.lora_rank and "optimizer" not in settings:
        picked |= LORA
    if flops < GPU_FLOPS:
        picked["micro_batch_tokens"] = 3072  # Larger passes hold more padding, and fall out of a CPU's cache.
    return recipe_of(picked | settings)


def pick_batch(
    draft: Recipe, tokens: int, pairs: int, flops: float, parameters: int = 0, largest: int = 16_384
) -> int:
    """Small corpora and short runs need many updates more than they need exact ones."""
    if draft.batch_sentences:  # Then this is a guess to plan with, and no setting.
        return math.ceil(draft.batch_sentences * tokens / pairs)
    by_corpus = min(largest, batch_near(3 * math.sqrt(tokens)))
    planned = planned_tokens(replace(draft, batch_tokens=by_corpus), tokens, flops, parameters)
    return min(by_corpus, batch_near(0.8 * math.sqrt(planned)))


def pick_validation(corpus: Corpus, epochs: float, steps: float, every: int) -> Settings:
    """Keep validation to its share of a run's time: with fewer rounds first, and then with fewer pairs."""
    directions, affordable = len(corpus.by_languages()), VALIDATION_SHARE * epochs * len(corpus)
    rounds = min(steps / every, max(2, affordable / ENOUGH_VALID_PAIRS - OTHER_ROUNDS))
    pairs, picked = min(MOST_VALID_PAIRS, affordable / (rounds + OTHER_ROUNDS)), {}
    if rounds < steps / every:
        picked["validate_every"] = round(1.2 * steps / rounds)
    if directions > 1 or pairs < MOST_VALID_PAIRS:
        picked["max_valid_pairs"] = max(FEWEST_VALID_PAIRS, int(pairs / directions))
    return picked


def is_small_corpus_model(recipe: Recipe) -> bool:
    """Some picks were measured for this model alone."""
    return (recipe.architecture, recipe.optimizer, recipe.width) == ("transformer", "muon", 128)


def pick_pace(draft: Recipe, epochs: float, steps: float, parent: Parent | None) -> Settings:
    """Pick the learning rate, and what keeps the model from learning its corpus by heart."""
    rate = 7e-3 * math.sqrt(128 / draft.width) / (1 if draft.optimizer == "muon" else 2)
    twentieths = round(0.9 * math.log2(epochs))  # Of dropout: more, the more often a pair is seen.
    pace: Settings = {}
    if parent:  # A higher rate would wipe out what it knows.
        rate /= 4 if parent.knows_languages else 2
    elif is_small_corpus_model(draft):
        # It gains from a higher rate, held longer, and from decay and word dropout in place of some dropout.
        # Decay works step by step, so a short run needs more of it.
        rate, twentieths = 0.01, min(4, twentieths - 2)
        pace = {"schedule": "plateau" if steps < LONGEST_PLATEAU else "linear"}
        pace["word_dropout"] = twentieths / 20 if twentieths > 1 else 0.0
        pace["weight_decay"] = round(min(0.3, max(0.1, 10 / math.sqrt(steps))), 2)
    return pace | {"learning_rate": round(rate, 5), "dropout": min(6, max(1, twentieths)) / 20}


def refuse_contradictions(settings: Settings, inherited: Settings) -> None:
    asked = recipe_of(inherited | settings)
    for key, value in inherited.items():
        if key != "max_tokens" and getattr(asked, key) != value:
            raise HubmtError(
                f"{key} is set to {settings[key]}, but the --init-from model has {value}. "
                "Fine-tuning keeps the shape and the vocabulary, so leave that setting out."
            )
    refuse_inapplicable(settings, asked)
    refuse_mismatches(asked)
    if "pretrained" in (asked.architecture, asked.tokenizer) and not inherited:
        raise HubmtError("this recipe is for fine-tuning a pretrained model. Name that with --init-from.")
    if asked.lora_rank and not inherited:
        raise HubmtError("lora_rank is for fine-tuning. Name a model with --init-from, or leave it out.")
    if asked.tokenizer == "words" and asked.architecture == "transformer":
        raise HubmtError(
            "tokenizer = words does not apply to the transformer, which needs one vocabulary for both "
            "languages. Leave it out, or use --set architecture=rnn."
        )
    if asked.tokenizer == "words" and settings.get("tie_word_embeddings"):
        raise HubmtError(
            "tie_word_embeddings does not apply with tokenizer = words, which has two vocabularies. "
            "Use --set tie_word_embeddings=false."
        )
    if asked.tokenizer == "bpe" and asked.vocab_size < SMALLEST_VOCABULARY:
        raise HubmtError(
            f"vocab_size is {asked.vocab_size}, but a BPE holds every byte. "
            f"Give {SMALLEST_VOCABULARY} or more."
        )


def refuse_mismatches(recipe: Recipe) -> None:
    for key in ("lora_rank", "gradient_checkpointing"):
        if getattr(recipe, key) and recipe.architecture == "rnn":
            raise HubmtError(f"{key} does not apply to an RNN. Leave it out.")
        if getattr(recipe, key) and recipe.compile:
            raise HubmtError(f"{key} does not work with compile. Leave one of them out.")
    if recipe.lora_rank and recipe.piece_sharing:
        raise HubmtError(
            "piece_sharing trains the embeddings, which lora_rank freezes. Leave one of them out."
        )


def batch_near(tokens: float) -> int:
    return max(512, 2 ** round(math.log2(tokens)))


def estimated_lengths(corpus: Corpus) -> np.ndarray:
    """Guess the tokens on each pair's longer side from its bytes, because there is no vocabulary yet."""
    return np.maximum(*(corpus.measure(side, pc.binary_length) for side in SIDES)) / BYTES_A_TOKEN


def different_words(corpus: Corpus, pairs: int = 1000) -> int:
    """Count them on both sides of a sample."""
    sample = corpus.sample(pairs)
    return len({word for side in SIDES for text in sample.column(side) for word in text.split()})


def pick_shape(settings: Settings, tokens: int, flops: float) -> Settings:
    """Pick the largest shape that the corpus can feed and that the time allows five tokens a parameter."""
    asked = recipe_of(settings)
    steps = zip(VOCABULARY_STEPS.items(), SHAPES[asked.architecture], strict=True)
    is_tiny = (asked.architecture, asked.tokenizer, asked.width) == ("transformer", "bpe", 128)
    for (least_tokens, pieces), size in reversed(list(steps)):
        shape = size | {"vocab_size": pieces if tokens >= 50_000 else 2048}
        if is_tiny and not least_tokens and tokens < SHARING_CORPUS:
            shape["vocab_size"] *= 2  # Sharing teaches a rare piece too, and a whole word is learned sooner.
        if asked.tokenizer == "words":
            shape |= {"vocab_size": WORDS_A_LANGUAGE, "tie_word_embeddings": False}
        if least_tokens <= tokens:
            parameters = count_parameters(asdict(recipe_of(shape | settings)))
            affordable = 60 * (asked.max_minutes or 24 * 60) * flops / (6 * parameters)
            if affordable >= 5 * parameters:
                break
    if asked.architecture == "transformer" and (tokens < DEEP_CORPUS or affordable < DEEP_RUN):
        shape["encoder_layers"] = SHALLOW_LAYERS
    return shape


def planned_tokens(recipe: Recipe, tokens: int, flops: float, parameters: int = 0) -> float:
    operations = 6 * (parameters or count_parameters(asdict(recipe)))  # For one token.
    return min(
        (recipe.max_steps or math.inf) * recipe.batch_tokens,
        (recipe.max_epochs or math.inf) * tokens,
        (recipe.max_minutes or math.inf) * 60 * flops / operations,
    )


def recall_recipe(stored: Recipe, settings: Settings, folder: str) -> Recipe:
    """Make the changes that a resumed run may take. A new budget replaces the whole of the old one."""
    known = stored.applicable()
    for key, value in settings.items():
        if key not in FREE_KEYS and value != known.get(key, value):
            raise HubmtError(
                f"{folder} holds a run with {key} = {getattr(stored, key)}, not {value}. "
                "Leave that setting out to resume it, or give another --output-dir."
            )
    refuse_inapplicable(settings, stored)
    changed = replace(stored, **{key: value for key, value in settings.items() if key in known})
    refuse_mismatches(changed)
    return changed.with_budget(recipe_of(settings).budget() or stored.budget())
