"""A sweep's table, its plot, and what more data is worth."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from hubmt.files import staged
from hubmt.messages import table

SIZE_KEYS = ("sample_pairs", "max_pairs")
COLUMNS = {
    "pairs": ("pairs", ","),
    "parameters": ("parameters", ","),
    "steps": ("steps", ","),
    "minutes": ("minutes", ".1f"),
    "loss": ("loss", ".3f"),
    "bleu": ("BLEU", ".2f"),
    "chrf": ("chrF", ".2f"),
}


def series(runs: list[dict[str, Any]], key: str) -> dict[str, list[dict[str, Any]]]:
    """The runs that differ in `key` alone, by their other values."""
    groups: dict[str, list[dict[str, Any]]] = {}
    for run in runs:
        others = ", ".join(f"{name}={value}" for name, value in run["settings"].items() if name != key)
        groups.setdefault(others, []).append(run)
    return groups


def gain_per_doubling(runs: list[dict[str, Any]]) -> float | None:
    """The least-squares slope of chrF against log2 of the pairs, averaged over any other varied keys."""
    slopes = [
        np.polyfit(np.log2([run["pairs"] for run in group]), [run["chrf"] for run in group], 1)[0]
        for key in SIZE_KEYS
        for group in series(runs, key).values()
        if key in group[0]["settings"] and len({run["pairs"] for run in group}) > 1
    ]
    return float(np.mean(slopes)) if slopes else None


def sweep_text(report: dict[str, Any], folder: Path) -> str:
    rows = [["run", *(title for title, _ in COLUMNS.values()), ""]]
    for run in report["runs"]:
        figures = [format(run[key], form) if key in run else "" for key, (_, form) in COLUMNS.items()]
        verdict = "diverged" if run["diverged"] else "best" if run["folder"] == report["best"] else ""
        rows.append([run["folder"], *figures, verdict])
    best = next(run for run in report["runs"] if run["folder"] == report["best"])
    lines = [table(rows), "", "On validation, greedy; chosen by chrF."]
    lines += [f"{COLUMNS[key][0]}  {signature}" for key, signature in best["signatures"].items()]
    if report["chrf_per_doubling"] is not None:
        lines.append(f"Each doubling of the pairs changes chrF by {report['chrf_per_doubling']:+.2f}.")
    return "\n".join([*lines, f"Wrote best.yaml, sweep.png and sweep.json in {folder}"])


def draw_sweep(report: dict[str, Any], path: Path) -> None:
    """The first varied key runs along the axis, with a line for each combination of the others."""
    key = next(iter(report["runs"][0]["settings"]))

    def value(run: dict[str, Any]) -> Any:
        return run.get("pairs", run["settings"][key] or 1) if key in SIZE_KEYS else run["settings"][key]

    values = list(dict.fromkeys(map(value, report["runs"])))
    numeric = all(type(one) in (int, float) for one in values)
    places = {one: one if numeric else place for place, one in enumerate(values)}
    figure = Figure(figsize=(10, 4), layout="constrained")
    for axes, measure in zip(figure.subplots(1, 2), ("chrf", "loss"), strict=True):
        for label, group in series([run for run in report["runs"] if not run["diverged"]], key).items():
            points = sorted((places[value(run)], run[measure]) for run in group)
            axes.plot(*zip(*points, strict=True), "o-" if numeric else "o", label=label or None)
        for run in report["runs"]:
            if run["diverged"]:
                axes.axvline(places[value(run)], color="tab:red", linestyle=":", label="diverged")
            elif run["folder"] == report["best"]:
                axes.plot(
                    places[value(run)], run[measure], "o", ms=13, mfc="none", color="black", label="best"
                )
        if numeric and min(values) > 0 and max(values) > 4 * min(values):
            axes.set_xscale("log")
            axes.minorticks_off()
        axes.set_xticks(list(places.values()), [f"{one:,}" if numeric else str(one) for one in places])
        axes.set(xlabel=key, title=f"Validation {COLUMNS[measure][0]}")
        axes.grid(alpha=0.3)
        axes.legend()
    with staged(path.parent) as staging:
        figure.savefig(staging / path.name, dpi=100)
