"""Which column, file ending or TMX variant is meant by a language code."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

from babel import Locale, localedata
from babel.core import get_global

CODE = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")
# Words that people put beside a language in a header: "English text", "sentence_eng", "Bahasa Melayu".
FILLERS = {
    *("text", "sentence", "sentences", "phrase", "phrases", "word", "words", "segment", "string", "subtitle"),
    *("source", "original", "target", "translation", "translated", "language", "lang", "bahasa"),
}
# Names in common use that CLDR lacks.
OTHER_NAMES = {"malaysia": "ms", "bengali": "bn", "tagalog": "fil", "farsi": "fa", "mandarin": "zh"}
SCRIPTS = {"simplified": "hans", "traditional": "hant"}


def base_language(code: str) -> str:
    """`zh` for `zh-Hant` or `ZH_tw`."""
    return re.split("[-_]", code.lower())[0]


def words(label: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])|\.(?=\w)", " ", label)
    return [word for word in re.split(r"[\s_()\[\]:/\"-]+", spaced.casefold()) if word]


def shortest_code(code: str) -> str:
    """`ms` for `msa`, `may` or `zsm`."""
    return base_language(get_global("language_aliases").get(base_language(code), code))


@cache
def english_names() -> dict[str, str]:
    return {name.casefold(): code for code, name in Locale("en").languages.items() if "_" not in code}


@cache
def names(language: str, readers: tuple[str, ...]) -> set[str]:
    """What the language is called in English and in each of the `readers`' languages."""
    known = filter(localedata.exists, ["en", *map(shortest_code, readers)])
    called = (Locale.parse(reader).languages.get(language, "") for reader in known)
    return {" ".join(word for word in words(name) if word not in FILLERS) for name in called} - {""}


@lru_cache(10_000)
def closeness(label: str, code: str, readers: tuple[str, ...]) -> int:
    """3 for the code itself, 2 for another name of it, 1 if only one of the two has a region or script."""
    found, (language, *variety) = words(label), words(code)
    if found == [language, *variety]:
        return 3
    language = shortest_code(language)
    found = [OTHER_NAMES.get(word, word) for word in found if word not in FILLERS]
    found = [SCRIPTS.get(word, word) for word in sorted(found, key=SCRIPTS.__contains__)]
    for end in range(len(found), 0, -1):
        name, rest = " ".join(found[:end]), found[end:]
        if shortest_code(name) == language or name in names(language, readers):
            if rest == variety:
                return 2
            others = set(map(base_language, readers)) - {name}  # en-ms is a pair, not Montserrat's English.
            return int(
                not rest
                or (
                    not variety
                    and (all(map(is_variety, rest)) or is_variety(" ".join(rest)))
                    and others.isdisjoint(rest)
                )
            )
    return 0


def is_variety(word: str) -> bool:
    english = Locale("en")
    places = {"uk", *(name.casefold() for pair in english.territories.items() for name in pair)}
    return word in places or word.title() in english.scripts


def closest(labels: Sequence[str], code: str, readers: tuple[str, ...]) -> list[int]:
    """The places of the labels that name the language best. More than one is a tie."""
    scores = [closeness(label, code, readers) if len(label) < 60 else 0 for label in labels]
    best = max(scores, default=0)
    return [place for place, score in enumerate(scores) if score == best > 0]


def names_a_language(label: str) -> bool:
    """Whether it reads as any language's English name or two-letter code."""
    label = label.casefold()
    return label in english_names() or (len(label) == 2 and label in english_names().values())


def mentions(label: str, code: str) -> bool:
    return any(name in label.casefold() for name in names(shortest_code(code), ()))
