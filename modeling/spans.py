"""The parts of a sentence that are copied, not translated: addresses, numbers, emoji, placeholders, tags.

The model reads a stand-in in the place of each, and writes it where the part belongs in the translation.
A part whose stand-in does not come back is put in by its position, so none is ever lost.
"""

import re
from bisect import bisect
from collections import Counter
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple

import regex

# Control characters. No text uses them, and every byte-level vocabulary has a piece for each.
STAND_INS = "\x11\x12\x13\x14"

# Scripts that put no space between words, and their punctuation.
UNSPACED = (
    r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
    r"\u3000-\u303f\uff01-\uff0fー：；？"
)
WORDY = rf"[^\W{UNSPACED}]"  # A sign that would carry on a name.
# What follows a host. It may hold balanced brackets, and does not end in the sentence's punctuation.
PATH = (
    rf"""(?:[^\s\x1c-\x1f<>"“”«»(){UNSPACED}]|\((?:[^\s()]++|\([^\s()]*+\))*+\)|(?<=[/=#_+-])\p{{L}}++)+"""
    r"(?<![.,;:!?'’\]*…\p{Sentence_Terminal}])"
)
ENDINGS = (
    "com|org|net|edu|gov|int|info|biz|dev|app|xyz|online|site|shop|tech|blog|wiki|"
    "txt|pdf|html?|csv|json|ya?ml|xml|docx?|xlsx?|zip|jpe?g|png|gif|svg|mp[34]|exe"
)
LABEL = r"[A-Za-z\d][A-Za-z\d_-]{0,62}+"
# Every repeat is bounded or starts only once in a word, which keeps the search linear.
FORMS = {
    "markup": (
        r"</?[A-Za-z][\w:.-]{0,60}+(?:\s*/?|\s[^<>=]{1,60}=[^<>]{0,300})>|<(?:v|lang)[ .][^<>]{1,80}>",
        r"<\d[\d:.]{5,15}>|\{\\[^{}]{1,100}\}",  # Subtitles' times and styles.
        r"\*++(?!\ufe0f?\u20e3)|~~|__++",  # Markdown, here and next.
        r"!?\[(?=[^\[\]]{1,200}\]\()|\]\([^\s()]{1,500}\)|\[\^?\d{1,3}\]",
        r"\x1b\[[\d;]{0,20}m|[\x00-\x08\x0e-\x1b\x7f\p{Cs}]+|\\[nNrt]",
    ),
    "address": (
        rf"(?i:(?<![a-z\d])(?:[a-z][a-z\d+]{{1,15}}://|mailto:|www\.|localhost:)){PATH}",
        rf"(?<!{WORDY}){WORDY}(?:{WORDY}|[.+%'-]){{0,63}}+@{WORDY}++(?:[.-]+{WORDY}++)*+",
        # A country's two letters count unless they would make an abbreviation, such as "a.so".
        rf"(?<!{WORDY}|[.-])(?:{LABEL}\.){{1,5}}(?:(?i:{ENDINGS})|(?<=\w\w\.)[a-z]{{2}}|[a-z]{{2}}(?=/))"
        rf"(?!{WORDY})(?:(?=/|[:?#]\w){PATH})?",
        rf"(?<!\S)(?:~|\.{{0,2}})/{LABEL}(?=/){PATH}|(?<!{WORDY})[@#]{WORDY}++",
    ),
    "placeholder": (
        r"[$%#]?(?:\{\{[^{}]{0,80}\}\}|\{ ?[^{}\s]{0,80} ?\})|(?<!\w)`[^`]{1,200}`|&#?\w{2,8};",
        r"\$[A-Za-z_][A-Za-z_\d]*+|\$\(\w{1,40}\)|%[A-Z_]{2,30}%|(?<!\d)%\d",
        r"%(?:\d\$|\(\w{1,40}\))?[-+#0]?\d{0,2}(?:\.\d{1,2})?l{0,2}[sdifgexXucr@](?![a-z])",
    ),
    "number": (
        r"(?!\d\ufe0f?\u20e3)(?:(?<!\w)[-+−]|(?<!\S)\.)?\p{Sc}?(?:(?<![A-Za-z])[A-Za-z]{1,8})?"
        r"\d(?:[A-Za-z\d\p{No}]|[.,:/'٫٬\p{Zs}]\d|[–-]\p{Sc}?\d)*+"
        r"(?:\p{Zs}?(?:[%\p{Sc}](?![A-Za-z\d(])|°[CF]?))?",
    ),
    "symbol": (
        r"(?:[\d#*]\ufe0f?\u20e3|[\p{Extended_Pictographic}\p{So}\p{No}\p{Sc}\p{Emoji_Modifier}←-⋿]"
        r"[\ufe0e\ufe0f\u200d\U000e0020-\U000e007f]*+)++",
    ),
}
KINDS = {kind: "|".join(forms) for kind, forms in FORMS.items()}
SPAN = regex.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in KINDS.items()))
# Every span has one of these. Most sentences have none, and this is far quicker to look for.
SPAN_SIGN = re.compile(r"""[^\w ,.!?'"()-]|[\dℹ²³¹¼-¾⁰-↋①-⓿]|\.\S|__""")
# A short number shapes the grammar around it, and a model can copy it, so it is first left in.
SHORT_NUMBER = regex.compile(r"(\d{1,4})(?:st|nd|rd|th)?")
LONE_NUMBER = regex.compile(r"(?<![\p{Latin}\d])\d++(?:[.,]\d++)*+(?!\p{Latin})")
PAIRS = {"()", "[]", "<>", '""', "“”", "„“", "«»", "「」", "（）"}
ODD_SPACES = {0xAD: None} | dict.fromkeys([0xA0, *range(0x2000, 0x200B), 0x202F, 0x205F], " ")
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
        for place in places:  # Brackets or quotes that hold nothing else go with it.
            if sentence[place[0] - 1 : place[0]] + sentence[place[1] : place[1] + 1] in PAIRS:
                place[:] = place[0] - 1, place[1] + 1
        borders = list(accumulate([0, *chain.from_iterable(places), len(sentence)], max))
        words = [sentence[start:end] for start, end in zip(borders[::2], borders[1::2], strict=True)]
        read, length, parts = 0, max(1, sum(map(len, words))), []
        for index, (start, end) in enumerate(zip(borders[1:-1:2], borders[2::2], strict=True)):
            read += len(words[index])
            neighbours = sentence[start - 1 : start], sentence[end : end + 1]
            self.spans.append(Span(sentence[start:end], *neighbours, read / length))
            stand_in = f" {STAND_INS[index % len(STAND_INS)]}" if stand_ins else ""
            parts += [words[index].rstrip(), stand_in, " " * neighbours[1].isalnum()]
        self.text = "".join([*parts, words[-1]]).translate(ODD_SPACES).strip()

    def keeps_numbers(self, output: str) -> bool:
        written = Counter(LONE_NUMBER.findall(output))
        return all(written[number] == count for number, count in self.numbers.items())

    def restore(self, output: str) -> str:
        """The model's output with every span in it, once."""
        if not self.spans:
            return re.sub(f" ?[{STAND_INS}]", "", output).strip(" ")
        text, places = self._places(output)
        order = sorted(places, key=lambda index: (places[index], index))
        # Tags come in pairs, and the values for `%s` and `{}` are given in order, so these may not swap.
        fixed = filter(keeps_its_turn, self.spans)
        spans = [next(fixed) if keeps_its_turn(self.spans[index]) else self.spans[index] for index in order]
        borders = [0, *(places[index] for index in order), len(text)]
        first, *between = (text[start:end] for start, end in pairwise(borders))
        parts = [first.strip(" ")]
        for span, following in zip(spans, between, strict=True):
            left, right = parts[-1][-1:], following.strip(" ")
            parts += [" " * (bool(left) and not alike(left, span.before)) + span.text]
            if right:
                apart = following.startswith(" ") or right[0].isalnum()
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


def keeps_its_turn(span: Span) -> bool:
    return re.search(r"[<*\[\]]|~~|__|\{\}|%[^\s(]", span.text) is not None


def alike(neighbour: str, original: str) -> bool:
    """Whether a span that touched `original` in the source should touch `neighbour` in the translation."""
    if neighbour.isalpha() and original.isalpha():
        return bool(UNSPACED_SIGN.match(neighbour)) == bool(UNSPACED_SIGN.match(original))
    return neighbour == original
