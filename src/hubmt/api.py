"""`hubmt.train`: the command of that name, as a function."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from hubmt.messages import HubmtError
from hubmt.publishing.card import write_card
from hubmt.training.job import run_job
from hubmt.training.recipe import check_settings, overridden, read_settings
from hubmt.training.setup import Request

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
) -> Path:
    """Train a model, or resume the run in `output_dir`, and return that folder.

    The arguments are the flags of `hubmt train`, with `settings` for `--set`. Bad input raises `HubmtError`.
    """
    corpora = [train] if isinstance(train, str | os.PathLike) else list(train)
    if not corpora:
        raise HubmtError("`train` names no corpus. Give at least one, such as 'data/train'.")
    flags = {"max_steps": max_steps, "max_minutes": max_minutes, "seed": seed}
    overrides = check_settings(settings or {}, "--set") | check_settings(
        {key: value for key, value in flags.items() if value is not None}, "the flags"
    )
    chosen = overridden({} if recipe is None else read_settings(recipe), overrides)
    if output_dir == "":
        raise HubmtError("--output-dir is empty. Name a folder.")
    folder = Path(output_dir).expanduser()
    run_job(Request(corpora, valid, source_lang, target_lang, chosen, init_from), folder, write_card)
    return folder
