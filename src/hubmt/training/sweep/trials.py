"""A sweep is one ordinary run for each combination of values, so it resumes as runs do."""

import json
import re
from dataclasses import asdict, replace
from itertools import product
from pathlib import Path
from typing import Any
from urllib.parse import quote

from accelerate import PartialState

from hubmt.corpus.store import SIDES
from hubmt.families import Settings
from hubmt.families.own import count_parameters
from hubmt.files import Location, set_aside, staged, write_text
from hubmt.loading.configs import read_config
from hubmt.loading.folders import find_model
from hubmt.loading.records import read_json
from hubmt.messages import HubmtError, is_main_process, say
from hubmt.training.recipe.defaults import FREE_KEYS, refuse_contradictions
from hubmt.training.recipe.settings import RETIRED_KEYS, check_settings, overridden, recipe_of
from hubmt.training.run.folder import RunFolder
from hubmt.training.run.job import run_job
from hubmt.training.run.monitor import DivergedError
from hubmt.training.run.request import Request
from hubmt.training.run.saving import Reporter
from hubmt.training.sweep.report import ScoredTrial, SweepReport, Trial, draw_sweep, gain_per_doubling

FORMAT_VERSION = 1
REPORT, PLOT, WINNER, DIVERGED = "sweep.json", "sweep.png", "best.yaml", "diverged"
AS_WRITTEN = f".{WINNER}"  # A copy, by which an edit of the winner is noticed.
HOLD_OUT_KEYS = {"seed", "max_pairs", "valid_share"}  # Without --valid they decide the validation pairs.
Grid = dict[str, list[Any]]  # The values to try for each key.


def run_sweep(
    request: Request, grid: Grid, pairs: int | None, folder: Path, reporter: Reporter
) -> SweepReport:
    trials = plan_trials(request, grid, pairs)
    refuse_overwriting(folder)
    winner = folder / WINNER
    unedited = winner.exists() and winner.read_bytes()
    runs: list[Trial] = []
    for number, (values, trial) in enumerate(trials, start=1):
        name = ",".join(f"{key}={quote(str(value), safe='')}" for key, value in values.items())
        say(f"\nRun {number} of {len(trials)}: {name}")
        if request.init_from and not (folder / name / "run.json").exists():
            require_same_start(request.init_from, folder)
        runs.append(run_trial(trial, values, folder / name, reporter))
    if not (scored := [run for run in runs if isinstance(run, ScoredTrial)]):
        raise HubmtError("every run of the sweep diverged. Try a lower learning_rate.")
    if len({str(run.signatures) for run in scored}) > 1:
        say(f"warning: the runs were scored in different ways, so their scores do not compare. See {REPORT}.")
    if len({knew_every_key(RunFolder(folder / run.folder)) for run in scored}) > 1:
        say(
            "warning: an earlier release began some of the runs, and picked their open settings otherwise. "
            "For a fair comparison, give another --output-dir."
        )
    best = max(scored, key=lambda run: run.chrf)
    report = SweepReport(FORMAT_VERSION, runs, best.folder, gain_per_doubling(scored))
    if is_main_process():
        recipe = RunFolder(folder / best.folder).read_recipe()
        if pairs:  # The sample was for choosing. The recipe is for the whole corpus.
            recipe = replace(recipe, sample_pairs=request.settings.get("sample_pairs"))
        if winner.exists() and winner.read_bytes() != unedited:
            set_aside(winner, "was edited during the sweep")
        write_text(folder / REPORT, json.dumps(asdict(report), indent=2) + "\n")
        for name in (WINNER, AS_WRITTEN):
            write_text(folder / name, recipe.to_yaml())
        with staged(folder) as staging:
            draw_sweep(report).savefig(staging / PLOT, dpi=100)
    return report


def plan_trials(request: Request, grid: Grid, pairs: int | None) -> list[tuple[Settings, Request]]:
    """Return each run's values and request, all checked before the first one starts."""
    if not request.valid and (keys := HOLD_OUT_KEYS & grid.keys()):
        raise HubmtError(f"varying {min(keys)} would give each run other validation pairs. Give --valid.")
    if retired := grid.keys() & RETIRED_KEYS:
        raise HubmtError(f"hubmt no longer has {min(retired)}. Vary another key.")
    if "length_penalty" in grid:
        raise HubmtError(
            "a sweep chooses by greedy translations, which length_penalty does not change. "
            "Use --set length_penalty=tuned."
        )
    trials: list[tuple[Settings, Request]] = []
    for combination in product(*grid.values()):
        varied = check_settings(dict(zip(grid, combination, strict=True)), "--vary")
        settings = overridden(request.settings, varied | ({"sample_pairs": pairs} if pairs else {}))
        if request.init_from is None:
            refuse_contradictions(settings, {})
            count_parameters(asdict(recipe_of(settings)))  # It refuses an impossible shape.
        if (values := {key: varied.get(key) for key in grid}) not in (earlier for earlier, _ in trials):
            trials.append((values, replace(request, settings=settings)))
    return trials


def refuse_overwriting(folder: Path) -> None:
    taken = [name for name in (REPORT, PLOT, WINNER) if (folder / name).exists()]
    if taken and not any(folder.glob("*=*/run.json")):
        raise HubmtError(f"the sweep would overwrite {folder / taken[0]}. Give another --output-dir.")
    written = [path.read_bytes() for path in folder.glob(AS_WRITTEN)]
    if REPORT in taken:
        best = read_json(folder / REPORT, lambda _: SweepReport, FORMAT_VERSION)["best"]
        if (recipe := folder / best / "recipe.yaml").exists():  # The first release kept no copy.
            sampled = recipe.read_bytes()
            written += [sampled, re.sub(rb"(?m)^sample_pairs: .*", b"sample_pairs: null", sampled)]
    if WINNER in taken and (folder / WINNER).read_bytes() not in written:
        raise HubmtError(
            f"{folder / WINNER} has been edited, and the sweep would overwrite it. Rename it, then run again."
        )


def require_same_start(init_from: Location, folder: Path) -> None:
    """A name such as en-de may have come to mean a model with other corpora."""
    sizes = [data.pairs for data in read_config(find_model(init_from)).training_data]
    for record in folder.glob("*=*/run.json"):
        if [data["pairs"] for data in RunFolder(record.parent).read_record().inherited_data] != sizes:
            raise HubmtError(
                f"{record.parent} started from another model than today's {init_from}, so new runs would not "
                "compare with it. Give that model's folder as --init-from, or another --output-dir."
            )


def knew_every_key(run: RunFolder) -> bool:
    return run.read_recipe().applicable().keys() <= {*run.read_record().fixed_settings, *FREE_KEYS}


def marker_text(request: Request) -> str:
    """Describe a diverged run's request. Stored sweeps hold this text, so its form must not change."""
    reader, valid = request.reader, request.valid[0] if len(request.valid) == 1 else request.valid or None
    given = asdict(reader.candidates[0]) | {f"{side}_lang": ",".join(reader.codes(side)) for side in SIDES}
    given |= {"both_directions": True} if reader.both_directions else {}
    options = ", ".join(f"{key}={value!r}" for key, value in given.items())
    return (
        f"Request(train={request.train!r}, valid={valid!r}, reading=Reading({options}), "
        f"settings={request.settings!r}, init_from={request.init_from!r}, "
        f"vocabulary_from={request.vocabulary_from!r}, others={request.others!r})"
    )


def run_trial(request: Request, values: Settings, folder: Path, reporter: Reporter) -> Trial:
    """Run it unless it has finished. A rate too high to train with is a result, not a reason to stop."""
    marker, asked = folder / DIVERGED, marker_text(request)
    if marker.exists() and marker.read_bytes() == asked.encode():
        return Trial(values, folder.name, diverged=True)
    try:
        run_job(request, folder, reporter)
    except DivergedError:
        say("This run diverged: its loss is not finite.")
        if is_main_process():
            write_text(marker, asked)
        return Trial(values, folder.name, diverged=True)
    PartialState().wait_for_everyone()
    best = (record := RunFolder(folder).read_record()).best
    assert best is not None  # A run ends with a validation.
    return ScoredTrial(
        settings=values,
        folder=folder.name,
        diverged=False,
        pairs=record.train_pairs,
        parameters=record.parameters,
        steps=record.steps,
        minutes=record.minutes,
        loss=best.valid_loss,
        bleu=best.valid_bleu,
        chrf=best.valid_chrf,
        length_ratio=best.length_ratio,
        signatures=best.signatures,
    )
