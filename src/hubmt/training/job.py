"""One attempt at a run, from the request to the last word on how it went."""

import dataclasses
import json
import time
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

from hubmt.corpus.overlap import write_sources
from hubmt.files import write_text
from hubmt.messages import say
from hubmt.training.folder import RunFolder
from hubmt.training.hardware import describe_hardware
from hubmt.training.loop import Trainer
from hubmt.training.recipe import BUDGET_KEYS
from hubmt.training.report import announce, conclude
from hubmt.training.setup import Request, Run, set_up


def run_job(request: Request, output_dir: Path, on_records: Callable[[Path], None]) -> None:
    """Start, resume or extend the run in `output_dir`. `on_records` is called when its records change."""
    started = time.monotonic()
    run = set_up(request, RunFolder(output_dir))
    accelerator = run.accelerator
    accelerator.wait_for_everyone()  # All have read the folder before one writes to it.
    with run.folder.claimed() if accelerator.is_main_process else nullcontext():
        trainer = Trainer(run, started, on_records)
        progress = trainer.progress
        work_left = trainer.schedule.reopen(progress)
        if work_left:
            announce(run, trainer.order.steps_an_epoch, trainer.schedule.validate_every, progress.step)
        accelerator.wait_for_everyone()
        if accelerator.is_main_process:
            store(run, trainer, work_left)
        if not work_left:
            say(f"The run in {output_dir} has finished. A larger {limits_to_raise(run)} extends it.")
            return
        accelerator.init_trackers("hubmt", {k: str(v) for k, v in run.recipe.applicable().items()})
        try:
            trainer.train()
        finally:
            for tracker in accelerator.trackers:
                tracker.finish()
    accelerator.wait_for_everyone()  # The model is on disk when any process returns.
    if accelerator.is_main_process:
        conclude(run, progress)


def store(run: Run, trainer: Trainer, work_left: bool) -> None:
    """Write what makes the run what it is, and finish any saving that an earlier attempt died in."""
    folder, recipe = run.folder, run.recipe
    if work_left:
        used = [*run.record.get("hardware", []), describe_hardware(run.accelerator)]
        run.record["hardware"] = list(dict.fromkeys(used))
    else:  # A budget that changed nothing is not the one that the run had.
        stored = folder.read_recipe()
        recipe = dataclasses.replace(recipe, **{key: getattr(stored, key) for key in BUDGET_KEYS})
    folder.write_record(run.record)
    folder.write_recipe(recipe)
    if not run.resumed:
        folder.save(run.tokenizer)
        write_sources(folder.path, run.sources)
    elif folder.weights.exists():  # The description of the data may have been corrected.
        config = json.loads((folder.path / "config.json").read_bytes())
        config["training_data"] = run.model.config.training_data
        write_text(folder.path / "config.json", json.dumps(config, indent=2, sort_keys=True) + "\n")
    trainer.publish()


def limits_to_raise(run: Run) -> str:
    flags = {"max_steps": "--max-steps", "max_epochs": "--set max_epochs=N", "max_minutes": "--max-minutes"}
    return " and ".join(flag for key, flag in flags.items() if getattr(run.recipe, key))
