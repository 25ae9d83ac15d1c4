"""Find the items of a sentence: whatever is not a word that the model can read, and so is copied."""

import html
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import regex

from hubmt.text.case import is_shouted
from hubmt.text.markup import KINDS, TAG_SIGN, UNSPACED, UNSPACED_SIGN, VALUE_SIGN, WORDY, without_marked
from hubmt.text.orthography import INNER_CAPITAL, PROSE, SHORT, Orthography, script_of
from hubmt.text.typography import Typography

NUMBER = (
    r"(?:(?<![\w.])[-+−±]|(?<!\S)\.)?\p{Sc}?\p{N}(?:[A-Za-z\p{N}]|[.,:/'٫٬\p{Zs}]\d|[–-]\p{Sc}?\d)*+"
    r"(?:\p{Zs}?(?:[%‰\p{Sc}](?![A-Za-z\d(])|°[CF]?))?"
)
UNIT = regex.compile(
    rf"\p{{Zs}}([\p{{Latin}}\p{{Greek}}µ]{{1,4}})(?:/[a-z]{{1,3}})?[²³]?(?!{WORDY}|['’+-]|\.\w)"
)
# One character of a name in code, which runs up to a space, the punctuation of prose or a marked form.
CODE = (
    rf"(?:[^{PROSE}{UNSPACED}{TAG_SIGN}{VALUE_SIGN}\p{{So}}\p{{Cc}}\p{{Cs}}←-⋿*\\'’]"
    r"|[.:/?]{1,3}+(?=[\w%$])|'(?=[+=]))"
)
# A flag or `.name`; three names with dots; two with `::`; a file in a folder.
CODE_OPENING = r"(?<!\S)(?:--?|[.:/])\p{L}|\w++(?:\.\w\w++){2}|\w++::\w|[\w/-]{1,200}/\w++\.\w"
# What stands in brackets or quotes.
PARENTHESIS = (
    r"""\([^()]{1,500}+\)|\[[^\[\]]{1,500}+\]|\{[^{}]{1,500}+\}|（[^（）]{1,500}+）|「[^「」]{1,500}+」"""
    r"""|(?<!\w)["“„«][^"“”„«»]{1,500}+["“”»](?!\w)"""
)
ENDING = r"(?<=\p{L}{3})\(\p{Ll}{1,3}\)"  # As in "dog(s)".
QUOTES = r"""["“”„«»‹›「」『』()\[\]{}（）]"""
QUOTED = r"\w(?:[^'’]|(?<=\w)['’](?=\w)){0,200}[^\s'’]"  # It may hold an apostrophe.
SINGLE_QUOTES = rf"(?<!\S)['‘](?={QUOTED}['’](?!\w))|['’](?!\w)(?<=(?<!\S)['‘]{QUOTED}.)"
# Invisible marks that only steer line breaks. In Khmer or Persian some of them are part of the spelling.
INVISIBLE = regex.compile(r"\xad|(?<=\p{LC})\p{Cf}+(?=\p{LC})")
ENTITY = regex.compile(r"&(?<=\p{L}&)#?\w{2,8};|&#?\w{2,8};(?=\p{L})")
IN_A_WORD = regex.compile(r"[\p{L}\p{M}\p{Cf}'’]")
PLAIN = re.compile(r"[A-Z]?[a-z]*(?:(?:,? |(?<=[a-z])[-'])[A-Z]?[a-z]+)*+[.?!]?")


class Item(NamedTuple):
    start: int
    end: int
    kind: str  # The name of the form that found it.


def respelt(text: str) -> str:
    """With each word in plain letters: `caf&eacute;` as `café`, and no soft hyphen inside."""
    if text.isascii() and "&" not in text:
        return text
    return INVISIBLE.sub("", ENTITY.sub(lambda entity: letter_of(entity[0]) or entity[0], text))


def letter_of(entity: str) -> str:
    return sign if IN_A_WORD.fullmatch(sign := html.unescape(entity)) else ""


def token_forms(signs: str) -> dict[str, str]:
    """In the order that they are tried, for a language that spells its words with letters and `signs`."""
    spelling = regex.escape(signs, special_only=False).replace("0", r"\p{N}")
    letter = rf"(?:(?![{UNSPACED}])[\p{{L}}\p{{M}}]|[\xad{spelling}])"
    # A sign that no word has: a backslash, `=` or `%`, or in most languages a digit after a letter.
    stranger = rf"(?!{letter}|&#?\w{{2,8}};|(?<=\w)[`´&]\w|(?<!\p{{L}})\p{{N}}|[.:/?\p{{Pd}}]){CODE}"
    emphasis = "".join(sign for sign in "_~&" if sign not in signs)
    pairs = [QUOTES, *[SINGLE_QUOTES] * {"'", "’"}.isdisjoint(signs)]
    if emphasis:
        # Before a small letter, a sign that nothing closes is part of a name, as in `_posts`.
        is_closed = rf"(?=\P{{Ll}}|.{{1,500}}?[{emphasis}](?![\w(]))"
        opening = rf"(?<!\w)[{emphasis}](?=\p{{L}}++(?![_\d]\w|\()){is_closed}"
        pairs += [opening, rf"(?<=[\p{{L}}.!?])[{emphasis}](?!\w)"]
    words = rf"{letter}++(?:[-'’]{letter}++)*+"
    return {
        **KINDS,
        "ending": ENDING,
        "parenthesis": PARENTHESIS,
        "pair": "|".join(pairs),
        "word": rf"(?<!{CODE})(?={letter}{{0,99}}\p{{L}}){words}(?!{CODE}|(?!{ENDING})\()",
        "call": rf"(?<!{CODE}){CODE}++\([^\s(),]{{0,40}}+(?:, ?[^\s(),]{{1,40}}+){{0,9}}\)",
        "number": rf"{NUMBER}(?![%$#=+_]\w)",
        "code": rf"(?<!{CODE})(?={CODE_OPENING}|{CODE}{{0,200}}?{stranger}){CODE}++",
        "file": r"(?<![\w.-])[A-Za-z][\w-]++\.(?P<ending_of_file>[a-z][a-z\d]{1,6})(?![A-Za-z\d_-])",
        "letters": rf"{letter}(?:{letter}|\p{{N}})*+|(?:(?=[\p{{L}}\p{{M}}])[{UNSPACED}])++",
        "signs": r"(?P<sign>[^\w\s])(?P=sign){3,}+|-?(?:(?![`´]|%[\d$.*]{0,6}[a-z])[\p{S}\\_%#@§¶†‡•])++",
    }


class ItemFinder:
    def __init__(
        self,
        orthography: Orthography,
        count_pieces: Callable[[list[str]], list[int]],
        can_spell: Callable[[str], bool] = bool,
    ) -> None:
        self.orthography, self.count_pieces, self.can_spell = orthography, count_pieces, can_spell
        self.scripts, self.short_words = (
            set(orthography.scripts.split()),
            set(orthography.short_words.split()),
        )
        self.typography = Typography(orthography.forms or "")

    @cached_property
    def tokens(self) -> regex.Pattern[str]:
        """It is slow to compile, and a plain sentence does without it."""
        forms = token_forms(self.orthography.signs)
        return regex.compile("|".join(f"(?P<{kind}>{form})" for kind, form in forms.items()))

    def __call__(self, sentence: str) -> Iterator[Item]:
        if "LATIN" in self.scripts and PLAIN.fullmatch(sentence):  # Most sentences, and far quicker.
            return
        # Soft hyphens fill the place of a letter's entity, so its word is found whole and nothing moves.
        text = ENTITY.sub(lambda one: "\xad" * len(one[0]) if letter_of(one[0]) else one[0], sentence)
        text = self.typography.in_place(text)
        capitals = is_shouted(bare := without_marked(text))
        shouted = self.orthography.has_capitals or (
            capitals and sum(self._is_met(word, True) for word in regex.findall(r"\p{L}+", bare)) > 1
        )
        end = 0
        while found := self.tokens.search(text, end):
            (start, end), kind = found.span(), str(found.lastgroup)
            if kind == "number" and (unit := UNIT.match(text, end)) and self._is_unit(unit[1], shouted):
                end = unit.end()
            is_label = capitals or (start == 0 and text.startswith(":", end))
            if kind == "file" and self.count_pieces([found["ending_of_file"]]) == [1]:
                end = found.start("ending_of_file")  # That is a word, after a full stop that lacks its space.
            elif kind not in ("word", "letters"):
                yield Item(start, end, kind)
            elif self._is_foreign(found[0]):
                yield Item(start, end, "foreign")
            elif not self._is_readable(found[0], shouted, is_label):
                yield Item(start, end, "name")

    def _is_foreign(self, word: str) -> bool:
        """Whether it is in a script, or has a letter, that the model cannot read."""
        scripts = set(map(script_of, filter(str.isalpha, word)))
        return bool(scripts) and (scripts.isdisjoint(self.scripts) or not self.can_spell(word))

    def _is_readable(self, word: str, shouted: bool, is_label: bool) -> bool:
        if not any(map(str.isalpha, word)):
            return True
        if any(map(str.isnumeric, word)) and not UNSPACED_SIGN.match(word):
            return "0" in self.orthography.signs
        if INNER_CAPITAL.search(word) and not (
            self.orthography.inner_capitals or self.orthography.has_capitals
        ):
            return self.count_pieces([word]) == [1]
        capitals = (part for part in word.split("-") if part[1:].isalpha() and part.isupper())
        return shouted or all(self._is_met(part, is_label) for part in capitals)

    def _is_met(self, capitals: str, is_label: bool) -> bool:
        """Whether the model has met a word. Inside a sentence, a rare one in capitals is mostly a name."""
        small = capitals.lower()
        if capitals in self.short_words or len(capitals) <= SHORT:  # "IT" and "US" are not "it" and "us".
            return capitals in self.short_words or (
                small in self.short_words and (is_label or len(small) > 2)
            )
        pieces = min(self.count_pieces([small, capitals.title()]))
        return pieces == 1 or (is_label and len(small) > 3 * pieces)

    def _is_unit(self, word: str, shouted: bool) -> bool:
        if len(word) > SHORT:
            return min(self.count_pieces([word.lower(), word.title()])) > 2
        return word.lower() not in self.short_words or (word.isupper() and not shouted)
