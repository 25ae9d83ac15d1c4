"""Find letters of another script that were typed for their twins, as Greek `ε` often is for Latin `ɛ`."""

import unicodedata
from dataclasses import dataclass

import regex

SCRIPTS = ("Latin", "Cyrillic", "Greek")
# Unicode's own list of confusables would make an iota an `i`, where a language with a Latin iota means that.
TWINS = (
    "aа cсϲ eе hһ iі jј lӏ oоο pрρ qԛ sѕ vν wԝ xх yу "
    "AАΑ BВΒ CС EЕΕ HНΗ IІӀΙ JЈ KКΚ MМΜ NΝ OОΟ PРΡ SЅ TТΤ XХΧ YУҮΥ ZΖ "
    "ɩɪιꙇ ɛεԑє ɔͻ ʋʊυ ɣγ ŋɲη ɑα ɸφф ꞵβ ꭓχ əǝә ɵөθ ʒӡ æӕ çҫ ĸкκ ƖΙ ƐԐЄ ƆϽ ƩΣ ƏӘ ƟӨΘ ÆӔ ÇҪ"
)
WORD = regex.compile(r"[\p{L}\p{M}]+")


@dataclass(frozen=True)
class Homoglyphs:
    script: str  # The one that most of the text is in.
    twins: dict[str, str]  # For a letter of another script, the twin that the text uses most.

    @classmethod
    def of(cls, text: str) -> "Homoglyphs":
        script = max(
            SCRIPTS,
            key=lambda name: sum(
                map(len, regex.findall(rf"\p{{{name}}}+", text[:: 1 + len(text) // 100_000]))
            ),
        )
        letters = text + unicodedata.normalize("NFD", text)
        twins: dict[str, str] = {}
        for group in TWINS.split():
            own = regex.findall(rf"\p{{{script}}}", group)
            if own and (usual := max(own, key=letters.count)) in letters:
                twins |= {letter: usual for letter in group if letter not in own}
        return cls(script, twins)

    def replaced(self, text: str) -> str:
        """Return `text`, which is in NFC, with the twins in place."""
        if text.isascii() or not self._has_stray(text):
            return text
        text = WORD.sub(lambda word: self._word(word[0]) if self._has_stray(word[0]) else word[0], text)
        return unicodedata.normalize("NFC", text)

    def _has_stray(self, text: str) -> bool:
        return not self.twins.keys().isdisjoint(text + unicodedata.normalize("NFD", text))

    def _word(self, word: str) -> str:
        """A word that is really foreign stays: it has a letter with no twin, or none of the text's script."""
        own = regex.compile(rf"\p{{{self.script}}}")
        new = "".join(map(self._letter, word))
        if regex.search(r"[\p{Latin}\p{Cyrillic}\p{Greek}]", own.sub("", new)):
            return word
        # A word such as `ɛ` has no letter that an ordinary keyboard could have typed.
        is_special = self.script == "Latin" and not regex.search(
            "[A-Za-z]", unicodedata.normalize("NFD", new)
        )
        return new if own.search(word) or is_special else word

    def _letter(self, letter: str) -> str:
        apart = unicodedata.normalize("NFD", letter)
        return self.twins.get(letter) or self.twins.get(apart[0], apart[0]) + apart[1:]
