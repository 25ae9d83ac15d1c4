"""Draw how long the kept and the dropped sentences are."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from hubmt.corpus.store import Corpus

BARS = 50


def draw_lengths(corpus: Corpus, kept: np.ndarray, languages: tuple[str, str], path: Path) -> None:
    lengths = corpus.lengths()
    step = int(max(np.percentile(side, 99.5) for side in lengths)) // (BARS - 1) + 1
    figure = Figure(figsize=(10, 3.8))
    figure.subplots_adjust(left=0.08, right=0.98, bottom=0.14, top=0.91, wspace=0.06)
    for axes, language, side in zip(figure.subplots(1, 2, sharey=True), languages, lengths, strict=True):
        bars, edges = np.minimum(side // step, BARS - 1), step * np.arange(BARS + 1)
        for label, colour, shown in (("dropped", "tab:orange", bars), ("kept", "tab:blue", bars[kept])):
            axes.stairs(np.bincount(shown, minlength=BARS), edges, fill=True, color=colour, label=label)
        axes.set(title=language, xlabel="characters (the last bar holds all longer ones)", ylabel="pairs")
        axes.yaxis.set(major_formatter=EngFormatter(), major_locator=MaxNLocator(6, integer=True))
        axes.label_outer()
    axes.legend(loc="upper right")
    figure.savefig(path, dpi=100)
