"""One attempt at a run, from the request to the last word on how it went."""

import dataclasses
import errno
import json
import time
from collections.abc import Callable
from contextlib import nullcontext
from importlib.metadata import version
from pathlib import Path

import torch
from accelerate.utils import gather_object

from hubmt.corpus.overlap import write_sources
from hubmt.files import set_aside
from hubmt.messages import HubmtError, say
from hubmt.training.recipe.settings import BUDGET_KEYS
from hubmt.training.run.folder import RunFolder, write_config
from hubmt.training.run.hardware import describe_hardware
from hubmt.training.run.loop import Trainer
from hubmt.training.run.report import announce, conclude
from hubmt.training.run.setup import Request, Run, set_up


def run_job(
    request: Request,
    output_dir: Path,
    on_records: Callable[[Path], None],
    on_set_up: Callable[[], object] = lambda: None,
) -> None:
    """Start, resume or extend the run in `output_dir`.

    `on_set_up` is called once the request has passed and before anything is written, and `on_records`
    whenever the run's records change.
    """
    try:
        attempt(request, RunFolder(output_dir), on_records, on_set_up)
    except (MemoryError, RuntimeError) as error:
        # A GPU's allocator raises a kind of its own, and a CPU's a plain RuntimeError.
        if not isinstance(error, MemoryError | torch.OutOfMemoryError) and "allocate memory" not in str(
            error
        ):
            raise
        raise HubmtError(
            "training ran out of memory. Run it again with --set micro_batch_tokens=1024, or half of what "
            "it was: the updates stay the same. If that is not enough, start a run with a smaller width."
        ) from error
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise HubmtError(
            f"the run in {output_dir} could not write a file ({error.strerror}). What it saved earlier is "
            "whole: make room, and run the same command to resume."
        ) from error


def attempt(
    request: Request, folder: RunFolder, on_records: Callable[[Path], None], on_set_up: Callable[[], object]
) -> None:
    started, output_dir, newest = time.monotonic(), folder.path, folder.newest_checkpoint()
    run = set_up(request, folder)
    accelerator = run.accelerator
    # Also a barrier: all have read the folder before one writes to it.
    require_agreement(output_dir, newest, run.record["train_sha256"], run.recipe.to_yaml())
    if not limits_to_raise(run):
        raise HubmtError(f"{output_dir / 'recipe.yaml'} has none of {', '.join(BUDGET_KEYS)}. Give one.")
    on_set_up()
    with folder.claimed() if accelerator.is_main_process else nullcontext():
        if folder.newest_checkpoint() != newest:
            raise HubmtError(f"another run wrote to {output_dir} while this one was starting. Run it again.")
        trainer = Trainer(run, started, on_records)
        progress = trainer.progress
        work_left = trainer.schedule.reopen(progress)
        other_weights = trainer.finds_other_weights()
        if work_left and other_weights:
            raise HubmtError(
                f"{folder.weights} has changed since this run saved it. Move it away to resume the run, or "
                f"train it further with --init-from {output_dir} and another --output-dir."
            )
        if work_left:
            announce(run, trainer.order.steps_an_epoch, trainer.schedule.validate_every, progress.step)
        accelerator.wait_for_everyone()
        if accelerator.is_main_process:
            store(run, work_left, other_weights)
            trainer.publish()  # An earlier attempt may have died while it saved.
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


def require_agreement(output_dir: Path, *view: object) -> None:
    """Processes that saw different things would take different turns, and wait for each other for ever."""
    views = gather_object([view])
    for name, seen in zip(
        (f"state in {output_dir}", "corpus", "recipe"), zip(*views, strict=True), strict=True
    ):
        if len(set(seen)) > 1:
            raise HubmtError(
                f"the processes do not see the same {name}. Give every machine the same flags and files, "
                "and put --output-dir on a disk that they share."
            )


def store(run: Run, work_left: bool, other_weights: bool) -> None:
    """Write what makes the run what it is."""
    folder, recipe = run.folder, run.recipe
    if work_left:
        used = [*run.record.get("hardware", []), describe_hardware(run.accelerator)]
        run.record["hardware"] = list(dict.fromkeys(used))
        run.record["versions"] = {name: version(name) for name in ("hubmt", "torch", "transformers")}
    else:  # A budget that changed nothing is not the one that the run had.
        stored = folder.read_recipe()
        recipe = dataclasses.replace(recipe, **{key: getattr(stored, key) for key in BUDGET_KEYS})
    folder.write_record(run.record)
    folder.write_recipe(recipe)
    if not run.resumed:
        folder.save(run.tokenizer)
        write_sources(folder.path, run.sources)
    elif not other_weights:
        describe_data_again(run)


def describe_data_again(run: Run) -> None:
    """The recipe's description of the data may have been corrected. It also gives a missing config again."""
    folder, data = run.folder, run.model.config.training_data
    path, own = folder.path / "config.json", json.loads(run.model.config.to_json_string())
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


def limits_to_raise(run: Run) -> str:
    flags = {"max_steps": "--max-steps", "max_epochs": "--set max_epochs=N", "max_minutes": "--max-minutes"}
    return " and ".join(flag for key, flag in flags.items() if getattr(run.recipe, key))
