"""Draw the first table of docs/performance.md: `python benchmarks/chart.py`, from the project's root."""

import re
from pathlib import Path

from matplotlib.figure import Figure

ROW = re.compile(r"^\| (.+?) \| .+? \| \*\*(?:over )?([\d.]+)×\*\* \| ([\d.]+)× \|", re.MULTILINE)

if __name__ == "__main__":
    names, ratios, floors = zip(
        *ROW.findall(Path("docs/performance.md").read_text(encoding="utf-8")), strict=True
    )
    figure = Figure(figsize=(8, 3.2), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(names, list(map(float, ratios)), color="#6366f1", height=0.6)
    axes.bar_label(bars, [f"{ratio}×" for ratio in ratios], label_type="center", color="white")
    axes.scatter(
        list(map(float, floors)), names, marker="|", s=420, color="black", label="our floor", zorder=3
    )
    axes.set_xlabel("times as fast as the peer, on two CPU cores")
    axes.invert_yaxis()
    axes.legend(loc="upper right", frameon=False, markerscale=0.6)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig("docs/plots/performance.png", dpi=110)
