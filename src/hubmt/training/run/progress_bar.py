"""Show how far a run is, what it is doing, and how long it has left once that can be told."""

import math
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import fmean

from tqdm import tqdm

from hubmt.messages import is_main_process
from hubmt.training.run.schedule import Progress, Schedule

# The first steps warm up, or compile. They time nothing.
UNTIMED_STEPS, FEWEST_STEPS, RECENT_STEPS = 5, 15, 500
LONG_WAIT_SECONDS = 120  # After this the steps are estimated alone, if no validation has been timed yet.


class ProgressBar(tqdm):
    def __init__(self, schedule: Schedule, progress: Progress) -> None:
        self.schedule, self.progress = schedule, progress
        self.first_step, self.first_second = progress.step, progress.seconds
        self.step_seconds: deque[float] = deque(maxlen=RECENT_STEPS)
        watched = sys.stderr.isatty() or "ipykernel" in sys.modules  # Otherwise it is a log file: say less.
        super().__init__(
            total=1.0,
            initial=self.share(),
            desc="starting",
            bar_format="{percentage:3.0f}%|{bar}| {desc}",
            miniters=0,
            maxinterval=60,
            mininterval=0.5 if watched else 30,
            dynamic_ncols=True,
            disable=not is_main_process(),
        )

    def share(self) -> float:
        """It never falls, as the schedule's own does when a validation is quicker than the last."""
        progress, schedule = self.progress, self.schedule
        shares = progress.step / schedule.steps, progress.seconds / schedule.seconds
        return 1.0 if progress.finished_budget else min(1.0, max(shares))

    def show_step(self, seconds: float, figures: str) -> None:
        if self.progress.step > self.first_step + UNTIMED_STEPS:
            self.step_seconds.append(seconds)
        self.set_description_str(f"{self.time_left()}step {self.progress.step:,}, {figures}", refresh=False)
        self.update(self.share() - self.n)

    @contextmanager
    def showing(self, work: str) -> Iterator[None]:
        """Name what takes the place of steps for a while."""
        usual, self.n = getattr(self, "desc", ""), self.share()  # A disabled bar has none.
        self.set_description_str(work)
        yield
        self.set_description_str(usual, refresh=False)

    def time_left(self) -> str:
        progress, schedule = self.progress, self.schedule
        if schedule.is_over(progress):
            return ""
        by_clock = max(0.0, schedule.seconds - progress.seconds)
        if (steps := min(schedule.steps, progress.stop_step or math.inf) - progress.step) == math.inf:
            return f"{self.format_interval(by_clock)} left, "
        has_waited = progress.seconds - self.first_second > LONG_WAIT_SECONDS
        if len(self.step_seconds) < FEWEST_STEPS or not (progress.validation_seconds or has_waited):
            return ""
        every = schedule.validate_every
        validations = math.ceil((progress.step % every + steps) / every) + schedule.tuning_cost
        by_steps = steps * fmean(self.step_seconds) + validations * progress.validation_seconds
        unknown = "" if progress.validation_seconds or by_clock < by_steps else " plus validation"
        return f"{self.format_interval(min(by_clock, by_steps))} left{unknown}, "
