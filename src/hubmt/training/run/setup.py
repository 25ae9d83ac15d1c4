"""From the user's request to everything that a run needs, checked before anything is written."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from accelerate import Accelerator
from transformers import PreTrainedTokenizerFast

from hubmt.corpus.encode.pairs import Pairs
from hubmt.corpus.options import CorpusPath, ReadOptions
from hubmt.corpus.overlap import count_seen, read_sources
from hubmt.corpus.reader import read_corpora, read_corpus
from hubmt.corpus.split import hold_out
from hubmt.corpus.store import Corpus
from hubmt.languages import shortest_code
from hubmt.loading.classes import read_model_and_tokenizer, read_tokenizer
from hubmt.loading.folders import find_model, read_generation
from hubmt.messages import HubmtError, count, say
from hubmt.modeling.modeling_seq2seq import Seq2SeqModel
from hubmt.modeling.text_orthography import learn_orthography, orthography_of
from hubmt.scoring.metrics import Scorer
from hubmt.training.data.examples import EXAMPLE_SAMPLE, compose_examples
from hubmt.training.data.mixture import KINDS, Mixture
from hubmt.training.data.provenance import describe_data, describe_other
from hubmt.training.data.text import (
    VOCABULARY_SAMPLE,
    encode_training,
    encode_validation,
    new_tokenizer,
    warn_of_poor_fit,
)
from hubmt.training.recipe.defaults import pick_recipe, recall_recipe
from hubmt.training.recipe.networks import inherited_settings, new_model, parameters_by_component
from hubmt.training.recipe.settings import Recipe, Settings, recipe_of
from hubmt.training.run.folder import RunFolder
from hubmt.training.run.hardware import claim_cpu_cores, make_accelerator, rough_flops
from hubmt.training.run.identity import fixed_settings, public_name, same_run, unedited_recipe


@dataclass(frozen=True)
class Request:
    train: Sequence[CorpusPath]
    valid: CorpusPath | None
    options: ReadOptions
    settings: Settings
    init_from: str | os.PathLike[str] | None = None
    vocabulary_from: CorpusPath | None = None
    others: Mapping[str, Sequence[CorpusPath]] = field(default_factory=dict)  # By a key of `mixture.KINDS`.


@dataclass(frozen=True)
class Run:
    folder: RunFolder
    resumed: bool
    recipe: Recipe
    record: dict[str, Any]  # run.json: what the run is, and later how it went.
    accelerator: Accelerator
    model: Seq2SeqModel
    tokenizer: PreTrainedTokenizerFast
    mixture: Mixture
    train_pairs: Pairs  # Those of the whole mixture.
    valid_pairs: Pairs
    valid_corpus: Corpus
    sources: np.ndarray  # The key of each source that these weights have been trained on.
    scorer: Scorer


def set_up(request: Request, folder: RunFolder) -> Run:
    """Every process does all of this and comes to the same result, so none waits for another."""
    claim_cpu_cores()
    resumed = folder.holds_a_run()
    options = request.options
    if request.vocabulary_from is not None and request.init_from is not None:
        raise HubmtError("fine-tuning keeps the vocabulary of --init-from. Leave out --vocabulary-from.")
    corpus = read_corpora(request.train, options)
    valid = None if request.valid is None else read_corpus(request.valid, options, "valid")
    wording = None if request.vocabulary_from is None else read_corpus(request.vocabulary_from, options)
    others = {kind: read_corpora(corpora, options) for kind, corpora in request.others.items()}
    languages = {"source_lang": options.source_lang, "target_lang": options.target_lang}
    record: dict[str, Any] = languages | {
        "train_sha256": corpus.fingerprint,
        "valid_sha256": valid and valid.fingerprint,
        "vocabulary_sha256": wording and wording.fingerprint,
        **{f"{kind}_sha256": others[kind].fingerprint if kind in others else None for kind in KINDS},
        "init_from": public_name(request.init_from) if request.init_from else None,
    }
    parent = tokenizer = inherited = earlier_sources = None
    if resumed:
        record = same_run(record, folder)
        if folder.weights.exists():  # A slip in editing this file must not cost the best weights.
            read_generation(folder.path)
        recipe = recall_recipe(unedited_recipe(folder, record), request.settings, str(folder.path))
        tokenizer, earlier_sources = read_tokenizer(folder.path), read_sources(folder.path)
    else:
        if request.init_from is not None:
            origin = find_model(request.init_from)
            parent, tokenizer = read_model_and_tokenizer(origin)
            earlier_sources = read_sources(origin)
            inherited = inherited_settings(parent.config, tokenizer)
            warn_of_poor_fit(tokenizer, corpus, request.init_from)
        record["inherited_data"] = parent.config.training_data if parent else []
        used = corpus.first(request.settings.get("max_pairs")).sample(request.settings.get("sample_pairs"))
        epoch = Mixture(used, others, recipe_of(request.settings), None).typical_epoch()
        recipe = pick_recipe(request.settings, epoch, rough_flops(), inherited)
        record["fixed_settings"] = fixed_settings(recipe)
    scorer = Scorer(options.target_lang, "lowercase" if recipe.loses_case else "raw", recipe.bleu_tokenizer)
    accelerator = make_accelerator(recipe, folder.path / "logs")

    corpus, valid = divide(corpus, valid, recipe)
    mixture = Mixture(corpus, others, recipe, valid)
    if tokenizer is None:
        tokenizer = new_tokenizer(wording or mixture.typical_epoch().sample(VOCABULARY_SAMPLE), recipe)
    tokenizer.model_max_length = recipe.max_tokens
    train_pairs = encode_training(mixture, tokenizer, recipe.max_tokens)
    valid_pairs = encode_validation(valid, tokenizer, recipe.max_tokens)
    own, *rest = (share.count(train_pairs.rows) for share in mixture.shares)
    sources = mixture.corpus.measure("key")
    if earlier_sources is not None:
        sources = earlier_sources if resumed else np.concatenate([earlier_sources, sources])
    record |= {
        "valid_seen": count_seen(valid.measure("key"), sources),
        "train_pairs": own,
        "too_long": train_pairs.too_long,
        "valid_pairs": len(valid),
    }

    if "examples" not in record:
        known = np.concatenate([sources, valid.measure("key")])
        record["examples"] = compose_examples(corpus.sample(EXAMPLE_SAMPLE).column("source"), known)

    if not resumed:
        sample = mixture.typical_epoch().sample(EXAMPLE_SAMPLE)
        orthography = learn_orthography(sample.column("source"), sample.column("target"))
        if parent is not None:
            orthography = (
                orthography_of(parent.config, getattr(tokenizer, "source", tokenizer).backend_tokenizer)
                | orthography
            )
        record["orthography"] = asdict(orthography)

    data = [
        *(describe_other(request.others[kind], n, kind) for kind, n in zip(others, rest, strict=True)),
        describe_data(request.train, own, recipe) | {"examples": record["examples"]},
    ]
    history = {"training_data": [*record["inherited_data"], *data], "stand_ins": recipe.augment > 0}
    writing = {
        "orthography": record.get("orthography"),
        "base_langs": list(map(shortest_code, options.languages)),
    }
    model = new_model(recipe, tokenizer, **languages, **history, **writing)
    if parent is not None:
        model.load_state_dict(parent.state_dict())
    record |= {"parameters": model.num_parameters(), "components": parameters_by_component(model)}
    text = mixture, train_pairs, valid_pairs, valid, sources
    return Run(folder, resumed, recipe, record, accelerator, model, tokenizer, *text, scorer)


def divide(corpus: Corpus, valid: Corpus | None, recipe: Recipe) -> tuple[Corpus, Corpus]:
    """The pairs to train on, and those to validate on."""
    if recipe.max_pairs and recipe.max_pairs < len(corpus):
        say(
            f"note: only the first {count(recipe.max_pairs, 'pair')} of {len(corpus):,} are used (max_pairs)."
        )
    corpus = corpus.first(recipe.max_pairs)
    if valid is not None and recipe.valid_share:
        say("note: --valid is given, so no pairs are held out (valid_share).")
    if valid is None:
        corpus, valid = hold_out(corpus, recipe.seed, recipe.valid_share)
        say(f"No --valid: {count(len(valid), 'pair')} held out, and their sources removed from training.")
    # Drawn last, so that runs on samples of different sizes share their validation pairs.
    return corpus.sample(recipe.sample_pairs, recipe.seed), valid
