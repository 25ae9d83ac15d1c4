"""Text handling as a list of steps. Each changes the texts, hands them on, and undoes its change."""

from collections.abc import Callable
from functools import partial

from hubmt.engines.backend import Hypothesis
from hubmt.text.accelerators import find_accelerator
from hubmt.text.case import is_shouted, shout, usual_case
from hubmt.text.closing import follow_closing_mark, with_full_stop
from hubmt.text.loops import on_one_line, without_loops
from hubmt.text.markup import LETTER, UNSPACED_SIGN
from hubmt.text.sentences import divided, is_run_on, lay_out, put_together
from hubmt.translation.confidence import confidence, gather_evidence
from hubmt.translation.placeholders import Kept, Placeholders
from hubmt.translation.request import Context, Request, Result, Translate, changed, in_groups, joined
from hubmt.translation.steps_user import recall, require_terms, show_hints
from hubmt.translation.trust import Trusted


def split_lines(inner: Translate, context: Context, request: Request, texts: list[str]) -> list[Result]:
    return [joined(lines, "\n".join) for lines in in_groups(inner, [text.split("\n") for text in texts])]


def keep_matches(inner: Translate, context: Context, request: Request, lines: list[str]) -> list[Result]:
    kept = [Kept(line, request.keep) for line in lines]
    return list(map(changed, inner([line.text for line in kept]), (line.restore for line in kept)))


def move_accelerators(inner: Translate, context: Context, request: Request, lines: list[str]) -> list[Result]:
    found = [find_accelerator(line, context.items.count_pieces) for line in lines]
    found = [one if one and one.sign not in context.items.orthography.signs else None for one in found]
    results = inner([one.label if one else line for line, one in zip(lines, found, strict=True)])
    return [
        changed(result, one.put_back) if one else result for one, result in zip(found, results, strict=True)
    ]


def split_sentences(inner: Translate, context: Context, request: Request, lines: list[str]) -> list[Result]:
    layouts = [lay_out(line, context.source_lang, request.split_sentences) for line in lines]
    results = in_groups(inner, [parts[1::2] for parts in layouts])
    return list(map(joined, results, (partial(put_together, parts[::2]) for parts in layouts)))


def copy_items(inner: Translate, context: Context, request: Request, sentences: list[str]) -> list[Result]:
    """Each different sentence is translated once, and again with more taken out if the model lost an item."""

    def placeholders(sentence: str, strict: bool) -> Placeholders:
        return Placeholders(sentence, context.items(sentence), context.stand_ins, strict)

    ways: list[Callable[[str], Placeholders | Trusted]] = [
        *[partial(Trusted, items=context.items)] * context.copies_items,
        *(partial(placeholders, strict=strict) for strict in (False, True)),
    ]
    results: dict[str, Result] = {}
    plain = Request(request.beams, request.batch_size, glossary=request.glossary, memory=request.memory)
    for way in ways:
        masked = {sentence: way(sentence) for sentence in dict.fromkeys(sentences) if sentence not in results}
        results |= {sentence: [Hypothesis(sentence)] for sentence, one in masked.items() if not one.has_words}
        masked = {sentence: one for sentence, one in masked.items() if sentence not in results}
        asides = [aside for items in masked.values() for aside in items.asides]
        inside = context.translate(asides, plain) if asides else []
        translated = {aside: result[0].text for aside, result in zip(asides, inside, strict=True)}
        found = inner([items.text for items in masked.values()])
        for (sentence, items), result in zip(masked.items(), found, strict=True):
            if items.accepts(result[0].text):
                whole = (one for one in result if items.accepts(one.text))
                results[sentence] = [
                    one._replace(text=items.restore(one.text, translated) or sentence) for one in whole
                ]
    return [results[sentence] for sentence in sentences]


def restore_case(inner: Translate, context: Context, request: Request, texts: list[str]) -> list[Result]:
    """A model that `copies_items` has met headings and abbreviations, and needs help only with ALL CAPS."""

    def retyped(text: str) -> str:
        if context.copies_items and not is_shouted(text):
            return text
        return usual_case(text, context.source_lang, context.items.short_words, context.items.count_pieces)

    results = inner(list(map(retyped, texts)))
    return [
        changed(result, partial(shout, language=context.target_lang)) if is_shouted(text) else result
        for text, result in zip(texts, results, strict=True)
    ]


def divide_long(inner: Translate, context: Context, request: Request, texts: list[str]) -> list[Result]:
    """What is too long to read or to write is done in parts. A text with no letters stays as it is."""
    worded, limit = [text for text in dict.fromkeys(texts) if LETTER.search(text)], context.max_tokens
    stop = context.items.orthography.full_stop
    lengths = dict(zip(worded, context.count_tokens([with_full_stop(t, stop) for t in worded]), strict=True))
    fitting = [text for text in worded if len(text) == 1 or (lengths[text] <= limit and not is_run_on(text))]
    # A short sentence that the model does not finish is a loop, which dividing would not end.
    results = {
        text: result
        for text, result in zip(fitting, inner(fitting), strict=True)
        if result[0].finished or lengths[text] <= max(8, limit / 4) or len(text) == 1
    }
    if long := [text for text in worded if text not in results]:
        groups = in_groups(partial(divide_long, inner, context, request), list(map(divided, long)))
        for text, parts in zip(long, groups, strict=True):
            results[text] = joined(parts, ("" if UNSPACED_SIGN.match(parts[0][0].text[-1]) else " ").join)
    return [results.get(text, [Hypothesis(text)]) for text in texts]


def assess(inner: Translate, context: Context, request: Request, texts: list[str]) -> list[Result]:
    """The alternatives share the confidence of the best."""
    results = inner(texts)
    outputs = [result[0].text for result in results]
    pieces = zip(context.items.count_pieces(texts), context.count_target_pieces(outputs), strict=True)
    for text, result, counts in zip(texts, results, pieces, strict=True):
        evidence = gather_evidence(text, result[0].text, counts, result[0].score, result[0].finished)
        sure = confidence(evidence, context.confidence_weights)
        result[:] = [one._replace(confidence=sure, evidence=evidence) for one in result]
    return results


def close_sentences(inner: Translate, context: Context, request: Request, texts: list[str]) -> list[Result]:
    """The model reads the closing mark that it expects. Its output gets the source's, and loses any loop."""
    orthography = context.items.orthography

    def postprocess(source: str, one: Hypothesis) -> Hypothesis:
        text = without_loops(on_one_line(one.text), source, one.finished and orthography.reduplicates)
        return one._replace(
            text=follow_closing_mark(text, source, orthography.free_marks) if text else source
        )

    results = inner([with_full_stop(text, orthography.full_stop) for text in texts])
    return [[postprocess(text, one) for one in result] for text, result in zip(texts, results, strict=True)]


# From the user's text inward to the model. A step works on all the texts at once, so that batches are full.
STEPS = (
    *(split_lines, recall, keep_matches, move_accelerators, split_sentences, recall, require_terms),
    *(copy_items, restore_case, divide_long, assess, close_sentences, show_hints),
)
