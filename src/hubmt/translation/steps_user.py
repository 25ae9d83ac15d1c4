"""The steps that follow what a user has given: a glossary, and a translation memory."""

import re
from functools import partial

from hubmt.engines.backend import Hypothesis
from hubmt.text.case import is_shouted, shout
from hubmt.text.hints import with_terms
from hubmt.text.segment import Segment, as_text
from hubmt.translation.glossary import Term, uses
from hubmt.translation.request import Context, Request, Result, Translate, changed

FORCED = r"\{\x03(\d+)\}"  # What a term is turned into if the model does not use it: a variable.
SENTENCE_START = re.compile(r"""["“„«¿¡(\s]*""")


def recall(inner: Translate, context: Context, request: Request, texts: list[str]) -> list[Result]:
    if request.memory is None:
        return inner(texts)
    stored = [as_text(request.memory.exact(Segment((text,))) or ()) for text in texts]
    others = iter(inner([text for text, target in zip(texts, stored, strict=True) if not target]))
    return [[Hypothesis(target)] if target else next(others) for target in stored]


def require_terms(inner: Translate, context: Context, request: Request, sentences: list[str]) -> list[Result]:
    """A term that the model passes over is taken out, and its translation is put in as an item would be."""
    results = inner(sentences)
    if request.glossary is None:
        return results
    terms = {row: required_terms(context, request, sentence) for row, sentence in enumerate(sentences)}
    forced: dict[int, list[Term]] = {row: [] for row in terms}
    while terms:  # Forcing one term may cost another.
        for row, own in list(terms.items()):
            results[row] = [one for at, one in enumerate(results[row]) if not (at and unused(own, one.text))]
            # A text that is nothing but a term leaves the model nothing to decide.
            whole = [term for term in own if term[:2] == (0, len(sentences[row])) and not term.plural]
            missing = [term for term in whole or unused(own, results[row][0].text) if term not in forced[row]]
            forced[row] = sorted(forced[row] + missing)
            if not missing:
                del terms[row]
        again = inner([with_variables(sentences[row], forced[row]) for row in terms])
        for row, result in zip(terms, again, strict=True):
            restore = partial(with_targets, sentences[row], forced[row], context.target_lang)
            results[row] = changed(result[:1], restore)
    return results


def required_terms(context: Context, request: Request, sentence: str) -> list[Term]:
    """A term inside a name in code, such as `slide.show()`, is no term."""
    terms = request.glossary.find(sentence) if request.glossary else []
    items = [item for item in context.items(sentence) if item.kind in ("code", "call")] if terms else []
    return [
        term
        for term in terms
        if all(
            end <= term.start or term.end <= start or (term.start <= start and end <= term.end)
            for start, end, _ in items
        )
    ]


def unused(terms: list[Term], translation: str) -> list[Term]:
    return [term for term in terms if not uses(translation, term.target)]


def with_variables(sentence: str, terms: list[Term]) -> str:
    for number, term in reversed(list(enumerate(terms))):
        sentence = f"{sentence[: term.start]}{{\x03{number}}}{sentence[term.end :]}"
    return sentence


def with_targets(sentence: str, terms: list[Term], language: str, output: str) -> str:
    def target(variable: re.Match[str]) -> str:
        if int(variable[1]) >= len(terms):  # The user's own text has this form.
            return variable[0]
        term = terms[int(variable[1])]
        if is_shouted(sentence):
            return shout(term.target, language)
        opens = SENTENCE_START.fullmatch(output, 0, variable.start()) and sentence[0].isupper()
        return (
            term.target[0].upper() + term.target[1:]
            if opens and term.target.split()[0].islower()
            else term.target
        )

    return re.sub(FORCED, target, output)


def show_hints(inner: Translate, context: Context, request: Request, texts: list[str]) -> list[Result]:
    """Show the terms to a model that was taught to read them, if there is room."""
    if not (context.hints and (glossary := request.glossary)):
        return inner(texts)
    shown = [
        with_terms(text, [term[:3] for term in glossary.find(text, context.source_lang)]) for text in texts
    ]
    fits = (length <= context.max_tokens for length in context.count_tokens(shown))
    return inner([new if room else old for old, new, room in zip(texts, shown, fits, strict=True)])
