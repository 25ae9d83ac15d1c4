"""Make one attempt at a run, from the request to the last word on how it went."""

import errno
import time
from collections.abc import Callable
from contextlib import nullcontext
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml
from accelerate.utils import gather_object
from accelerate.utils.memory import should_reduce_batch_size
from torch import OutOfMemoryError

from hubmt.corpus.overlap import write_sources
from hubmt.files import set_aside, write_text
from hubmt.hub.saving import publishable_files, write_files
from hubmt.messages import HubmtError, say
from hubmt.training.data.augment import Augmenter
from hubmt.training.data.batches import BatchOrder
from hubmt.training.data.prefetch import batches_from, workers_for
from hubmt.training.recipe.settings import BUDGET_KEYS
from hubmt.training.run.back_translation import REVERSE_SHARE
from hubmt.training.run.calibration import calibration_cost
from hubmt.training.run.folder import RunFolder, write_config
from hubmt.training.run.hardware import describe_hardware
from hubmt.training.run.lexicon import record_seconds
from hubmt.training.run.loop import run_loop
from hubmt.training.run.monitor import report_end, report_start
from hubmt.training.run.request import Request
from hubmt.training.run.saving import FIRST_REPORT_SECONDS, Reporter, Saver
from hubmt.training.run.schedule import Progress, Schedule
from hubmt.training.run.setup import Run, set_up
from hubmt.training.run.tuning import tuning_cost
from hubmt.training.step.trainer import Trainer


def run_job(request: Request, path: Path, report: Reporter, on_set_up: Callable = lambda: None) -> None:
    """Start, resume or extend the run in `path`.

    `on_set_up` is called once the request has passed and before anything is written, and `report`
    when the run's records have changed.
    """
    folder, on_set_up = RunFolder(path), cache(on_set_up)  # The run of a reverse model may call it first.
    try:
        started, newest = time.monotonic(), folder.newest_checkpoint()
        run = set_up(request, folder, partial(run_job, report=report, on_set_up=on_set_up))
        # Also a barrier: all have read the folder before one writes to it.
        require_agreement(path, newest, run.record.train_sha256, run.recipe.to_yaml())
        if not run.recipe.budget():
            raise HubmtError(f"{path / 'recipe.yaml'} has none of {', '.join(BUDGET_KEYS)}. Give one.")
        on_set_up()
        with folder.claimed() if run.accelerator.is_main_process else nullcontext():
            if folder.newest_checkpoint() != newest:
                raise HubmtError(f"another run wrote to {path} while this one was starting. Run it again.")
            train(run, folder, started + run.teaching_seconds, report)
    except (MemoryError, RuntimeError) as error:
        # A CPU's allocator raises a plain RuntimeError, which Accelerate can recognise.
        if not (isinstance(error, MemoryError | OutOfMemoryError) or should_reduce_batch_size(error)):
            raise
        raise HubmtError(
            "training ran out of memory. Run it again with --set micro_batch_tokens=1024, or half of what "
            "it was: the updates stay the same. If that is not enough, start a run with a smaller width."
        ) from error
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise HubmtError(
            f"the run in {path} could not write a file ({error.strerror}). What it saved earlier is "
            "whole: make room, and run the same command to resume."
        ) from error


def train(run: Run, folder: RunFolder, started: float, report: Reporter) -> None:
    recipe, accelerator, text = run.recipe, run.accelerator, run.text
    order = BatchOrder(text.pairs, recipe, text.mixture.draw)
    augment = Augmenter(text.pairs, run.family, text.tokenizer, recipe, text.mixture.is_of("dictionary"))
    share = 1 - REVERSE_SHARE if run.record.target_text_sha256 else 1
    last_work = tuning_cost(run.validator) + calibration_cost(run.validator)
    by_people = text.mixture.by_people()
    checks_cost = partial(record_seconds, len(by_people), recipe.max_minutes)
    schedule = Schedule(recipe, order.steps_an_epoch, last_work, share, checks_cost)
    trainer = Trainer(run.model, run.family, recipe, accelerator, text.spellings, run.record.new_ids)
    # The first new weights must not keep the scores that a card has for the old ones.
    report_due = 0 if run.resumed else started + FIRST_REPORT_SECONDS
    saver = Saver(folder, run.record, trainer, schedule, run.validator, report, report_due, by_people)
    progress = saver.restore() if run.resumed else Progress()
    work_left, other_weights = schedule.reopen(progress), saver.finds_other_weights()
    if work_left and other_weights:
        raise HubmtError(
            f"{folder.weights} has changed since this run saved it. Move it away to resume the run, or "
            f"train it further with --init-from {folder.path} and another --output-dir."
        )
    if work_left:
        report_start(
            run.record, text, run.family.describe(run.model), schedule, describe_hardware(accelerator)
        )
        if run.resumed:
            say(f"Resuming {folder.path} at step {progress.step:,}.")
    accelerator.wait_for_everyone()
    if accelerator.is_main_process:
        store(run, folder, work_left, other_weights)
        saver.update_folder(progress)  # An earlier attempt may have died while it saved.
    if not work_left:
        flags = " and ".join(BUDGET_KEYS[key] for key in recipe.budget())
        say(f"The run in {folder.path} has finished. A larger {flags} extends it.")
        return
    accelerator.init_trackers("hubmt", {key: str(value) for key, value in recipe.applicable().items()})
    workers = workers_for(accelerator.device)
    batches = batches_from(progress.step, lambda step: augment(order[step], step), workers)
    try:
        run_loop(batches, trainer, run.validator, saver, progress, started)
    finally:
        batches.close()
        for tracker in accelerator.trackers:
            tracker.finish()
    accelerator.wait_for_everyone()  # The model is on disk when any process returns.
    if accelerator.is_main_process:
        report_end(run.record, progress, folder.path)


def require_agreement(path: Path, *seen: object) -> None:
    """Processes that saw different things would decide differently, and wait for each other for ever."""
    names = f"state in {path}", "corpus", "recipe"
    for name, *values in zip(names, *gather_object([seen]), strict=True):
        if len(set(values)) > 1:
            raise HubmtError(
                f"the processes do not see the same {name}. Give every machine the same flags and files, "
                "and put --output-dir on a disk that they share."
            )


def store(run: Run, folder: RunFolder, work_left: bool, other_weights: bool) -> None:
    """Write what makes the run what it is."""
    record, recipe = run.record, run.recipe
    if run.resumed:  # First, since the old records tell what is private in the card.
        corpora = run.family.configs(run.model)[run.family.facts_file]["training_data"]
        folder.save(partial(write_files, files=publishable_files(folder.path, corpora)))
        vars(record).pop("examples", None)
    if work_left:
        record.hardware = list(dict.fromkeys([*record.hardware, describe_hardware(run.accelerator)]))
        record.versions = {name: version(name) for name in ("hubmt", "torch", "transformers")}
    else:  # A budget that changed nothing is not the one that the run had.
        recipe = recipe.with_budget(folder.read_recipe().budget())
    folder.write_record(record)
    folder.write_recipe(recipe)
    if not run.resumed:
        folder.save(run.text.tokenizer.save_pretrained)
        write_sources(folder.path, run.text.sources)
        if run.license and not (card := folder.path / "README.md").exists():  # The card is written around it.
            write_text(card, f"---\n{yaml.safe_dump(run.license)}---\n")
    elif not other_weights:
        for name, own in run.family.configs(run.model).items():
            if name == run.family.facts_file:
                update_config(folder, name, own)
            elif not (folder.path / name).exists():
                write_config(folder.path / name, own)


def update_config(folder: RunFolder, name: str, own: dict[str, Any]) -> None:
    """Store the recipe's description of the data, which may have been corrected, or a missing config."""
    path, data = folder.path / name, own["training_data"]
    config = folder.read_configs().get(path.name, own)
    changed = {key for key in own if config.get(key, own[key]) != own[key]}
    if changed - {"training_data", "transformers_version"} and not folder.weights.exists():
        set_aside(path, "may not fit the checkpoint's weights")
        config = own
    for old, new in zip(config["training_data"], data, strict=False):
        for key in ("name", "domain", "terms"):
            if old[key] not in (None, new[key]):
                say(f"note: in {path} the data's {key} {old[key]!r} becomes {new[key]!r}. See data_{key}.")
    if not path.exists() or config["training_data"] != data:
        write_config(path, config | {"training_data": data})
