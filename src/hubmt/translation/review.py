"""The step that checks each sentence's translation, and looks for a better one if it has a problem."""

import math
import re
from dataclasses import replace

from hubmt.text.codes import enclosed, opened, rewritten, view_of
from hubmt.text.segment import DOUBTFUL, Kind, Origin, Problem, ProblemKind, Segment
from hubmt.translation.checks import IDIOM
from hubmt.translation.lexicon import WORD
from hubmt.translation.request import Candidate, Candidates, Context, Translate, changed

MARGIN = 0.3  # A hypothesis whose tokens are on average so much less likely, as a logarithm, is no rival.
TRUST, DISTRUST = 3.0, -1.5  # The detectors weigh the model's confidence: see `Checker.problems`.
FLAWED = DOUBTFUL - 0.01  # A problem multiplies the confidence by this, so it always makes a doubt.


def review(inner: Translate, context: Context, sentences: list[Segment]) -> list[Candidates]:
    found = {
        sentence: soundest_first(context, sentence, candidates)
        for sentence, candidates in zip(sentences, inner(sentences), strict=True)
    }
    # A model cannot garble a name that it does not see.
    retries = {one: with_names_hidden(context, one, found[one][0]) for one in found}
    retries = {sentence: hidden for sentence, hidden in retries.items() if hidden != sentence}
    for sentence, candidates in zip(retries, inner(list(retries.values())) if retries else (), strict=True):
        again = soundest_first(context, sentence, changed(candidates, opened))
        if again[0].origin == Origin.MODEL and len(again[0].problems) < len(found[sentence][0].problems):
            found[sentence] = again
    return [found[sentence][: context.request.hypotheses] for sentence in sentences]


def soundest_first(context: Context, sentence: Segment, candidates: Candidates) -> Candidates:
    """The alternatives are checked only until one has no problem."""
    best = checked(context, sentence, candidates[0])
    is_replaceable = not is_guided(best) and any(map(context.checker.is_firm, best.problems))
    for at, rival in enumerate(candidates[1:] if is_replaceable else (), 1):
        is_close = (
            rival.hypothesis and best.hypothesis and rival.hypothesis.score > best.hypothesis.score - MARGIN
        )
        if is_close and not checked(context, sentence, rival).problems:
            return [rival, best, *candidates[1:at], *candidates[at + 1 :]]
    return [best, *candidates[1:]]


def is_guided(candidate: Candidate) -> bool:
    return bool(candidate.hypothesis and candidate.hypothesis.is_guided)


def checked(context: Context, sentence: Segment, candidate: Candidate) -> Candidate:
    if candidate.origin == Origin.COPIED and candidate.is_doubtful:  # The model cannot read its script.
        return replace(candidate, problems=(Problem(ProblemKind.UNTRANSLATED, candidate.text.strip()),))
    if candidate.origin != Origin.MODEL:
        return candidate
    # A short phrase that the model is sure of is often an idiom, which no table of words accounts for.
    is_phrase = len(WORD.findall(view_of(sentence.parts))) <= IDIOM
    trust = DISTRUST if candidate.is_doubtful else math.inf if is_phrase else TRUST
    problems = context.checker.problems(sentence, candidate, context.request.glossary, trust)
    return (
        replace(candidate, problems=problems, confidence=candidate.confidence * FLAWED)
        if problems
        else candidate
    )


def with_names_hidden(context: Context, sentence: Segment, translation: Candidate) -> Segment:
    """A word that only may be a name is not hidden, as it would then stay untranslated."""
    names = [text for kind, text in translation.problems if kind == ProblemKind.NAME]
    names = [re.escape(name) for name in names if context.checker.is_mostly_kept(name)]
    if not names or is_guided(translation):
        return sentence
    found = re.finditer(rf"(?<![\w&~'’-])(?:{'|'.join(names)})(?![\w'’-])", view_of(sentence.parts))
    parts = rewritten(
        sentence.parts, [one.span() for one in found], lambda name: [enclosed(name, Kind.LITERAL)]
    )
    return replace(sentence, parts=parts)
