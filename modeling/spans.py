"""The parts of a sentence that are copied, not translated: addresses, numbers, emoji, placeholders, tags.

The model reads a stand-in in the place of each, and writes it where the part belongs in the translation.
A part whose stand-in does not come back is put in by its position, so none is ever lost.
"""

import re
from collections import Counter
from typing import Any, NamedTuple

import regex

# Control characters. No text uses them, and every byte-level vocabulary has a piece for each.
STAND_INS = "\x11\x12\x13\x14"

# Scripts that put no space between words, and their punctuation.
UNSPACED = (
    r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
    r"\u3000-\u303f\uff01-\uff0fー：；？"
)
# What follows a host. It may hold balanced brackets, and does not end in the sentence's punctuation.
PATH = (
    rf"""(?:[^\s<>"“”«»(){UNSPACED}]|\([^\s()]*+\)|(?<=[/=#])\p{{L}}++)+"""
    r"(?<![.,;:!?'’\]*…\p{Sentence_Terminal}])"
)
WORDY = rf"[^\W{UNSPACED}]"  # A sign that would carry on a name.
# Every repeat is bounded or starts only once in a word, which keeps the search linear.
KINDS = {
    "markup": r"</?[A-Za-z][^<>]{0,300}>|<\d[\d:.]{5,15}>|\{\\[^{}]{1,100}\}|\*\*|~~"
    r"|[\x00-\x08\x0e-\x1b\x7f\p{Cs}]+",
    "address": rf"(?i:(?<![a-z])(?:[a-z]{{2,10}}://|mailto:|www\.)){PATH}"
    rf"|(?<!{WORDY}){WORDY}(?:{WORDY}|[.+%'-]){{0,63}}+@{WORDY}++(?:[.-]+{WORDY}++)*+"
    rf"|(?<!{WORDY}|[.-])[A-Za-z\d][A-Za-z\d-]{{1,62}}+(?:\.[a-z\d-]{{1,63}}){{0,4}}\.[a-z]{{2,4}}(?!{WORDY})"
    rf"(?:(?=/){PATH})?|(?<!{WORDY})[@#]{WORDY}++",
    "placeholder": r"[$%#]?\{\{?[^{}]{0,80}\}\}?|`[^`]{1,200}`|\$[A-Za-z_][A-Za-z_\d]*+|&#?\w{2,8};"
    r"|%[A-Z_]{2,30}%|%(?:\d\$|\(\w{1,40}\))?[-+#0]?\d{0,2}(?:\.\d{1,2})?l{0,2}[sdifgexXucr@](?![a-z])"
    r"|(?<!\d)%\d",
    "emoji": r"(?:[\d#*]\ufe0f?\u20e3|[\p{Extended_Pictographic}\p{Regional_Indicator}\p{Emoji_Modifier}]"
    r"[\ufe0e\ufe0f\u200d\U000e0020-\U000e007f]*+)++",
    "number": r"(?:(?<!\w)[-+−])?\p{Sc}?(?:(?<![A-Za-z])[A-Za-z]{1,8})?"
    r"\d(?:[A-Za-z\d]|[.,:/'٫٬– \u00a0\u202f-]\d)*+[%\p{Sc}]?",
}
SPAN = regex.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in KINDS.items()))
# Every span has one of these. Most sentences have none, and this is far quicker to look for.
SPAN_SIGN = re.compile(r"""[^\w ,.!?'"()-]|[\dℹ]|\.\S""")
# A short number shapes the grammar around it, and a model can copy it, so it is first left in.
SHORT_NUMBER = regex.compile(r"(\d{1,4})[a-z]{0,3}")
LETTER = regex.compile(r"\p{L}")
UNSPACED_SIGN = regex.compile(f"[{UNSPACED}]")


class Span(NamedTuple):
    text: str
    before: str  # The characters on either side of it in the source, or nothing at an end.
    after: str
    share: float  # How far into the sentence it is.


def stand_in_ids(pieces: Any) -> list[int]:
    return [pieces.encode(sign, add_special_tokens=False).ids[-1] for sign in STAND_INS]


def last_stop(text: str) -> int:
    """Where the closing punctuation starts, or the text's end if it has none."""
    found = regex.match(r"(?r)\s*\p{Sentence_Terminal}+", text)
    return found.start() if found else len(text)


def spans_in(text: str) -> list[regex.Match[str]]:
    return list(SPAN.finditer(text)) if SPAN_SIGN.search(text) else []


def without_spans(text: str, replace: Any = "") -> str:
    return SPAN.sub(replace, text) if SPAN_SIGN.search(text) else text


def has_words(text: str) -> bool:
    return LETTER.search(without_spans(text)) is not None


class Shielded:
    """A sentence as the model should read it. Without `stand_ins` the spans are simply taken out."""

    def __init__(self, sentence: str, stand_ins: bool, short_numbers: bool = False) -> None:
        self.spans: list[Span] = []
        self.numbers: Counter[str] = Counter()  # The short ones that were left in.
        places: list[list[int]] = []
        for found in spans_in(sentence):
            if not short_numbers and (short := SHORT_NUMBER.fullmatch(found[0])):
                self.numbers[short[1]] += 1
            elif places and not sentence[places[-1][1] : found.start()].strip():
                places[-1][1] = found.end()
            else:
                places.append(list(found.span()))
        borders = [0, *(border for place in places for border in place), len(sentence)]
        words = [sentence[start:end] for start, end in zip(borders[::2], borders[1::2], strict=True)]
        read, length = 0, max(1, sum(map(len, words)))
        self.text = words[0]
        for index, (start, end) in enumerate(places):
            read += len(words[index])
            neighbours = sentence[start - 1 : start], sentence[end : end + 1]
            self.spans.append(Span(sentence[start:end], *neighbours, read / length))
            stand_in = f" {STAND_INS[index % len(STAND_INS)]}" if stand_ins else ""
            self.text = self.text.rstrip() + stand_in + " " * neighbours[1].isalnum() + words[index + 1]
        self.text = self.text.strip()

    def keeps_numbers(self, output: str) -> bool:
        return not self.numbers - Counter(regex.findall(r"\d+(?:[.,]\d+)*", output))

    def restore(self, output: str) -> str:
        """The model's output with every span in it, once."""
        waiting = {
            sign: list(range(at, len(self.spans), len(STAND_INS))) for at, sign in enumerate(STAND_INS)
        }
        text, *rest = regex.split(rf" ?([{STAND_INS}])", output)
        places: dict[int, int] = {}
        for sign, following in zip(rest[::2], rest[1::2], strict=True):
            if waiting[sign]:
                places[waiting[sign].pop(0)] = len(text)
            text += following
        if not self.spans:
            return text.strip()
        gaps = [0, *(gap.start() for gap in regex.finditer(" ", text)), last_stop(text)]
        for index, span in enumerate(self.spans):
            places.setdefault(index, min(gaps, key=lambda gap: abs(gap - span.share * len(text))))
        order = sorted(places, key=lambda index: (places[index], index))
        # Tags come in pairs, and the values for `%s` and `{}` are given in order, so these may not swap.
        fixed = iter(index for index, span in enumerate(self.spans) if keeps_its_turn(span))
        filled = [self.spans[next(fixed) if keeps_its_turn(self.spans[index]) else index] for index in order]
        for index, span in zip(reversed(order), reversed(filled), strict=True):
            left, right = text[: places[index]].rstrip(" "), text[places[index] :].lstrip(" ")
            space_after = text[places[index] :].startswith(" ") or right[:1].isalnum()
            text = (
                left
                + " " * (bool(left) and not alike(left[-1], span.before))
                + span.text
                + " " * (space_after and bool(right) and not alike(right[0], span.after))
                + right
            )
        return text.strip(" ")


def keeps_its_turn(span: Span) -> bool:
    return regex.search(r"<|\*\*|~~|\{\}|%[^\s(]", span.text) is not None


def alike(neighbour: str, original: str) -> bool:
    """Whether a span that touched `original` in the source should touch `neighbour` in the translation."""
    if neighbour.isalpha() and original.isalpha():
        return bool(UNSPACED_SIGN.match(neighbour)) == bool(UNSPACED_SIGN.match(original))
    return neighbour == original
