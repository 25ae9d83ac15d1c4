"""Say where a run's data came from, in terms that can be published: no file's name and no sentence."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path

from hubmt.corpus.options import CorpusPath, InMemory
from hubmt.corpus.prepare.report import REPORT
from hubmt.files import user_path
from hubmt.loading.records import Preparation, TrainingData
from hubmt.modeling.formats import publishable_name
from hubmt.training.data.mixture import KINDS
from hubmt.training.data.teacher import Teacher
from hubmt.training.recipe.settings import Recipe


def describe_data(corpora: Sequence[CorpusPath], pairs: int, kind: str, recipe: Recipe) -> TrainingData:
    """The recipe's `data_` keys describe the user's own pairs alone."""
    name, own = publishable_name(map(str, corpora)), kind not in KINDS
    return TrainingData(
        name=(recipe.data_name or name) if own else f"{name} ({KINDS[kind]})",
        pairs=pairs,
        domain=recipe.data_domain if own else None,
        terms=recipe.data_terms if own else None,
        hub_ids=list(filter(None, map(hub_id, corpora))),
        prepared=list(filter(None, map(preparation, corpora))),
        publishable=True,
    )


def describe_distilled(texts: Sequence[CorpusPath], pairs: int, teacher: Teacher) -> TrainingData:
    licence = teacher.license or "not stated"
    return TrainingData(
        name=f"{publishable_name(map(str, texts))}, translated by {teacher.name}",
        pairs=pairs,
        domain=None,
        terms=f"The teacher's licence: {licence}. {teacher.terms}".strip(),
        publishable=True,
    )


def public_name(location: CorpusPath) -> str:
    """Return the last part of a path, so that no local folder shows."""
    absolute = Path(os.path.abspath(str(location)))  # noqa: PTH100 (`resolve` would follow links)
    return str(location) if str(location).startswith("hf:") else absolute.name


def hub_id(corpus: CorpusPath) -> str | None:
    return found[1] if (found := re.match("hf:([^:@]+)", str(corpus))) else None


def preparation(corpus: CorpusPath) -> Preparation | None:
    """Return the counts of `hubmt prepare`, if that wrote the corpus."""
    if isinstance(corpus, InMemory):
        return None
    prefix = user_path(corpus)
    try:
        report = json.loads((prefix.parent / REPORT).read_bytes())
        ours = any(name.rpartition(".")[0] == prefix.name for name in report["files"])
        return Preparation(**{key: report[key] for key in ("read", "kept", "dropped")}) if ours else None
    except (OSError, ValueError, KeyError, TypeError):
        return None
