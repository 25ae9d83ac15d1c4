"""Show on a page the words that a text's problems concern."""

import re
from collections.abc import Iterable
from html import escape

from hubmt.text.markup import UNSPACED_SIGN
from hubmt.text.segment import Problem, ProblemKind

# What a reader is told of each kind, before the words concerned.
WORDING = {
    ProblemKind.NAME: "A name has changed",
    ProblemKind.NUMBER: "A number has changed",
    ProblemKind.PLACEHOLDER: "A placeholder has changed",
    ProblemKind.TERM: "The glossary's term is not used for",
    ProblemKind.MISSING: "Perhaps missing or mistranslated",
    ProblemKind.ADDED: "Perhaps added or wrong",
    ProblemKind.UNTRANSLATED: "Left untranslated",
}


def marked(text: str, problems: Iterable[Problem], is_source: bool) -> str:
    """Give it as HTML, in which all of the text stays text."""
    html, done = "", 0
    for start, end in spans_of(problems, text, is_source):
        if end > (start := max(start, done)):
            html, done = f"{html}{escape(text[done:start])}<mark>{escape(text[start:end])}</mark>", end
    return html + escape(text[done:])


def spans_of(problems: Iterable[Problem], text: str, is_source: bool) -> list[tuple[int, int]]:
    others = (ProblemKind.ADDED,) if is_source else (ProblemKind.MISSING, ProblemKind.TERM)
    return sorted(span for kind, words in problems if kind not in others and (span := span_of(words, text)))


def span_of(words: str, text: str) -> tuple[int, int] | None:
    """The checks passed over any codes between the words."""
    pattern = r".{1,200}?".join(map(re.escape, words.split()[:1] + words.split()[1:][-1:]))
    edges = ("", "") if UNSPACED_SIGN.search(text) else (r"(?<!\w)", r"(?!\w)")
    found = re.search(re.escape(words).join(edges), text) or re.search(pattern.join(edges), text)
    return found.span() if found else None
