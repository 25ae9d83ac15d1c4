"""Turn the user's request into the parts of a run, and check them before anything is written."""

import time
from dataclasses import asdict
from typing import Any, NamedTuple, cast

import numpy as np
import torch
from accelerate import Accelerator

from hubmt.corpus.overlap import count_seen, read_sources
from hubmt.corpus.split import hold_out
from hubmt.corpus.store import Corpus
from hubmt.families import Family, NewText, Parent, Tokenizer
from hubmt.families.own import OWN
from hubmt.languages import shortest_code
from hubmt.loading.classes import read_family, read_model_and_tokenizer, read_tokenizer, stored_family
from hubmt.loading.configs import read_generation
from hubmt.loading.folders import find_model
from hubmt.messages import count, say
from hubmt.modeling.text_orthography import Orthography, learn_orthography
from hubmt.scoring.metrics import Scorer
from hubmt.training.data.examples import EXAMPLE_SAMPLE, compose_examples
from hubmt.training.data.mixture import DISTILLED, Mixture
from hubmt.training.data.provenance import describe_data, describe_distilled, public_name
from hubmt.training.data.teacher import Teacher
from hubmt.training.data.text import VOCABULARY_SAMPLE, TrainingText, encode_pairs, new_tokenizer, sample_text
from hubmt.training.recipe.defaults import FREE_KEYS, pick_recipe, recall_recipe, refuse_contradictions
from hubmt.training.recipe.fine_tuning import pick_fine_tuning
from hubmt.training.recipe.settings import Recipe, recipe_of
from hubmt.training.run.folder import RunFolder
from hubmt.training.run.hardware import claim_cpu_cores, free_memory, make_accelerator, rough_flops
from hubmt.training.run.identity import require_same_run, unedited_recipe
from hubmt.training.run.records import Identity, RunRecord, as_json
from hubmt.training.run.request import Corpora, Request, distil, extra_pairs, read_request
from hubmt.training.run.validation import Validator, set_length_penalty


class Start(NamedTuple):
    """A run starts from its own folder, from an --init-from model, or from nothing."""

    recipe: Recipe
    record: RunRecord
    family: Family
    tokenizer: Tokenizer | None
    sources: np.ndarray | None  # The key of each source that the weights have been trained on.
    parent: Parent | None = None


class Run(NamedTuple):
    """The job hands each of these parts to the code that needs it."""

    resumed: bool
    recipe: Recipe
    record: RunRecord
    accelerator: Accelerator
    family: Family
    model: Any
    text: TrainingText
    validator: Validator
    teaching_seconds: float  # They are not taken from the budget.


def set_up(request: Request, folder: RunFolder) -> Run:
    """Every process does all of this and comes to the same result, so none waits for another."""
    claim_cpu_cores()
    resumed = folder.holds_a_run()
    teacher = None if request.teacher is None else Teacher(request.teacher, request.options)
    corpora, identity = read_request(request, teacher)
    start = resume(request, identity, folder) if resumed else None
    teaching_seconds = 0.0
    if teacher:
        if not (start or request.init_from):  # Better now than after the teacher's hours.
            refuse_contradictions(request.settings, {})
        began = time.monotonic()
        corpora |= distil(teacher, corpora, start.recipe if start else recipe_of(request.settings))
        teaching_seconds = time.monotonic() - began
    if start is None:
        start = begin(request, identity, corpora)
        folder.require_room_for(start.family)
    recipe, record, family = start.recipe, start.record, start.family
    scorer = Scorer(record.target_lang, "lowercase" if recipe.loses_case else "raw", recipe.bleu_tokenizer)
    accelerator = make_accelerator(recipe, folder.path / "logs", family.fits_fp16)
    own, valid = split_validation(corpora["train"], corpora.get("valid"), recipe)
    text = prepare_text(Mixture(own, extra_pairs(corpora), recipe, valid), corpora.get("vocabulary"), start)
    if len(valid) > len(valid := valid.sample(recipe.max_valid_pairs)):
        say(f"note: to save time, validation uses {count(len(valid), 'pair')} (max_valid_pairs).")
    valid_pairs = encode_pairs(Mixture(valid, {}, recipe, None), family, text.tokenizer, "validation")
    validator = Validator(valid, valid_pairs, family, text.tokenizer, scorer, recipe)
    record_text(record, text, valid)
    if not resumed:
        record.orthography = find_orthography(text, start.parent)
    model = build_model(request, start, text, teacher)
    record.parameters, record.components = model.num_parameters(), family.parameters_by_component(model)
    return Run(resumed, recipe, record, accelerator, family, model, text, validator, teaching_seconds)


def resume(request: Request, identity: Identity, folder: RunFolder) -> Start:
    require_same_run(identity, record := folder.read_record(), folder)
    if folder.weights.exists():  # A slip in editing this file must not cost the best weights.
        read_generation(folder.path)
    recipe = recall_recipe(unedited_recipe(folder, record), request.settings, str(folder.path))
    family = stored_family(record.family)
    return Start(recipe, record, family, read_tokenizer(folder.path, family), read_sources(folder.path))


def begin(request: Request, identity: Identity, corpora: Corpora) -> Start:
    asked = recipe_of(request.settings)
    own = corpora["train"].first(asked.max_pairs).sample(asked.sample_pairs)
    epoch = Mixture(own, extra_pairs(corpora), asked, None).typical_epoch()
    parent, sources = (None, None) if request.init_from is None else open_parent(request, corpora)
    if parent and parent.usual:
        recipe = pick_fine_tuning(request.settings, epoch, rough_flops(), parent)
    else:
        recipe = pick_recipe(request.settings, epoch, rough_flops(), parent and parent.inherited)
    family, uncounted = parent.family if parent else OWN, cast(Any, None)  # `set_up` counts these later.
    record = RunRecord(
        **asdict(identity),
        inherited_data=parent.training_data if parent else [],
        fixed_settings={key: value for key, value in recipe.applicable().items() if key not in FREE_KEYS},
        **dict.fromkeys(("train_pairs", "too_long", "valid_pairs", "valid_seen", "parameters"), uncounted),
        family=family.stored,
        components={},
        hardware=[],
    )
    return Start(recipe, record, family, parent and parent.tokenizer, sources, parent)


def open_parent(request: Request, corpora: Corpora) -> tuple[Parent, np.ndarray | None]:
    """Return the --init-from model as it is adapted to the corpora, and the sources that it has seen."""
    family = read_family(origin := find_model(name := request.init_from or ""))
    family.require_memory(name, free_memory(), request.settings)
    pairs = Corpus.joined([corpus for kind, corpus in corpora.items() if kind != "source_text"])
    text = NewText(request.options.languages, pairs.sentences, sample_text(corpora["train"]))
    model, tokenizer = read_model_and_tokenizer(origin, family)
    return family.adapt(name, model, tokenizer, text, request.settings), read_sources(origin)


def prepare_text(mixture: Mixture, basis: Corpus | None, start: Start) -> TrainingText:
    """Encode the mixture. A new vocabulary is learned on `basis`, or else on a typical epoch."""
    if (tokenizer := start.tokenizer) is None:
        tokenizer = new_tokenizer(basis or mixture.typical_epoch().sample(VOCABULARY_SAMPLE), start.recipe)
    tokenizer.model_max_length = start.recipe.max_tokens
    sources = mixture.corpus.measure("key")
    if start.sources is not None:  # A resumed run's own are among them already.
        sources = start.sources if start.parent is None else np.concatenate([start.sources, sources])
    pairs = encode_pairs(mixture, start.family, tokenizer, "training")
    return TrainingText(mixture, tokenizer, pairs, sources)


def record_text(record: RunRecord, text: TrainingText, valid: Corpus) -> None:
    own, valid_keys = text.mixture.corpora["train"], valid.measure("key")
    record.train_pairs, record.too_long = text.count("train"), text.pairs.too_long
    record.valid_pairs, record.valid_seen = len(valid), count_seen(valid_keys, text.sources)
    if record.examples is None:
        known = np.concatenate([text.sources, valid_keys])
        record.examples = compose_examples(own.sample(EXAMPLE_SAMPLE).column("source"), known)


def find_orthography(text: TrainingText, parent: Parent | None) -> Orthography:
    learned = learn_orthography(*sample_text(text.mixture.typical_epoch(), EXAMPLE_SAMPLE).values())
    return learned if parent is None else parent.orthography | learned


def build_model(request: Request, start: Start, text: TrainingText, teacher: Teacher | None) -> Any:
    recipe, record, paths = start.recipe, start.record, {"train": request.train, **request.others}
    own, *others = (describe_data(paths[kind], text.count(kind), kind, recipe) for kind in paths)
    if teacher:
        names = ", ".join(map(public_name, [*request.train, *request.source_text]))
        distilled = describe_distilled(names, text.count(DISTILLED if request.train else "train"), teacher)
        own, others = (own, [*others, distilled]) if request.train else (distilled, others)
    torch.manual_seed(recipe.seed)
    model = start.family.new_model(
        asdict(recipe),
        text.tokenizer,
        source_lang=record.source_lang,
        target_lang=record.target_lang,
        base_langs=list(map(shortest_code, request.options.languages)),
        training_data=[
            *record.inherited_data,
            *map(as_json, others),
            as_json(own) | {"examples": record.examples},
        ],
        orthography=record.orthography and asdict(record.orthography),
    )
    if recipe.length_penalty not in ("tuned", 1):
        set_length_penalty(model.generation_config, float(recipe.length_penalty))
    if start.parent is not None:
        model.load_state_dict(start.parent.weights)
    return model


def split_validation(corpus: Corpus, valid: Corpus | None, recipe: Recipe) -> tuple[Corpus, Corpus]:
    """Return the pairs to train on, and those to validate on."""
    if recipe.max_pairs and recipe.max_pairs < len(corpus):
        first = count(recipe.max_pairs, "pair")
        say(f"note: only the first {first} of {len(corpus):,} are used (max_pairs).")
    corpus = corpus.first(recipe.max_pairs)
    if valid is not None and recipe.valid_share:
        say("note: --valid is given, so no pairs are held out (valid_share).")
    if valid is None:
        corpus, valid = hold_out(corpus, recipe.seed, recipe.valid_share)
        say(f"No --valid: {count(len(valid), 'pair')} held out, and their sources removed from training.")
    # Drawn last, so that runs on samples of different sizes share their validation pairs.
    return corpus.sample(recipe.sample_pairs, recipe.seed), valid
