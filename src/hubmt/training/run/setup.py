"""Turn the user's request into the parts of a run, and check them before anything is written."""

import time
from dataclasses import asdict
from functools import reduce
from operator import or_
from typing import Any, NamedTuple, cast

import numpy as np
import torch
from accelerate import Accelerator

from hubmt.corpus.overlap import count_seen, read_sources
from hubmt.corpus.spelling import report_spelling
from hubmt.corpus.store import Corpus
from hubmt.families import Family, NewText, Parent, Tokenizer
from hubmt.families.own import OWN
from hubmt.families.own_languages import with_tags
from hubmt.families.own_spellings import find_spellings
from hubmt.languages import shortest_code
from hubmt.loading.configs import credited, read_generation, read_license
from hubmt.loading.folders import find_model
from hubmt.loading.pytorch import open_backend, read_family, read_tokenizer, stored_family
from hubmt.messages import HubmtError, count, say
from hubmt.published_models import suggestion
from hubmt.text.orthography import learn_orthography, orthography_of
from hubmt.training.data.meanings import find_meanings
from hubmt.training.data.mixture import DISTILLED, Mixture
from hubmt.training.data.provenance import describe_data, describe_distilled
from hubmt.training.data.teacher import Teacher
from hubmt.training.data.text import (
    VOCABULARY_SAMPLE,
    TrainingText,
    encode_pairs,
    find_signs,
    new_tokenizer,
    sample_text,
)
from hubmt.training.recipe.defaults import FREE_KEYS, pick_recipe, recall_recipe, refuse_contradictions
from hubmt.training.recipe.fine_tuning import pick_fine_tuning
from hubmt.training.recipe.settings import Recipe, recipe_of
from hubmt.training.run.back_translation import (
    REVERSE_SHARE,
    RunJob,
    back_translate,
    open_reverse,
    train_reverse,
)
from hubmt.training.run.folder import RunFolder
from hubmt.training.run.hardware import claim_cpu_cores, free_memory, make_accelerator, rough_flops, use_cpu
from hubmt.training.run.identity import require_same_run, unedited_recipe
from hubmt.training.run.monitor import parameters_by_component
from hubmt.training.run.records import Identity, RunRecord, as_json
from hubmt.training.run.request import (
    UNTRANSLATED,
    Corpora,
    Request,
    distil,
    extra_pairs,
    identify,
    read_request,
    split_validation,
)
from hubmt.training.run.tuning import set_length_penalty
from hubmt.training.run.validation import Validator
from hubmt.training.step.induction import start_in_order
from hubmt.training.step.sharing import start_alike

ORTHOGRAPHY_SAMPLE = 20_000  # Pairs.
FEW_PAIRS = 20_000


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
    license: dict[str, str]  # That of the --init-from model's card, in a new run.
    teaching_seconds: float  # They are not taken from the budget.


def set_up(request: Request, folder: RunFolder, run_job: RunJob | None = None) -> Run:
    """Every process does all of this and comes to the same result, so none waits for another."""
    claim_cpu_cores()
    resumed = folder.holds_a_run()
    teacher = None if request.teacher is None else Teacher(request.teacher)
    corpora = request.corpora or read_request(request)
    identity = identify(request, corpora, teacher)
    start = resume(request, identity, folder) if resumed else None
    asked, began = start.recipe if start else recipe_of(request.settings), time.monotonic()
    if not (start or request.init_from):  # Better now than after a teacher's hours.
        refuse_contradictions(request.settings, {})
    elif not start and (teacher or request.target_text):
        read_family(find_model(request.init_from or ""))
    divide = not start or start.record.divides_text
    if teacher:
        corpora |= distil(teacher, corpora, asked, divide)
    reverse, unused = None, start and start.record.unused_target_text
    if request.target_text:
        if run_job and not resumed:
            unused = train_reverse(request, corpora, asked, folder.path, run_job)
        reverse = open_reverse(folder.path, start and start.record)
        corpora |= back_translate(reverse, corpora, asked, unused or [], divide)
    teaching_seconds = time.monotonic() - began
    if start is None:
        start = begin(request, identity, corpora)
        start.record.reverse_sha256 = reverse.fingerprint if reverse else None
        start.record.unused_target_text, start.record.divides_text = unused or None, True
        folder.require_room_for(start.family)
    recipe, record, family = start.recipe, start.record, start.family
    accelerator = make_accelerator(recipe, folder.path / "logs", family.fits_fp16)
    own, valid = split_validation(corpora, recipe)
    if not resumed and not request.corpora:
        report_spelling(own, valid)
        if not (start.parent or teacher):
            suggest_a_start(corpora["train"])
    text = prepare_text(Mixture(own, extra_pairs(corpora), recipe, valid), corpora.get("vocabulary"), start)
    used = valid.each(lambda part: part.sample(recipe.max_valid_pairs))
    if len(used) < len(valid):
        say(f"note: to save time, validation uses {count(len(used), 'pair')} (max_valid_pairs).")
    validator = Validator(used, family, text.tokenizer, recipe)
    record.train_pairs, record.too_long = text.count("train"), text.pairs.too_long
    record.valid_pairs, record.valid_seen = len(used), count_seen(used.column("source"), text.sources)
    if not resumed:
        record_orthography(record, text, start.parent)
    model = build_model(request, start, text, teacher)
    if text.spellings and recipe.architecture == "transformer" and not (resumed or start.parent):
        start_alike(model, text.spellings, find_meanings(text.pairs, len(text.tokenizer), recipe.width))
        if recipe.positions == "rotary":
            start_in_order(model)
    record.parameters, record.components = model.num_parameters(), parameters_by_component(model)
    return Run(
        resumed=resumed,
        recipe=recipe,
        record=record,
        accelerator=accelerator,
        family=family,
        model=model,
        text=text,
        validator=validator,
        license=read_license(find_model(request.init_from)) if request.init_from and not resumed else {},
        teaching_seconds=teaching_seconds,
    )


def suggest_a_start(corpus: Corpus) -> None:
    if len(corpus) < FEW_PAIRS:
        advice = suggestion(*corpus.languages[0], "--init-from")
        say(f"note: with {count(len(corpus), 'pair')}, fine-tuning usually does far better. {advice}")


def resume(request: Request, identity: Identity, folder: RunFolder) -> Start:
    require_same_run(identity, record := folder.read_record(), folder)
    if folder.weights.exists():  # A slip in editing this file must not cost the best weights.
        read_generation(folder.path)
    recipe = recall_recipe(unedited_recipe(folder, record), request.settings, str(folder.path))
    family, record.inherited_data = stored_family(record.family), credited(record.inherited_data, folder.path)
    return Start(recipe, record, family, read_tokenizer(folder.path, family), read_sources(folder.path))


def begin(request: Request, identity: Identity, corpora: Corpora) -> Start:
    asked = recipe_of(request.settings)
    own = corpora["train"].each(lambda part: part.first(asked.max_pairs).sample(asked.sample_pairs))
    epoch = Mixture(own, extra_pairs(corpora), asked, None).typical_epoch()
    settings, parent, sources = request.settings, None, None
    if request.init_from is not None:
        family = read_family(origin := find_model(request.init_from))
        settings = family.fit_memory(request.init_from, free_memory(), use_cpu(), settings) | settings
        parent = family.adapt(request.init_from, open_backend(origin, family), new_text(corpora), settings)
        sources = read_sources(origin)
    flops = rough_flops(asked) * (1 - REVERSE_SHARE if request.target_text else 1)
    if parent and parent.usual:  # It is a pretrained model.
        recipe = pick_fine_tuning(settings, epoch, flops, parent)
    else:
        recipe = pick_recipe(settings, epoch, flops, parent)
    if len(own.by_languages()) > 1 and recipe.tokenizer not in ("bpe", "pretrained"):
        raise HubmtError(f"tokenizer = {recipe.tokenizer} has no tags for languages. Use bpe, or one pair.")
    family, uncounted = parent.family if parent else OWN, cast(Any, None)  # `set_up` counts these later.
    record = RunRecord(
        **asdict(identity),
        inherited_data=parent.training_data if parent else [],
        fixed_settings={key: value for key, value in recipe.applicable().items() if key not in FREE_KEYS},
        **dict.fromkeys(("train_pairs", "too_long", "valid_pairs", "valid_seen", "parameters"), uncounted),
        family=family.stored,
        new_ids=parent.new_ids if parent and (parent.usual or recipe.lora_rank) else None,
        components={},
        hardware=[],
    )
    return Start(recipe, record, family, parent and parent.tokenizer, sources, parent)


def new_text(corpora: Corpora) -> NewText:
    pairs = Corpus.joined([corpus for kind, corpus in corpora.items() if kind not in UNTRANSLATED])
    own = corpora["train"]
    parts = own.by_languages()
    by_pair = [sample_text(part) for part in parts.values()] if len(parts) > 1 else []
    return NewText(list(parts), pairs.sentences, sample_text(own), find_signs(own), by_pair)


def prepare_text(mixture: Mixture, basis: Corpus | None, start: Start) -> TrainingText:
    """Encode the mixture. A new vocabulary is learned on `basis`, or else on a typical epoch."""
    if (tokenizer := start.tokenizer) is None:
        tokenizer = new_tokenizer(basis or mixture.typical_epoch().sample(VOCABULARY_SAMPLE), start.recipe)
        tokenizer = with_tags(tokenizer, list(mixture.corpus.by_languages()))
    tokenizer.model_max_length = start.recipe.max_tokens
    sources = mixture.corpus.measure("key")
    if start.sources is not None:  # A resumed run's own are among them already.
        sources = start.sources if start.parent is None else np.concatenate([start.sources, sources])
    pairs = encode_pairs(mixture, start.family, tokenizer, "training")
    spellings = find_spellings(tokenizer) if start.recipe.piece_sharing else None
    return TrainingText(mixture, tokenizer, pairs, sources, spellings)


def record_orthography(record: RunRecord, text: TrainingText, parent: Parent | None) -> None:
    """A model with several pairs of languages has one for each, since each is written its own way."""
    parts = text.mixture.typical_epoch().by_languages()
    size = ORTHOGRAPHY_SAMPLE // min(4, len(parts))
    learned = {
        " ".join(pair): learn_orthography(*sample_text(part, size).values()) for pair, part in parts.items()
    }
    before = [orthography_of(parent.backend.config.orthography, parent.backend.vocabulary)] if parent else []
    record.orthography = reduce(or_, [*before, *learned.values()])
    by_pair = dict(parent.backend.config.orthographies or {}) if parent else {}
    if by_pair or len(parts) > 1:
        by_pair |= {pair: by_pair[pair] | new if pair in by_pair else new for pair, new in learned.items()}
        record.orthographies = {pair: asdict(one) for pair, one in by_pair.items()}


def build_model(request: Request, start: Start, text: TrainingText, teacher: Teacher | None) -> Any:
    recipe, record, paths = start.recipe, start.record, {"train": request.train, **request.others}
    if request.target_text and "back_translated" in text.mixture.corpora:
        paths["back_translated"] = [*paths.get("back_translated", ()), *request.target_text]
    own, *others = (describe_data(paths[kind], text.count(kind), kind, recipe) for kind in paths)
    if teacher:
        texts = [*request.train, *request.source_text]
        distilled = describe_distilled(texts, text.count(DISTILLED if request.train else "train"), teacher)
        own, others = (own, [*others, distilled]) if request.train else (distilled, others)
    sides = zip(*text.mixture.corpus.by_languages(), strict=True)
    source, target = (codes[0] if len(set(codes)) == 1 else None for codes in sides)
    torch.manual_seed(recipe.seed)
    model = start.family.new_model(
        asdict(recipe),
        text.tokenizer,
        source_lang=source,
        target_lang=target,
        base_langs=[shortest_code(code or "en") for code in (source, target)],
        training_data=[*record.inherited_data, *map(as_json, [*others, own])],
        orthography=record.orthography and asdict(record.orthography),
        **({"orthographies": record.orthographies} if record.orthographies else {}),
    )
    if recipe.length_penalty not in ("tuned", 1):
        set_length_penalty(model.generation_config, float(recipe.length_penalty))
    if start.parent is not None:
        model.load_state_dict(start.parent.weights)
        model.checks = start.parent.backend.checks
    return model
