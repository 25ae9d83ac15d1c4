"""The training loop makes steps, and calls for logging, validation and saving between them."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import nullcontext

from hubmt.files import handling
from hubmt.messages import count, say
from hubmt.training.data.prefetch import StepBatch
from hubmt.training.run.hardware import highest_of_all
from hubmt.training.run.monitor import Monitor
from hubmt.training.run.records import Validation
from hubmt.training.run.saving import Saver
from hubmt.training.run.schedule import Progress
from hubmt.training.run.validation import Validator
from hubmt.training.step.memory import recycled_memory, returned_memory
from hubmt.training.step.trainer import Trainer

LOG_EVERY_STEPS = 20
LAST_WORK = "finishing: the checks, the search's settings and the card"


def run_loop(
    batches: Iterator[StepBatch],
    trainer: Trainer,
    validator: Validator,
    saver: Saver,
    progress: Progress,
    started: float,
) -> None:
    """`started` is when this attempt began on the `time.monotonic` clock, so set-up counts as spent."""
    schedule, clock_zero, saved_at = saver.schedule, started - progress.seconds, progress.seconds

    def read_clock(interrupted: bool = False) -> bool:
        """Give all processes one time and one answer to "interrupted?", so that they decide alike."""
        progress.seconds, interrupted = highest_of_all(time.monotonic() - clock_zero, interrupted)
        return interrupted

    @returned_memory()
    def validate() -> Validation:
        which = "validating" if progress.step else "scoring the model as it starts"
        read_clock()
        before = progress.seconds
        work = f"{which}: translating {count(len(validator.corpus), 'sentence')}"
        with monitor.bar.showing(work), trainer.result() as model:
            scores = validator.validate(model, progress.step)
        read_clock()
        progress.validation_seconds = progress.seconds - before
        return scores

    save = returned_memory()(saver.save)

    def defer(number: int, _: object) -> None:
        """The first Ctrl-C or SIGTERM is answered after the step. A second Ctrl-C acts at once."""
        interrupt.set()
        if number == signal.SIGINT:  # A launcher may pass a scheduler's SIGTERM on a second time.
            signal.signal(number, signal.default_int_handler)

    read_clock()
    monitor, interrupt = Monitor(trainer, saver.folder, schedule, progress), threading.Event()
    with monitor.bar, recycled_memory(), handling([signal.SIGINT, signal.SIGTERM], defer):
        if saver.record.init_from and not progress.history:  # The start is the best model until it is beaten.
            progress.best = validate()
            monitor.log_validation(progress.best)
            save(progress, stopping=False)
        while progress.finished_budget is None:
            step_started = time.monotonic()
            pairs, rows = next(batches)
            rate, tokens = schedule.learning_rate(progress), pairs.target_tokens(rows)
            loss = trainer.step(pairs, rows, progress.step, rate)
            progress.step += 1
            progress.target_tokens += tokens

            interrupted = read_clock(interrupt.is_set())
            over = schedule.is_over(progress)
            validating = over or schedule.validation_is_due(progress)
            saving = validating or interrupted or schedule.save_is_due(progress, saved_at)
            monitor.count_step(loss, tokens, rate, step_started)
            if saving or progress.step % LOG_EVERY_STEPS == 0:
                monitor.log_training()
            if validating:
                monitor.log_validation(scores := validate())
                schedule.record_validation(progress, scores)
            if over:
                progress.finished_budget = schedule.budget
            if saving:
                saved_at = progress.seconds
                with monitor.bar.showing(LAST_WORK) if over else nullcontext():
                    save(progress, interrupted)
            if interrupted:
                say(f"Stopped and saved at step {progress.step:,}. The same command resumes the run.")
                raise KeyboardInterrupt
