"""Match a language to the label that names it: a column's header, a file's ending or a TMX attribute."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache

from babel import Locale, localedata

from hubmt.languages import base_language, shortest_code, subtags, variety_of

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
def region_codes() -> dict[str, str]:
    return {" ".join(words(name)): code for code, name in Locale("en").territories.items()} | {"uk": "GB"}


@cache
def language_names(language: str, languages: tuple[str, ...]) -> set[str]:
    """Return what `language` is called in English and in each of `languages`."""
    known = filter(localedata.exists, ["en", *map(shortest_code, languages)])
    called = (Locale.parse(locale).languages.get(language, "") for locale in known)
    names = [[word for word in words(name) if word not in FILLERS] for name in called]
    # CLDR has "Batak Toba" where people write "Toba Batak".
    return {" ".join(order) for name in names if name for order in (name, name[::-1])}


@lru_cache(10_000)
def match_score(label: str, code: str, languages: tuple[str, ...]) -> int:
    """Score how well the label names the language, from 0 for not at all to 7 for the code itself."""
    if (found := words(label)) == words(code):
        return 7
    base, *wanted = subtags(code)
    language = shortest_code(base)
    names = language_names(language, languages)
    found = [OTHER_NAMES.get(word, word) for word in found if word not in FILLERS]
    found = [SCRIPTS.get(word, word) for word in sorted(found, key=SCRIPTS.__contains__)]
    for end in range(len(found), 0, -1):
        name, rest = " ".join(found[:end]), found[end:]
        if name in names or shortest_code(name) == language:
            # "German (de)" and "de (German)" say it twice, but de-DE has a region.
            if rest and (rest[0] in names or (name in names and shortest_code(rest[0]) == language)):
                return min(5, match_score(" ".join(rest), code, languages))
            parts = [" ".join(rest)] if " ".join(rest) in region_codes() else rest  # As "United States" is.
            variety = [region_codes().get(part, part) for part in parts]
            score = 6 if rest == wanted else variety_score(language, variety, wanted)
            return min(score, 1) if names_both(label, languages) else score
    return 0


def variety_score(language: str, found: list[str], wanted: list[str]) -> int:
    """Score the subtags after a language from 0, for a conflict, to 4. What one omits is no conflict."""
    if not found:
        return 3
    english = Locale("en")
    public = found[: found.index("x")] if "x" in found[:-1] else found  # Any subtag may follow `-x-`.
    kinds = [
        [part for part in public if spelt(part) in known]
        for spelt, known in (
            (str.title, english.scripts),
            (str.upper, english.territories),
            (str.upper, english.variants),
        )
    ]
    if sum(map(len, kinds)) < len(public) or len(kinds[0]) > 1 or len(kinds[1]) > 1:
        return 0
    variants = {part.upper() for part in kinds[2]}
    if not wanted:
        return 2 if variants or public != found else 3
    ours, theirs = (variety_of("-".join([language, *parts])) for parts in (public, wanted))
    stated = [(ours.region, theirs.region), (variants, english.variants.keys() & map(str.upper, wanted))]
    if not ours.shares_script_with(theirs) or any(one and other and one != other for one, other in stated):
        return 0
    return 4 if theirs.region in ("", ours.region) else 2


def names_both(label: str, languages: tuple[str, ...]) -> bool:
    """Tell whether the label is the two languages' codes. en-mt may also be the English of Malta."""
    return sorted(words(label)) == sorted(map(base_language, languages))


def best_matches(labels: Sequence[str], code: str, languages: tuple[str, ...]) -> list[int]:
    """Return the places of the labels that name the language best. More than one is a tie."""
    scores = [match_score(label, code, languages) if len(label) < 60 else 0 for label in labels]
    best = max(scores, default=0)
    return [place for place, score in enumerate(scores) if score == best > 0]


def names_a_language(label: str) -> bool:
    """Tell whether the label is any language's two-letter code, or its name in a widely read language."""
    names = {name.casefold() for code in ("en", *WIDELY_READ) for name in Locale(code).languages.values()}
    return label.casefold() in names or (len(label) == 2 and label.casefold() in Locale("en").languages)


def names_in_part(label: str, code: str, languages: tuple[str, ...]) -> bool:
    """Tell whether a part of the label names the language, as in "Deutsch (Quelle)" or "DE_v2"."""
    parts = re.split(r"[_()\[\]:/（）［］【】：]| [-–] |[ .-]?[vV]?\d+", label[:60])
    return bool(best_matches(parts, base_language(code), (*languages, *WIDELY_READ)))


def mentions(label: str, code: str, languages: tuple[str, ...]) -> bool:
    """Tell whether any word of the label is the language's code, or opens with a name of it."""
    found, language = words(label), shortest_code(code)
    names, text = language_names(language, (*languages, *WIDELY_READ)), f" {' '.join(found)}"
    return language in map(shortest_code, found) or any(f" {name}" in text for name in names)
