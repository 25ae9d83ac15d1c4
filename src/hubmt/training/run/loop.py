"""The training loop. It never asks which architecture it holds."""

import copy
import dataclasses
import math
import time
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate.utils import gather_object
from safetensors.torch import load
from torch import Tensor

from hubmt.corpus.encode.pairs import Pairs
from hubmt.loading.folders import read_generation
from hubmt.messages import HubmtError, say
from hubmt.modeling.formats import weights_hash
from hubmt.training.data.augment import Augmenter
from hubmt.training.data.batches import BatchOrder
from hubmt.training.run.curves import draw_curves
from hubmt.training.run.folder import write_config
from hubmt.training.run.hardware import compile_layers, sum_in_one_order
from hubmt.training.run.interrupts import deferred_interrupts
from hubmt.training.run.length_penalty import cost_in_validations, is_tuned, tune_length_penalty
from hubmt.training.run.monitor import DivergedError, Monitor
from hubmt.training.run.setup import Run
from hubmt.training.run.validation import validate
from hubmt.training.step.loss import batch_loss
from hubmt.training.step.optimizer import Optimizer, update_average
from hubmt.training.step.schedule import Progress, Schedule

LOG_EVERY_STEPS = 20
GENERATION = "generation_config.json"


class Trainer:
    def __init__(self, run: Run, started: float, on_records: Callable[[Path], None]) -> None:
        """`started` is when this attempt began on the `time.monotonic` clock; set-up counts as spent."""
        self.run, self.recipe, self.accelerator = run, run.recipe, run.accelerator
        self.on_records = on_records
        self.order = BatchOrder(run.train_pairs, run.recipe, run.mixture.draw)
        self.augment = Augmenter(run.train_pairs, run.tokenizer, run.recipe)
        self.schedule = Schedule(run.recipe, self.order.steps_an_epoch, cost_in_validations(run))
        self.progress = Progress()
        run.model.to(self.accelerator.device).train()
        # Copied before `prepare` adds autocast: the average is validated and saved in fp32.
        self.average = copy.deepcopy(run.model).eval().requires_grad_(False)
        if run.recipe.compile:
            compile_layers(run.model)
        self.model, self.optimizer = self.accelerator.prepare(run.model, Optimizer(run.model, run.recipe))
        sum_in_one_order(self.model)
        self.weights, self.averages = list(run.model.parameters()), list(self.average.parameters())
        if run.resumed:
            self._restore(run.folder.read_checkpoint())
        self.clock_zero, self.saved_at = started - self.progress.seconds, self.progress.seconds

    def train(self) -> None:
        progress, schedule = self.progress, self.schedule
        self._read_clock()
        spent = schedule.spent(progress)
        monitor = Monitor(self.run, progress, self.order.steps_an_epoch, spent)
        with monitor.bar, deferred_interrupts() as interrupt:
            if self.run.record["init_from"] and progress.step == 0:
                monitor.log_validation(self._validate())  # The score to beat.
            while progress.finished_budget is None:
                started = time.monotonic()
                pairs, rows = self.augment(self.order[progress.step], progress.step)
                rate, tokens = schedule.learning_rate(progress), pairs.target_tokens(rows)
                loss = self.step(pairs, rows, rate)
                progress.target_tokens += tokens

                interrupted = self._read_clock(interrupt.is_set())
                over = schedule.is_over(progress)
                validating = over or progress.step % schedule.validate_every == 0
                saving = validating or interrupted or schedule.save_is_due(progress, self.saved_at)
                monitor.count_step(loss, tokens, rate, started, schedule.spent(progress))
                if saving or progress.step % LOG_EVERY_STEPS == 0:
                    monitor.log_training()
                if validating:
                    monitor.log_validation(scores := self._validate())
                    schedule.judge(progress, scores)
                if over:
                    progress.finished_budget = schedule.budget
                if saving:
                    self._save()
                if interrupted:
                    say(f"Stopped and saved at step {progress.step:,}. The same command resumes the run.")
                    raise KeyboardInterrupt

    def step(self, pairs: Pairs, rows: np.ndarray, rate: float) -> Tensor:
        """One update on the mean loss over all of the batch's tokens. Returns this process's summed loss."""
        accelerator = self.accelerator
        rank, processes = accelerator.process_index, accelerator.num_processes
        # Seeding each step leaves no random state to save.
        torch.manual_seed(
            np.random.SeedSequence([self.recipe.seed, self.progress.step, rank]).generate_state(1)[0]
        )
        smoothing, r_drop = self.recipe.label_smoothing, self.schedule.r_drop(self.progress)
        limit = self.recipe.micro_batch_tokens
        shares = pairs.divide(rows[rank::processes], math.ceil(limit / 2) if limit and r_drop else limit)
        # A process with no pairs must still join the exchange of gradients, so it runs one at no weight.
        shares, weight = (shares, 1) if shares else ([rows[:1]], 0)
        total = torch.zeros((), device=accelerator.device)
        for share in shares:
            with nullcontext() if share is shares[-1] else accelerator.no_sync(self.model):
                with accelerator.autocast():
                    batch = pairs.batch(share, accelerator.device, few_shapes=self.recipe.compile)
                    projection = self.run.model.get_output_embeddings()
                    loss, likelihood = batch_loss(self.model, projection, batch, smoothing, r_drop)
                # Gradients are averaged over processes, which the factor undoes.
                accelerator.backward(loss * (weight * processes / pairs.target_tokens(rows)))
            total += weight * likelihood
        self._update(rate)
        self.optimizer.zero_grad()
        self.progress.step += 1
        update_average(self.averages, self.weights, self.recipe.average_decay, self.progress.step)
        return total

    def _update(self, rate: float) -> None:
        """A step whose gradients are not finite changes nothing. In fp16 the loss scaler sees to that."""
        accelerator = self.accelerator
        norm = accelerator.clip_grad_norm_(self.weights, self.recipe.clip_norm or math.inf)
        for group in self.optimizer.param_groups:
            group["lr"] = rate
        # Asking a GPU would make every step wait for it. There such a step ends the run at the next log.
        if accelerator.scaler or accelerator.device.type != "cpu" or norm.isfinite():
            self.optimizer.step()

    def _read_clock(self, interrupted: bool = False) -> bool:
        """Give all processes one time and one answer to "interrupted?", so that they take the same turns."""
        times, signals = zip(*gather_object([(time.monotonic() - self.clock_zero, interrupted)]), strict=True)
        self.progress.seconds = max(times)
        return any(signals)

    def _validate(self) -> dict[str, Any]:
        run, progress = self.run, self.progress
        self._read_clock()
        before = progress.seconds
        scores = validate(self.average, run)
        self._read_clock()
        progress.validation_seconds = progress.seconds - before
        return {"step": progress.step} | scores

    def _stateful(self) -> dict[str, Any]:
        parts = {"model": self.run.model, "average": self.average, "optimizer": self.optimizer}
        return parts | ({"scaler": self.accelerator.scaler} if self.accelerator.scaler else {})

    def _save(self) -> None:
        """The checkpoint goes first: from it a resumed run can redo the rest."""
        self.saved_at = self.progress.seconds
        if not all(weight.isfinite().all() for weight in self.weights):
            raise DivergedError(self.progress.step, "the weights are not finite")
        if self.accelerator.is_main_process:
            state = {name: part.state_dict() for name, part in self._stateful().items()}
            state["progress"] = dataclasses.asdict(self.progress)
            self.run.folder.save_checkpoint(self.progress.step, state)
            self.publish()

    def publish(self) -> None:
        """Bring the model and the records in the folder up to this step."""
        folder, progress = self.run.folder, self.progress
        if progress.best is None:
            return
        # The folder can be ahead of the run, when that has had to go back to an older checkpoint.
        saved = self.run.record.get("best") if folder.weights.exists() else None
        if progress.best["step"] == progress.step and self.schedule.beats(progress.best, saved):
            self._save_model()
            saved = progress.best
        best = saved or progress.best
        draw_curves(progress.history, best["step"], folder.path / "curves.png")
        self.run.record.update(
            steps=progress.step,
            epochs=round(progress.step / self.order.steps_an_epoch, 2),
            minutes=round(progress.seconds / 60, 2),
            best=best,
        )
        folder.write_record(self.run.record)
        if progress.finished_budget and is_tuned(self.run) and "length_penalty" not in self.run.record:
            self._tune()
        self.on_records(folder.path)

    def _tune(self) -> None:
        folder = self.run.folder
        earlier = read_generation(folder.path)
        self.run.record["length_penalty"] = tuning = tune_length_penalty(self.run)
        if (own := earlier.get("length_penalty")) not in (None, tuning["chosen"]):
            write_config(folder.path / GENERATION, earlier)
            say(f"note: your own length_penalty of {own:g} stays in {folder.path / GENERATION}.")
        folder.write_record(self.run.record)

    def _save_model(self) -> None:
        """The two configs stay as the user left them, except for a penalty tuned for earlier weights."""
        folder, record = self.run.folder, self.run.record
        configs, tuned = folder.read_configs(), record.pop("length_penalty", None)
        if tuned and configs.get(GENERATION, {}).get("length_penalty") == tuned["chosen"]:
            configs[GENERATION].pop("num_beams", None)
            del configs[GENERATION]["length_penalty"]
        folder.save(self.average, configs)
        record["weights_sha256"] = weights_hash(folder.path)

    def finds_other_weights(self) -> bool:
        """Whether the folder's weights come from elsewhere. The run may have died before it noted its own."""
        if not (folder := self.run.folder).weights.exists() or folder.holds_its_own_weights():
            return False
        ours, theirs = self.average.state_dict(), load(folder.weights.read_bytes())
        return not all(name in ours and ours[name].cpu().equal(weight) for name, weight in theirs.items())

    def _restore(self, state: dict[str, Any]) -> None:
        folder = self.run.folder
        try:
            for name, part in self._stateful().items():
                if name in state:  # The scaler is absent if the run began without fp16.
                    part.load_state_dict(state[name])
        except torch.OutOfMemoryError:
            raise
        except (RuntimeError, ValueError) as error:
            raise HubmtError(
                f"the checkpoints in {folder.path} do not fit its tokenizer.json and recipe.yaml. "
                "Put the run's own files back, or give another --output-dir."
            ) from error
        self.progress = Progress(**state["progress"])
        best, last = self.progress.best, self.progress.history[-1]
        if best and best["step"] != self.progress.step and not folder.weights.exists():
            say(f"warning: the model of step {best['step']:,} is gone. A later one replaces it.")
            self.progress.best = last if "valid_loss" in last else None
