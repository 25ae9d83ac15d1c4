"""From the user's request to everything that a run needs, checked before anything is written."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from accelerate import Accelerator
from datasets import Dataset
from transformers import PreTrainedTokenizerFast

from hubmt.corpus.pairs import Pairs
from hubmt.corpus.reader import CorpusPath, fingerprint, read_corpora, read_corpus
from hubmt.corpus.split import hold_out
from hubmt.loading import find_model, read_model_and_tokenizer, read_tokenizer
from hubmt.messages import count, say
from hubmt.modeling.modeling_seq2seq import Seq2SeqModel
from hubmt.scoring.metrics import Scorer
from hubmt.training.defaults import pick_recipe, recall_recipe
from hubmt.training.folder import RunFolder
from hubmt.training.hardware import claim_cpu_cores, make_accelerator, rough_flops
from hubmt.training.identity import fixed_settings, public_name, same_run, unedited_recipe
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
    valid = (
        read_corpus(request.valid, request.source_lang, request.target_lang)
        if request.valid is not None
        else None
    )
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
        recipe = recall_recipe(unedited_recipe(folder, record), request.settings, str(folder.path))
        tokenizer = read_tokenizer(folder.path)
    else:
        if request.init_from is not None:
            parent, tokenizer = read_model_and_tokenizer(find_model(request.init_from))
            inherited = inherited_settings(parent.config, tokenizer)
            warn_of_poor_fit(tokenizer, corpus, request.init_from)
        record["inherited_data"] = parent.config.training_data if parent else []
        used = first_pairs(corpus, request.settings.get("max_pairs"))
        recipe = pick_recipe(request.settings, used, rough_flops(), inherited)
        record["fixed_settings"] = fixed_settings(recipe)
    scorer = Scorer(request.target_lang, "lowercase" if recipe.lowercase else "raw", recipe.bleu_tokenizer)
    accelerator = make_accelerator(recipe, folder.path / "logs")

    corpus, valid = divide(corpus, valid, recipe)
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
    text = train_pairs, valid_pairs, valid
    return Run(folder, resumed, recipe, record, accelerator, model, tokenizer, *text, scorer)


def divide(corpus: Dataset, valid: Dataset | None, recipe: Recipe) -> tuple[Dataset, Dataset]:
    """The pairs to train on, and those to validate on."""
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
    return corpus, valid


def first_pairs(corpus: Dataset, most: int | None) -> Dataset:
    return corpus.take(most) if most and most < len(corpus) else corpus
