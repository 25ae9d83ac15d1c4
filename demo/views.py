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
    def entry(label: str, bleu: float, chrf: float, cuts: str, *signatures: str) -> str:
        figures, notes = [f"{bleu:.1f} BLEU", f"{chrf:.1f} chrF"], list(signatures)
        if cuts:
            figures, notes = (
                figures[::-1],
                [*notes[::-1], f"BLEU is too high: it cuts words at {' and '.join(cuts)}."],
            )
        small = "<br>".join(map(escape, notes))
        return f"<li><b>{' · '.join(figures)}</b> on {escape(label)}<small>{small}</small></li>"

    scores = []
    for one in about.scores:
        pair = f"{one.pair.replace(' ', ' → ')}, " if one.pair else ""
        label = f"{one.test} ({pair}{one.sentences:,} sentences, beam {one.beams})"
        signatures = one.signatures["bleu"], one.signatures["chrf"]
        scores.append(entry(label, one.bleu, one.chrf, one.bleu_cuts, *signatures))
    if run := about.training:
        best, signatures = run.best, (run.best.signatures.bleu, run.best.signatures.chrf)
        mean = ", the mean of its pairs of languages" if best.pairs else ""
        label = f"validation ({run.valid_pairs:,} sentences, greedy{mean}), which also chose the model"
        scores.append(entry(label, best.valid_bleu, best.valid_chrf, best.bleu_cuts, *signatures))
    listed = "".join(scores) or "<li>None were recorded.</li>"
    limits = "".join(f"<li>{escape(note)}</li>" for note in about.limits)
    return (
        f'<div class="facts"><section><h2>Scores</h2><ul>{listed}</ul>'
        f"</section><section><h2>Limits</h2><ul>{limits}</ul></section></div>"
    )
