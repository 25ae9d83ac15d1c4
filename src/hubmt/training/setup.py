"""From the user's request to everything that a run needs, checked before anything is written."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from accelerate import Accelerator
from datasets import Dataset
from transformers import PreTrainedTokenizerFast

from hubmt.corpus.pairs import Pairs
from hubmt.corpus.reader import CorpusPath, fingerprint, read_corpora, read_corpus
from hubmt.corpus.split import hold_out
from hubmt.loading import find_model, read_model, read_tokenizer
from hubmt.messages import HubmtError, count, say
from hubmt.modeling.modeling_seq2seq import Seq2SeqModel
from hubmt.scoring.metrics import Scorer
from hubmt.training.defaults import pick_recipe, recall_recipe
from hubmt.training.folder import RunFolder
from hubmt.training.hardware import claim_cpu_cores, make_accelerator, rough_flops
from hubmt.training.networks import inherited_settings, new_model, parameters_by_component
from hubmt.training.recipe import Recipe, Settings
from hubmt.training.text import encode, new_tokenizer, warn_of_poor_fit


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
    model: Seq2SeqModel
    tokenizer: PreTrainedTokenizerFast
    train_pairs: Pairs
    valid_pairs: Pairs
    valid_corpus: Dataset
    scorer: Scorer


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
    parent = tokenizer = inherited = None
    if resumed:
        record = same_run(record, folder)
        recipe = recall_recipe(folder.read_recipe(), request.settings, str(folder.path))
        tokenizer = read_tokenizer(folder.path)
    else:
        if request.init_from:
            source = find_model(request.init_from)
            parent, tokenizer = read_model(source), read_tokenizer(source)
            inherited = inherited_settings(parent.config, tokenizer)
            warn_of_poor_fit(tokenizer, corpus, request.init_from)
        record["inherited_data"] = parent.config.training_data if parent else []
        used = first_pairs(corpus, request.settings.get("max_pairs"))
        recipe = pick_recipe(request.settings, used, rough_flops(), inherited)
    scorer = Scorer(request.target_lang, "lowercase" if recipe.lowercase else "raw", recipe.bleu_tokenizer)
    accelerator = make_accelerator(recipe, folder.path / "logs")

    if recipe.max_pairs and recipe.max_pairs < len(corpus):
        say(
            f"note: only the first {count(recipe.max_pairs, 'pair')} of {len(corpus):,} are used (max_pairs)."
        )
    corpus = first_pairs(corpus, recipe.max_pairs)
    if valid is not None and recipe.valid_share:
        say("note: --valid is given, so no pairs are held out (valid_share).")
    if valid is None:
        corpus, valid = hold_out(corpus, recipe.seed, recipe.valid_share)
        say(f"No --valid: {count(len(valid), 'pair')} held out, and their sources removed from training.")
    if tokenizer is None:
        tokenizer = new_tokenizer(corpus, recipe)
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
    languages = {"source_lang": request.source_lang, "target_lang": request.target_lang}
    model = new_model(recipe, tokenizer, **languages, training_data=[*record["inherited_data"], data])
    if parent is not None:
        model.load_state_dict(parent.state_dict())
    record |= {"parameters": model.num_parameters(), "components": parameters_by_component(model)}
    return Run(
        folder,
        resumed,
        recipe,
        record,
        accelerator,
        model,
        tokenizer,
        train_pairs,
        valid_pairs,
        valid,
        scorer,
    )


def first_pairs(corpus: Dataset, most: int | None) -> Dataset:
    return corpus.take(most) if most and most < len(corpus) else corpus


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
