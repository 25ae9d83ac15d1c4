"""Keep a pair of tags to the words that translate what it enclosed.

A model may open a pair too soon, as where "the <b>Find</b> box" becomes "das <b>Feld Suchen</b>".
"""

from functools import partial

import regex

from hubmt.text.codes import Parts, is_kind, merged, units_of, view_of
from hubmt.text.markup import TAG_SIGN
from hubmt.text.segment import Kind, Origin, Segment
from hubmt.text.tags import tag_pairs
from hubmt.translation.lexicon import MOST_WORDS, Lexicon
from hubmt.translation.request import Candidates, Context, Translate, changed

SURE_LINK = 20  # Of 100.
LEAST_LEFT = 0.7  # Of the letters that the source's tags enclose. With fewer, the links have misled.
MOST_PAIRS = 20  # In a sentence.
LEADING = regex.compile(rf"((?:\p{{L}}+ )+){TAG_SIGN}*")
TRAILING = regex.compile(rf"{TAG_SIGN}*((?: \p{{L}}+)+)")


def narrow_tags(inner: Translate, context: Context, sentences: list[Segment]) -> list[Candidates]:
    return [
        changed(own, partial(narrowed, context.checker.lexicon, sentence.parts))
        if own[0].origin == Origin.MODEL and any(is_kind(part, Kind.OPENING) for part in sentence.parts)
        else own
        for sentence, own in zip(sentences, inner(sentences), strict=True)
    ]


def narrowed(lexicon: Lexicon, source: Parts, translation: Parts) -> Parts:
    """Move each tag inward, past any words that plainly translate some outside of it."""
    given, written, view = units_of(source), units_of(translation), view_of(translation)
    ours, theirs = lexicon.sides[0].words(view_of(source)), lexicon.sides[1].words(view)
    if max(len(ours), len(theirs)) > MOST_WORDS or len(pairs := list(tag_pairs(given))) > MOST_PAIRS:
        return translation
    links = lexicon.candidates(ours, theirs)
    for opening, closing in tag_pairs(written):
        # Nothing tells two pairs of the same tag apart, so the words of both count as inside.
        spans = [(start, end) for start, end in pairs if given[start] == written[opening]]
        enclosed = [any(start < word.start < end for start, end in spans) for word in ours]
        inside = [at for at, word in enumerate(theirs) if opening < word.start < closing]
        kept = [theirs[at] for at in inside if not is_stray(at, links, enclosed)]
        if not (spans and kept):
            continue
        lengths = [sum(len(word.text) for word in ours if start < word.start < end) for start, end in spans]
        if kept[-1].end - kept[0].start < LEAST_LEFT * min(lengths):
            continue
        if strays := TRAILING.fullmatch(view, kept[-1].end, closing):
            written.insert(strays.start(1), written.pop(closing))
        elif strays := LEADING.fullmatch(view, opening + 1, kept[0].start):
            written.insert(strays.end(1) - 1, written.pop(opening))
        if strays:
            return narrowed(lexicon, source, merged(written))
    return translation


def is_stray(word: int, links: dict[tuple[int, int], int], enclosed: list[bool]) -> bool:
    inner, outer = (
        max((links.get((at, word), 0) for at, own in enumerate(enclosed) if own == side), default=0)
        for side in (True, False)
    )
    return outer >= max(SURE_LINK, 2 * inner)
