"""Where a model looks in a sentence as it writes each part of the translation, and the heat map of that."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from matplotlib import rc_context
from matplotlib.figure import Figure

from hubmt.files import staged
from hubmt.messages import HubmtError, say
from hubmt.modeling.translator import Translator

INCHES_A_CELL = 0.32


@dataclass(frozen=True)
class Alignment:
    translation: str
    source: list[str]
    target: list[str]
    weights: np.ndarray  # (target, source); each row sums to 1.


def align(translator: Translator, sentence: str, beams: int) -> Alignment:
    """The last decoder layer's attention to the source, averaged over its heads."""
    model, tokenizer = translator.model, translator.tokenizer
    source = tokenizer(sentence, return_offsets_mapping=True, verbose=False)
    if not sentence.strip() or "\n" in sentence or len(source.input_ids) > model.config.max_tokens:
        raise HubmtError(
            f"a heat map needs one sentence, on one line, of at most {model.config.max_tokens} tokens."
        )
    translation = translator.translate(sentence, beams)
    target = tokenizer(text_target=translation, return_offsets_mapping=True, verbose=False)
    ids, labels = (torch.tensor([side.input_ids], device=model.device) for side in (source, target))
    with torch.inference_mode():
        layers = model(ids, labels=labels, output_attentions=True).cross_attentions
    if layers is None:
        raise HubmtError(
            "this model has no attention, so it has no alignment. Train one with attention=additive."
        )

    specials = {tokenizer.bos_token_id: tokenizer.bos_token, tokenizer.eos_token_id: tokenizer.eos_token}
    source_names, columns = gather(sentence, source.input_ids, source.offset_mapping, specials)
    target_names, rows = gather(translation, target.input_ids, target.offset_mapping, specials)
    weights = rows @ layers[-1][0].mean(0).cpu().numpy() @ columns.T
    return Alignment(translation, source_names, target_names, weights / rows.sum(1, keepdims=True))


def gather(
    text: str, ids: list[int], offsets: list[tuple[int, int]], specials: dict[int, str]
) -> tuple[list[str], np.ndarray]:
    """Join the pieces that share a character. Returns names, and a 0/1 matrix (names, pieces)."""
    names: list[str] = []
    owners, reached = [], 0
    for token, (start, end) in zip(ids, offsets, strict=True):
        if token in specials:
            names.append(specials[token])
        elif start < reached:
            names[-1] += text[reached:end]
        else:
            names.append(text[start:end])
        reached = max(reached, end)
        owners.append(len(names) - 1)
    return [name.strip() for name in names], np.eye(len(names))[owners].T


def draw_heat_map(alignment: Alignment, path: Path) -> None:
    """A PNG, or an SVG whose labels stay text, so that the viewer's fonts show any script."""
    rows, columns = alignment.weights.shape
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
