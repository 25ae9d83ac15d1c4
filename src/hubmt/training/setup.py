"""From the user's request to everything that a run needs, checked before anything is written."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from datasets import Dataset
from transformers import GenerationConfig

from hubmt.corpus.reader import CorpusPath, fingerprint, read_corpora, read_corpus, sentences
from hubmt.corpus.split import hold_out
from hubmt.corpus.vocabulary import learn_tokenizer, pieces_needed
from hubmt.loading import find_model, read_model, read_tokenizer
from hubmt.messages import HubmtError, count, say
from hubmt.modeling.configuration_transformer import HubmtTransformerConfig
from hubmt.modeling.modeling_transformer import HubmtTransformer
from hubmt.tokenization.tokenization_bpe import HubmtTokenizer
from hubmt.training.batches import Pairs
from hubmt.training.defaults import pick_recipe, recall_recipe
from hubmt.training.folder import RunFolder
from hubmt.training.hardware import claim_cpu_cores, make_accelerator, rough_flops
from hubmt.training.recipe import SHAPE_KEYS, Recipe, Settings

POOR_FIT = 1.5  # Pieces needed, over those of a vocabulary made for the corpus.


@dataclass(frozen=True)
class Request:
    train: Sequence[CorpusPath]
    valid: CorpusPath | None
    source_lang: str
    target_lang: str
    settings: Settings
    init_from: str | os.PathLike[str] | None


@dataclass(frozen=True)
class Run:
    folder: RunFolder
    resumed: bool
    recipe: Recipe
    record: dict[str, Any]  # run.json: what the run is, and later how it went.
    accelerator: Accelerator
    model: HubmtTransformer
    tokenizer: HubmtTokenizer
    train_pairs: Pairs
    valid_pairs: Pairs
    valid_corpus: Dataset


def set_up(request: Request, folder: RunFolder) -> Run:
    """Every process does all of this and comes to the same result, so none waits for another."""
    claim_cpu_cores()
    resumed = folder.holds_a_run()
    corpus = read_corpora(request.train, request.source_lang, request.target_lang)
    valid = read_corpus(request.valid, request.source_lang, request.target_lang) if request.valid else None
    record: dict[str, Any] = {
        "source_lang": request.source_lang,
        "target_lang": request.target_lang,
        "train_sha256": fingerprint(corpus),
        "valid_sha256": None if valid is None else fingerprint(valid),
        "init_from": public_name(request.init_from) if request.init_from else None,
    }
    parent = tokenizer = None
    if resumed:
        record = same_run(record, folder)
        recipe = recall_recipe(folder.read_recipe(), request.settings, str(folder.path))
        tokenizer = read_tokenizer(folder.path)
    else:
        if request.init_from:
            source = find_model(request.init_from)
            parent, tokenizer = read_model(source), read_tokenizer(source)
            warn_of_poor_fit(tokenizer, corpus, request)
        record["inherited_data"] = parent.config.training_data if parent else []
        recipe = pick_recipe(request.settings, corpus, rough_flops(), parent.config if parent else None)
    accelerator = make_accelerator(recipe, folder.path / "logs")

    if valid is None:
        corpus, valid = hold_out(corpus, recipe.seed)
        say(f"No --valid: {count(len(valid), 'pair')} held out, and their sources removed from training.")
    if tokenizer is None:
        tokenizer = new_tokenizer(corpus, recipe.vocab_size)
    tokenizer.model_max_length = recipe.max_tokens
    train_pairs = encode(corpus, tokenizer, recipe.max_tokens, "training", "left out")
    valid_pairs = encode(
        valid, tokenizer, recipe.max_tokens, "validation", "left out of the loss, not the scores"
    )
    record |= {
        "train_pairs": len(train_pairs.rows),
        "too_long": train_pairs.too_long,
        "valid_pairs": len(valid),
    }

    data = {
        "name": recipe.data_name or ", ".join(map(public_name, request.train)),
        "pairs": len(train_pairs.rows),
        "domain": recipe.data_domain,
        "terms": recipe.data_terms,
    }
    model = new_model(recipe, tokenizer, request, [*record["inherited_data"], data])
    if parent is not None:
        model.load_state_dict(parent.state_dict())
    record["parameters"] = model.num_parameters()
    return Run(
        folder, resumed, recipe, record, accelerator, model, tokenizer, train_pairs, valid_pairs, valid
    )


def public_name(location: str | os.PathLike[str]) -> str:
    """A name for records that get published: the last part of a path, so no local folders show."""
    return Path(os.path.abspath(location)).name  # noqa: PTH100 (`resolve` would follow links)


def same_run(asked: dict[str, Any], folder: RunFolder) -> dict[str, Any]:
    """The stored record, if it describes the run that was asked for."""
    stored = folder.read_record()
    asked = asked | {"init_from": asked["init_from"] or stored["init_from"]}
    differences = {
        "source_lang": f"from the language {stored['source_lang']}",
        "target_lang": f"into the language {stored['target_lang']}",
        "train_sha256": "on a different training corpus",
        "valid_sha256": "with a different validation corpus" if stored["valid_sha256"] else "without --valid",
        "init_from": f"started from {stored['init_from'] or 'scratch'}, not from {asked['init_from']}",
    }
    for key, difference in differences.items():
        if asked[key] != stored[key]:
            raise HubmtError(
                f"{folder.path} holds a run {difference}. Repeat that run's flags to resume it, "
                "or give another --output-dir."
            )
    return stored


def warn_of_poor_fit(tokenizer: HubmtTokenizer, corpus: Dataset, request: Request) -> None:
    for side, ratio in pieces_needed(tokenizer, corpus).items():
        if ratio >= POOR_FIT:
            say(
                f"warning: the vocabulary of {request.init_from} fits the {side} text badly: it needs "
                f"{ratio:.1f} times the pieces of one made for it. Training from scratch may do better."
            )


def new_tokenizer(corpus: Dataset, vocab_size: int) -> HubmtTokenizer:
    tokenizer = learn_tokenizer(chain(sentences(corpus, "source"), sentences(corpus, "target")), vocab_size)
    if len(tokenizer) < vocab_size:
        say(
            f"note: the corpus is too small for {vocab_size:,} pieces. The vocabulary has {len(tokenizer):,}."
        )
    return tokenizer


def encode(corpus: Dataset, tokenizer: HubmtTokenizer, max_tokens: int, role: str, fate: str) -> Pairs:
    pairs = Pairs(corpus, tokenizer, max_tokens)
    if len(pairs.rows) == 0:
        raise HubmtError(
            f"every {role} pair is longer than {max_tokens} tokens. "
            "Put one sentence on each line, or raise the limit with --set max_tokens=N."
        )
    if pairs.too_long:
        say(
            f"note: {count(pairs.too_long, f'{role} pair')} of {len(corpus):,} over the limit of "
            f"{max_tokens} tokens (max_tokens): {fate}."
        )
    return pairs


def new_model(
    recipe: Recipe, tokenizer: HubmtTokenizer, request: Request, training_data: list[dict[str, Any]]
) -> HubmtTransformer:
    special_ids = {key: getattr(tokenizer, key) for key in ("pad_token_id", "bos_token_id", "eos_token_id")}
    config = HubmtTransformerConfig(
        **{key: getattr(recipe, key) for key in (*SHAPE_KEYS, "dropout", "max_tokens")},
        **special_ids,
        vocab_size=len(tokenizer),
        source_lang=request.source_lang,
        target_lang=request.target_lang,
        training_data=training_data,
    )
    torch.manual_seed(recipe.seed)
    model = HubmtTransformer(config)
    model.generation_config = GenerationConfig(
        **special_ids,
        decoder_start_token_id=tokenizer.bos_token_id,
        max_length=recipe.max_tokens + 1,  # `generate` counts the start token.
    )
    return model
