"""Draw the loss, perplexity, validation scores and learning rate against the step, from the logged lines."""

from typing import Any

from hubmt.scoring.likelihood import perplexity
from hubmt.training.run.folder import RunFolder

LOSSES = {"loss": "training", "valid_loss": "validation", "valid_free_loss": "validation, free-running"}
PANELS = {
    "Loss (nats a token)": LOSSES,
    "Perplexity": LOSSES,
    "Validation score (greedy)": {"valid_chrf": "chrF", "valid_bleu": "BLEU"},
    "Learning rate": {"learning_rate": "rate"},
}


def save_curves(run: RunFolder, history: list[dict[str, Any]]) -> None:
    if best := run.read_record().best:
        run.save(lambda staging: draw_curves(history, best.step).savefig(staging / "curves.png", dpi=100))


def draw_curves(history: list[dict[str, Any]], best_step: int) -> Any:
    from matplotlib.figure import Figure  # `eval` and `push` write a card too, and need not wait for these.
    from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

    figure = Figure(figsize=(10, 6.4))
    figure.subplots_adjust(0.06, 0.09, 0.98, 0.95, 0.2, 0.18)  # An automatic layout would draw it all twice.
    panels = dict(zip(PANELS, figure.subplots(2, 2, sharex=True).flat, strict=True))
    for title, axes in panels.items():
        measure = perplexity if title == "Perplexity" else float
        for key, label in PANELS[title].items():
            if lines := [line for line in history if key in line]:
                marker = "o" if key.startswith("valid") or len(lines) < 5 else ""
                steps, values = [line["step"] for line in lines], [measure(line[key]) for line in lines]
                axes.plot(steps, values, marker=marker, ms=3, linewidth=1, label=label)
        axes.axvline(best_step, color="grey", linestyle=":", label="saved model")
        axes.set_title(title)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.grid(alpha=0.3)
        axes.legend()
    panels["Perplexity"].set_yscale("log")
    ticks = panels["Perplexity"].yaxis
    low, high = ticks.get_view_interval()
    locator = (
        MaxNLocator(5)
        if high < 10 * low
        else LogLocator(subs=(1, 3) if high < 1000 * low else (1,), numticks=7)
    )
    ticks.set(major_locator=locator, major_formatter="{x:g}", minor_locator=NullLocator())
    figure.supxlabel("step", fontsize="medium")
    return figure
