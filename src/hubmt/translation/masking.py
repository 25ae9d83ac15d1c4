"""Mask a sentence's codes before the model, and restore them after it.

The model reads a stand-in in the place of each code, and writes it where the code belongs in the translation.
A code whose stand-in does not come back is put in by its position, so none is ever lost.
"""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import regex

from hubmt.text.closing import last_stop
from hubmt.text.codes import SIGNS, Parts, codes_in, cut, is_kind, merged, opened, units_of, view_of
from hubmt.text.items import Item, ItemFinder, respelt
from hubmt.text.markup import LETTER, TAG_SIGN, UNSPACED_SIGN, VALUE_SIGN
from hubmt.text.segment import Code, Kind, Part
from hubmt.text.stand_ins import STAND_INS
from hubmt.text.tags import nesting

PHRASE = regex.compile(r"\p{Lu}?[\p{Ll}\p{M}]+(?:(?:,? |[-'’])\p{Lu}?[\p{Ll}\p{M}]+)*+")
SHORT_NUMBER = regex.compile(r"(\d{1,4})(?:st|nd|rd|th)?")
# Quotes come in pairs, and the values for `%s` and `{}` are given in order, so these may not swap.
ORDERED = regex.compile(
    r"""[<*\[\]()"\p{Pi}\p{Pf}\p{Ps}\p{Pe}--[{}]]|^['_~]+$|\{\}|%(?!\d+\$|\d\b(?!\.\d)|[A-Z]{3})[^\s(]""",
    regex.V1,
)
LONE_NUMBER = regex.compile(r"(?<![\p{Latin}\d])\d++(?:[.,]\d++)*+(?!\p{Latin})")
DIGITS = re.compile(r"\d+(?:[.,\xa0\u202f]\d+)*")
QUOTE = regex.compile(r"""["'\p{Pi}\p{Pf}„‚「」『』]""")  # Each language has its own.
CODE_SIGN = re.compile(f"[{TAG_SIGN}{VALUE_SIGN}]")
STANDING_ALONE = {"parenthesis", "sample"}  # These items share no slot.
ODD_SPACES = dict.fromkeys([0xA0, *range(0x2000, 0x200B), 0x202F, 0x205F], " ")


class Slot(NamedTuple):
    """Codes that stand side by side in the source share one place in the translation."""

    parts: Parts
    stand_in: str
    before: str  # The characters on either side of it in the source, or nothing at an end.
    after: str
    share: float  # How far into the sentence it is.
    is_parenthesis: bool  # Then what its brackets hold is translated by itself.

    @property
    def inside(self) -> Parts:
        return merged(units_of(self.parts)[1:-1])

    def keeps_turn(self, *kinds: Kind) -> bool:
        """Whether it has a code of these kinds, or text that may not swap."""
        inner = self.inside if self.is_parenthesis else self.parts
        return any(code.kind in kinds for code in codes_in(inner)) or any(
            ORDERED.search(part) for part in inner if isinstance(part, str)
        )


class Mask:
    """A sentence as the model reads it. Without `stand_ins` the codes are simply taken out.

    Short numbers, a code's sample and the words in brackets shape the grammar around them, so they are left
    in at first. If the model then fails `accepts`, a `strict` mask hides them too.
    """

    def __init__(self, parts: Parts, finder: ItemFinder, stand_ins: bool, strict: bool) -> None:
        self.finder, self.stand_ins, self.view = finder, stand_ins, view_of(parts)
        self.items = list(finder(self.view))
        self.numbers: Counter[str] = Counter()  # Those that were left in.
        self.openings: set[int] = set()  # Where the brackets open whose words were left in.
        self.samples = {} if strict else shown_samples(parts, self.view)
        self.hidden = self._choose(self.items, strict)
        self.slots, self.text = self._masked(parts)

    def _choose(self, items: list[Item], strict: bool) -> list[Item]:
        """Choose the items to hide, and join those that have no word between them."""
        hidden: list[Item] = []
        for item in items:
            start, end, kind = item
            gap = self.view[hidden[-1].end : start] if hidden else "?"
            number = not strict and SHORT_NUMBER.fullmatch(self.view, start, end)
            phrase = kind == "parenthesis" and PHRASE.fullmatch(self.view, start + 1, end - 1)
            if end == start + 1 and start in self.samples:
                hidden.append(Item(start, end, "sample"))
            elif number and gap not in ("", "-"):
                self.numbers[number[1]] += 1
            elif phrase and self.stand_ins and not strict and not any(self.finder(phrase[0])):
                self.openings.add(start)
                hidden += [Item(start, start + 1, "pair"), Item(end - 1, end, "pair")]
            elif not gap.strip(" \xa0-/:,") and STANDING_ALONE.isdisjoint((kind, hidden[-1].kind)):
                hidden[-1] = hidden[-1]._replace(end=end)
            else:
                hidden.append(item)
        return hidden

    def _masked(self, parts: Parts) -> tuple[list[Slot], str]:
        pieces = cut(parts, chain.from_iterable(item[:2] for item in self.hidden))
        words = [self.finder.typography.in_place(respelt(view_of(piece))) for piece in pieces[::2]]
        read, length, turn = 0, max(1, sum(map(len, words))), 0
        slots, texts = [], []
        for (start, end, kind), before, piece in zip(self.hidden, words, pieces[1::2], strict=False):
            if kind == "sample":
                stand_in = self.samples[start]
                self.numbers[stand_in] += 1
            else:
                stand_in, turn = STAND_INS[turn % len(STAND_INS)], turn + 1
            read += len(before)
            neighbours = self.view[start - 1 : start], self.view[end : end + 1]
            slots.append(Slot(piece, stand_in, *neighbours, read / length, kind == "parenthesis"))
            if kind == "sample":  # It is read as it stands, with any ending: "3rd".
                texts += [before, stand_in]
            else:
                texts += [before.rstrip(), f" {stand_in}" * self.stand_ins, " " * neighbours[1].isalnum()]
        return slots, "".join([*texts, words[-1]]).translate(ODD_SPACES).strip()

    @property
    def hides_sample(self) -> bool:
        hidden = (slot for slot in self.slots if slot.stand_in in STAND_INS and not slot.is_parenthesis)
        return any(code.sample for slot in hidden for code in codes_in(slot.parts))

    @property
    def parentheses(self) -> list[Parts]:
        return [slot.inside for slot in self.slots if slot.is_parenthesis]

    @property
    def has_words(self) -> bool:
        return bool(LETTER.search(self.text) or self.parentheses)

    @property
    def readable_share(self) -> float:
        """The share of the words' letters that are in a script which the model can read."""
        if not self.has_words and sum(item.kind == "name" for item in self.items) > 2:
            return 0.0  # So many in a row are a sentence in an unknown language.
        inside = (self.finder(view_of(parts)) for parts in self.parentheses)
        foreign = sum(end - start for start, end, kind in chain(self.items, *inside) if kind == "foreign")
        return 1 - foreign / max(1, len(LETTER.findall(self.view)), foreign) if foreign else 1

    def accepts(self, output: str) -> bool:
        """Whether each number came back whole and once, and each pair of brackets around a word."""
        written = Counter(LONE_NUMBER.findall(output) if self.numbers else ())
        if any(written[number] != count for number, count in self.numbers.items()):
            return False
        return all(
            regex.search(rf"{opening.stand_in} ?\w[^{STAND_INS}]*{closing.stand_in}", output)
            for item, (opening, closing) in zip(self.hidden, pairwise(self.slots), strict=False)
            if item.start in self.openings
        )

    def restore(self, output: str, parentheses: Mapping[Parts, Parts]) -> Parts:
        """Give the model's output with every code in it, once. `parentheses` has the translation of each."""
        if not self.slots:
            return merged([re.sub(f" ?[{STAND_INS}]", "", output).strip(" ")])
        text, places = self._places(output)
        order = sorted(places, key=lambda index: (places[index], index))
        slots = in_a_sound_order(self.slots, [self.slots[index] for index in order])
        borders = [0, *(places[index] for index in order), len(text)]
        first, *between = (text[start:end] for start, end in pairwise(borders))
        parts: list[Part] = [left := first.strip(" ")]
        for slot, following in zip(slots, between, strict=True):
            units = units_of(slot.parts)
            if slot.is_parenthesis:
                units[1:-1] = parentheses[slot.inside]
            closes = is_kind(units[0], Kind.CLOSING) and not slot.before.isspace()
            opens = is_kind(units[-1], Kind.OPENING) and not slot.after.isspace()
            if opens and slot.after != "-":  # A model may take the stand-in for half of a compound.
                following = following.removeprefix("-")
            if closes and slot.before != "-" and isinstance(parts[-1], str):
                parts[-1] = parts[-1].removesuffix("-")
            if left and not closes and not alike(left[-1], slot.before):
                parts.append(" ")
            parts += units
            left = view_of(units[-1:])
            if right := following.strip(" "):
                apart = (following.startswith(" ") or right[0].isalnum()) and not opens
                parts += [" " * (apart and not alike(right[0], slot.after)), left := right]
        return merged(parts)

    def _places(self, output: str) -> tuple[str, dict[int, int]]:
        """Give the output without its stand-ins, and where in that each slot goes."""
        waiting: dict[str, list[int]] = {}
        for index, slot in reversed(list(enumerate(self.slots))):
            waiting.setdefault(slot.stand_in, []).append(index)
        numbers = (rf"(?<![\d.,]){re.escape(sample)}(?![.,]?\d)" for sample in self.samples.values())
        pieces = re.split(f" ?({'|'.join([*STAND_INS, *numbers])})", output)
        text, ends = "".join(pieces[::2]), accumulate(map(len, pieces[::2]))
        places = {
            waiting[sign].pop(): end
            for sign, end in zip(pieces[1::2], ends, strict=False)
            if waiting.get(sign)
        }
        if missing := list(chain.from_iterable(waiting.values())):
            gaps = sorted([0, *(gap.start() for gap in re.finditer(" ", text)), last_stop(text)])
            for index in missing:
                after = bisect(gaps, wanted := self.slots[index].share * len(text))
                places[index] = min(gaps[after - 1 : after + 1], key=lambda gap: abs(gap - wanted))
        return text, places


class OpenMask(Mask):
    """A pretrained model copies most items by itself, and words the rest better for seeing them.

    So this hides only the codes that are not part of the text.
    """

    def __init__(self, parts: Parts, finder: ItemFinder) -> None:
        shown = (opened([part]) if is_kind(part, *SIGNS) else [part] for part in parts)
        super().__init__(merged(chain.from_iterable(shown)), finder, stand_ins=True, strict=False)

    def _choose(self, items: list[Item], strict: bool) -> list[Item]:
        return super()._choose([Item(*sign.span(), "code") for sign in CODE_SIGN.finditer(self.view)], strict)

    def accepts(self, output: str) -> bool:
        """Whether every item came back as it was."""
        if respelt(self.view) != self.view:  # Such a model misreads a word such as "caf&eacute;".
            return False
        given, written = (Counter(DIGITS.findall(text.translate(ODD_SPACES))) for text in (self.view, output))
        if not given <= written or not super().accepts(output):
            return False
        required = chain.from_iterable(map(CODE_SIGN.split, self._required(self.view, self.items)))
        return all(output.count(item) == self.view.count(item) for item in required if item.strip())

    def _required(self, text: str, items: Iterable[Item]) -> Iterator[str]:
        for start, end, kind in items:
            item = text[start:end]
            if kind == "parenthesis":
                yield from (edge for edge in (item[0], item[-1]) if not QUOTE.match(edge))
                yield from self._required(item[1:-1], self.finder(item[1:-1]))
            elif kind == "number":
                yield from regex.findall(r"[%\p{Sc}]", item)
            # A word in capitals may have a translation, as "UN" has.
            elif kind != "ending" and not QUOTE.fullmatch(item) and not (item.isalpha() and item.isupper()):
                yield item


def shown_samples(parts: Parts, view: str) -> dict[int, str]:
    """Give each sample by its place, unless another number could be taken for it."""
    if not any(isinstance(part, Code) and part.sample for part in parts):
        return {}
    samples = {at: unit.sample for at, unit in enumerate(units_of(parts)) if isinstance(unit, Code)}
    return {at: sample for at, sample in samples.items() if sample and sample not in DIGITS.findall(view)}


def in_a_sound_order(given: list[Slot], written: list[Slot]) -> list[Slot]:
    """Hand out the places of codes that may not swap in the source's order. Tags may move if they nest."""

    def ordered(*kinds: Kind) -> list[Slot]:
        turns = (slot for slot in given if slot.keeps_turn(*kinds))
        return [next(turns) if slot.keeps_turn(*kinds) else slot for slot in written]

    free = ordered(Kind.POSITIONAL, Kind.MARKER)
    source, moved = ([part for slot in slots for part in slot.parts] for slots in (given, free))
    # A tag that is written in the text may cross the format's own, so those are also checked alone.
    if all(
        (wanted := nesting(own(source))) is not None and nesting(own(moved)) == wanted
        for own in (merged, opened)
    ):
        return free
    return ordered(Kind.POSITIONAL, Kind.MARKER, Kind.OPENING, Kind.CLOSING)


def alike(neighbour: str, original: str) -> bool:
    """Whether a slot that touched `original` in the source should touch `neighbour` in the translation."""
    if neighbour.isalpha() and original.isalpha():
        return bool(UNSPACED_SIGN.match(neighbour)) == bool(UNSPACED_SIGN.match(original))
    return neighbour == original
