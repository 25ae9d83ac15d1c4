"""Show how a run goes: in its first and last lines, the progress bar, metrics.jsonl and any trackers."""

import math
import time
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from hubmt.messages import HubmtError, count, say, table
from hubmt.scoring.metrics import describe_cuts
from hubmt.training.data.mixture import NAMES
from hubmt.training.data.text import TrainingText
from hubmt.training.run.folder import RunFolder
from hubmt.training.run.progress_bar import ProgressBar
from hubmt.training.run.records import RunRecord, Validation, as_json
from hubmt.training.run.schedule import Progress, Schedule
from hubmt.training.step.trainer import Trainer
from hubmt.translation.verdicts import beside_the_scores, verdict

RUNAWAY_LINES = 3
NO_CURVES = ("step", "signatures", "bleu_cuts", "pairs")
PERCENTILES = (50, 90, 95, 99, 100)
# By the start of a weight's name; the first that fits.
COMPONENTS: dict[str | tuple[str, ...], str] = {
    "shared": "embeddings",
    "encoder.embedding": "source embeddings",
    "decoder.embedding": "target embeddings",
    ("encoder.attention", "decoder.attention"): "attention",
    "encoder": "encoder",
    "decoder": "decoder",
    ("projection", "lm_head"): "output layer",
}


class DivergedError(HubmtError):
    def __init__(self, step: int, sign: str) -> None:
        super().__init__(
            f"training diverged by step {step:,}: {sign}. Start again in another --output-dir with a lower "
            "learning_rate. Any model saved earlier is kept."
        )


class Monitor:
    def __init__(self, trainer: Trainer, folder: RunFolder, schedule: Schedule, progress: Progress) -> None:
        self.folder, self.schedule, self.progress = folder, schedule, progress
        self.accelerator, self.guessing_loss = trainer.accelerator, math.log(trainer.model.config.vocab_size)
        self.losses: list[Tensor] = []  # Left on the device until they are logged, so no step waits for it.
        self.tokens: list[int] = []
        self.rate, self.seconds, self.summary = 0.0, 0.0, ""
        self.bar = ProgressBar(schedule, progress)
        if self.accelerator.is_main_process:
            folder.write_metrics(progress.history)  # Drops what a dead run logged after its last checkpoint.

    def count_step(self, loss: Tensor, tokens: int, rate: float, started: float) -> None:
        self.losses.append(loss)
        self.tokens.append(tokens)
        self.rate = rate
        self.seconds += (taken := time.monotonic() - started)
        speed = sum(self.tokens) / max(self.seconds, 1e-6)
        self.bar.show_step(taken, f"{speed:,.0f} tokens/s{self.summary}")

    def log_training(self) -> None:
        asked = time.monotonic()
        losses = self.accelerator.reduce(torch.stack(self.losses), "sum").cpu()
        self.seconds += time.monotonic() - asked  # A GPU is still at work on those steps.
        finite = losses.isfinite()  # A step may overflow and be skipped; all of them may not.
        loss = float(losses[finite].sum() / torch.tensor(self.tokens)[finite].sum())
        self._require_finite(loss)
        self._require_learning(loss)
        line = {
            "step": self.progress.step,
            "epoch": round(self.progress.step / self.schedule.steps_an_epoch, 3),
            "target_tokens": self.progress.target_tokens,
            "minutes": round(self.progress.seconds / 60, 3),
            "loss": loss,
            "learning_rate": self.rate,
            "tokens_per_second": round(sum(self.tokens) / max(self.seconds, 1e-6)),
        }
        self._log(line)
        self.losses, self.tokens, self.seconds, self.summary = [], [], 0.0, f", loss {loss:.2f}"

    def log_validation(self, scores: Validation) -> None:
        self._require_finite(scores.valid_loss)
        self._log({"step": scores.step} | as_json(scores))
        free = "" if scores.valid_free_loss is None else f" (free-running {scores.valid_free_loss:.3f})"
        bleu, chrf = f"BLEU {scores.valid_bleu:.2f}", f"chrF {scores.valid_chrf:.2f}"
        both = ", ".join([chrf, bleu] if scores.bleu_cuts else [bleu, chrf])
        say(
            f"step {scores.step:,} (epoch {scores.step / self.schedule.steps_an_epoch:.1f}): validation loss "
            f"{scores.valid_loss:.3f}{free}, {both}, length ratio {scores.length_ratio:.2f}"
        )

    def _require_finite(self, loss: float) -> None:
        if not math.isfinite(loss):
            raise DivergedError(self.progress.step, "the loss is not finite")

    def _require_learning(self, loss: float) -> None:
        """One bad stretch may pass. Several in a row, or a loss scale that has shrunk away, will not."""
        earlier = [line["loss"] for line in self.progress.history[-4 * RUNAWAY_LINES :] if "loss" in line]
        step, recent = self.progress.step, [*earlier, loss][-RUNAWAY_LINES:]
        if len(recent) == RUNAWAY_LINES and min(recent) > 2 * self.guessing_loss:
            raise DivergedError(step, f"the loss stays far above a blind guess's, at {loss:.3g}")
        if self.accelerator.scaler and self.accelerator.scaler.get_scale() < 2**-10:
            raise DivergedError(step, "the gradients overflow fp16 at every scale")

    def _log(self, line: dict[str, Any]) -> None:
        self.progress.history.append(line)
        if self.accelerator.is_main_process:
            self.folder.append_metrics(line)
            curves = {key: value for key, value in line.items() if key not in NO_CURVES}
            for pair, scores in line.get("pairs", {}).items():
                curves[f"valid_chrf/{pair.replace(' ', '-')}"] = scores["valid_chrf"]
            self.accelerator.log(curves, step=line["step"])


def parameters_by_component(model: Any) -> dict[str, int]:
    counts: Counter[str] = Counter()
    for name, weight in model.named_parameters():  # A tied matrix comes once.
        path = name.removeprefix("model.")
        component = next(label for start, label in COMPONENTS.items() if path.startswith(start))
        is_tied = ".embedding." in path and weight is model.get_output_embeddings().weight
        counts["tied embeddings" if is_tied else component] += weight.numel()
    return dict(counts)


def report_start(
    record: RunRecord, text: TrainingText, model: tuple[str, str], schedule: Schedule, device: str
) -> None:
    recipe, steps_an_epoch, (network, vocabulary) = schedule.recipe, schedule.steps_an_epoch, model
    units = ((limit, key.removeprefix("max_")) for key, limit in recipe.budget().items())
    limits = [f"{limit:,.12g} {unit[:-1] if limit == 1 else unit}" for limit, unit in units]
    warmup = f" after {count(recipe.warmup_steps, 'step')}" if recipe.warmup_steps else ""
    others = [
        f"{count(len(corpus), f'{NAMES[kind]} pair')}, "
        f"{' + '.join(f'{size:,}' for size in text.mixture.an_epoch(kind))} an epoch"
        for kind, corpus in list(text.mixture.corpora.items())[1:]
    ]
    shares = [
        f"{' to '.join(part.corpus.languages[0])} {len(part.corpus):,} ({part.an_epoch:,} an epoch)"
        for part in text.mixture.parts
        if part.kind == "train"
    ]
    source, target = (
        "/".join(map(str, np.percentile(side.lengths, PERCENTILES, method="inverted_cdf")))
        for side in (text.pairs.source, text.pairs.target)
    )
    lines = {
        "Data": f"{count(record.train_pairs, 'pair')} to train on, {record.valid_pairs:,} to validate; "
        f"{vocabulary}",
        **({"Pairs": ", ".join(shares)} if shares[1:] else {}),
        **dict(zip(("With", "And", "Also", "Lastly"), others, strict=False)),
        "Overlap": f"{record.valid_seen:,} of the {record.valid_pairs:,} validation sources also "
        "occur in the training data",
        "Lengths": f"tokens at percentiles {'/'.join(map(str, PERCENTILES))}: source {source}, "
        f"target {target}; the limit is {recipe.max_tokens}",
        "Model": f"{network}, {recipe.describe_dropout()}",
        "Weights": f"{record.parameters:,} parameters: "
        + ", ".join(f"{name} {number:,}" for name, number in record.components.items()),
        "Updates": f"{recipe.optimizer}, {recipe.describe_batch()} a step, {count(steps_an_epoch, 'step')} "
        f"an epoch, peak rate {recipe.learning_rate:g}{warmup}, {recipe.schedule} schedule",
        "Budget": f"{' or '.join(limits)}, validating every {count(schedule.validate_every, 'step')}",
        "Device": device,
    }
    say("\n".join(f"{name:<8} {line}" for name, line in lines.items()))


def figure(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}"


def report_end(record: RunRecord, progress: Progress, folder: Path) -> None:
    best, epochs, first = record.best, record.epochs or 0, progress.history[0]
    assert best is not None  # A run ends with a validation.
    if progress.step == progress.stop_step:
        say("Stopped early: validation had ceased to improve (see `patience`).")
    pace = f" ({progress.seconds / epochs:,.0f} s an epoch, with validation)" if epochs >= 1 else ""
    bleu = f"  BLEU {best.valid_bleu:.2f}  {best.signatures.bleu}"
    chrf = f"  chrF {best.valid_chrf:.2f}  {best.signatures.chrf}"
    say(
        f"Trained for {epochs:g} epochs in {record.minutes:.1f} minutes{pace}.\n"
        f"Saved the model of step {best.step:,} in {folder}. On validation, greedy"
        f"{', as a mean over the pairs of languages' if best.pairs else ''}:"
    )
    say(f"{chrf}\n{bleu}" if best.bleu_cuts else f"{bleu}\n{chrf}")
    say(f"  {beside_the_scores(best.length_ratio, best.copy_chrf)}")
    say(f"  {verdict(best.valid_chrf, best.copy_chrf, best.length_ratio)}")
    if best.pairs:
        rows = [
            [
                f"  {pair.replace(' ', ' to ')}",
                *map(figure, (one.valid_chrf, one.valid_bleu, one.length_ratio, one.copy_chrf)),
            ]
            for pair, one in best.pairs.items()
        ]
        say(table([["", "chrF", "BLEU", "length ratio", "chrF of a copy"], *rows]))
    if best.bleu_cuts:
        say(f"warning: {describe_cuts(best.bleu_cuts)}")
    if epochs < 1:
        say("note: the run ended before one pass through the pairs. A larger budget extends it.")
    if best.step == 0:
        say(
            "warning: fine-tuning never beat the --init-from model on validation, so that one is saved. "
            "Try more pairs, or a lower learning_rate, in another --output-dir."
        )
    elif first["step"] == 0 and first["valid_chrf"] > best.valid_chrf:
        say(f"warning: the --init-from model scored higher (chrF {first['valid_chrf']:.2f}). Keep using it.")
