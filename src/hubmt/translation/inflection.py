"""Inflect a term of several words. A model that is shown one copies it, and changes at most its last word."""

import regex

from hubmt.translation.glossary import LONGEST_ENDING, SHORTEST_STEM, Term, uses
from hubmt.translation.request import Search

WORD = regex.compile(r"[\p{L}\p{M}]+")


def inflected_terms(search: Search, texts: list[str], terms: list[list[Term]]) -> list[list[Term]]:
    """The model's own words for a term have the endings that the sentence needs.

    A text in which the model uses all of the terms unasked is left with none to be shown.
    """
    rows = [row for row, own in enumerate(terms) if any(" " in term.target for term in own)]
    sources = list({term.source: None for row in rows for term in terms[row] if " " in term.target})
    asked = [*(texts[row] for row in rows), *sources]
    plain = {text: own[0].text for text, own in zip(asked, search(asked) if asked else [], strict=True)}
    inflected = list(terms)
    for row in rows:
        sentence = plain[texts[row]]
        inflected[row] = [
            term._replace(target=by_analogy(term.target, plain[term.source], sentence))
            if " " in term.target
            else term
            for term in terms[row]
            if not all(uses(sentence, one.target) for one in terms[row])
        ]
    return inflected


def by_analogy(term: str, usual: str, sentence: str) -> str:
    """`gespeicherte Ansicht` is to the sentence's `gespeicherten Ansichten` as the term is to the result.

    That holds only where the words end alike, which is a sign that they inflect alike.
    """
    words, models, written = term.split(), WORD.findall(usual.lower()), WORD.findall(sentence.lower())
    for start in range(len(written) - len(models) + 1) if len(words) == len(models) else ():
        forms = written[start : start + len(models)]
        stems = list(map(shared_length, models, forms))
        changes = list(zip(words, models, forms, stems, strict=True))
        if all(
            stem >= max(SHORTEST_STEM, len(model) - LONGEST_ENDING, len(form) - LONGEST_ENDING - 1)
            and word.endswith(model[min(stem, len(model) - 1) :])
            for word, model, form, stem in changes
        ):
            return " ".join(
                word.removesuffix(model[stem:]) + form[stem:] for word, model, form, stem in changes
            )
    return term


def shared_length(one: str, other: str) -> int:
    return next(length for length in range(len(one), -1, -1) if other.startswith(one[:length]))
