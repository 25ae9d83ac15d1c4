"""Draw the first table of docs/performance.md: `python benchmarks/chart.py`, from the project's root."""

import re
from pathlib import Path

from matplotlib.figure import Figure

ROW = re.compile(r"^\| (.+?) \| (.+?) \| \*\*((?:over )?([\d.]+)×)\*\* \|$", re.MULTILINE)

if __name__ == "__main__":
    table = Path("docs/performance.md").read_text(encoding="utf-8").replace("`", "")
    measures, peers, labels, ratios = zip(*ROW.findall(table), strict=True)
    names = [f"{measure}\nagainst {peer}" for measure, peer in zip(measures, peers, strict=True)]
    figure = Figure(figsize=(8, 4.4), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(names, list(map(float, ratios)), color="#6366f1", height=0.6)
    axes.bar_label(bars, labels, padding=3)
    axes.margins(x=0.1)
    axes.set_xlabel("times as fast, on two CPU cores")
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig("docs/plots/performance.png", dpi=110)
