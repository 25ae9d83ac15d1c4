"""`hubmt.train`: the command of that name, as a function."""

import os
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from hubmt.corpus.options import ReadOptions
from hubmt.files import output_folder
from hubmt.messages import HubmtError, is_main_process, say
from hubmt.publishing.card import require_readable_card, update_card
from hubmt.publishing.hub import Repository
from hubmt.publishing.push import push
from hubmt.training.data.mixture import KINDS
from hubmt.training.recipe.settings import check_settings, overridden, read_settings
from hubmt.training.run.job import run_job
from hubmt.training.run.setup import Request

Location = str | os.PathLike[str]


def train(
    *,
    train: Location | Sequence[Location],
    source_lang: str,
    target_lang: str,
    output_dir: Location,
    valid: Location | None = None,
    recipe: Location | None = None,
    settings: Mapping[str, Any] | None = None,
    max_steps: int | None = None,
    max_minutes: float | None = None,
    seed: int | None = None,
    init_from: Location | None = None,
    vocabulary_from: Location | None = None,
    back_translated: Location | Sequence[Location] | None = None,
    mix: Location | Sequence[Location] | None = None,
    source_column: str | int | None = None,
    target_column: str | int | None = None,
    encoding: str = "utf-8",
    push_to_hub: str | None = None,
    private: bool = False,
) -> Path:
    """Train a model, or resume the run in `output_dir`, and return that folder.

    The arguments are the flags of `hubmt train`, with `settings` for `--set`. Bad input raises `HubmtError`.
    """
    arguments = dict(locals())
    folder = output_folder(arguments.pop("output_dir"))
    request, publishing = build_request(**arguments), push_to_hub is not None and is_main_process()
    if private and push_to_hub is None:
        raise HubmtError("--private applies to --push-to-hub. Name a repository, or leave it out.")
    require_readable_card(folder)
    with Repository(str(push_to_hub), "model") if publishing else nullcontext() as home:
        # Opened before the first step: better refused then than after hours of training.
        run_job(request, folder, update_card, lambda: home.open(private) if home else None)
        if home:
            say(f"Published at {push(folder, home.name, private=private)[0]}")
    return folder


def build_request(**given: Any) -> Request:
    """`given` are the arguments of `train`, without the folder."""
    if not (corpora := listed(given["train"])):
        raise HubmtError("`train` names no corpus. Give at least one, such as 'data/train'.")
    flags = {key: given[key] for key in ("max_steps", "max_minutes", "seed") if given[key] is not None}
    overrides = check_settings(given["settings"] or {}, "--set") | check_settings(flags, "the flags")
    settings = overridden({} if given["recipe"] is None else read_settings(given["recipe"]), overrides)
    source, target = (
        None if given[key] is None else str(given[key]) for key in ("source_column", "target_column")
    )
    options = ReadOptions(given["source_lang"], given["target_lang"], source, target, given["encoding"])
    others = {kind: listed(given[kind]) for kind in KINDS if listed(given[kind])}
    origins = given["init_from"], given["vocabulary_from"]
    return Request(corpora, given["valid"], options, settings, *origins, others)


def listed(corpora: Location | Sequence[Location] | None) -> list[Location]:
    return [corpora] if isinstance(corpora, str | os.PathLike) else list(corpora or [])
