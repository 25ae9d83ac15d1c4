"""`hubmt.train` is the command of that name, as a function."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from hubmt.corpus.multilingual import Reader
from hubmt.files import Location, listed, output_folder
from hubmt.messages import HubmtError, is_main_process, say
from hubmt.publishing.card import require_readable_card, update_card
from hubmt.publishing.hub import Repository
from hubmt.publishing.push import push
from hubmt.training.recipe.settings import gather_settings
from hubmt.training.run.job import run_job
from hubmt.training.run.request import Request


def train(
    *,
    train: Location | Sequence[Location] | None = None,
    source_lang: str | Sequence[str],
    target_lang: str | Sequence[str],
    output_dir: Location,
    valid: Location | Sequence[Location] | None = None,
    both_directions: bool = False,
    recipe: Location | None = None,
    settings: Mapping[str, Any] | None = None,
    max_steps: int | None = None,
    max_minutes: float | None = None,
    seed: int | None = None,
    init_from: Location | None = None,
    vocabulary_from: Location | None = None,
    back_translated: Location | Sequence[Location] | None = None,
    mix: Location | Sequence[Location] | None = None,
    dictionary: Location | Sequence[Location] | None = None,
    teacher: Location | None = None,
    source_text: Location | Sequence[Location] | None = None,
    target_text: Location | Sequence[Location] | None = None,
    source_column: str | int | None = None,
    target_column: str | int | None = None,
    encoding: str = "utf-8",
    example: str | Sequence[str] = (),
    push_to_hub: str | None = None,
    private: bool = False,
) -> Path:
    """Train a model, or resume the run in `output_dir`, and return that folder.

    The arguments are the flags of `hubmt train`, with `settings` for `--set`. Bad input raises `HubmtError`.
    """
    folder = output_folder(output_dir)
    source, target = (None if column is None else str(column) for column in (source_column, target_column))
    others = {
        "back_translated": listed(back_translated),
        "mix": listed(mix),
        "dictionary": listed(dictionary),
    }
    request = Request(
        train=listed(train),
        valid=listed(valid),
        settings=gather_settings(
            recipe, settings or {}, max_steps=max_steps, max_minutes=max_minutes, seed=seed
        ),
        reader=Reader.of(source_lang, target_lang, source, target, encoding, both_directions),
        init_from=init_from,
        vocabulary_from=vocabulary_from,
        others={kind: paths for kind, paths in others.items() if paths},
        teacher=teacher,
        source_text=listed(source_text),
        target_text=listed(target_text),
    )
    examples = [example] if isinstance(example, str) else example
    if private and push_to_hub is None:
        raise HubmtError("--private applies to --push-to-hub. Name a repository, or leave it out.")
    require_readable_card(folder)

    def report(run: Path, *results: Any) -> None:
        update_card(run, *results, examples=examples if run == folder else ())  # Not for a reverse model.

    publishing = push_to_hub is not None and is_main_process()
    with Repository(str(push_to_hub), "model") if publishing else nullcontext() as home:
        # Opened before the first step: better refused then than after hours of training.
        run_job(request, folder, report, lambda: home.open(private) if home else None)
        if home:
            say(f"Published at {push(folder, home.name, private=private)[0]}")
    return folder
