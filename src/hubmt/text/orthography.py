"""How a model's languages are written, as its training text shows. That says what is a word to it."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache, cached_property
from typing import Any

import regex

from hubmt.text.case import is_shouted
from hubmt.text.closing import closing_kind, last_stop
from hubmt.text.loops import reduplicates
from hubmt.text.markup import UNSPACED, without_marked
from hubmt.text.typography import guess_forms, learn_forms
from hubmt.text.vocabulary import Vocabulary

# The punctuation of prose. Between letters, so is a hyphen or an apostrophe.
PROSE = r"""\s.,;:!?…"()\[\]{}<>/–—\p{Terminal_Punctuation}\p{Pi}\p{Pf}\p{Ps}\p{Pe}¿¡\p{Cf}"""
JOINER = regex.compile(r"(?<=\w)[-'’](?=\w)")
CHUNK = regex.compile(rf"(?:[^{PROSE}{UNSPACED}]|’)+|(?:(?=\p{{L}})[{UNSPACED}])+")
SIGN = regex.compile(r"[^\p{L}\p{M}]")
INNER_CAPITAL = regex.compile(r"\p{Ll}\p{Lu}")
# What stands between two letters, unless it joins or parts words in any language, or marks a menu's shortcut.
INNER_SIGN = regex.compile(
    rf"(?<=[\p{{L}}\p{{M}}])(?<![{UNSPACED}])[^\p{{L}}\p{{M}}\s\p{{Pd}}\p{{Cf}}<>/.,_~&]{{1,3}}"
    rf"(?=\p{{L}})(?![{UNSPACED}])"
)
USUAL_SHARE = 0.005  # Of the words: a script or a sign that is rarer is no part of the spelling.
# Digits are common in names such as "A4". A menu marks a shortcut letter in only some of its entries.
SHARES = {"0": 0.015, "_": 0.002, "~": 0.002, "&": 0.002}
LEAST_COUNT = 5  # A word that was seen less often has not been learned.
USUAL_CAPITALS = 0.3  # Of the sources. A model that has read so many in capitals needs no help with them.
SHORT = 3  # Letters. A word this short cannot be told from a unit or an abbreviation by its look.


@dataclass(frozen=True)
class Orthography:
    """It is stored in the config, with each list as one text."""

    scripts: str  # The first words of Unicode's names for the letters, such as "LATIN CYRILLIC".
    signs: str  # What else words are spelt with: "+" in Huichol, "0" for the digits that mark tones.
    inner_capitals: bool  # As in "isiZulu".
    short_words: str  # Also those in capitals, of any length.
    # The closing marks that the translations do not follow, as English "?" beside Japanese "か。".
    # A space stands for no mark.
    free_marks: str
    full_stop: str  # The sources' own, if nine in ten of them are closed by a mark.
    reduplicates: bool  # Whether the translations ever say a word three times, as Bribri's "tsîr tsîr tsîr".
    # A model that was stored without these two has them guessed.
    forms: str | None = None  # The typographic forms that the sources use. See `Typography`.
    capitals: bool | None = None  # Whether the sources are usually in capitals, as Cherokee's letters are.

    @cached_property
    def has_capitals(self) -> bool:
        words = self.short_words.split()
        return sum(map(str.isupper, words)) > 0.6 * len(words) if self.capitals is None else self.capitals

    def __or__(self, other: "Orthography") -> "Orthography":
        """What a model knows once it has been fine-tuned on the `other` text."""
        return Orthography(
            listed(f"{self.scripts} {other.scripts}".split()),
            "".join(sorted({*self.signs, *other.signs})),
            self.inner_capitals or other.inner_capitals,
            listed(f"{self.short_words} {other.short_words}".split()),
            other.free_marks,
            other.full_stop,
            self.reduplicates or other.reduplicates,
            "\t".join(dict.fromkeys(f"{other.forms or ''}\t{self.forms or ''}".strip("\t").split("\t"))),
            other.has_capitals,
        )


def listed(words: Iterable[str]) -> str:
    return " ".join(sorted(set(words)))


@cache
def script_of(letter: str) -> str:
    return unicodedata.name(letter, "?").split()[0]


def learn_orthography(sources: Sequence[str], targets: Sequence[str]) -> Orthography:
    chunks = Counter(chunk for text in sources for chunk in CHUNK.findall(without_marked(text)))
    words = {chunk: count for chunk, count in chunks.items() if any(map(str.isalpha, chunk))}
    scripts: Counter[str] = Counter()
    signs: Counter[str] = Counter()
    short: Counter[str] = Counter()
    for word, count in words.items():
        scripts.update(dict.fromkeys(map(script_of, filter(str.isalpha, word)), count))
        spelt = regex.sub(r"\p{N}", "0", JOINER.sub("", regex.sub(r"\d+-|-\d+$", "", word)))
        signs.update(dict.fromkeys(SIGN.findall(spelt), count))
        for part in JOINER.split(word):
            if part.isalpha() and (len(part) <= SHORT or part.isupper()):
                short[part if part.isupper() and len(part) > 1 else part.lower()] += count
    total = sum(words.values())
    return Orthography(
        listed(script for script, count in scripts.items() if count >= USUAL_SHARE * total),
        "".join(
            sorted(sign for sign, count in signs.items() if count >= SHARES.get(sign, USUAL_SHARE) * total)
        ),
        sum(count for word, count in words.items() if INNER_CAPITAL.search(word)) >= 4 * USUAL_SHARE * total,
        listed(
            word for word, count in short.items() if count >= LEAST_COUNT and word.upper() != word.lower()
        ),
        free_marks(sources, targets),
        full_stop(sources),
        any(map(reduplicates, targets)),
        learn_forms(sources, LEAST_COUNT),
        sum(map(is_shouted, sources)) > USUAL_CAPITALS * len(sources),
    )


def letter_signs(texts: Sequence[str]) -> str:
    """Find the signs that a language has inside its words, as it has letters. "0" stands for the digits."""
    words = Counter(word for text in texts for word in text.split())
    counts: Counter[str] = Counter()
    for word in filter(INNER_SIGN.search, words):
        signs = "".join(INNER_SIGN.findall(without_marked(word)))
        counts.update(dict.fromkeys(("0" if sign.isnumeric() else sign for sign in signs), words[word]))
    least = {sign: max(LEAST_COUNT, SHARES.get(sign, USUAL_SHARE) * words.total()) for sign in counts}
    return "".join(sorted(sign for sign in counts if counts[sign] >= least[sign]))


def free_marks(sources: Sequence[str], targets: Sequence[str]) -> str:
    kinds = list(map(closing_kind, sources))
    pairs, totals = Counter(zip(kinds, map(closing_kind, targets), strict=True)), Counter(kinds)
    # Where most sources have a mark, one that lacks it is a slip, and the translator's stop is no custom.
    least = {kind: len(sources) / 2 if kind == " " else 5 * LEAST_COUNT for kind in totals}
    free = (
        kind for kind, total in totals.items() if total >= least[kind] and pairs[kind, kind] < 0.75 * total
    )
    return "".join(sorted(free))


def full_stop(sources: Sequence[str]) -> str:
    closed = [text for text in sources if closing_kind(text) in ".!?"]
    stops = Counter(text[last_stop(text) :] for text in closed if closing_kind(text) == ".")
    return max(stops, key=stops.__getitem__, default="") if len(closed) >= 0.9 * len(sources) else ""


def orthography_of(stored: Orthography | None, vocabulary: Vocabulary) -> Orthography:
    """Whatever a model has not stored is guessed from its vocabulary."""
    known = stored or guess_orthography(vocabulary)
    return replace(known, forms=guess_forms(vocabulary.source_pieces())) if known.forms is None else known


def stored_orthography(stored: dict[str, Any]) -> Orthography:
    """A later release may store more keys."""
    return Orthography(
        **{field.name: stored[field.name] for field in fields(Orthography) if field.name in stored}
    )


def guess_orthography(vocabulary: Vocabulary) -> Orthography:
    """For a model whose training text is not at hand."""
    texts = vocabulary.source_pieces()
    learned = [text.strip() for text in texts if len(text) > 1 and text != "<unk>"]
    signs = {sign for text in learned for sign in SIGN.findall("".join(CHUNK.findall(text)))}
    words = (text if text.isupper() else text.lower() for text in learned if text.isalpha())
    return Orthography(
        listed(map(script_of, filter(str.isalpha, set("".join(texts))))),
        "".join(sorted(signs & set("'’_~&@") | {"+"})),
        inner_capitals=False,
        short_words=listed(word for word in words if len(word) <= SHORT or word.isupper()),
        free_marks="",
        full_stop="",
        reduplicates=True,
        forms=guess_forms(texts),
    )
