"""The parts of the page that are HTML. All text passes through `escape`, so markup in it stays text."""

import math
from html import escape
from statistics import fmean
from typing import Any
from uuid import uuid4

from hubmt.text.marking import WORDING, marked
from hubmt.text.segment import Problem
from hubmt.translation.verdicts import beside_the_scores, verdict

NO_TRANSLATION = '<p class="quiet">The translation will appear here.</p>'
NOTHING_YET = '<p class="quiet">Translate a sentence to see this.</p>'
TOO_LONG = '<p class="quiet">This is shown for a sentence that the model can translate in one piece.</p>'
NO_ATTENTION = '<p class="quiet">This model has no attention weights to show.</p>'
INVITATION = '<p class="quiet">Is it wrong? Type in the translation, and save it.</p>'
LEARNED = '<p role="status">Saved. The model has learned from it.</p>'
MOST_NAMED = 10  # Of the glossary's unused terms, and of a translation's problems.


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


def translation_pane(
    text: str, doubtful: dict[str, tuple[Problem, ...]], has_doubts: bool, is_editable: bool = False
) -> str:
    """In a `doubtful` sentence, the words that its problems concern are marked, or else all of it."""
    shown, rest = "", text
    for sentence, problems in doubtful.items():
        if sentence in rest:
            before, _, rest = rest.partition(sentence)
            words = marked(sentence, problems, is_source=False)
            shown += escape(before) + (words if "<mark>" in words else f"<mark>{words}</mark>")
    body = f"<mark>{escape(text)}</mark>" if has_doubts and not shown else shown + escape(rest)
    note = "The model doubts what is marked. Check it." * has_doubts
    # Gradio draws only what differs, and the same translation again must replace what was typed over it.
    editable = f'contenteditable="plaintext-only" aria-label="Translation" data-answer="{uuid4()}"'
    role = f'role="textbox" {editable}' if is_editable else 'role="status"'
    return (
        f'<div class="text" dir="auto" {role}>{body}</div>'
        f'<div class="foot"><span class="quiet">{note}</span><button class="copy">Copy</button></div>'
    )


def problem_list(problems: tuple[Problem, ...]) -> str:
    rows = "".join(
        f'<li>{WORDING[kind]}: <q dir="auto">{escape(words)}</q></li>'
        for kind, words in problems[:MOST_NAMED]
    )
    more = f"<li>and {len(problems) - MOST_NAMED:,} more</li>" if problems[MOST_NAMED:] else ""
    return f'<ul class="problems">{rows}{more}</ul>' if rows else ""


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


def stored(score: Any, *keys: str) -> list[Any]:
    """The about.json of an earlier release lacks some figures."""
    return [getattr(score, key, None) for key in keys]


def facts_of(about: Any) -> dict[str, list[str]]:
    scored = [(f"{one.test}{f' ({one.pair})' * bool(one.pair)}", one.chrf, one) for one in about.scores]
    if not scored and (run := about.training):
        scored = [("its validation text", run.best.valid_chrf, run.best)]
    quality = ["It has not been scored."]
    if scored:
        rows = [(chrf, *stored(one, "copy_chrf", "length_ratio")) for _, chrf, one in scored]
        means: Any = (None if None in column else fmean(column) for column in zip(*rows, strict=True))
        figures = ", ".join(f"{chrf:.0f} on {name}" for name, chrf, _ in scored)
        quality = [
            verdict(*means),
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
    def entry(label: str, bleu: float, chrf: float, score: Any, *signatures: str) -> str:
        figures, notes = [f"{bleu:.1f} BLEU", f"{chrf:.1f} chrF"], list(signatures)
        if cuts := score.bleu_cuts:
            figures, notes = (
                figures[::-1],
                [*notes[::-1], f"BLEU is too high: it cuts words at {' and '.join(cuts)}."],
            )
        small = "<br>".join(
            map(
                escape, filter(None, [beside_the_scores(*stored(score, "length_ratio", "copy_chrf")), *notes])
            )
        )
        return f"<li><b>{' · '.join(figures)}</b> on {escape(label)}<small>{small}</small></li>"

    scores = []
    for one in about.scores:
        pair = f"{one.pair.replace(' ', ' → ')}, " if one.pair else ""
        label = f"{one.test} ({pair}{one.sentences:,} sentences, beam {one.beams})"
        signatures = one.signatures["bleu"], one.signatures["chrf"]
        scores.append(entry(label, one.bleu, one.chrf, one, *signatures))
    if run := about.training:
        best, signatures = run.best, (run.best.signatures.bleu, run.best.signatures.chrf)
        mean = ", the mean of its pairs of languages" if best.pairs else ""
        label = f"validation ({run.valid_pairs:,} sentences, greedy{mean}), which also chose the model"
        scores.append(entry(label, best.valid_bleu, best.valid_chrf, best, *signatures))
    size = f"{about.parameters:,} parameters: {about.architecture}."
    return f'<div class="facts"><section><p>{escape(size)}</p><ul>{"".join(scores)}</ul></section></div>'
