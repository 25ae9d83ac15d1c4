"""A picture of where a model looks in a sentence as it writes each part of the translation."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from hubmt.engines.backend import Alignment
from hubmt.files import staged
from hubmt.messages import HubmtError, say
from hubmt.translation.translator import Translator

INCHES_A_CELL = 0.32


def attention_of(translator: Translator, sentence: str, beams: int) -> tuple[str, Alignment]:
    """The translation, and the attention behind it."""
    [[best]] = translator.run([sentence], translator.request(beams, split_sentences=False))
    if not (best.hypothesis and best.hypothesis.exchange):
        limit = translator.config.max_tokens
        raise HubmtError(f"a heat map needs one sentence in the model's language, of at most {limit} tokens.")
    if (alignment := translator.align(*best.hypothesis.exchange)) is None:
        raise HubmtError(
            "this model has no attention to show. Use a Transformer or an RNN with attention=additive, "
            "and not its export."
        )
    return best.text, alignment


def draw_heat_map(alignment: Alignment, path: Path) -> None:
    """A PNG, or an SVG whose labels stay text, so that the viewer's fonts show any script."""
    rows, columns = len(alignment.target), len(alignment.source)
    settings: Any = {"text.parse_math": False, "svg.fonttype": "none"}
    with rc_context(settings), warnings.catch_warnings(record=True) as noted, staged(path.parent) as staging:
        warnings.simplefilter("always")
        figure = Figure(
            figsize=(2.5 + columns * INCHES_A_CELL, 1.5 + rows * INCHES_A_CELL), layout="constrained"
        )
        axes = figure.subplots()
        figure.colorbar(axes.pcolormesh(alignment.weights, cmap="Blues", vmin=0, vmax=1), label="attention")
        axes.set_xticks(
            np.arange(columns) + 0.5, alignment.source, rotation=45, ha="left", rotation_mode="anchor"
        )
        axes.set_yticks(np.arange(rows) + 0.5, alignment.target)
        axes.xaxis.tick_top()
        axes.invert_yaxis()
        figure.savefig(staging / path.name, dpi=120)
    if path.suffix.lower() == ".png" and any("Glyph" in str(warning.message) for warning in noted):
        say("warning: the plot's font lacks some of these characters. An .svg shows them.")
