"""Text handling as a list of steps. Each changes the texts, hands them on, and undoes its change."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

from .backend import Hypothesis
from .text_case import is_shouted, shout, usual_case
from .text_closing import follow_closing_mark, with_full_stop
from .text_items import ItemFinder
from .text_loops import on_one_line, without_loops
from .text_markup import LETTER, UNSPACED_SIGN
from .text_placeholders import Kept, Placeholders
from .text_sentences import divided, is_run_on, lay_out, put_together
from .text_trust import Trusted

Result = list[Hypothesis]  # The translation, and then any alternatives.
Translate = Callable[[list[str]], list[Result]]


@dataclass(frozen=True)
class Request:
    beams: int = 5
    batch_size: int = 128
    split_sentences: bool = True
    keep: Sequence[re.Pattern[str]] = ()
    hypotheses: int = 1  # How many a result may hold. Only a text of one sentence gets more than one.


@dataclass(frozen=True)
class Context:
    """What the steps know of the model."""

    source_lang: str
    target_lang: str
    items: ItemFinder
    stand_ins: bool
    copies_items: bool  # Whether it is first trusted with a sentence as it is.
    max_tokens: int
    count_tokens: Callable[[list[str]], list[int]]
    translate: Callable[[list[str], Request], list[Result]]  # All of the steps, for a text inside a text.


def split_lines(inner: Translate, context: Context, request: Request, texts: list[str]) -> list[Result]:
    return [joined(lines, "\n".join) for lines in in_groups(inner, [text.split("\n") for text in texts])]


def keep_matches(inner: Translate, context: Context, request: Request, lines: list[str]) -> list[Result]:
    kept = [Kept(line, request.keep) for line in lines]
    return list(map(changed, inner([line.text for line in kept]), (line.restore for line in kept)))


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
    for way in ways:
        masked = {sentence: way(sentence) for sentence in dict.fromkeys(sentences) if sentence not in results}
        results |= {sentence: [Hypothesis(sentence)] for sentence, one in masked.items() if not one.has_words}
        masked = {sentence: one for sentence, one in masked.items() if sentence not in results}
        asides = [aside for items in masked.values() for aside in items.asides]
        inside = context.translate(asides, Request(request.beams, request.batch_size)) if asides else []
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
STEPS = (split_lines, keep_matches, split_sentences, copy_items, restore_case, divide_long, close_sentences)


def changed(result: Result, change: Callable[[str], str]) -> Result:
    return [one._replace(text=change(one.text)) for one in result]


def in_groups(translate: Translate, groups: list[list[str]]) -> list[list[Result]]:
    results = iter(translate(list(chain.from_iterable(groups))))
    return [list(islice(results, len(group))) for group in groups]


def joined(parts: list[Result], join: Callable[[list[str]], str]) -> Result:
    """Several parts give one hypothesis, which has the score of the weakest."""
    if len(parts) == 1:
        return changed(parts[0], lambda text: join([text]))
    best = [result[0] for result in parts]
    return [Hypothesis(join([one.text for one in best]), min((one.score for one in best), default=0.0))]
