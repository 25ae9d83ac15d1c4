"""Keep a pair of tags to the words that translate what it enclosed.

A model may open a pair too soon, as where "the <b>Find</b> box" becomes "das <b>Feld Suchen</b>".
"""

from functools import partial

import regex

from hubmt.text.codes import Parts, is_kind, merged, units_of, view_of
from hubmt.text.segment import Kind, Origin, Segment
from hubmt.text.tags import tag_pairs
from hubmt.translation.lexicon import MOST_WORDS, Lexicon
from hubmt.translation.request import Candidates, Context, Translate, changed

SURE_LINK = 20  # Of 100.
LEADING, TRAILING = regex.compile(r"(?:\p{L}+ )+"), regex.compile(r"(?: \p{L}+)+")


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
    if max(len(ours), len(theirs)) > MOST_WORDS:
        return translation
    links = lexicon.candidates(ours, theirs)
    for opening, closing in list(tag_pairs(written)):
        # Nothing tells two pairs of the same tag apart, so the words of both count as inside.
        spans = [span for span in tag_pairs(given) if given[span[0]] == written[opening]]
        enclosed = [any(start < word.start < end for start, end in spans) for word in ours]
        inside = [at for at, word in enumerate(theirs) if opening < word.start < closing]
        kept = [at for at in inside if not is_stray(at, links, enclosed)]
        if not (spans and kept):
            continue
        first, last = theirs[kept[0]], theirs[kept[-1]]
        if TRAILING.fullmatch(view, last.end, closing):
            written.insert(last.end, written.pop(closing))
        if LEADING.fullmatch(view, opening + 1, first.start):
            written.insert(first.start - 1, written.pop(opening))
    return merged(written)


def is_stray(word: int, links: dict[tuple[int, int], int], enclosed: list[bool]) -> bool:
    inner, outer = (
        max((links.get((at, word), 0) for at, own in enumerate(enclosed) if own == side), default=0)
        for side in (True, False)
    )
    return outer >= max(SURE_LINK, 2 * inner)
