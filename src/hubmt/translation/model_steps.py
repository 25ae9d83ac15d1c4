"""The steps nearest to the model, which work on a sentence whose codes are masked."""

from functools import partial

import regex

from hubmt.engines.backend import Hypothesis
from hubmt.text.case import is_shouted, shout, usual_case
from hubmt.text.closing import follow_closing_mark, with_full_stop
from hubmt.text.loops import on_one_line, without_loops
from hubmt.text.markup import LETTER, UNSPACED_SIGN
from hubmt.text.sentences import divided, is_run_on
from hubmt.text.stand_ins import with_terms
from hubmt.translation.confidence import confidence, gather_evidence
from hubmt.translation.inflection import inflected_terms
from hubmt.translation.request import Context, Search, in_groups

Hypotheses = list[Hypothesis]  # The best comes first.
PHRASE = regex.compile(r"\p{Lu}?\p{Ll}+(?:[ '’]\p{Ll}+){0,3}")
LOST = 0.25  # A phrase with less confidence is tried as a sentence, which counts if it has more.


def retyped(context: Context, text: str) -> str:
    """A model that `copies_items` has met headings and abbreviations, and needs help only with ALL CAPS."""
    if context.items.orthography.has_capitals or (context.copies_items and not is_shouted(text)):
        return text
    return usual_case(text, context.source_lang, context.items.short_words, context.items.count_pieces)


def restore_case(inner: Search, context: Context, texts: list[str]) -> list[Hypotheses]:
    if context.items.orthography.has_capitals:
        return inner(texts)
    return [
        [one._replace(text=shout(one.text, context.target_lang)) for one in own] if is_shouted(text) else own
        for text, own in zip(texts, inner([retyped(context, text) for text in texts]), strict=True)
    ]


def divide_long(inner: Search, context: Context, texts: list[str]) -> list[Hypotheses]:
    """What is too long to read or to write is done in parts. A text with no letters stays as it is."""
    worded, limit = [text for text in dict.fromkeys(texts) if LETTER.search(text)], context.max_tokens
    stop = context.items.orthography.full_stop
    lengths = dict(zip(worded, context.count_tokens([with_full_stop(t, stop) for t in worded]), strict=True))
    fitting = [text for text in worded if len(text) == 1 or (lengths[text] <= limit and not is_run_on(text))]
    # A short sentence that the model does not finish is a loop, which dividing would not end.
    found = {
        text: own
        for text, own in zip(fitting, inner(fitting), strict=True)
        if own[0].finished or lengths[text] <= max(8, limit / 4) or len(text) == 1
    }
    if long := [text for text in worded if text not in found]:
        groups = in_groups(partial(divide_long, inner, context), list(map(divided, long)))
        found |= {
            text: [rejoined([own[0] for own in parts])] for text, parts in zip(long, groups, strict=True)
        }
    return [found.get(text, [Hypothesis(text)]) for text in texts]


def rejoined(parts: Hypotheses) -> Hypothesis:
    """It has the score and the confidence of its weakest part."""
    gap = "" if UNSPACED_SIGN.match(parts[0].text[-1]) else " "
    return Hypothesis(
        text=gap.join(part.text for part in parts),
        score=min(part.score for part in parts),
        confidence=min(part.confidence for part in parts),
    )


def retry_phrases(inner: Search, context: Context, texts: list[str]) -> list[Hypotheses]:
    """A model that has read labels too may know a set phrase only as a sentence: "Hello." but not "Hello"."""
    found, orthography = inner(texts), context.items.orthography
    if orthography.full_stop or context.copies_items:
        return found
    rows = [
        row for row, text in enumerate(texts) if PHRASE.fullmatch(text) and found[row][0].confidence < LOST
    ]
    for row, own in zip(rows, inner([f"{texts[row]}." for row in rows]) if rows else (), strict=True):
        if own[0].confidence > LOST:
            found[row] = [
                one._replace(text=follow_closing_mark(one.text, texts[row], orthography.free_marks))
                for one in own
            ]
    return found


def assess(inner: Search, context: Context, texts: list[str]) -> list[Hypotheses]:
    """The alternatives share the confidence of the best."""
    found = inner(texts)
    outputs = [own[0].text for own in found]
    pieces = zip(context.items.count_pieces(texts), context.count_target_pieces(outputs), strict=True)
    for text, own, counts in zip(texts, found, pieces, strict=True):
        unmatched = context.checker.unmatched_shares(text, own[0].text)
        evidence = gather_evidence(text, own, counts, unmatched, context.request.beams)
        written = 1 - own[0].text.count("<unk>") / (own[0].text.count(" ") + 1)  # A model is sure of <unk>.
        sure = confidence(evidence, context.confidence_weights) * max(0, written) ** 2
        own[:] = [one._replace(confidence=sure, evidence=evidence) for one in own]
    return found


def close_sentences(inner: Search, context: Context, texts: list[str]) -> list[Hypotheses]:
    """The model reads the marks that it knows. Its output closes as the source does, and loses any loop."""
    orthography = context.items.orthography

    def postprocess(source: str, one: Hypothesis) -> Hypothesis:
        text = without_loops(on_one_line(one.text), source, one.finished and orthography.reduplicates)
        return one._replace(
            text=follow_closing_mark(text, source, orthography.free_marks) if text else source
        )

    found = inner([with_full_stop(context.items.typography(text), orthography.full_stop) for text in texts])
    return [[postprocess(text, one) for one in own] for text, own in zip(texts, found, strict=True)]


def show_hints(inner: Search, context: Context, texts: list[str]) -> list[Hypotheses]:
    """Show the terms to a model that was taught to read them, if there is room."""
    if not (context.hints and (glossary := context.request.glossary)):
        return inner(texts)
    terms = inflected_terms(inner, texts, [glossary.find(text, context.source_lang) for text in texts])
    shown = [with_terms(text, [term[:3] for term in own]) for text, own in zip(texts, terms, strict=True)]
    fits = (length <= context.max_tokens for length in context.count_tokens(shown))
    return inner([new if room else old for old, new, room in zip(texts, shown, fits, strict=True)])


def search_masked(context: Context, texts: list[str]) -> list[Hypotheses]:
    search: Search = partial(context.search, context.request)
    for step in reversed((restore_case, divide_long, retry_phrases, assess, close_sentences, show_hints)):
        search = partial(step, search, context)
    return search(texts) if texts else []
