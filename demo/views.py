"""The parts of the page that are HTML. All text passes through `escape`, so markup in it stays text."""

import math
from html import escape
from typing import Any

NOTHING_YET = '<p class="quiet">Translate a sentence to see this.</p>'
TOO_LONG = '<p class="quiet">This is shown for a sentence that the model can translate in one piece.</p>'
NO_ATTENTION = '<p class="quiet">This model has no attention weights to show.</p>'


def heading(source: str, target: str, about: Any) -> str:
    size = f"{about.parameters:,} parameters: {about.architecture}."
    return f'<h1>{escape(source)} → {escape(target)}</h1><p class="quiet">{escape(size)}</p>'


def alternatives_list(sentence: str, scores: dict[str, float]) -> str:
    rows = "".join(
        f'<li><span dir="auto">{escape(text)}</span><b>{math.exp(score):.2f}</b></li>'
        for text, score in scores.items()
    )
    return (
        f'<p class="quiet">For <q dir="auto">{escape(sentence)}</q> The score is the mean probability '
        f'that the model gives each piece, from 0 to 1.</p><ul class="alternatives">{rows}</ul>'
    )


def heat_map(alignment: Any) -> str:
    """Draw a table, not a picture: the browser shapes every script with its own fonts."""
    if alignment is None:
        return NO_ATTENTION
    head = "".join(f'<th scope="col"><bdi>{escape(name)}</bdi></th>' for name in alignment.source)
    rows = "".join(
        f'<tr><th scope="row"><bdi>{escape(name)}</bdi></th>'
        + "".join(f'<td style="--weight:{weight:.2f}" title="{weight:.2f}"></td>' for weight in weights)
        + "</tr>"
        for name, weights in zip(alignment.target, alignment.weights, strict=True)
    )
    return (
        '<p class="quiet">Each row is a word of the translation. The stronger the colour, the more '
        "attention went to that word of the source.</p>"
        f'<div class="heat"><table><tr><td></td>{head}</tr>{rows}</table></div>'
    )


def scores_and_limits(about: Any) -> str:
    def entry(label: str, bleu: float, chrf: float, *signatures: str) -> str:
        small = "<br>".join(map(escape, signatures))
        return f"<li><b>{bleu:.1f} BLEU · {chrf:.1f} chrF</b> on {escape(label)}<small>{small}</small></li>"

    scores = []
    for one in about.scores:
        label = f"{one.test} ({one.sentences:,} sentences, beam {one.beams})"
        scores.append(entry(label, one.bleu, one.chrf, one.signatures["bleu"], one.signatures["chrf"]))
    if run := about.training:
        label = f"validation ({run.valid_pairs:,} sentences, greedy), which also chose the model"
        best, signatures = run.best, run.best.signatures
        scores.append(entry(label, best.valid_bleu, best.valid_chrf, signatures.bleu, signatures.chrf))
    listed = "".join(scores) or "<li>None were recorded.</li>"
    limits = "".join(f"<li>{escape(note)}</li>" for note in about.limits)
    return (
        f'<div class="facts"><section><h2>Scores</h2><ul>{listed}</ul>'
        f"</section><section><h2>Limits</h2><ul>{limits}</ul></section></div>"
    )
