"""Turn the user's request into the parts of a run, and check them before anything is written."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np
import torch
from accelerate import Accelerator
from transformers import PreTrainedTokenizerFast

from hubmt.corpus.options import CorpusPath, ReadOptions
from hubmt.corpus.overlap import count_seen, read_sources
from hubmt.corpus.reader import read_corpora, read_corpus
from hubmt.corpus.split import hold_out
from hubmt.corpus.store import Corpus
from hubmt.families import Family, Settings
from hubmt.families.own import OWN
from hubmt.languages import shortest_code
from hubmt.loading.classes import read_model_and_tokenizer, read_tokenizer
from hubmt.loading.folders import find_model, read_generation
from hubmt.messages import HubmtError, count, say
from hubmt.modeling.text_orthography import Orthography, learn_orthography, orthography_of
from hubmt.scoring.metrics import Scorer
from hubmt.training.data.examples import EXAMPLE_SAMPLE, compose_examples
from hubmt.training.data.mixture import Mixture
from hubmt.training.data.provenance import describe_data, public_name
from hubmt.training.data.text import VOCABULARY_SAMPLE, TrainingText, encode_pairs, new_tokenizer, sample_text
from hubmt.training.recipe.defaults import FREE_KEYS, pick_recipe, recall_recipe
from hubmt.training.recipe.settings import Recipe, recipe_of
from hubmt.training.run.folder import RunFolder
from hubmt.training.run.hardware import claim_cpu_cores, make_accelerator, rough_flops
from hubmt.training.run.identity import require_same_run, unedited_recipe
from hubmt.training.run.records import FORMAT_VERSION, Identity, RunRecord, as_json
from hubmt.training.run.validation import Validator, set_length_penalty


@dataclass(frozen=True)
class Request:
    train: Sequence[CorpusPath]
    valid: CorpusPath | None
    options: ReadOptions
    settings: Settings
    init_from: CorpusPath | None = None
    vocabulary_from: CorpusPath | None = None
    others: Mapping[str, Sequence[CorpusPath]] = field(default_factory=dict)  # By a key of `mixture.KINDS`.


class Start(NamedTuple):
    """A run starts from its own folder, from an --init-from model, or from nothing."""

    recipe: Recipe
    record: RunRecord
    tokenizer: PreTrainedTokenizerFast | None
    sources: np.ndarray | None  # The key of each source that the weights have been trained on.
    parent: Any = None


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


def set_up(request: Request, folder: RunFolder) -> Run:
    """Every process does all of this and comes to the same result, so none waits for another."""
    claim_cpu_cores()
    resumed, family = folder.holds_a_run(), OWN
    corpora, identity = read_request(request)
    start = resume(request, identity, folder) if resumed else begin(request, identity, corpora, family)
    recipe, record = start.recipe, start.record
    scorer = Scorer(record.target_lang, "lowercase" if recipe.loses_case else "raw", recipe.bleu_tokenizer)
    accelerator = make_accelerator(recipe, folder.path / "logs")
    own, valid = split_validation(corpora["train"], corpora.get("valid"), recipe)
    mixture = Mixture(own, {kind: corpora[kind] for kind in request.others}, recipe, valid)
    text = prepare_text(mixture, corpora.get("vocabulary"), start, family)
    valid_pairs = encode_pairs(Mixture(valid, {}, recipe, None), family, text.tokenizer, "validation")
    validator = Validator(valid, valid_pairs, text.tokenizer, scorer, recipe)
    record_text(record, text, valid)
    if not resumed:
        record.orthography = find_orthography(text, family, start.parent)
    model = build_model(request, start, family, text)
    record.parameters, record.components = model.num_parameters(), family.parameters_by_component(model)
    return Run(resumed, recipe, record, accelerator, family, model, text, validator)


def read_request(request: Request) -> tuple[dict[str, Corpus], Identity]:
    """Return the corpora, by the name that each has in run.json, and the run that they make."""
    if request.vocabulary_from is not None and request.init_from is not None:
        raise HubmtError("fine-tuning keeps the vocabulary of --init-from. Leave out --vocabulary-from.")
    corpora = {"train": read_corpora(request.train, options := request.options)}
    if request.valid is not None:
        corpora["valid"] = read_corpus(request.valid, options, "valid")
    if request.vocabulary_from is not None:
        corpora["vocabulary"] = read_corpus(request.vocabulary_from, options)
    corpora |= {kind: read_corpora(paths, options) for kind, paths in request.others.items()}
    hashes: dict[str, Any] = {f"{name}_sha256": corpus.fingerprint for name, corpus in corpora.items()}
    return corpora, Identity(
        format_version=FORMAT_VERSION,
        source_lang=options.source_lang,
        target_lang=options.target_lang,
        init_from=public_name(request.init_from) if request.init_from else None,
        valid_sha256=hashes.pop("valid_sha256", None),
        **hashes,
    )


def resume(request: Request, identity: Identity, folder: RunFolder) -> Start:
    require_same_run(identity, record := folder.read_record(), folder)
    if folder.weights.exists():  # A slip in editing this file must not cost the best weights.
        read_generation(folder.path)
    recipe = recall_recipe(unedited_recipe(folder, record), request.settings, str(folder.path))
    return Start(recipe, record, read_tokenizer(folder.path), read_sources(folder.path))


def begin(request: Request, identity: Identity, corpora: dict[str, Corpus], family: Family) -> Start:
    parent = tokenizer = sources = inherited = None
    if request.init_from is not None:
        parent, tokenizer = read_model_and_tokenizer(origin := find_model(request.init_from))
        sources, inherited = read_sources(origin), family.inherited_settings(parent, tokenizer)
        family.warn_of_poor_fit(tokenizer, sample_text(corpora["train"]), request.init_from)
    asked = recipe_of(request.settings)
    own = corpora["train"].first(asked.max_pairs).sample(asked.sample_pairs)
    epoch = Mixture(own, {kind: corpora[kind] for kind in request.others}, asked, None).typical_epoch()
    recipe = pick_recipe(request.settings, epoch, rough_flops(), inherited)
    uncounted: Any = None  # The later steps of `set_up` count these.
    record = RunRecord(
        **asdict(identity),
        inherited_data=parent.config.training_data if parent else [],
        fixed_settings={key: value for key, value in recipe.applicable().items() if key not in FREE_KEYS},
        **dict.fromkeys(("train_pairs", "too_long", "valid_pairs", "valid_seen", "parameters"), uncounted),
        components={},
        hardware=[],
    )
    return Start(recipe, record, tokenizer, sources, parent)


def prepare_text(mixture: Mixture, basis: Corpus | None, start: Start, family: Family) -> TrainingText:
    """Encode the mixture. A new vocabulary is learned on `basis`, or else on a typical epoch."""
    if (tokenizer := start.tokenizer) is None:
        basis = basis or mixture.typical_epoch().sample(VOCABULARY_SAMPLE)
        tokenizer = new_tokenizer(basis, family, start.recipe)
    tokenizer.model_max_length = start.recipe.max_tokens
    sources = mixture.corpus.measure("key")
    if start.sources is not None:  # A resumed run's own are among them already.
        sources = start.sources if start.parent is None else np.concatenate([start.sources, sources])
    return TrainingText(mixture, tokenizer, encode_pairs(mixture, family, tokenizer, "training"), sources)


def record_text(record: RunRecord, text: TrainingText, valid: Corpus) -> None:
    own, valid_keys = text.mixture.corpora["train"], valid.measure("key")
    record.train_pairs, record.too_long = text.count("train"), text.pairs.too_long
    record.valid_pairs, record.valid_seen = len(valid), count_seen(valid_keys, text.sources)
    if record.examples is None:
        known = np.concatenate([text.sources, valid_keys])
        record.examples = compose_examples(own.sample(EXAMPLE_SAMPLE).column("source"), known)


def find_orthography(text: TrainingText, family: Family, parent: Any) -> Orthography:
    learned = learn_orthography(*sample_text(text.mixture.typical_epoch(), EXAMPLE_SAMPLE).values())
    if parent is None:
        return learned
    return orthography_of(parent.config, family.source_tokenizer(text.tokenizer).backend_tokenizer) | learned


def build_model(request: Request, start: Start, family: Family, text: TrainingText) -> Any:
    recipe, record, paths = start.recipe, start.record, {"train": request.train, **request.others}
    own, *others = (as_json(describe_data(paths[kind], text.count(kind), kind, recipe)) for kind in paths)
    torch.manual_seed(recipe.seed)
    model = family.new_model(
        asdict(recipe),
        text.tokenizer,
        source_lang=record.source_lang,
        target_lang=record.target_lang,
        base_langs=list(map(shortest_code, request.options.languages)),
        training_data=[*record.inherited_data, *others, own | {"examples": record.examples}],
        orthography=record.orthography and asdict(record.orthography),
    )
    if recipe.length_penalty != "tuned":
        set_length_penalty(model.generation_config, recipe.length_penalty)
    if start.parent is not None:
        model.load_state_dict(start.parent.state_dict())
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
