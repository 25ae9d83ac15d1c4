"""What a run says as it starts and as it ends."""

import numpy as np

from hubmt.corpus.encode.pairs import Pairs
from hubmt.messages import count, say
from hubmt.training.data.mixture import KINDS
from hubmt.training.recipe.settings import BUDGET_KEYS
from hubmt.training.run.hardware import describe_hardware
from hubmt.training.run.setup import Run
from hubmt.training.step.schedule import Progress

PERCENTILES = (50, 90, 95, 99, 100)


def announce(run: Run, steps_an_epoch: int, validate_every: int, step: int) -> None:
    recipe, record, config = run.recipe, run.record, run.model.config
    limits = {key.removeprefix("max_"): getattr(recipe, key) for key in BUDGET_KEYS}
    budget = " or ".join(f"{limit:,.12g} {unit}" for unit, limit in limits.items() if limit)
    warmup = f" after {count(recipe.warmup_steps, 'step')}" if recipe.warmup_steps else ""
    lines = {
        "Data": f"{count(record['train_pairs'], 'pair')} to train on, {record['valid_pairs']:,} to validate; "
        f"{config.describe_vocabulary()}",
        **{
            heading: f"{count(len(share.corpus), f'{KINDS[share.kind]} pair')}, {share.an_epoch:,} an epoch"
            for heading, share in zip(("With", "And"), run.mixture.shares[1:], strict=False)
        },
        "Overlap": f"{record['valid_seen']:,} of the {record['valid_pairs']:,} validation sources also "
        "occur in the training data",
        "Lengths": f"{describe_lengths(run.train_pairs)}; the limit is {recipe.max_tokens}",
        "Model": f"{config.describe()}, dropout {recipe.dropout}"
        + (f", R-Drop {recipe.r_drop}" if recipe.r_drop else ""),
        "Weights": f"{record['parameters']:,} parameters: "
        + ", ".join(f"{name} {number:,}" for name, number in record["components"].items()),
        "Updates": f"{recipe.optimizer}, {recipe.describe_batch()} a step, {count(steps_an_epoch, 'step')} "
        f"an epoch, peak rate {recipe.learning_rate:g}{warmup}, {recipe.schedule} schedule",
        "Budget": f"{budget}, validating every {count(validate_every, 'step')}",
        "Device": describe_hardware(run.accelerator),
    }
    say("\n".join(f"{name:<8} {text}" for name, text in lines.items()))
    if run.resumed:
        say(f"Resuming {run.folder.path} at step {step:,}.")


def describe_lengths(pairs: Pairs) -> str:
    source, target = (
        "/".join(map(str, np.percentile(side.lengths, PERCENTILES, method="inverted_cdf")))
        for side in (pairs.source, pairs.target)
    )
    return f"tokens at percentiles {'/'.join(map(str, PERCENTILES))}: source {source}, target {target}"


def conclude(run: Run, progress: Progress) -> None:
    record, first = run.record, progress.history[0]
    best = record["best"]
    if progress.step == progress.stop_step:
        say("Stopped early: validation had ceased to improve (see `patience`).")
    epochs = record["epochs"]
    pace = f" ({progress.seconds / epochs:,.0f} s an epoch, with validation)" if epochs >= 1 else ""
    say(
        f"Trained for {epochs:g} epochs in {record['minutes']:.1f} minutes{pace}.\n"
        f"Saved the model of step {best['step']:,} in {run.folder.path}. On validation, greedy:\n"
        f"  BLEU {best['valid_bleu']:.2f}  {best['signatures']['bleu']}\n"
        f"  chrF {best['valid_chrf']:.2f}  {best['signatures']['chrf']}"
    )
    if first["step"] == 0 and first["valid_chrf"] > best["valid_chrf"]:
        say(f"warning: the --init-from model scored higher (chrF {first['valid_chrf']:.2f}). Keep using it.")
