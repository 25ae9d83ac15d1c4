"""`hubmt.train` and `hubmt.sweep` are the commands of those names, as functions."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from hubmt.arguments import Count, checked
from hubmt.corpus.formats.in_memory import corpora_of, one_corpus
from hubmt.corpus.multilingual import Reader
from hubmt.corpus.options import Column, Corpora, column_names
from hubmt.files import Location, listed, output_folder, will_write
from hubmt.messages import HubmtError, is_main_process, say
from hubmt.publishing.card import require_readable_card, update_card
from hubmt.publishing.hub import Repository
from hubmt.publishing.push import push
from hubmt.training.recipe.settings import gather_settings
from hubmt.training.run.job import run_job
from hubmt.training.run.request import Request


def train(
    *,
    train: Corpora = None,
    source_lang: str | Sequence[str],
    target_lang: str | Sequence[str],
    output_dir: Location,
    valid: Corpora = None,
    both_directions: bool = False,
    recipe: Location | None = None,
    settings: Mapping[str, Any] | None = None,
    max_steps: int | None = None,
    max_minutes: float | None = None,
    seed: int | None = None,
    init_from: Location | None = None,
    vocabulary_from: Corpora = None,
    back_translated: Corpora = None,
    mix: Corpora = None,
    dictionary: Corpora = None,
    teacher: Location | None = None,
    source_text: Location | Sequence[Location] | None = None,
    target_text: Location | Sequence[Location] | None = None,
    source_column: Column = None,
    target_column: Column = None,
    encoding: str = "utf-8",
    example: str | Sequence[str] = (),
    push_to_hub: str | None = None,
    private: bool = False,
) -> Path:
    """Train a model, or resume the run in `output_dir`, and return that folder.

    The arguments are the flags of `hubmt train`, with `settings` for `--set`. Bad input raises `HubmtError`.
    """
    folder = output_folder(output_dir)
    request = request_of(
        train=train,
        source_lang=source_lang,
        target_lang=target_lang,
        valid=valid,
        both_directions=both_directions,
        recipe=recipe,
        settings=settings,
        max_steps=max_steps,
        max_minutes=max_minutes,
        seed=seed,
        init_from=init_from,
        vocabulary_from=vocabulary_from,
        back_translated=back_translated,
        mix=mix,
        dictionary=dictionary,
        source_column=source_column,
        target_column=target_column,
        encoding=encoding,
    )
    request = replace(
        request, teacher=teacher, source_text=listed(source_text), target_text=listed(target_text)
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


def sweep(
    *, vary: Mapping[str, Sequence[Any]], output_dir: Location, pairs: Count | None = None, **flags: Any
) -> dict[str, Any]:
    """Train a run for each combination of values, and return the object that `hubmt sweep --json` prints.

    `vary` has a list of values for each recipe key. `flags` are those that the command shares with `train`.
    """
    from hubmt.training.sweep.trials import PLOT, REPORT, WINNER, run_sweep  # Matplotlib is slow to import.

    folder, grid = output_folder(output_dir), {key: list(values) for key, values in vary.items()}
    if not (grid and all(grid.values())):
        raise HubmtError('vary needs a key and its values, as in {"dropout": [0.1, 0.3]}.')
    for trial in folder.glob("*=*/"):
        require_readable_card(trial)
    with will_write("the sweep", folder / REPORT, folder / PLOT, folder / WINNER):
        request = checked(request_of)(**flags)
        given = {key for key, value in (flags | {"sample_pairs": pairs}).items() if value is not None}
        if clash := grid.keys() & {*given, *(flags.get("settings") or ())}:
            raise HubmtError(f"{min(clash)} is both varied and set. Leave one of the two out.")
        return asdict(run_sweep(request, grid, pairs, folder, update_card))


def request_of(
    *,
    train: Corpora,
    source_lang: str | Sequence[str],
    target_lang: str | Sequence[str],
    valid: Corpora = None,
    both_directions: bool = False,
    recipe: Location | None = None,
    settings: Mapping[str, Any] | None = None,
    max_steps: int | None = None,
    max_minutes: float | None = None,
    seed: int | None = None,
    init_from: Location | None = None,
    vocabulary_from: Corpora = None,
    back_translated: Corpora = None,
    mix: Corpora = None,
    dictionary: Corpora = None,
    source_column: Column = None,
    target_column: Column = None,
    encoding: str = "utf-8",
) -> Request:
    others = {"back_translated": back_translated, "mix": mix, "dictionary": dictionary}
    columns = column_names(source_column, target_column)
    return Request(
        train=corpora_of(train, "train"),
        valid=corpora_of(valid, "valid"),
        settings=gather_settings(
            recipe, settings or {}, max_steps=max_steps, max_minutes=max_minutes, seed=seed
        ),
        reader=Reader.of(source_lang, target_lang, *columns, encoding, both_directions),
        init_from=init_from,
        vocabulary_from=None if vocabulary_from is None else one_corpus(vocabulary_from, "vocabulary_from"),
        others={kind: found for kind, given in others.items() if (found := corpora_of(given, kind))},
    )
