"""The way in and the way back for the items that are copied, not translated.

The model reads a stand-in in the place of each item, and writes it where the item belongs in the translation.
An item whose stand-in does not come back is put in by its position, so none is ever lost.
"""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import accumulate, pairwise
from typing import NamedTuple

import regex

from hubmt.text.closing import last_stop
from hubmt.text.items import Item, respelt
from hubmt.text.markup import LETTER, TAG, UNSPACED_SIGN, nests
from hubmt.text.vocabulary import Vocabulary

# Control characters. No text uses them, and every byte-level vocabulary has a piece for each.
STAND_INS = "\x11\x12\x13\x14"
PHRASE = regex.compile(r"\p{Lu}?[\p{Ll}\p{M}]+(?:(?:,? |[-'’])\p{Lu}?[\p{Ll}\p{M}]+)*+")
SHORT_NUMBER = regex.compile(r"(\d{1,4})(?:st|nd|rd|th)?")
# Tags and quotes come in pairs, and the values for `%s` and `{}` are given in order, so these may not swap.
ORDERED = regex.compile(
    r"""[<*\[\]()"\p{Pi}\p{Pf}\p{Ps}\p{Pe}--[{}]]|^['_~]+$|\{\}|%(?!\d+\$|\d\b(?!\.\d)|[A-Z]{3})[^\s(]""",
    regex.V1,
)
LONE_NUMBER = regex.compile(r"(?<![\p{Latin}\d])\d++(?:[.,]\d++)*+(?!\p{Latin})")
ODD_SPACES = dict.fromkeys([0xA0, *range(0x2000, 0x200B), 0x202F, 0x205F], " ")
OPENING_TAG = regex.compile(r"(?r)<\w[^<>]*(?<!/)>$")
KEPT = r"\{\x01(\d+)\}"  # What a user's own item is turned into: a variable, which is copied as any other.


class Span(NamedTuple):
    text: str
    before: str  # The characters on either side of it in the source, or nothing at an end.
    after: str
    share: float  # How far into the sentence it is.
    is_aside: bool  # Then what its brackets hold is translated by itself.


def stand_in_ids(vocabulary: Vocabulary) -> list[int]:
    return [ids[-1] for ids in vocabulary.encode(list(STAND_INS))]


def compile_patterns(keep: str | Iterable[str]) -> list[re.Pattern[str]]:
    try:
        return [re.compile(pattern) for pattern in ([keep] if isinstance(keep, str) else keep)]
    except re.error as error:
        raise ValueError(
            f"the pattern {error.pattern!r} is no regular expression ({error}). "
            "Put a backslash before a sign that is meant as itself."
        ) from error


class Kept:
    """A line with a variable in the place of whatever the user's patterns match."""

    def __init__(self, line: str, patterns: Iterable[re.Pattern[str]]) -> None:
        self.originals: list[str] = []
        found = [one.span() for pattern in patterns for one in pattern.finditer(line) if one[0]]
        parts, done = [], 0
        for start, end in sorted(found + [one.span() for one in re.finditer(KEPT, line)]):
            if end > done:
                parts += [line[done:start], f"{{\x01{len(self.originals)}}}"]
                self.originals.append(line[max(start, done) : end])
                done = end
        self.text = "".join(parts) + line[done:]

    def restore(self, output: str) -> str:
        return re.sub(KEPT, lambda variable: self.originals[int(variable[1])], output)


class Placeholders:
    """A sentence as the model should read it. Without `stand_ins` the items are simply taken out.

    Short numbers and the words in brackets shape the grammar around them, so the model is first trusted
    with them. If it fails `accepts`, the `strict` way takes them out too.
    """

    def __init__(self, sentence: str, items: Iterable[Item], stand_ins: bool, strict: bool) -> None:
        self.spans: list[Span] = []
        self.numbers: Counter[str] = Counter()  # The short ones that were left in.
        self.openings: list[int] = []  # The spans that open brackets whose words were left in.
        groups: list[Item] = []
        for item in items:
            gap = sentence[groups[-1].end : item.start] if groups else "?"
            short = not strict and SHORT_NUMBER.fullmatch(sentence, item.start, item.end)
            if short and gap not in ("", "-"):
                self.numbers[short[1]] += 1
            elif (
                item.kind == "aside"
                and stand_ins
                and not strict
                and PHRASE.fullmatch(sentence, item.start + 1, item.end - 1)
            ):
                self.openings.append(len(groups))
                groups += [Item(item.start, item.start + 1, "pair"), Item(item.end - 1, item.end, "pair")]
            elif not gap.strip(" \xa0-/:,") and "aside" not in (item.kind, groups[-1].kind):
                groups[-1] = groups[-1]._replace(end=item.end)
            else:
                groups.append(item)
        borders = [0, *(border for group in groups for border in (group.start, group.end)), len(sentence)]
        words = [respelt(sentence[start:end]) for start, end in zip(borders[::2], borders[1::2], strict=True)]
        read, length, parts = 0, max(1, sum(map(len, words))), []
        for index, (start, end, kind) in enumerate(groups):
            read += len(words[index])
            neighbours = sentence[start - 1 : start], sentence[end : end + 1]
            self.spans.append(Span(sentence[start:end], *neighbours, read / length, kind == "aside"))
            stand_in = f" {STAND_INS[index % len(STAND_INS)]}" if stand_ins else ""
            parts += [words[index].rstrip(), stand_in, " " * neighbours[1].isalnum()]
        self.text = "".join([*parts, words[-1]]).translate(ODD_SPACES).strip()

    def accepts(self, output: str) -> bool:
        """Whether each short number came back whole and once, and each pair of brackets around a word."""
        written = Counter(LONE_NUMBER.findall(output))
        pairs = ((STAND_INS * 2)[at % len(STAND_INS) :] for at in self.openings)
        return all(written[number] == count for number, count in self.numbers.items()) and all(
            regex.search(rf"{signs[0]} ?\w[^{STAND_INS}]*{signs[1]}", output) for signs in pairs
        )

    @property
    def asides(self) -> list[str]:
        return [span.text[1:-1] for span in self.spans if span.is_aside]

    @property
    def has_words(self) -> bool:
        return bool(LETTER.search(self.text) or self.asides)

    def restore(self, output: str, asides: Mapping[str, str]) -> str:
        """The model's output with every item in it, once. `asides` has the translation of each."""
        if not self.spans:
            return re.sub(f" ?[{STAND_INS}]", "", output).strip(" ")
        text, places = self._places(output)
        order = sorted(places, key=lambda index: (places[index], index))
        spans = in_a_sound_order(self.spans, [self.spans[index] for index in order])
        borders = [0, *(places[index] for index in order), len(text)]
        first, *between = (text[start:end] for start, end in pairwise(borders))
        parts = [first.strip(" ")]
        for span, following in zip(spans, between, strict=True):
            left, right = parts[-1][-1:], following.strip(" ")
            item = span.text[0] + asides[span.text[1:-1]] + span.text[-1] if span.is_aside else span.text
            closes = span.text.startswith("</") and not span.before.isspace()
            parts += [" " * (bool(left) and not closes and not alike(left, span.before)) + item]
            if right:
                opens = OPENING_TAG.search(span.text) and not span.after.isspace()
                apart = (following.startswith(" ") or right[0].isalnum()) and not opens
                parts += [" " * (apart and not alike(right[0], span.after)) + right]
        return "".join(parts)

    def _places(self, output: str) -> tuple[str, dict[int, int]]:
        """The output without its stand-ins, and where in that each span goes."""
        waiting = {
            sign: iter(range(at, len(self.spans), len(STAND_INS))) for at, sign in enumerate(STAND_INS)
        }
        pieces = re.split(rf" ?([{STAND_INS}])", output)
        text, ends = "".join(pieces[::2]), accumulate(map(len, pieces[::2]))
        found = ((next(waiting[sign], None), end) for sign, end in zip(pieces[1::2], ends, strict=False))
        places = {index: end for index, end in found if index is not None}
        if missing := [index for index in range(len(self.spans)) if index not in places]:
            gaps = sorted([0, *(gap.start() for gap in re.finditer(" ", text)), last_stop(text)])
            for index in missing:
                after = bisect(gaps, wanted := self.spans[index].share * len(text))
                places[index] = min(gaps[after - 1 : after + 1], key=lambda gap: abs(gap - wanted))
        return text, places


def in_a_sound_order(given: list[Span], written: list[Span]) -> list[Span]:
    """Hand out the places of the `ORDERED` spans in the source's order. Tags may move if they still nest."""

    def ordered(exempt: Callable[[str], str]) -> list[Span]:
        fixed = [span for span in given if not span.is_aside and ORDERED.search(exempt(span.text))]
        turns, members = iter(fixed), set(fixed)
        return [next(turns) if span in members else span for span in written]

    free = ordered(partial(TAG.sub, ""))
    return free if all(nests("".join(span.text for span in one)) for one in (given, free)) else ordered(str)


def alike(neighbour: str, original: str) -> bool:
    """Whether a span that touched `original` in the source should touch `neighbour` in the translation."""
    if neighbour.isalpha() and original.isalpha():
        return bool(UNSPACED_SIGN.match(neighbour)) == bool(UNSPACED_SIGN.match(original))
    return neighbour == original
