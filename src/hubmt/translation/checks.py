"""Check a translation against its source, and say what is wrong. Anyone may have made the translation."""

from collections.abc import Iterator

import regex

from hubmt.text.negation import Negations
from hubmt.text.segment import CodedText, Problem, ProblemKind, Segment
from hubmt.translation.check_values import (
    literal_problems,
    numbers_in,
    placeholder_problems,
    prose_of,
    unmatched,
    whole_number,
)
from hubmt.translation.glossary import Glossary, uses

SPELT_OUT = 12  # A translator may write digits for a number up to this.


class Checker:
    """The languages are given by their shortest codes, and may be unknown."""

    def __init__(self, source_lang: str = "", target_lang: str = "") -> None:
        self.negations = Negations(source_lang), Negations(target_lang)

    def problems(
        self, source: Segment, translation: CodedText, glossary: Glossary | None = None
    ) -> tuple[Problem, ...]:
        texts = prose_of(source), prose_of(translation)
        found = [
            *placeholder_problems(source, translation),
            *literal_problems(source, translation),
            *self.number_problems(*texts),
            *term_problems(*texts, glossary),
            *self.word_problems(*texts),
        ]
        return tuple(dict.fromkeys(found))

    def number_problems(self, source: str, target: str) -> Iterator[Problem]:
        given, written = numbers_in(source), numbers_in(target)
        lost, new = unmatched(given, written, source), unmatched(written, given, target)
        if len(given) - len(lost) != len(written) - len(new):
            return
        yield from (Problem(ProblemKind.NUMBER, whole_number(source, one)) for one in lost)
        for one in new[len(lost) :]:
            if one.value > SPELT_OUT:
                yield Problem(ProblemKind.NUMBER, whole_number(target, one))

    def word_problems(self, source: str, target: str) -> Iterator[Problem]:
        if len(regex.findall(r"\b\p{Ll}{2,}", source)) > 1 and source.split() == target.split():
            yield Problem(ProblemKind.UNTRANSLATED, target.strip())
            return
        ours, theirs = self.negations
        if theirs.is_known and (no := ours.certain.search(source)) and not theirs.possible.search(target):
            yield Problem(ProblemKind.MISSING, no[0])


def term_problems(source: str, target: str, glossary: Glossary | None) -> Iterator[Problem]:
    for term in glossary.find(source) if glossary else ():
        if not uses(target, term.target):
            yield Problem(ProblemKind.TERM, source[term.start : term.end])
