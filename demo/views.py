"""The parts of the page that are HTML. All text passes through `escape`, so markup in it stays text."""

import math
from html import escape
from typing import Any
from uuid import uuid4

NO_TRANSLATION = '<p class="quiet">The translation will appear here.</p>'
NOTHING_YET = '<p class="quiet">Translate a sentence to see this.</p>'
TOO_LONG = '<p class="quiet">This is shown for a sentence that the model can translate in one piece.</p>'
NO_ATTENTION = '<p class="quiet">This model has no attention weights to show.</p>'
INVITATION = '<p class="quiet">Is it wrong? Type in the translation, and save it.</p>'
LEARNED = '<p role="status">Saved. The model has learned from it.</p>'
MOST_NAMED = 10  # Of the glossary's unused terms.
# From this chrF on, a rough word for what a model's translations are good for.
READINGS = {
    60: "Many of its translations of such text are right, or need only small corrections.",
    45: "Its translations of such text are drafts. Expect to correct most of them.",
    30: "Its translations give only a rough idea of such text.",
    0: "Most of its translations are wrong. It is an experiment, and no translator yet.",
}


def purpose_of(about: Any) -> str:
    *others, last = about.domains or ["text like its training data"]
    domains = f"{', '.join(others)} and {last}" if others else last
    return f"A model for {domains}."


def heading(source: str, target: str, about: Any) -> str:
    return f'<h1>{escape(source)} → {escape(target)}</h1><p class="quiet">{escape(purpose_of(about))}</p>'


def too_large(megabytes: int) -> str:
    """page.js shows it."""
    return (
        f'<p id="too-large" role="alert" data-bytes="{megabytes * 2**20}" hidden>'
        f"<bdi></bdi> is larger than {megabytes} MB. Divide it into parts.</p>"
    )


def working(share: float) -> str:
    """The bar moves to and fro until some share of the work is done."""
    value, figure = (f' value="{share:.2f}"', f" {share:.0%}") if share else ("", "")
    return f'<p class="working" role="status">Translating…{figure}<progress{value}></progress></p>'


def refusal_note(escaped: str) -> str:
    return f'<p class="refusal" role="alert">{escaped}</p>'


def file_report(tally: Any) -> str:
    advice = " Have someone check what the model doubts." if tally.doubted else ""
    return f'<p class="{"note" if advice else "quiet"}" role="status">{escape(str(tally))}{advice}</p>'


def unused_note(terms: list[str]) -> str:
    if not terms:
        return ""
    named = ", ".join(f'<q dir="auto">{escape(term)}</q>' for term in terms[:MOST_NAMED])
    more = f" and {len(terms) - MOST_NAMED:,} more" if terms[MOST_NAMED:] else ""
    return f'<p class="quiet unused">Glossary terms not found in this form, and not used: {named}{more}.</p>'


def translation_pane(text: str, doubtful: list[str], has_doubts: bool, is_editable: bool = False) -> str:
    marked, rest = "", text
    for sentence in doubtful:
        if sentence in rest:
            before, _, rest = rest.partition(sentence)
            marked += f"{escape(before)}<mark>{escape(sentence)}</mark>"
    body = f"<mark>{escape(text)}</mark>" if has_doubts and not marked else marked + escape(rest)
    note = "The model doubts what is marked. Check it." * has_doubts
    # Gradio draws only what differs, and the same translation again must replace what was typed over it.
    editable = f'contenteditable="plaintext-only" aria-label="Translation" data-answer="{uuid4()}"'
    role = f'role="textbox" {editable}' if is_editable else 'role="status"'
    return (
        f'<div class="text" dir="auto" {role}>{body}</div>'
        f'<div class="foot"><span class="quiet">{note}</span><button class="copy">Copy</button></div>'
    )


def alternatives_list(scores: dict[str, float]) -> str:
    """The search also weighs length, so the translation that it chose need not have the highest score."""
    chosen = next(iter(scores))
    rows = "".join(
        f'<li><span dir="auto">{escape(text)}{" <i>(chosen)</i>" * (text == chosen)}</span>'
        f"<b>{math.exp(scores[text]):.2f}</b></li>"
        for text in sorted(scores, key=scores.__getitem__, reverse=True)
    )
    return (
        '<p class="quiet">For the first sentence. The score is the mean probability '
        f'that the model gives each piece, from 0 to 1.</p><ul class="alternatives">{rows}</ul>'
    )


def heat_map(alignment: Any, specials: set[str]) -> str:
    """Draw a table, not a picture: the browser shapes every script with its own fonts."""
    if alignment is None:
        return NO_ATTENTION
    columns = [at for at, name in enumerate(alignment.source) if name not in specials]
    head = "".join(f'<th scope="col"><bdi>{escape(alignment.source[at])}</bdi></th>' for at in columns)
    rows = ""
    for name, weights in zip(alignment.target, alignment.weights, strict=True):
        if name not in specials:
            shares = [weights[at] / (sum(weights[at] for at in columns) or 1) for at in columns]
            cells = "".join(f'<td style="--weight:{share:.2f}" title="{share:.2f}"></td>' for share in shares)
            rows += f'<tr><th scope="row"><bdi>{escape(name)}</bdi></th>{cells}</tr>'
    return (
        '<p class="quiet">Each row is a word of the translation. The stronger the colour, the more '
        "attention went to that word of the source.</p>"
        f'<div class="heat" tabindex="0"><table><tr><td></td>{head}</tr>{rows}</table></div>'
    )


def facts_of(about: Any) -> dict[str, list[str]]:
    scored = [(f"{one.test}{f' ({one.pair})' * bool(one.pair)}", one.chrf) for one in about.scores]
    scored = scored or [("its validation text", run.best.valid_chrf) for run in [about.training] if run]
    quality = ["It has not been scored."]
    if scored:
        mean = sum(chrf for _, chrf in scored) / len(scored)
        figures = ", ".join(f"{chrf:.0f} on {name}" for name, chrf in scored)
        quality = [
            next(words for least, words in READINGS.items() if mean >= least),
            f"It scores {figures}. That is chrF, where 100 is the very wording of a human translation.",
        ]
    return {"How good it is": quality, "Limits": about.limits, "Terms": about.terms or ["None are stated."]}


def about_the_model(about: Any) -> str:
    sections = (
        f"<section><h2>{title}</h2><ul>{''.join(f'<li>{escape(note)}</li>' for note in notes)}</ul></section>"
        for title, notes in facts_of(about).items()
    )
    return f'<div class="facts">{"".join(sections)}</div>'


def signed_scores(about: Any) -> str:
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
    size = f"{about.parameters:,} parameters: {about.architecture}."
    return f'<div class="facts"><section><p>{escape(size)}</p><ul>{"".join(scores)}</ul></section></div>'
