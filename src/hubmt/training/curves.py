"""curves.png: loss, validation scores and learning rate against the step."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from hubmt.files import staged

PANELS = {
    "Loss (nats a token)": {"loss": "training", "valid_loss": "validation"},
    "Validation score (greedy)": {"valid_chrf": "chrF", "valid_bleu": "BLEU"},
    "Learning rate": {"learning_rate": "rate"},
}


def draw_curves(history: list[dict[str, Any]], best_step: int, path: Path) -> None:
    figure = Figure(figsize=(12, 3.6), layout="constrained")
    for axes, (title, curves) in zip(
        figure.subplots(1, len(PANELS), sharex=True), PANELS.items(), strict=True
    ):
        for key, label in curves.items():
            lines = [line for line in history if key in line]
            marker = "o" if key.startswith("valid") or len(lines) < 5 else ""
            axes.plot(
                *([line[name] for line in lines] for name in ("step", key)), marker=marker, ms=4, label=label
            )
        axes.axvline(best_step, color="grey", linestyle=":", label="saved model")
        axes.set(title=title, xlabel="step")
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.grid(alpha=0.3)
        axes.legend()
    with staged(path.parent) as staging:
        figure.savefig(staging / path.name, dpi=100)
