"""What a run says as it starts and as it ends."""

from pathlib import Path
from typing import Any

import numpy as np

from hubmt.corpus.encode.pairs import Pairs
from hubmt.messages import count, say
from hubmt.training.data.mixture import KINDS
from hubmt.training.data.text import TrainingText
from hubmt.training.run.records import RunRecord
from hubmt.training.run.schedule import Progress, Schedule

PERCENTILES = (50, 90, 95, 99, 100)


def report_start(record: RunRecord, text: TrainingText, config: Any, schedule: Schedule, device: str) -> None:
    recipe, steps_an_epoch = schedule.recipe, schedule.steps_an_epoch
    budget = " or ".join(
        f"{limit:,.12g} {key.removeprefix('max_')}" for key, limit in recipe.budget().items()
    )
    warmup = f" after {count(recipe.warmup_steps, 'step')}" if recipe.warmup_steps else ""
    lines = {
        "Data": f"{count(record.train_pairs, 'pair')} to train on, {record.valid_pairs:,} to validate; "
        f"{config.describe_vocabulary()}",
        **{
            heading: f"{count(len(part.corpus), f'{KINDS[part.kind]} pair')}, {part.an_epoch:,} an epoch"
            for heading, part in zip(("With", "And"), text.mixture.parts[1:], strict=False)
        },
        "Overlap": f"{record.valid_seen:,} of the {record.valid_pairs:,} validation sources also "
        "occur in the training data",
        "Lengths": f"{describe_lengths(text.pairs)}; the limit is {recipe.max_tokens}",
        "Model": f"{config.describe()}, dropout {recipe.dropout}"
        + (f", R-Drop {recipe.r_drop}" if recipe.r_drop else ""),
        "Weights": f"{record.parameters:,} parameters: "
        + ", ".join(f"{name} {number:,}" for name, number in record.components.items()),
        "Updates": f"{recipe.optimizer}, {recipe.describe_batch()} a step, {count(steps_an_epoch, 'step')} "
        f"an epoch, peak rate {recipe.learning_rate:g}{warmup}, {recipe.schedule} schedule",
        "Budget": f"{budget}, validating every {count(schedule.validate_every, 'step')}",
        "Device": device,
    }
    say("\n".join(f"{name:<8} {line}" for name, line in lines.items()))


def describe_lengths(pairs: Pairs) -> str:
    source, target = (
        "/".join(map(str, np.percentile(side.lengths, PERCENTILES, method="inverted_cdf")))
        for side in (pairs.source, pairs.target)
    )
    return f"tokens at percentiles {'/'.join(map(str, PERCENTILES))}: source {source}, target {target}"


def report_end(record: RunRecord, progress: Progress, folder: Path) -> None:
    best, epochs, first = record.best, record.epochs or 0, progress.history[0]
    assert best is not None  # A run ends with a validation.
    if progress.step == progress.stop_step:
        say("Stopped early: validation had ceased to improve (see `patience`).")
    pace = f" ({progress.seconds / epochs:,.0f} s an epoch, with validation)" if epochs >= 1 else ""
    say(
        f"Trained for {epochs:g} epochs in {record.minutes:.1f} minutes{pace}.\n"
        f"Saved the model of step {best.step:,} in {folder}. On validation, greedy:\n"
        f"  BLEU {best.valid_bleu:.2f}  {best.signatures.bleu}\n"
        f"  chrF {best.valid_chrf:.2f}  {best.signatures.chrf}"
    )
    if first["step"] == 0 and first["valid_chrf"] > best.valid_chrf:
        say(f"warning: the --init-from model scored higher (chrF {first['valid_chrf']:.2f}). Keep using it.")
