"""Target tokens a second in training, beside `MarianMTModel` under `Seq2SeqTrainer`.

    python benchmarks/training_speed.py ../shared/data/multi30k [--widths 128 256] [--seconds 15]

Both have 6+2 layers, one vocabulary of 8,000, the same dropout, label smoothing and clipping, and batches of
like length with as many tokens. Loading and the optimiser are counted; the first steps are not. Each
setting runs in a process of its own, one after another. Run it on an idle machine.
"""

import argparse
import json
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from marian import marian_like
from transformers import DataCollatorForSeq2Seq, Seq2SeqTrainer, Seq2SeqTrainingArguments, TrainerCallback

from hubmt.corpus.multilingual import Reader
from hubmt.training.data.augment import Augmenter
from hubmt.training.data.batches import BatchOrder
from hubmt.training.data.prefetch import StepBatch, batches_from, workers_for
from hubmt.training.run.folder import RunFolder
from hubmt.training.run.hardware import describe_hardware
from hubmt.training.run.request import Request
from hubmt.training.run.setup import Run, set_up
from hubmt.training.step.memory import recycled_memory
from hubmt.training.step.trainer import Trainer

ON_GPU = torch.cuda.is_available()
WARM_STEPS = 100 if ON_GPU else 2
STOCK = ["stock fp32 eager", "stock fp32 sdpa", "stock bf16 eager", "stock bf16 sdpa"]
OURS = ["hubmt muon", "hubmt adamw", *["hubmt muon compiled"] * ON_GPU]


class Clock:
    """A GPU is waited for only at the start and at the end, as it is in training."""

    def __init__(self, seconds: float) -> None:
        self.seconds, self.tokens, self.started, self.elapsed = seconds, list[int](), 0.0, 0.0

    def now(self) -> float:
        if ON_GPU:
            torch.cuda.synchronize()
        return time.perf_counter()

    def tick(self, tokens: int) -> bool:
        """Note a finished step, and tell whether that was enough."""
        self.tokens.append(tokens)
        if len(self.tokens) == WARM_STEPS:
            self.started = self.now()
        if len(self.tokens) > WARM_STEPS + 2 and time.perf_counter() - self.started > self.seconds:
            self.elapsed = self.now() - self.started
        return bool(self.elapsed)

    def speed(self) -> float:
        return sum(self.tokens[WARM_STEPS:]) / self.elapsed


def warmed_up(run: Run) -> tuple[Trainer, Callable[[int], StepBatch]]:
    """Give the run's trainer, and what makes each step's batch."""
    recipe, text = run.recipe, run.text
    trainer = Trainer(run.model, run.family, recipe, run.accelerator, text.spellings)
    order, augment = (
        BatchOrder(text.pairs, recipe),
        Augmenter(text.pairs, run.family, text.tokenizer, recipe, text.mixture.is_of("dictionary")),
    )
    for step in range(50):  # The first altered batches learn which words match. That is done once in a run.
        augment(order[step], step)
    return trainer, lambda step: augment(order[step], step)


@recycled_memory()
def train_ours(run: Run, tick: Callable[[int], bool]) -> None:
    trainer, batch_at = warmed_up(run)
    workers = workers_for(run.accelerator.device)
    with closing(batches_from(0, batch_at, workers)) as batches:
        for step, (pairs, rows) in enumerate(batches):
            trainer.step(pairs, rows, step, 1e-3)
            if tick(pairs.target_tokens(rows)):
                return


def train_stock(run: Run, tick: Callable[[int], bool], scratch: str, precision: str, model: Any) -> None:
    pairs, tokens = run.text.pairs, []
    sides = (np.split(side.ids, side.starts[1:]) for side in (pairs.source, pairs.target))
    rows: Any = [
        {"input_ids": one.tolist(), "labels": other.tolist()} for one, other in zip(*sides, strict=True)
    ]
    pad = DataCollatorForSeq2Seq(run.text.tokenizer, model)

    def collate(batch: list[dict[str, Any]]) -> Any:
        tokens.append(sum(len(row["labels"]) for row in batch))
        return pad(batch)

    class Timing(TrainerCallback):
        def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
            control.should_training_stop = tick(tokens[state.global_step - 1])

    settings = Seq2SeqTrainingArguments(
        scratch,
        per_device_train_batch_size=round(run.recipe.batch_tokens / pairs.lengths.mean()),
        train_sampling_strategy="group_by_length",
        label_smoothing_factor=run.recipe.label_smoothing,
        bf16=precision == "bf16",
        optim="adamw_torch_fused",
        use_cpu=not ON_GPU,
        num_train_epochs=100,
        save_strategy="no",
        logging_strategy="no",
        disable_tqdm=True,
    )
    Seq2SeqTrainer(model, settings, collate, rows, callbacks=[Timing()]).train()


def matmul_limit(run: Run) -> float:
    """Operations a second in one large product, in the run's precision."""
    square, best = torch.randn(2048, 2048, device=run.accelerator.device), 0.0
    with run.accelerator.autocast():
        for _ in range(8):
            started = time.perf_counter()
            float((square @ square)[0, 0])
            best = max(best, 2 * 2048**3 / (time.perf_counter() - started))
    return best


def set_up_run(data: Path, settings: dict[str, Any], scratch: Path) -> Run:
    return set_up(
        Request([data / "train"], [data / "valid"], Reader.of("en", "de"), settings), RunFolder(scratch)
    )


def measure(data: Path, width: int, setting: str, seconds: float) -> dict[str, Any]:
    system, *options = setting.split()
    settings = {"width": width, "feed_forward": 4 * width, "heads": max(4, width // 64), "dropout": 0.1}
    settings |= {"vocab_size": 16_000 if width >= 512 else 8000, "batch_tokens": 4096, "max_steps": 10_000}
    settings |= {"piece_sharing": False}  # This run would pick work that stock does not do.
    chosen: dict[str, Any] = settings | ({"optimizer": options[0]} if system == "hubmt" else {})
    chosen["compile"] = "compiled" in options
    with TemporaryDirectory() as scratch:
        run = set_up_run(data, chosen, Path(scratch))
        clock = Clock(seconds)
        if system == "hubmt":
            train_ours(run, clock.tick)
        else:
            train_stock(run, clock.tick, scratch, options[0], marian_like(run.model.config, options[1]))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    # Six operations for each weight and token that it meets. Attention, padding and Muon do not count.
    parts, pairs = run.record.components, run.text.pairs
    sources = pairs.source.lengths.sum() / pairs.target.lengths.sum()
    work = 6 * (parts["encoder"] * sources + parts["decoder"] + parts["tied embeddings"]) * clock.speed()
    return {
        "speed": clock.speed(),
        "gb": peak,
        "share": work / matmul_limit(run),
        "on": describe_hardware(run.accelerator),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Time training against stock transformers.")
    parser.add_argument("data", type=Path, help="the folder with Multi30k's train and valid files")
    parser.add_argument("--widths", type=int, nargs="+", default=[128, 256])
    parser.add_argument("--seconds", type=float, default=15, help="for each setting")
    parser.add_argument("--only", choices=[*STOCK, *OURS], help="one setting, in this process, as JSON")
    parser.add_argument("--stock", choices=STOCK, help="only this one, beside hubmt's default")
    arguments = parser.parse_args()
    if arguments.only:
        print(json.dumps(measure(arguments.data, arguments.widths[0], arguments.only, arguments.seconds)))
        sys.exit()
    for width in arguments.widths:
        results = {}
        for setting in [arguments.stock, OURS[0]] if arguments.stock else [*STOCK, *OURS]:
            command = [
                sys.executable,
                __file__,
                arguments.data,
                f"--widths={width}",
                f"--seconds={arguments.seconds}",
            ]
            output = subprocess.check_output([*command, "--only", setting], stderr=subprocess.DEVNULL)
            results[setting] = json.loads(output.splitlines()[-1])
        stock = max(results[setting]["speed"] for setting in results.keys() & STOCK)
        print(f"width {width}; hubmt on {results[OURS[0]]['on']}")
        for setting, one in results.items():
            print(
                f"  {setting:17} {one['speed']:7,.0f} tokens/s  {one['speed'] / stock:.2f} times stock  "
                f"{one['share']:.0%} of the matmul limit  {one['gb']:.2f} GB",
                flush=True,
            )
