"""A translation memory gives the stored translation of a text."""

import unicodedata
from collections.abc import Mapping


def tidied(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


class TranslationMemory:
    def __init__(self, pairs: Mapping[str, str]) -> None:
        if not isinstance(pairs, Mapping) or not all(isinstance(x, str) for x in (*pairs, *pairs.values())):
            raise TypeError('Give a memory as a dict of texts, such as {"Open": "Öffnen"}.')
        self.targets = {
            tidied(one): other.strip() for one, other in pairs.items() if one.strip() and other.strip()
        }

    def exact(self, text: str) -> str | None:
        """Only the spacing may differ. The space around the text goes around its translation."""
        target = self.targets.get(tidied(text))
        return target and text.replace(text.strip(), target, 1)
