"""Which column, file ending or TMX variant is meant by a language code."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache

from babel import Locale, localedata
from langcodes import Language

from hubmt.languages import base_language, shortest_code

CODE = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")
# Words that people put beside a language in a header: "English text", "sentence_eng", "Bahasa Melayu".
FILLERS = {
    *("text", "sentence", "sentences", "phrase", "phrases", "word", "words", "segment", "string", "subtitle"),
    *("source", "original", "target", "translation", "translated", "language", "lang", "bahasa"),
}
# Names in common use that CLDR lacks.
OTHER_NAMES = {"malaysia": "ms", "bengali": "bn", "tagalog": "fil", "farsi": "fa", "mandarin": "zh"}
SCRIPTS = {"simplified": "hans", "traditional": "hant"}
# A header may be written in one of these, whatever the corpus's languages are.
WIDELY_READ = ("ar", "de", "es", "fr", "hi", "id", "it", "ja", "ko", "nl", "pl", "pt", "ru", "tr", "vi", "zh")


def words(label: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])|\.(?=\w)", " ", unicodedata.normalize("NFKC", label))
    return [word for word in re.split(r"[\s_()\[\]:/\"-]+", spaced.casefold()) if word]


@cache
def english_names() -> dict[str, str]:
    return {name.casefold(): code for code, name in Locale("en").languages.items() if "_" not in code}


@cache
def region_codes() -> dict[str, str]:
    return {" ".join(words(name)): code for code, name in Locale("en").territories.items()}


@cache
def names(language: str, readers: tuple[str, ...]) -> set[str]:
    """What the language is called in English and in each of the `readers`' languages."""
    known = filter(localedata.exists, ["en", *map(shortest_code, readers)])
    called = (Locale.parse(reader).languages.get(language, "") for reader in known)
    return {" ".join(word for word in words(name) if word not in FILLERS) for name in called} - {""}


@lru_cache(10_000)
def closeness(label: str, code: str, readers: tuple[str, ...]) -> int:
    """How well the label names the language, from 0 for not at all to 7 for the code itself."""
    found, (language, *wanted) = words(label), words(code)
    if found == [language, *wanted]:
        return 7
    language = shortest_code(language)
    found = [OTHER_NAMES.get(word, word) for word in found if word not in FILLERS]
    found = [SCRIPTS.get(word, word) for word in sorted(found, key=SCRIPTS.__contains__)]
    for end in range(len(found), 0, -1):
        name, rest = " ".join(found[:end]), found[end:]
        spelt = name in names(language, readers)
        if spelt or shortest_code(name) == language:
            # "German (de)" and "de (German)" say it twice, but de-DE has a region.
            if rest and (
                rest[0] in names(language, readers) or (spelt and shortest_code(rest[0]) == language)
            ):
                return min(5, closeness(" ".join(rest), code, readers))
            score = 6 if rest == wanted else variety_closeness(language, rest, wanted)
            return min(score, 1) if is_pair(label, readers) else score
    return 0


def variety_closeness(language: str, found: list[str], wanted: list[str]) -> int:
    """Compares the script, region and variants after a language. What one leaves unsaid is no conflict."""
    if not found:
        return 3
    whole = [" ".join(found)] if " ".join(found) in region_codes() else found  # As "United States" is.
    subtags = sorted(whole, key=lambda word: word.title() not in Locale("en").scripts)
    try:
        ours, theirs = (
            Language.get("-".join(["und", *parts])).update_dict({"language": language})
            for parts in ([region_codes().get(word, word) for word in subtags], wanted)
        )
    except ValueError:
        return 0
    if ours.extlangs or not ours.update_dict({"language": None}).is_valid():
        return 0
    if not wanted:
        return 2 if ours.variants or ours.private or ours.extensions else 3
    stated = [(ours.territory, theirs.territory), (ours.variants, theirs.variants)]
    if ours.maximize().script != theirs.maximize().script or any(a and b and a != b for a, b in stated):
        return 0
    return 4 if theirs.territory in (None, ours.territory) else 2


def is_pair(label: str, readers: tuple[str, ...]) -> bool:
    """en-mt may be the two languages, or the English of Malta."""
    return sorted(words(label)) == sorted(map(base_language, readers))


def closest(labels: Sequence[str], code: str, readers: tuple[str, ...]) -> list[int]:
    """The places of the labels that name the language best. More than one is a tie."""
    scores = [closeness(label, code, readers) if len(label) < 60 else 0 for label in labels]
    best = max(scores, default=0)
    return [place for place, score in enumerate(scores) if score == best > 0]


def names_a_language(label: str) -> bool:
    """Whether it reads as any language's English name or two-letter code."""
    label = label.casefold()
    return label in english_names() or (len(label) == 2 and label in english_names().values())


def names_in_part(label: str, code: str, readers: tuple[str, ...]) -> bool:
    """Whether the language is named apart from a remark, as in "Deutsch (Quelle)", "DE_v2" or "Allemand"."""
    parts = re.split(r"[_()\[\]:/（）［］【】：]| [-–] |[ .-]?[vV]?\d+", label[:60])
    return bool(closest(parts, base_language(code), (*readers, *WIDELY_READ)))


def mentions(label: str, code: str, readers: tuple[str, ...]) -> bool:
    """Whether any word of the label is the language's code, or opens with a name of it."""
    found, language = words(label), shortest_code(code)
    called = names(language, (*readers, *WIDELY_READ))
    return language in map(shortest_code, found) or any(
        f" {name}" in f" {' '.join(found)}" for name in called
    )
