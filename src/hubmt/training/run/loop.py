"""The training loop makes steps, and calls for logging, validation and saving between them."""

import time
from dataclasses import dataclass

from accelerate.utils import gather_object

from hubmt.messages import say
from hubmt.training.data.augment import Augmenter
from hubmt.training.data.batches import BatchOrder
from hubmt.training.run.interrupts import deferred_interrupts
from hubmt.training.run.monitor import Monitor
from hubmt.training.run.records import Validation
from hubmt.training.run.saving import Saver
from hubmt.training.run.schedule import Progress, Schedule
from hubmt.training.run.validation import Validator
from hubmt.training.step.trainer import Trainer

LOG_EVERY_STEPS = 20


@dataclass
class Loop:
    trainer: Trainer
    schedule: Schedule
    validator: Validator
    saver: Saver
    progress: Progress
    clock_zero: float  # When the run would have begun on the `time.monotonic` clock, had it never stopped.

    def run(self, order: BatchOrder, augment: Augmenter, fine_tuning: bool) -> None:
        trainer, schedule, progress, saved_at = (
            self.trainer,
            self.schedule,
            self.progress,
            self.progress.seconds,
        )
        self._read_clock()
        monitor = Monitor(trainer.accelerator, self.saver.folder, schedule, progress, len(augment.tokenizer))
        with monitor.bar, deferred_interrupts() as interrupt:
            if fine_tuning and progress.step == 0:
                monitor.log_validation(self._validate())  # The score to beat.
            while progress.finished_budget is None:
                started = time.monotonic()
                pairs, rows = augment(order[progress.step], progress.step)
                rate, tokens = schedule.learning_rate(progress), pairs.target_tokens(rows)
                loss = trainer.step(pairs, rows, progress.step, rate, schedule.r_drop(progress))
                progress.step += 1
                progress.target_tokens += tokens

                interrupted = self._read_clock(interrupt.is_set())
                over = schedule.is_over(progress)
                validating = over or progress.step % schedule.validate_every == 0
                saving = validating or interrupted or schedule.save_is_due(progress, saved_at)
                monitor.count_step(loss, tokens, rate, started)
                if saving or progress.step % LOG_EVERY_STEPS == 0:
                    monitor.log_training()
                if validating:
                    monitor.log_validation(scores := self._validate())
                    schedule.record_validation(progress, scores)
                if over:
                    progress.finished_budget = schedule.budget
                if saving:
                    saved_at = progress.seconds
                    self.saver.save(progress)
                if interrupted:
                    say(f"Stopped and saved at step {progress.step:,}. The same command resumes the run.")
                    raise KeyboardInterrupt

    def _read_clock(self, interrupted: bool = False) -> bool:
        """Gives all processes one time and one answer to "interrupted?", so that they decide alike."""
        times, signals = zip(*gather_object([(time.monotonic() - self.clock_zero, interrupted)]), strict=True)
        self.progress.seconds = max(times)
        return any(signals)

    def _validate(self) -> Validation:
        self._read_clock()
        before = self.progress.seconds
        scores = self.validator.validate(self.trainer.average, self.progress.step)
        self._read_clock()
        self.progress.validation_seconds = self.progress.seconds - before
        return scores
