"""Save a run's checkpoints, its best model and its records, and restore it from them."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file

from hubmt.corpus.store import Corpus
from hubmt.loading.configs import read_checks, read_generation
from hubmt.loading.pytorch import open_backend
from hubmt.loading.records import adapter
from hubmt.messages import HubmtError, say
from hubmt.modeling.formats import weights_hash
from hubmt.training.run.calibration import calibrate, calibration_cost
from hubmt.training.run.folder import GENERATION, RunFolder, write_config
from hubmt.training.run.lexicon import affordable_pairs, write_record
from hubmt.training.run.monitor import DivergedError
from hubmt.training.run.records import RunRecord, Validation
from hubmt.training.run.schedule import Progress, Schedule
from hubmt.training.run.tuning import tune_length_penalty, tuning_cost
from hubmt.training.run.validation import Validator
from hubmt.training.step.trainer import Trainer
from hubmt.translation.translator import Translator

FIRST_REPORT_SECONDS = 60  # A shorter run writes its card and its curves only at its end.
REPORTING_SHARE = 0.02  # Of the time. They take longer than a small model's validation.
# It writes them, given the folder, the logged lines, and the saved model if that is loaded already.
Reporter = Callable[[Path, list[dict[str, Any]], Translator | None], None]


@dataclass
class Saver:
    folder: RunFolder
    record: RunRecord
    trainer: Trainer
    schedule: Schedule
    validator: Validator
    report: Reporter
    report_due: float  # On the `time.monotonic` clock.
    corpus: Corpus  # The pairs that the checks learn from.

    def save(self, progress: Progress, stopping: bool) -> None:
        """The checkpoint goes first: from it a resumed run can redo the rest."""
        if not all(weight.isfinite().all() for weight in self.trainer.weights):
            raise DivergedError(progress.step, "the weights are not finite")
        if self.trainer.accelerator.is_main_process:
            state = {name: part.state_dict() for name, part in self.trainer.stateful.items()}
            self.folder.save_checkpoint(progress.step, state | {"progress": progress.state_dict()})
            self.update_folder(progress)
            if (
                progress.best
                and not progress.finished_budget
                and (stopping or time.monotonic() > self.report_due)
            ):
                started = time.monotonic()
                self.report(self.folder.path, progress.history, None)
                self.report_due = started + (time.monotonic() - started) / REPORTING_SHARE

    def update_folder(self, progress: Progress) -> None:
        """Bring the model and the records in the folder up to this step."""
        folder, record = self.folder, self.record
        if progress.best is None:
            return
        # The folder can be ahead of the run, when that has had to go back to an older checkpoint.
        saved = record.best if folder.weights.exists() else None
        if progress.best.step == progress.step and self.schedule.is_better(progress.best, saved):
            self._save_model()
            saved = progress.best
        record.best, record.steps = saved or progress.best, progress.step
        record.epochs = round(progress.step / self.schedule.steps_an_epoch, 2)
        record.minutes = round(progress.seconds / 60, 2)
        folder.write_record(record)
        if progress.finished_budget:
            self._learn_checks(progress)
            self.report(folder.path, progress.history, self._finish())

    def _learn_checks(self, progress: Progress) -> None:
        """A fine-tuned model starts with its parent's."""
        most_pairs = affordable_pairs(progress.target_tokens, self.schedule.recipe.max_minutes)
        with self.trainer.result() as model:
            translator = self.validator.translator(model)
            translator.backend.checks = read_checks(self.folder.path) or translator.backend.checks
            write_record(self.folder.path, self.corpus, self.validator.corpus, translator, most_pairs)

    def _save_model(self) -> None:
        """The two configs stay as the user left them, except for what was tuned for earlier weights."""
        configs, tuned = self.folder.read_configs(), self.record.length_penalty
        if tuned and configs.get(GENERATION, {}).get("length_penalty") == tuned.chosen:
            configs[GENERATION].pop("num_beams", None)
            del configs[GENERATION]["length_penalty"]
        configs.get(GENERATION, {}).pop("confidence_weights", None)
        self.record.calibrated = False
        with self.trainer.result() as model:
            self.folder.save(partial(self.trainer.family.save, model), configs)
        self.record.weights_sha256, self.record.length_penalty = weights_hash(self.folder.path), None

    def _finish(self) -> Translator | None:
        """Fit the search and the confidence to the saved model, and return that if it had to be loaded."""
        folder, record, validator = self.folder, self.record, self.validator
        tuning = tuning_cost(validator) and not record.length_penalty
        calibrating = calibration_cost(validator) and not record.calibrated
        if not (tuning or calibrating):
            return None
        model = open_backend(folder.path).model.to(self.trainer.accelerator.device)
        stored = read_generation(folder.path)
        if tuning:
            record.length_penalty = tune_length_penalty(validator, model)
            if (own := stored.get("length_penalty")) in (None, record.length_penalty.chosen):
                stored = model.generation_config.to_diff_dict()
            else:
                model.generation_config.length_penalty = own
                say(f"note: your own length_penalty of {own:g} stays in {folder.path / GENERATION}.")
        if calibrating:
            stored["confidence_weights"], record.calibrated = calibrate(validator, model), True
        write_config(folder.path / GENERATION, stored)
        folder.write_record(record)
        return validator.translator(model)

    def finds_other_weights(self) -> bool:
        """Tell if the folder's weights come from elsewhere. A run may die before it notes its own."""
        if not self.folder.weights.exists() or self.folder.holds_its_own_weights():
            return False
        with self.trainer.result() as model:
            ours, theirs = model.state_dict(), load_file(self.folder.weights)
            return not all(name in ours and ours[name].cpu().equal(weight) for name, weight in theirs.items())

    def restore(self) -> Progress:
        state = self.folder.read_checkpoint()
        try:
            for name, part in self.trainer.stateful.items():
                if name in state:  # The scaler is absent if the run began without fp16.
                    part.load_state_dict(state[name])
        except torch.OutOfMemoryError:
            raise
        except (RuntimeError, ValueError) as error:
            raise HubmtError(
                f"the checkpoints in {self.folder.path} do not fit its tokenizer.json and recipe.yaml. "
                "Put the run's own files back, or give another --output-dir."
            ) from error
        best, last = (stored := state["progress"]).get("best"), stored["history"][-1]
        if best and best["step"] != stored["step"] and not self.folder.weights.exists():
            say(f"warning: the model of step {best['step']:,} is gone. A later one replaces it.")
            best = last if "valid_loss" in last else None
        return Progress(**stored | {"best": best and adapter(Validation).validate_python(best)})
