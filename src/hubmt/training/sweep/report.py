"""Report a sweep as a table and a plot, and estimate what more data is worth."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from hubmt.families import Settings
from hubmt.messages import table
from hubmt.training.run.records import Signatures

SIZE_KEYS = ("sample_pairs", "max_pairs")
FORMATS = {
    "pairs": ",",
    "parameters": ",",
    "steps": ",",
    "minutes": ".1f",
    "loss": ".3f",
    "BLEU": ".2f",
    "chrF": ".2f",
    "length ratio": ".2f",
}


@dataclass
class Trial:
    settings: Settings  # Those that are varied.
    folder: str
    diverged: bool


@dataclass
class ScoredTrial(Trial):
    pairs: int
    parameters: int
    steps: int | None
    minutes: float | None
    loss: float
    bleu: float
    chrf: float
    signatures: Signatures
    length_ratio: float | None = None  # A run of an earlier release has none.


@dataclass
class SweepReport:
    format_version: int
    runs: list[Trial]
    best: str  # A run's folder.
    chrf_per_doubling: float | None = None


def series(runs: Sequence[Trial], key: str) -> dict[str, list[ScoredTrial]]:
    """Group the scored runs that differ in `key` alone, by their other values."""
    groups: dict[str, list[ScoredTrial]] = {}
    for run in runs:
        if isinstance(run, ScoredTrial):
            others = ", ".join(f"{name}={value}" for name, value in run.settings.items() if name != key)
            groups.setdefault(others, []).append(run)
    return groups


def gain_per_doubling(runs: Sequence[Trial]) -> float | None:
    """Fit the slope of chrF against log2 of the pairs, and average it over any other varied keys."""
    slopes = [
        np.polyfit(np.log2([run.pairs for run in group]), [run.chrf for run in group], 1)[0]
        for key in SIZE_KEYS
        for group in series(runs, key).values()
        if key in group[0].settings and len({run.pairs for run in group}) > 1
    ]
    return float(np.mean(slopes)) if slopes else None


def sweep_text(report: dict[str, Any], folder: Path) -> str:
    rows = [["run", *FORMATS, ""]]
    for run in report["runs"]:
        values = {key: run.get(key.lower().replace(" ", "_")) for key in FORMATS}
        figures = ["" if value is None else f"{value:{FORMATS[key]}}" for key, value in values.items()]
        verdict = "diverged" if run["diverged"] else "best" if run["folder"] == report["best"] else ""
        rows.append([run["folder"], *figures, verdict])
    signatures = next(run["signatures"] for run in report["runs"] if run["folder"] == report["best"])
    lines = [table(rows), "", "On validation, greedy; chosen by chrF."]
    lines += [f"BLEU  {signatures['bleu']}", f"chrF  {signatures['chrf']}"]
    if report["chrf_per_doubling"] is not None:
        lines.append(f"Each doubling of the pairs changes chrF by {report['chrf_per_doubling']:+.2f}.")
    return "\n".join([*lines, f"Wrote best.yaml, sweep.png and sweep.json in {folder}"])


def draw_sweep(report: SweepReport) -> Figure:
    """The first varied key runs along the axis, with a line for each combination of the others."""
    key = next(iter(report.runs[0].settings))

    def value(run: Trial) -> Any:
        return getattr(run, "pairs", run.settings[key] or 1) if key in SIZE_KEYS else run.settings[key]

    values = list(dict.fromkeys(map(value, report.runs)))
    numeric = all(type(one) in (int, float) for one in values)
    places = {one: one if numeric else place for place, one in enumerate(values)}
    figure = Figure(figsize=(10, 4), layout="constrained")
    for axes, title in zip(figure.subplots(1, 2), ("chrF", "loss"), strict=True):
        for label, group in series(report.runs, key).items():
            points = sorted((places[value(run)], getattr(run, title.lower())) for run in group)
            axes.plot(*zip(*points, strict=True), "o-" if numeric else "o", label=label or None)
        for run in report.runs:
            if run.diverged:
                axes.axvline(places[value(run)], color="tab:red", linestyle=":", label="diverged")
            elif run.folder == report.best:
                point = places[value(run)], getattr(run, title.lower())
                axes.plot(*point, "o", ms=13, mfc="none", color="black", label="best")
        if numeric and min(values) > 0 and max(values) > 4 * min(values):
            axes.set_xscale("log")
            axes.minorticks_off()
        axes.set_xticks(list(places.values()), [f"{one:,}" if numeric else str(one) for one in places])
        axes.set(xlabel=key, title=f"Validation {title}")
        axes.grid(alpha=0.3)
        axes.legend()
    return figure
