"""Turn a correction into what the model would have read and written, sentence by sentence."""

from collections.abc import Iterator

import regex

from hubmt.learning.index import TextPair
from hubmt.text.accelerators import pair_without_accelerators
from hubmt.text.case import is_shouted, usual_case
from hubmt.text.closing import with_full_stop
from hubmt.text.codes import Parts
from hubmt.text.items import PARENTHESIS
from hubmt.text.numbers import localised
from hubmt.text.segment import as_text
from hubmt.text.sentences import lay_out
from hubmt.text.tags import with_markup_as_codes
from hubmt.translation.masking import QUOTE, Mask, OpenMask
from hubmt.translation.model_steps import retyped
from hubmt.translation.request import Context


def exchanges(context: Context, source: str, target: str) -> Iterator[TextPair]:
    """Sentences are paired in turn if both sides have as many. Otherwise the whole is one exchange."""
    source, target = pair_without_accelerators(source, target)
    sources, targets = sentences(source, context.source_lang), sentences(target, context.target_lang)
    if len(sources) != len(targets):
        sources, targets = ([with_markup_as_codes((" ".join(text.split()),))] for text in (source, target))
    for read, written in zip(sources, targets, strict=True):
        yield from masked(context, localised(read, *context.notations), as_text(written))


def sentences(text: str, language: str) -> list[Parts]:
    lines = (with_markup_as_codes((line,)) for line in text.split("\n") if line)
    return [sentence for line in lines for sentence in lay_out(line, language, split=True)[1::2]]


def masked(context: Context, source: Parts, target: str) -> Iterator[TextPair]:
    """The target gets the source's stand-ins. What a parenthesis holds is an exchange of its own."""
    items = context.items
    mask = OpenMask(source, items) if context.copies_items else Mask(source, items, context.stand_ins, False)
    for slot in mask.slots:
        form = PARENTHESIS if slot.is_parenthesis else loosely(as_text(slot.parts))
        if found := regex.search(form, target):
            before, after = target[: found.start()], target[found.end() :]
            stand_in = f" {slot.stand_in}" * mask.stand_ins
            target = before.rstrip() + stand_in + " " * after[:1].isalnum() + after
            if slot.is_parenthesis:
                yield from masked(context, slot.inside, found[0][1:-1])
    if is_shouted(target) and not items.orthography.has_capitals:
        target = usual_case(target, context.target_lang, (), context.count_target_pieces)
    read, stop = items.typography(retyped(context, mask.text)), items.orthography.full_stop
    closed = with_full_stop(read, stop)
    yield closed, (target if closed == read else with_full_stop(target, stop)).strip()


def loosely(code: str) -> str:
    """Give a pattern for a code, with any language's quotes and spaces."""
    signs = (
        QUOTE.pattern if QUOTE.match(one) else r"\s*" if one.isspace() else regex.escape(one) for one in code
    )
    return r"(?<!\p{Latin})" * code[:1].isalpha() + "".join(signs)
