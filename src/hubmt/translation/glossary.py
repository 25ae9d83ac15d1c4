"""Find a glossary's terms in a sentence, and tell whether a translation uses them."""

import unicodedata
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import regex

from hubmt.text.case import is_shouted
from hubmt.text.markup import TAG_SIGN, UNSPACED, UNSPACED_SIGN, WORDY, marked_in

# "can't" and "C++" are one word each.
TOKEN = regex.compile(rf"(?:{WORDY}|[\u200c\u200d])++(?:['’]t\b|[+#]++(?!\w))?|[{UNSPACED}]\p{{M}}*|\S")
HYPHENATED = regex.compile(r"(?<=\p{L})[-‐‑](?=\p{L})")
IBERIAN = (("s$", ""), ("(?<![aeiou])es$", ""))
SINGULARS: dict[str, tuple[tuple[str, str], ...]] = {
    "en": (("s$", ""), ("(?<=[sxzo]|[cs]h)es$", ""), ("ies$", "y")),
    "fr": IBERIAN[:1],
}
SINGULARS |= dict.fromkeys(("es", "pt", "ca", "gl"), IBERIAN)
SHORTEST_SINGULAR, SHORTEST_IN_A_COMPOUND = 3, 5
SHORTEST_STEM, LONGEST_ENDING = 4, 2


class Term(NamedTuple):
    start: int
    end: int
    target: str
    plural: bool = False  # Then the glossary has only the singular, which cannot be forced into its place.
    source: str = ""  # Its words, in the singular.


def tokens(text: str) -> tuple[str, ...]:
    return tuple(TOKEN.findall(unicodedata.normalize("NFC", text).replace("’", "'")))


def folded(words: Iterable[str]) -> tuple[str, ...]:
    return tuple(map(str.casefold, words))


class Glossary:
    """A term in lower case matches in any case. One with a capital has to be written so, or in capitals."""

    def __init__(self, terms: Mapping[str, str]) -> None:
        self.entries: dict[tuple[str, ...], dict[tuple[str, ...], str]] = {}  # By folded and by exact words.
        self.longest: dict[str, int] = {}  # By a term's first word.
        for source, target in terms.items():
            if (key := folded(words := tokens(source))) and target.strip():
                self.entries.setdefault(key, {})[words] = " ".join(target.split())
                self.longest[key[0]] = max(len(key), self.longest.get(key[0], 0))

    def find(self, sentence: str, language: str = "") -> list[Term]:
        """Where two terms overlap, the longer wins. None is looked for in an address, a tag or a variable.

        A term may be partly formatted, but may not be half of a word, as "add" is of "add-on".
        """
        found = [one for one in TOKEN.finditer(sentence) if one[0] != TAG_SIGN]
        hyphens = {one.start() for one in HYPHENATED.finditer(sentence)}
        words = [unicodedata.normalize("NFC", one[0]).replace("’", "'") for one in found]
        terms, shouted = [], is_shouted(sentence)
        for first, word in enumerate(words):
            for end in range(first + 1, min(len(words), first + self.longest.get(word.casefold(), 1)) + 1):
                *before, last = words[first:end]
                singulars = (regex.sub(*rule, last) for rule in SINGULARS.get(language, ()))
                for form in dict.fromkeys(
                    [last, *(one for one in singulars if len(one) >= SHORTEST_SINGULAR)]
                ):
                    if target := self._target((*before, form), shouted):
                        place = found[first].start(), found[end - 1].end()
                        terms.append(Term(*place, target, form != last, " ".join([*before, form]).lower()))
        terms = [term for term in terms if hyphens.isdisjoint((term.start - 1, term.end))]
        marked = (one.span() for one in marked_in(sentence) if one[0] != TAG_SIGN) if terms else ()
        taken = {at for span in marked for at in range(*span)}
        chosen = []
        for term in sorted(terms, key=lambda term: (term.start - term.end, term.plural)):
            if taken.isdisjoint(span := range(term.start, term.end)):
                taken.update(span)
                chosen.append(term)
        return sorted(chosen)

    def _target(self, words: tuple[str, ...], shouted: bool) -> str | None:
        entries = self.entries.get(folded(words), {})
        fitting = (
            target
            for own, target in entries.items()
            if shouted
            or all(
                other in (one, one.upper()) or one.islower() for one, other in zip(own, words, strict=True)
            )
        )
        return entries.get(words) or next(fitting, None)


def uses(translation: str, term: str) -> bool:
    """A term may gain an ending, or be part of a compound. A word in lower case may change its ending."""
    translation, term = (unicodedata.normalize("NFC", text) for text in (translation, term))
    in_compounds = len(term) >= SHORTEST_IN_A_COMPOUND or UNSPACED_SIGN.match(term)
    if in_compounds and term.casefold() in translation.casefold():
        return True
    forms, agrees = [], " " in term  # Words that agree with one another change more, and may grow shorter.
    for word in term.split():
        shortest = SHORTEST_STEM - agrees
        stem = (
            word[: max(shortest, len(word) - LONGEST_ENDING)] if word.isalpha() and word.islower() else word
        )
        ending = len(word) - len(stem)
        most = ending + LONGEST_ENDING * (len(word) >= SHORTEST_STEM)
        forms.append(rf"{regex.escape(stem.casefold())}\w{{{ending - (agrees and ending > 1)},{most}}}")
    return regex.search(rf"(?<!{WORDY}){' '.join(forms)}(?!{WORDY})", translation.casefold()) is not None
