"""Hold what the user asked of a run, and read its corpora."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from hubmt.corpus.options import CorpusPath, ReadOptions
from hubmt.corpus.reader import read_corpora, read_corpus, read_sentences
from hubmt.corpus.store import Corpus
from hubmt.families import Settings
from hubmt.messages import HubmtError, say
from hubmt.training.data.mixture import DISTILLED, NAMES
from hubmt.training.data.provenance import public_name
from hubmt.training.data.teacher import Teacher
from hubmt.training.recipe.settings import Recipe
from hubmt.training.run.records import FORMAT_VERSION, Identity

Corpora = dict[str, Corpus]  # By the name that each has in run.json.


@dataclass(frozen=True)
class Request:
    train: Sequence[CorpusPath]
    valid: CorpusPath | None
    options: ReadOptions
    settings: Settings
    init_from: CorpusPath | None = None
    vocabulary_from: CorpusPath | None = None
    others: Mapping[str, Sequence[CorpusPath]] = field(default_factory=dict)  # By a key of `mixture.KINDS`.
    teacher: CorpusPath | None = None
    source_text: Sequence[CorpusPath] = ()


def read_request(request: Request, teacher: Teacher | None) -> tuple[Corpora, Identity]:
    """Return the corpora, and the run that they make."""
    if request.vocabulary_from is not None and request.init_from is not None:
        raise HubmtError("fine-tuning keeps the vocabulary of --init-from. Leave out --vocabulary-from.")
    if request.source_text and not teacher:
        raise HubmtError("--source-text has no translations. Give a --teacher to write them.")
    if not (request.train or request.source_text):
        raise HubmtError("there is nothing to train on. Give --train, or --teacher with --source-text.")
    corpora, options = {}, request.options
    if request.train:
        corpora["train"] = read_corpora(request.train, options)
    if request.source_text:
        corpora["source_text"] = read_sentences(request.source_text, options)
    if request.valid is not None:
        corpora["valid"] = read_corpus(request.valid, options, "valid")
    if request.vocabulary_from is not None:
        corpora["vocabulary"] = read_corpus(request.vocabulary_from, options)
    corpora |= {kind: read_corpora(paths, options) for kind, paths in request.others.items()}
    hashes: dict[str, Any] = {"train_sha256": "", "valid_sha256": None}
    hashes |= {f"{name}_sha256": corpus.fingerprint for name, corpus in corpora.items()}
    return corpora, Identity(
        format_version=FORMAT_VERSION,
        source_lang=options.source_lang,
        target_lang=options.target_lang,
        init_from=public_name(request.init_from) if request.init_from else None,
        teacher_sha256=teacher.fingerprint if teacher else None,
        **hashes,
    )


def distil(teacher: Teacher, corpora: Corpora, recipe: Recipe) -> Corpora:
    """With no pairs of the user's, the teacher's take their place."""
    texts = [corpora["train"].first(recipe.max_pairs)] if "train" in corpora else []
    texts += [corpora["source_text"]] if "source_text" in corpora else []
    if not corpora.keys() & {"train", "valid"}:
        say("note: with no pairs of yours, validation shows only how like its teacher the student is.")
    kind = DISTILLED if "train" in corpora else "train"
    return {kind: teacher.translate(Corpus.joined(texts), recipe.teacher_beams)}


def extra_pairs(corpora: Corpora) -> Corpora:
    return {kind: corpus for kind, corpus in corpora.items() if kind in NAMES}
