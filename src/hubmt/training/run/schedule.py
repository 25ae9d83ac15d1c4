"""Work out how much of the budget is spent, the learning rate, the best model and when to stop."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

from hubmt.training.recipe.settings import BUDGET_KEYS, Recipe
from hubmt.training.run.records import Validation, as_json

SAVE_EVERY_SECONDS = 240
LONGEST_WARMUP = 0.25  # Of the budget: a short run must still reach its peak rate.
LONGEST_TUNING = 0.1  # Of the budget: an early validation can be far slower than the last one.
LAST_STRETCH = 0.85  # Of the minutes.
# The share of the peak rate, by the share of the budget that is spent.
FALLS: dict[str, Callable[[float], float]] = {
    "plateau": lambda spent: min(1.0, 2 * (1 - spent)),
    "linear": lambda spent: 1 - spent,
    "cosine": lambda spent: (1 + math.cos(math.pi * spent)) / 2,
    "constant": lambda spent: 1.0,
}


@dataclass
class Progress:
    step: int = 0
    target_tokens: int = 0
    seconds: float = 0.0
    validation_seconds: float = 0.0
    best: Validation | None = None
    lowest_loss: float = math.inf
    stale_validations: int = 0
    stop_step: int | None = None
    finished_budget: list[float | None] | None = None
    history: list[dict[str, Any]] = field(default_factory=list)  # The lines of metrics.jsonl.

    def state_dict(self) -> dict[str, Any]:
        """Return plain values only, so that a checkpoint opens without unpickling any object."""
        return asdict(self) | {"best": self.best and as_json(self.best)}


class Schedule:
    def __init__(
        self,
        recipe: Recipe,
        steps_an_epoch: int,
        tuning_cost: float = 0,
        share: float = 1,
        checks_cost: Callable[[int], float] = lambda tokens: 0,
    ) -> None:
        """The costs follow the last step: one in validations, one in seconds. `share` is of the minutes."""
        self.checks_cost = checks_cost
        self.recipe, self.steps_an_epoch, self.tuning_cost = recipe, steps_an_epoch, tuning_cost
        self.validate_every = steps_an_epoch if recipe.validate_every == "epoch" else recipe.validate_every
        self.budget = [getattr(recipe, key) for key in BUDGET_KEYS]
        by_epochs = math.ceil(recipe.max_epochs * steps_an_epoch) if recipe.max_epochs else math.inf
        self.steps = min(recipe.max_steps or math.inf, by_epochs)
        self.seconds = 60 * share * (recipe.max_minutes or math.inf)

    def spent(self, progress: Progress) -> float:
        """Return the spent share of the budget. Time is kept back for what follows the last step."""
        after = self.tuning_cost * progress.validation_seconds + self.checks_cost(progress.target_tokens)
        tuning = min(LONGEST_TUNING, after / self.seconds)
        by_time = (progress.seconds + progress.validation_seconds) / self.seconds + tuning
        return min(1.0, max(progress.step / self.steps, by_time))

    def is_over(self, progress: Progress) -> bool:
        return progress.step > 0 and (self.spent(progress) == 1 or progress.step == progress.stop_step)

    def validation_is_due(self, progress: Progress) -> bool:
        """One is skipped where the clock is about to bring the last."""
        nearly_over = progress.seconds / self.seconds > LAST_STRETCH
        return progress.step % self.validate_every == 0 and not nearly_over

    def save_is_due(self, progress: Progress, saved_at: float) -> bool:
        """A save is due by the clock, and early if a validation is next, as nothing is saved during one."""
        validation_is_next = (progress.step + 1) % self.validate_every == 0
        return progress.seconds - saved_at > SAVE_EVERY_SECONDS / (8 if validation_is_next else 1)

    def learning_rate(self, progress: Progress) -> float:
        """Multiply the warm-up, the schedule's decay, and a last decay to zero if the run stops early."""
        spent, warmup = self.spent(progress), self.recipe.warmup_steps
        rise = max((progress.step + 1) / warmup, max(spent, 1 / self.steps) / LONGEST_WARMUP) if warmup else 1
        fall = FALLS[self.recipe.schedule](spent)
        if progress.stop_step is not None:
            fall *= (progress.stop_step - progress.step) / self.validate_every
        return self.recipe.learning_rate * min(1.0, rise) * fall

    def is_better(self, scores: Validation, other: Validation | None) -> bool:
        key, sign = f"valid_{self.recipe.best_by}", -1 if self.recipe.best_by.endswith("loss") else 1
        # Early on the score can stay flat while the loss falls. Then the later model is the better one.
        ranks = [(sign * getattr(one, key), -one.valid_loss) for one in (scores, other) if one]
        return other is None or ranks[0] > ranks[1]

    def record_validation(self, progress: Progress, scores: Validation) -> None:
        """When patience runs out, one more interval is spent decaying the rate."""
        best, by_score = self.is_better(scores, progress.best), not self.recipe.best_by.endswith("loss")
        improved = best or (by_score and scores.valid_loss < progress.lowest_loss)
        progress.best = scores if best else progress.best
        progress.lowest_loss = min(progress.lowest_loss, scores.valid_loss)
        progress.stale_validations = 0 if improved else progress.stale_validations + 1
        if progress.stop_step is None and progress.stale_validations >= (self.recipe.patience or math.inf):
            progress.stop_step = progress.step + self.validate_every

    def reopen(self, progress: Progress) -> bool:
        """Tell whether there is work left. A finished run has more only under a larger budget."""
        if progress.finished_budget is None:
            return True
        limits = zip(self.budget, progress.finished_budget, strict=True)
        if self.spent(progress) == 1 or not any((new or math.inf) > (old or math.inf) for new, old in limits):
            return False
        progress.finished_budget, progress.stop_step, progress.stale_validations = None, None, 0
        return True
