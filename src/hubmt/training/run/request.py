"""Hold what the user asked of a run, and read its corpora."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from hubmt.corpus.multilingual import Reader, name_pairs
from hubmt.corpus.options import CorpusPath
from hubmt.corpus.rewrites import in_sentences, without_accelerators
from hubmt.corpus.split import hold_out_each
from hubmt.corpus.store import SIDES, Corpus
from hubmt.families import Settings
from hubmt.files import Location
from hubmt.messages import HubmtError, count, say
from hubmt.training.data.dictionary import in_senses
from hubmt.training.data.mixture import DISTILLED, NAMES
from hubmt.training.data.provenance import public_name
from hubmt.training.data.teacher import Teacher
from hubmt.training.recipe.settings import Recipe
from hubmt.training.run.records import FORMAT_VERSION, Identity

Corpora = dict[str, Corpus]  # By the name that each has in run.json.
UNTRANSLATED = ("source_text", "target_text")


@dataclass(frozen=True)
class Request:
    train: Sequence[CorpusPath]
    valid: Sequence[CorpusPath]
    reader: Reader
    settings: Settings
    init_from: Location | None = None
    vocabulary_from: CorpusPath | None = None
    others: Mapping[str, Sequence[CorpusPath]] = field(default_factory=dict)  # By a key of `mixture.KINDS`.
    teacher: Location | None = None
    source_text: Sequence[Location] = ()
    target_text: Sequence[Location] = ()
    corpora: Corpora | None = None  # Where another run has read them already.


def read_request(request: Request) -> Corpora:
    if request.vocabulary_from is not None and request.init_from is not None:
        raise HubmtError("fine-tuning keeps the vocabulary of --init-from. Leave out --vocabulary-from.")
    if request.source_text and not request.teacher:
        raise HubmtError("--source-text has no translations. Give a --teacher to write them.")
    if not request.train and (request.target_text or not request.source_text):
        raise HubmtError("there is nothing to train on. Give --train, or --teacher with --source-text.")
    corpora, reader = {}, request.reader
    pairs = [options.languages for options in reader.candidates]
    if request.train:
        corpora["train"] = reader.read(request.train)
        reader.require_every_language(corpora["train"])
        pairs = list(corpora["train"].by_languages())
    for side, files in zip(SIDES, (request.source_text, request.target_text), strict=True):
        if files:
            corpora[f"{side}_text"] = reader.read_text(files, side, pairs)
    if request.valid:
        corpora["valid"] = reader.read(request.valid, "valid")
    if request.vocabulary_from is not None:
        corpora["vocabulary"] = reader.read([request.vocabulary_from])
    for kind, paths in request.others.items():  # The other way, a model's wording would be the target.
        corpora[kind] = (Reader(reader.candidates) if kind == "back_translated" else reader).read(paths)
    if "dictionary" in corpora:
        corpora["dictionary"] = corpora["dictionary"].each(in_senses)
    for kind in corpora.keys() - {"vocabulary"}:
        if strays := [pair for pair in corpora[kind].by_languages() if pair not in pairs]:
            flag = f"--{kind.replace('_', '-')}"
            raise HubmtError(
                f"{flag} has {name_pairs(strays)}, but no --train corpus does. Add one that has."
            )
    return corpora


def identify(request: Request, corpora: Corpora, teacher: Teacher | None) -> Identity:
    hashes: dict[str, Any] = {"train_sha256": "", "valid_sha256": None}
    hashes |= {f"{name}_sha256": corpus.fingerprint for name, corpus in corpora.items()}
    return Identity(
        format_version=FORMAT_VERSION,
        source_lang=",".join(request.reader.codes("source")),
        target_lang=",".join(request.reader.codes("target")),
        both_directions=request.reader.both_directions or None,
        init_from=public_name(request.init_from) if request.init_from else None,
        teacher_sha256=teacher.fingerprint if teacher else None,
        **hashes,
    )


def distil(teacher: Teacher, corpora: Corpora, recipe: Recipe, divide: bool) -> Corpora:
    """With no pairs of the user's, the teacher's take their place."""
    texts = [corpora["train"].each(lambda own: own.first(recipe.max_pairs))] if "train" in corpora else []
    if "source_text" in corpora:
        texts.append(corpora["source_text"].each(in_sentences) if divide else corpora["source_text"])
    if not corpora.keys() & {"train", "valid"}:
        say("note: with no pairs of yours, validation shows only how like its teacher the student is.")
    kind = DISTILLED if "train" in corpora else "train"
    return {kind: teacher.translate(Corpus.joined(texts), recipe.teacher_beams)}


def extra_pairs(corpora: Corpora) -> Corpora:
    return {kind: corpus for kind, corpus in corpora.items() if kind in NAMES}


def split_validation(corpora: Corpora, recipe: Recipe) -> tuple[Corpus, Corpus]:
    """Return the pairs to train on, and those to validate on. The limits hold for each pair of languages."""
    corpus = corpora["train"].each(lambda own: own.first(recipe.max_pairs))
    if len(corpus) < len(corpora["train"]):
        first = count(len(corpus), "pair")
        say(f"note: only the first {first} of {len(corpora['train']):,} are used (max_pairs).")
    given = corpora["valid"].by_languages() if "valid" in corpora else {}
    if given and recipe.valid_share:
        say("note: --valid is given, so no pairs are held out (valid_share).")
    own, valid = corpus.by_languages(), dict(given)
    if lacking := [pair for pair in own if pair not in given]:
        own, held = hold_out_each(own, lacking, recipe.seed, recipe.valid_share)
        valid, which = valid | held, f" for {name_pairs(lacking)}" if given else ""
        number = count(sum(map(len, held.values())), "pair")
        say(f"No --valid{which}: {number} held out, and their sources removed from training.")
    # Drawn last, so that runs on samples of different sizes share their validation pairs.
    samples = [without_accelerators(part.sample(recipe.sample_pairs, recipe.seed)) for part in own.values()]
    return Corpus.joined(samples), Corpus.joined([valid[pair] for pair in own])
