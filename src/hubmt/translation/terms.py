"""The step that makes a translation use the glossary's terms."""

import re
from collections.abc import Iterable
from dataclasses import replace

from hubmt.text.case import is_shouted, shout
from hubmt.text.codes import Parts, merged, rewritten, view_of
from hubmt.text.markup import TAG_SIGN
from hubmt.text.segment import Code, Kind, Origin, Part, Segment, as_text
from hubmt.text.tags import tags_around
from hubmt.translation.glossary import Glossary, Term, uses
from hubmt.translation.request import Candidate, Candidates, Context, Translate

SENTENCE_START = re.compile(r"""["“„«¿¡(\s]*""")


def require_terms(inner: Translate, context: Context, sentences: list[Segment]) -> list[Candidates]:
    """A term that the model passes over becomes a code, which holds its translation."""
    found = inner(sentences)
    if context.request.glossary is None:
        return found
    views = [view_of(sentence.parts) for sentence in sentences]
    terms = {row: required_terms(context, context.request.glossary, view) for row, view in enumerate(views)}
    forced: dict[int, list[Term]] = {row: [] for row in terms}
    while terms:  # Forcing one term may cost another.
        for row, own in list(terms.items()):
            best, *others = found[row]
            found[row] = [best, *(one for one in others if not unused(own, one))]
            # A text that is nothing but a term leaves the model nothing to decide.
            whole = [term for term in own if term[:2] == (0, len(views[row]))]
            missing = [term for term in whole or unused(own, best) if term not in forced[row]]
            forced[row] = sorted(forced[row] + missing)
            if not missing:
                del terms[row]
        again = inner([with_terms_as_codes(sentences[row], forced[row], context) for row in terms])
        for row, (best, *_) in zip(terms, again, strict=True):
            found[row] = [
                replace(best, parts=with_terms_as_text(views[row], best.parts), origin=Origin.MODEL)
            ]
    return found


def required_terms(context: Context, glossary: Glossary, sentence: str) -> list[Term]:
    """A term inside a name in code, such as `slide.show()`, is no term."""
    terms = glossary.find(sentence)
    names = [item for item in context.items(sentence) if item.kind in ("code", "call")] if terms else []
    return [
        term
        for term in terms
        if all(
            end <= term.start or term.end <= start or (term.start <= start and end <= term.end)
            for start, end, _ in names
        )
    ]


def unused(terms: list[Term], candidate: Candidate) -> list[Term]:
    return [term for term in terms if not uses(without_tags(candidate.parts), term.target)]


def without_tags(parts: Iterable[Part]) -> str:
    return as_text(tuple(part for part in parts if view_of([part]) != TAG_SIGN))


def with_terms_as_codes(sentence: Segment, terms: list[Term], context: Context) -> Segment:
    shouted = is_shouted(view_of(sentence.parts)) and not context.items.orthography.has_capitals
    targets = (shout(term.target, context.target_lang) if shouted else term.target for term in terms)

    def as_code(term: Parts) -> Parts:
        return tags_around(term, Code(Kind.TERM, next(targets)))

    return replace(sentence, parts=rewritten(sentence.parts, [term[:2] for term in terms], as_code))


def with_terms_as_text(source: str, parts: Parts) -> Parts:
    """A term in lower case that opens the translation gets a capital, if the source opens with one."""
    written: list[Part] = []
    for part in parts:
        if isinstance(part, Code) and part.kind == Kind.TERM:
            opens = source.lstrip(TAG_SIGN)[:1].isupper() and SENTENCE_START.fullmatch(without_tags(written))
            part = part.original
            if opens and part.split()[0].islower():
                part = part[0].upper() + part[1:]
        written.append(part)
    return merged(written)
