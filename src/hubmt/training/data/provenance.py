"""Where a run's data came from, in terms that can be published: no local folder and no sentence of it."""

import json
import re
from collections.abc import Sequence
from typing import Any

from hubmt.corpus.options import CorpusPath
from hubmt.corpus.prepare.report import REPORT
from hubmt.files import user_path
from hubmt.training.data.mixture import KINDS
from hubmt.training.recipe.settings import Recipe
from hubmt.training.run.identity import public_name


def describe_data(corpora: Sequence[CorpusPath], pairs: int, recipe: Recipe) -> dict[str, Any]:
    """One entry of a config's `training_data`."""
    on_hub = list(filter(None, map(hub_id, corpora)))
    reports = [report for corpus in corpora if (report := preparation(corpus))]
    return {
        "name": recipe.data_name or ", ".join(map(public_name, corpora)),
        "pairs": pairs,
        "domain": recipe.data_domain,
        "terms": recipe.data_terms,
    } | {key: value for key, value in (("hub_ids", on_hub), ("prepared", reports)) if value}


def describe_other(corpora: Sequence[CorpusPath], pairs: int, kind: str) -> dict[str, Any]:
    """The entry for pairs beside the user's own, of which the recipe's `data_` keys say nothing."""
    entry = describe_data(corpora, pairs, Recipe())
    return entry | {"name": f"{entry['name']} ({KINDS[kind]})"}


def hub_id(corpus: CorpusPath) -> str | None:
    return found[1] if (found := re.match("hf:([^:@]+)", str(corpus))) else None


def preparation(corpus: CorpusPath) -> dict[str, Any] | None:
    """The counts of `hubmt prepare`, if that wrote the corpus."""
    prefix = user_path(corpus)
    try:
        report = json.loads((prefix.parent / REPORT).read_bytes())
        ours = any(name.rpartition(".")[0] == prefix.name for name in report["files"])
        return {key: report[key] for key in ("read", "kept", "dropped")} if ours else None
    except (OSError, ValueError, KeyError, TypeError):
        return None
