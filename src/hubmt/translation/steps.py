"""The way of a segment to the model and back. A step changes the segments, hands them on and undoes that."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from hubmt.engines.backend import Hypothesis
from hubmt.text.accelerators import find_accelerator
from hubmt.text.codes import Parts, Span, cut, enclosed, interleaved, opened, rewritten, view_of
from hubmt.text.numbers import localised
from hubmt.text.segment import DOUBTFUL, Kind, Origin, Segment
from hubmt.text.sentences import lay_out, put_together
from hubmt.text.tags import tightened, with_markup_as_codes, with_whole_words
from hubmt.translation.masking import Mask, OpenMask
from hubmt.translation.model_steps import search_masked
from hubmt.translation.request import (
    Candidate,
    Candidates,
    Context,
    Translate,
    changed,
    in_groups,
    sentences_of,
)
from hubmt.translation.review import review
from hubmt.translation.tag_borders import narrow_tags
from hubmt.translation.terms import require_terms

Step = Callable[[Translate, Context, list[Segment]], list[Candidates]]
WRONG_FORM = DOUBTFUL - 0.01  # The most confidence in a plural form whose number the model has not seen.


def recall(inner: Translate, context: Context, segments: list[Segment]) -> list[Candidates]:
    if context.request.memory is None:
        return inner(segments)
    stored = [context.request.memory.exact(piece_of(one, opened(one.parts))) for one in segments]
    others = iter(inner([segment for segment, parts in zip(segments, stored, strict=True) if not parts]))
    return [[Candidate(parts, Origin.MEMORY)] if parts else next(others) for parts in stored]


def split_lines(inner: Translate, context: Context, segments: list[Segment]) -> list[Candidates]:
    def lines(parts: Parts) -> list[Parts]:
        ends = (end.span() for end in re.finditer("\n", view_of(parts)))
        return [(), *cut(parts, chain.from_iterable(ends)), ()]

    return in_pieces(inner, segments, lines, interleaved)


def split_sentences(inner: Translate, context: Context, lines: list[Segment]) -> list[Candidates]:
    sentences = partial(lay_out, language=context.source_lang, split=context.request.split_sentences)
    return in_pieces(inner, lines, sentences, put_together)


def in_pieces(
    inner: Translate,
    segments: list[Segment],
    divide: Callable[[Parts], list[Parts]],
    join: Callable[[list[Parts], list[Parts]], Parts],
) -> list[Candidates]:
    """`divide` gives what is kept and what is translated, in turn. The weakest piece gives the confidence."""

    def joined(kept: list[Parts], pieces: list[Candidates]) -> Candidates:
        if len(pieces) == 1:
            return changed(pieces[0], lambda parts: join(kept, [parts]))
        best = [candidates[0] for candidates in pieces]
        origin = min((one.origin for one in best), key=list(Origin).index, default=Origin.COPIED)
        confidence = min((one.confidence for one in best), default=1.0)
        sentences = tuple(chain.from_iterable(map(sentences_of, pieces)))
        problems = tuple(dict.fromkeys(chain.from_iterable(one.problems for one in best)))
        parts = join(kept, [one.parts for one in best])
        return [Candidate(parts, origin, confidence, problems, sentences=sentences)]

    layouts = [divide(segment.parts) for segment in segments]
    groups = [
        [piece_of(segment, parts) for parts in layout[1::2]]
        for segment, layout in zip(segments, layouts, strict=True)
    ]
    return list(map(joined, (layout[::2] for layout in layouts), in_groups(inner, groups)))


def piece_of(segment: Segment, parts: Parts) -> Segment:
    return segment if parts == segment.parts else replace(segment, parts=parts)


def find_codes(inner: Translate, context: Context, lines: list[Segment]) -> list[Candidates]:
    """What the user asks to keep, and markup that is written in the text, travel as codes."""

    def coded(parts: Parts) -> Parts:
        kept = matches(context.request.keep, view_of(parts)) if context.request.keep else []
        parts = rewritten(parts, kept, lambda match: [enclosed(match, Kind.LITERAL)])
        return with_whole_words(with_markup_as_codes(parts), context.items.count_pieces)

    def uncoded(line: Segment, candidates: Candidates) -> Candidates:
        best = candidates[0]
        if best.origin == Origin.COPIED and view_of(opened(best.parts)) == view_of(line.parts):
            return [replace(best, parts=line.parts)]  # Nothing has changed, so no space moves either.
        return changed(candidates, lambda parts: tightened(opened(parts)))

    return list(map(uncoded, lines, inner([piece_of(line, coded(line.parts)) for line in lines])))


def matches(patterns: Sequence[re.Pattern[str]], text: str) -> list[Span]:
    spans: list[Span] = []
    for start, end in sorted(found.span() for pattern in patterns for found in pattern.finditer(text)):
        if (start := max(start, spans[-1][1] if spans else 0)) < end:
            spans.append((start, end))
    return spans


def move_accelerators(inner: Translate, context: Context, lines: list[Segment]) -> list[Candidates]:
    found = [find_accelerator(line, context.items.count_pieces) for line in lines]
    found = [one if one and one.sign not in context.items.orthography.signs else None for one in found]
    labels = [replace(line, parts=one.label) if one else line for line, one in zip(lines, found, strict=True)]
    return [changed(own, one.put_back) if one else own for one, own in zip(found, inner(labels), strict=True)]


def add_alternatives(inner: Translate, context: Context, sentences: list[Segment]) -> list[Candidates]:
    """A beam that has narrowed leaves few. A wider one adds more, and the translation stays as it is."""

    def distinct(candidates: Candidates) -> Candidates:
        firsts: dict[Parts, Candidate] = {}
        return [one for one in candidates if firsts.setdefault(one.parts, one) is one]

    found, wanted = inner(sentences), context.request.hypotheses
    rows = [row for row, own in enumerate(found) if len(own) < wanted and own[0].hypothesis]
    wider = replace(context.request, may_narrow=False, beams=2 * wanted, hypotheses=2 * wanted)
    steps, lacking = (narrow_tags, localise_numbers, require_terms), [sentences[row] for row in rows]
    more = run_steps(steps, replace(context, request=wider), lacking) if rows else []
    for row, others in zip(rows, more, strict=True):
        best, *rest = distinct([*found[row], *others])[:wanted]
        found[row] = [best, *sorted(rest, key=lambda one: -one.hypothesis.score if one.hypothesis else 0)]
    return list(map(distinct, found))


def localise_numbers(inner: Translate, context: Context, sentences: list[Segment]) -> list[Candidates]:
    """The model never chooses a number's notation: it is given the target's, to copy."""
    return inner([piece_of(one, localised(one.parts, *context.notations)) for one in sentences])


def mask_codes(context: Context, sentences: list[Segment]) -> list[Candidates]:
    """Each different sentence is translated once, and again with more hidden if the model lost something."""
    masked = partial(Mask, finder=context.items, stand_ins=context.stand_ins)
    lenient = {sentence.parts: masked(sentence.parts, strict=False) for sentence in sentences}
    found = {
        parts: [Candidate(parts, Origin.COPIED, mask.readable_share**2)]
        for parts, mask in lenient.items()
        if not mask.has_words
    }
    attempts: list[Callable[[Parts], Mask]] = [lenient.__getitem__, partial(masked, strict=True)]
    if context.copies_items:
        attempts.insert(0, partial(OpenMask, finder=context.items))
    for attempt in attempts:
        masks = {parts: attempt(parts) for parts in lenient if parts not in found}
        inside = translate_parentheses(context, masks.values())
        searched = search_masked(context, [mask.text for mask in masks.values()])
        for (parts, mask), (best, *others) in zip(masks.items(), searched, strict=True):
            if mask.accepts(best.text):
                accepted = [best, *(one for one in others if mask.accepts(one.text))]
                found[parts] = [restored(parts, mask, one, inside) for one in accepted]
    return [found[sentence.parts] for sentence in sentences]


def translate_parentheses(context: Context, masks: Iterable[Mask]) -> dict[Parts, Candidate]:
    if not (texts := [parts for mask in masks for parts in mask.parentheses]):
        return {}
    context = replace(context, request=replace(context.request, split_sentences=True, hypotheses=1))
    found = run_steps((split_sentences, require_terms), context, [Segment(parts) for parts in texts])
    return {parts: candidates[0] for parts, candidates in zip(texts, found, strict=True)}


def restored(source: Parts, mask: Mask, hypothesis: Hypothesis, inside: dict[Parts, Candidate]) -> Candidate:
    """It is no surer than the weakest of its parentheses, and loses for words that the model cannot read."""
    own = {parts: inside[parts] for parts in mask.parentheses}
    parts = mask.restore(hypothesis.text, {parts: one.parts for parts, one in own.items()})
    limits = [one.confidence for one in own.values() if one.origin == Origin.MODEL]
    limits += [WRONG_FORM] * mask.hides_sample
    confidence = min([hypothesis.confidence * mask.readable_share**2, *limits])
    return Candidate(parts or source, Origin.MODEL, confidence, hypothesis=hypothesis)


def run_steps(steps: Sequence[Step], context: Context, segments: list[Segment]) -> list[Candidates]:
    translate: Translate = partial(mask_codes, context)
    for step in reversed(steps):
        translate = partial(step, translate, context)
    return translate(segments)


# From the user's segment inward. The memory is asked for the whole, for each line and for each sentence.
STEPS = (
    recall,
    split_lines,
    recall,
    find_codes,
    move_accelerators,
    split_sentences,
    recall,
    add_alternatives,
    narrow_tags,
    review,
    localise_numbers,
    require_terms,
)
