"""The parts of the page that are HTML. All text passes through `escape`, so markup in it stays text."""

from html import escape
from typing import Any

NOTHING_YET = '<p class="quiet">Translate a sentence to see this.</p>'
TOO_LONG = '<p class="quiet">This is shown for a sentence that the model can translate in one piece.</p>'
NO_ATTENTION = '<p class="quiet">This model has no attention weights to show.</p>'


def heading(source: str, target: str, about: dict[str, Any]) -> str:
    size = f"{about['parameters']:,} parameters: {about['architecture']}." if "parameters" in about else ""
    return f'<h1>{escape(source)} → {escape(target)}</h1><p class="quiet">{escape(size)}</p>'


def alternatives_list(sentence: str, confidences: dict[str, float]) -> str:
    rows = "".join(
        f'<li><span dir="auto">{escape(text)}</span><b>{confidence:.2f}</b></li>'
        for text, confidence in confidences.items()
    )
    return (
        f'<p class="quiet">For <q dir="auto">{escape(sentence)}</q> The score is the mean probability '
        f'that the model gives each piece, from 0 to 1.</p><ul class="alternatives">{rows}</ul>'
    )


def heat_map(alignment: Any) -> str:
    """A table, not a picture: the browser shapes every script with its own fonts."""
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


def scores_and_limits(about: dict[str, Any]) -> str:
    def entry(label: str, values: dict[str, Any], prefix: str = "") -> str:
        signatures = "<br>".join(escape(values["signatures"][key]) for key in ("bleu", "chrf"))
        return (
            f"<li><b>{values[f'{prefix}bleu']:.1f} BLEU · {values[f'{prefix}chrf']:.1f} chrF</b> "
            f"on {escape(label)}<small>{signatures}</small></li>"
        )

    scores = [
        entry(f"{score['test']} ({score['sentences']:,} sentences, beam {score['beams']})", score)
        for score in about.get("scores", [])
    ]
    if run := about.get("training"):
        label = f"validation ({run['valid_pairs']:,} sentences, greedy), which also chose the model"
        scores.append(entry(label, run["best"], "valid_"))
    listed = "".join(scores) or "<li>None were recorded.</li>"
    limits = "".join(f"<li>{escape(note)}</li>" for note in about.get("limits", []))
    return (
        f'<div class="facts"><section><h2>Scores</h2><ul>{listed}</ul>'
        f"</section><section><h2>Limits</h2><ul>{limits}</ul></section></div>"
    )
