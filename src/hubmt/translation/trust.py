"""A pretrained model copies most items by itself, and words the rest better for seeing them."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

import regex

from hubmt.text.items import ItemFinder, respelt
from hubmt.translation.placeholders import STAND_INS, Placeholders

DIGITS = re.compile(r"\d+")
QUOTE = regex.compile(r"""["'\p{Pi}\p{Pf}„‚「」『』]""")  # Each language has its own.
# Such a model never learned the stand-ins, but it copies a name.
NAMES = {sign: f"X{number}" for number, sign in enumerate(STAND_INS, 1)}


class Trusted:
    """A sentence that the model reads whole. It has the interface of `Placeholders`."""

    def __init__(self, sentence: str, items: ItemFinder) -> None:
        self.text, self.asides = sentence, list[str]()
        self.required = Counter(required_in(sentence, items))
        self.has_words = Placeholders(sentence, items(sentence), False, strict=True).has_words

    def accepts(self, output: str) -> bool:
        """Whether every item came back. A number may be written the target language's way, as 3,5 for 3.5."""
        if respelt(self.text) != self.text:  # The model has misread a word such as "caf&eacute;".
            return False
        return Counter(DIGITS.findall(self.text)) <= Counter(DIGITS.findall(output)) and all(
            output.count(item) == self.text.count(item) for item in self.required
        )

    def restore(self, output: str, asides: Mapping[str, str]) -> str:
        return output


def required_in(sentence: str, items: ItemFinder) -> Iterator[str]:
    for start, end, kind in items(sentence):
        text = sentence[start:end]
        if kind == "aside":
            yield from (edge for edge in (text[0], text[-1]) if not QUOTE.match(edge))
            yield from required_in(text[1:-1], items)
        elif kind == "number":
            yield from regex.findall(r"[%\p{Sc}]", text)
        # A word in capitals may have a translation, as "UN" has.
        elif kind != "ending" and not QUOTE.fullmatch(text) and not (text.isalpha() and text.isupper()):
            yield text


def with_names(text: str) -> str:
    return regex.sub(rf"[{STAND_INS}]", lambda sign: NAMES[sign[0]], text)


def with_stand_ins(output: str, source: str) -> str:
    for sign, name in NAMES.items():
        if sign in source:
            output = re.sub(rf"{name}(?!\d)", sign, output)
    return output
