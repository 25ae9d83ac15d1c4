"""The way of a segment to the model and back. A step changes the segments, hands them on and undoes that."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from hubmt.engines.backend import Hypothesis
from hubmt.text.accelerators import find_accelerator
from hubmt.text.codes import Parts, Span, cut, enclosed, merged, opened, rewritten, view_of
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
    Request,
    Translate,
    changed,
    in_groups,
    joined,
)
from hubmt.translation.terms import require_terms

Step = Callable[[Translate, Context, Request, list[Segment]], list[Candidates]]
WRONG_FORM = DOUBTFUL - 0.01  # The most confidence in a plural form whose number the model has not seen.


def recall(inner: Translate, context: Context, request: Request, segments: list[Segment]) -> list[Candidates]:
    if request.memory is None:
        return inner(segments)
    stored = [request.memory.exact(piece_of(one, opened(one.parts))) for one in segments]
    others = iter(inner([segment for segment, parts in zip(segments, stored, strict=True) if not parts]))
    return [[Candidate(parts, Origin.MEMORY)] if parts else next(others) for parts in stored]


def split_lines(
    inner: Translate, context: Context, request: Request, segments: list[Segment]
) -> list[Candidates]:
    def join(ends: list[Parts], lines: list[Parts]) -> Parts:
        return merged(chain.from_iterable(line + end for line, end in zip(lines, [*ends, ()], strict=True)))

    layouts = [
        cut(
            segment.parts,
            chain.from_iterable(end.span() for end in re.finditer("\n", view_of(segment.parts))),
        )
        for segment in segments
    ]
    groups = [
        [piece_of(one, line) for line in lines[::2]] for one, lines in zip(segments, layouts, strict=True)
    ]
    return [
        joined(lines, partial(join, layout[1::2]))
        for lines, layout in zip(in_groups(inner, groups), layouts, strict=True)
    ]


def piece_of(segment: Segment, parts: Parts) -> Segment:
    return segment if parts == segment.parts else replace(segment, parts=parts)


def find_codes(
    inner: Translate, context: Context, request: Request, lines: list[Segment]
) -> list[Candidates]:
    """What the user asks to keep, and markup that is written in the text, travel as codes."""

    def coded(parts: Parts) -> Parts:
        kept = matches(request.keep, view_of(parts)) if request.keep else []
        parts = rewritten(parts, kept, lambda match: [enclosed(match, Kind.LITERAL)])
        return with_whole_words(with_markup_as_codes(parts))

    found = inner([piece_of(line, coded(line.parts)) for line in lines])
    return [
        [Candidate(line.parts, Origin.COPIED, own[0].confidence)]
        if own[0].origin == Origin.COPIED and view_of(opened(own[0].parts)) == view_of(line.parts)
        else changed(own, lambda parts: tightened(opened(parts)))
        for line, own in zip(lines, found, strict=True)
    ]


def matches(patterns: Sequence[re.Pattern[str]], text: str) -> list[Span]:
    spans: list[Span] = []
    for start, end in sorted(found.span() for pattern in patterns for found in pattern.finditer(text)):
        if (start := max(start, spans[-1][1] if spans else 0)) < end:
            spans.append((start, end))
    return spans


def move_accelerators(
    inner: Translate, context: Context, request: Request, lines: list[Segment]
) -> list[Candidates]:
    found = [
        None if line.is_prose else find_accelerator(line.parts, context.items.count_pieces) for line in lines
    ]
    found = [one if one and one.sign not in context.items.orthography.signs else None for one in found]
    labels = [replace(line, parts=one.label) if one else line for line, one in zip(lines, found, strict=True)]
    return [changed(own, one.put_back) if one else own for one, own in zip(found, inner(labels), strict=True)]


def split_sentences(
    inner: Translate, context: Context, request: Request, lines: list[Segment]
) -> list[Candidates]:
    layouts = [lay_out(line.parts, context.source_lang, request.split_sentences) for line in lines]
    groups = [
        [piece_of(line, one) for one in layout[1::2]] for line, layout in zip(lines, layouts, strict=True)
    ]
    return [
        joined(sentences, partial(put_together, layout[::2]))
        for sentences, layout in zip(in_groups(inner, groups), layouts, strict=True)
    ]


def localise_numbers(
    inner: Translate, context: Context, request: Request, sentences: list[Segment]
) -> list[Candidates]:
    """The model never chooses a number's notation: it is given the target's, to copy."""
    return inner([piece_of(one, localised(one.parts, *context.notations)) for one in sentences])


def mask_codes(context: Context, request: Request, sentences: list[Segment]) -> list[Candidates]:
    """Each different sentence is translated once, and again with more hidden if the model lost something."""
    lenient, strict = (
        partial(Mask, finder=context.items, stand_ins=context.stand_ins, strict=strict)
        for strict in (False, True)
    )
    found: dict[Parts, Candidates] = {}
    masks = {parts: lenient(parts) for parts in dict.fromkeys(sentence.parts for sentence in sentences)}
    for parts, mask in masks.items():
        if not mask.has_words:
            found[parts] = [Candidate(parts, Origin.COPIED, mask.readable_share**2)]
    attempts = [*[partial(OpenMask, finder=context.items)] * context.copies_items, masks.__getitem__, strict]
    for attempt in attempts:
        tried = {parts: attempt(parts) for parts in masks if parts not in found}
        inside = translate_parentheses(
            context, request, [one for mask in tried.values() for one in mask.parentheses]
        )
        searched = search_masked(context, request, [mask.text for mask in tried.values()])
        for (parts, mask), hypotheses in zip(tried.items(), searched, strict=True):
            if mask.accepts(hypotheses[0].text):
                found[parts] = [
                    restored(parts, mask, one, inside) for one in hypotheses if mask.accepts(one.text)
                ]
    return [found[sentence.parts] for sentence in sentences]


def translate_parentheses(context: Context, request: Request, texts: list[Parts]) -> dict[Parts, Candidate]:
    if not texts:
        return {}
    request = Request(request.beams, request.batch_size, glossary=request.glossary)
    found = run_steps((split_sentences, require_terms), context, request, [Segment(parts) for parts in texts])
    return {parts: candidates[0] for parts, candidates in zip(texts, found, strict=True)}


def restored(source: Parts, mask: Mask, hypothesis: Hypothesis, inside: dict[Parts, Candidate]) -> Candidate:
    """It is no surer than the weakest of its parentheses, and loses for words that the model cannot read."""
    own = {parts: inside[parts] for parts in mask.parentheses}
    parts = mask.restore(hypothesis.text, {parts: one.parts for parts, one in own.items()})
    limits = [one.confidence for one in own.values()] + [WRONG_FORM] * mask.hides_sample
    confidence = min([hypothesis.confidence * mask.readable_share**2, *limits])
    return Candidate(parts or source, Origin.MODEL, confidence, hypothesis)


def run_steps(
    steps: Sequence[Step], context: Context, request: Request, segments: list[Segment]
) -> list[Candidates]:
    translate: Translate = partial(mask_codes, context, request)
    for step in reversed(steps):
        translate = partial(step, translate, context, request)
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
    localise_numbers,
    require_terms,
)
