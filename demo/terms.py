"""Read the glossary that a visitor has typed, and tell which of its terms were of no use."""

import re
from typing import Any

SEPARATOR = re.compile(r"(?:=>?|＝|->|→)\s*|\t\s*+(?:(?:=>?|＝|->|→)\s*)?")


class GlossaryError(ValueError):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"Line {line} of the glossary {problem}")
        self.line = line


def read_terms(glossary: str) -> dict[str, str]:
    terms: dict[str, str] = {}
    for number, line in enumerate(map(str.strip, glossary.splitlines()), 1):
        if not line:
            continue
        sides = [" ".join(side.split()) for side in SEPARATOR.split(line)]
        if len(sides) != 2 or not all(sides):
            raise GlossaryError(
                number,
                "is not one term, an equals sign and its translation. "
                "Give each term a line, as in: slide = Folie",
            )
        if terms.setdefault(*sides) != sides[1]:
            raise GlossaryError(number, f"gives {sides[0]} a second translation. Keep one.")
    return terms


def fitted_terms(terms: dict[str, str], texts: list[str], translator: Any) -> dict[str, str]:
    """A phone opens each line with a capital. So `Dog` stands for `dog`, unless the text has `Dog`."""
    found = {term.target for text in texts for term in find_terms(terms, text, translator)}
    fitted = {}
    for source, target in terms.items():
        lowered = source[0].lower() + source[1:]
        is_typed_so = lowered.islower() and lowered not in terms and target not in found
        fitted[lowered if is_typed_so else source] = target
    return fitted


def unused_terms(terms: dict[str, str], translations: dict[str, str], translator: Any) -> list[str]:
    """A term that is found only in the plural is not forced into the translation, so it may be unused."""
    used = {
        term.target
        for text, translation in translations.items()
        for term in find_terms(terms, text, translator)
        if not term.plural or term.target.casefold() in translation.casefold()
    }
    return [source for source, target in terms.items() if target not in used]


def find_terms(terms: dict[str, str], text: str, translator: Any) -> list[Any]:
    if not terms:
        return []
    language = translator.languages.sources[translator.pair[0]].base
    return translator.request(glossary=terms).glossary.find(text, language)
