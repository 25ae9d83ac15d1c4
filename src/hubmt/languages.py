"""Parse and compare language codes. Users invent them, so a code need not be one that a library knows.

This travels to a Space, so it imports nothing from hubmt.
"""

import re
from collections.abc import Collection, Iterable
from functools import cache, lru_cache
from itertools import product, takewhile
from typing import Any, NamedTuple

from babel import localedata
from babel.core import Locale, get_global

CODE = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")
LOCALE = re.compile(r"([a-z]{2,3})((?:[-_][A-Za-z]{4})?(?:[-_](?:r?[A-Za-z]{2}|\d{3}|CH[ST]))?)(?:@\w+)?")
PLACEHOLDERS = ("src", "tgt", "trg")  # Each is a language's code too, but corpora use them for any.
# A model may have the usual variety where a user names the whole language. CLDR's aliases cover the others.
MACROLANGUAGES = {"nb": "no", "pbt": "ps", "quy": "qu", "fuv": "ff"}
# How gettext (`sr@latin`), .NET (`zh-CHT`) and NLLB (`kor_Hang`) name a script.
SCRIPT_NAMES = {
    **dict.fromkeys(("latin", "ijekavianlatin", "iqtelif"), "Latn"),
    **{"cyrillic": "Cyrl", "arabic": "Arab", "hebrew": "Hebr", "devanagari": "Deva"},
    **{"chs": "Hans", "cht": "Hant", "hang": "Kore"},
}


class Variety(NamedTuple):
    """What a code states. A part that it leaves out is empty."""

    language: str
    script: str = ""
    region: str = ""

    @property
    def likely_script(self) -> str:
        """The stated script, or else the usual one by CLDR, which is `Hant` for `zh-TW`."""
        likely = get_global("likely_subtags")
        full = likely.get(f"{self.language}_{self.region}") or likely.get(self.language)
        return self.script or (full.split("_")[1] if full else "")

    def shares_script_with(self, other: "Variety") -> bool:
        """An invented language has no usual script, so it may be in any."""
        return len({self.likely_script, other.likely_script} - {""}) < 2


def base_language(code: str) -> str:
    """Return `zh` for `zh-Hant`, `ZH_tw` or `zh.UTF-8`."""
    return re.split("[-_@.]", code.strip().lower())[0]


def shortest_code(code: str) -> str:
    """Return `ms` for `msa`, `may` or `zsm`."""
    return base_language(get_global("language_aliases").get(base_language(code), code))


def language_of(code: str) -> str:
    """Return one code for all that name a language: `no` for `no`, `nb_NO` and `nob_Latn`."""
    return MACROLANGUAGES.get(shortest := shortest_code(code), shortest)


@lru_cache(10_000)
def variety_of(code: str) -> Variety:
    """Read a BCP 47 tag, a model's code, or a locale such as `sr_RS.UTF-8@latin`."""
    alias = get_global("language_aliases").get(base_language(code), "")  # `sh` stands for `sr_Latn`.
    stated = subtags(re.sub(r"\.[^@]*|@", "-", code.strip()))[1:]
    script = region = ""
    for part in takewhile(lambda part: len(part) > 1, [*subtags(alias)[1:], *stated]):  # Up to any `-x-`.
        if part in SCRIPT_NAMES or (len(part) == 4 and part.title() in Locale("en").scripts):
            script = SCRIPT_NAMES.get(part, part.title())
        elif found := re.fullmatch(r"r?([a-z]{2})|(\d{3})", part):  # Android writes `zh-rTW`.
            region = (found[1] or found[2]).upper().replace("UK", "GB")
    return Variety(language_of(code), script, region)


@lru_cache(10_000)
def is_locale(name: str) -> bool:
    """Tell whether a name is the code of a locale that CLDR knows, as `de`, `pt_BR` and `sr@latin` are."""
    found = LOCALE.fullmatch(name)
    if not found or not (localedata.exists(shortest_code(name)) or found[1] in Locale("en").languages):
        return False
    variety = variety_of(name)  # A country such as `YU` may be gone.
    return not found[2] or bool(
        variety.script or variety.region in Locale("en").territories or name[-2:].isupper()
    )


def same_locale(code: str, known: Iterable[str]) -> str | None:
    """Find another spelling of a locale: `de_DE` or `de-DE` for `de`, but not `de-AT`."""

    def in_full(variety: Variety) -> Variety:
        likely = get_global("likely_subtags")
        usual = likely.get(f"{variety.language}_{variety.script}") or likely.get(variety.language, "")
        return Variety(variety.language, variety.likely_script, variety.region or usual.split("_")[-1])

    wanted = variety_of(code)
    same = [one for one in sorted(known) if in_full(variety_of(one)) == in_full(wanted)]
    return max(same, key=lambda one: (subtags(one) == subtags(code), variety_of(one) == wanted), default=None)


def may_be_the_same(one: str, other: str) -> bool:
    """Tell whether text in one language belongs in a file for the other. Only the regions may differ."""
    first, second = variety_of(one), variety_of(other)
    if "und" in (first.language, second.language):
        return True
    return first.language == second.language and first.shares_script_with(second)


@cache
def registry() -> dict[str, dict[str, Any]]:
    """Return IANA's entry for each language subtag. It has all of ISO 639-3, and CLDR only a tenth."""
    from langcodes.registry_parser import parse_registry

    return {entry["Subtag"]: entry for entry in parse_registry() if entry["Type"] == "language"}


def plain_name(code: str) -> str:
    """Return `German` for `de`, `deu_Latn` or `de_DE`, and the code itself if it has no known name."""
    if code.lower() in PLACEHOLDERS:
        return code
    return Locale("en").languages.get(shortest_code(code)) or registered_name(base_language(code)) or code


def registered_name(base: str) -> str | None:
    entry = registry().get(base, {})
    return None if entry.get("Scope") == "private-use" else next(iter(entry.get("Description", ())), None)


def language_name(code: str) -> str:
    """Return `Serbian (Latin)` for `sr-Latn`. A variety keeps its own name, as Central Aymara does."""
    if code.lower() in PLACEHOLDERS:
        return code
    english, (base, *rest) = Locale("en"), subtags(code)
    name = english.languages.get(base) or registered_name(base) or plain_name(code)
    if name == code or not rest:
        return name
    parts = [english.scripts.get(one.title()) or english.territories.get(one.upper()) for one in rest]
    return f"{name} ({', '.join(map(str, parts)) if all(parts) else code})"


def matching_code(code: str, known: Collection[str]) -> str | None:
    """Find the code that a model has for the user's: `deu_Latn`, `de_DE` or `deu` for `de` or `de-AT`.

    Another script is another language, so `zh-Hant` and `zh-TW` do not find `zh_CN`. A code that names
    only the language finds it in any script.
    """
    if same := [one for one in known if subtags(one) == subtags(code)]:
        return same[0]
    wanted = variety_of(code)

    def fit(one: str) -> tuple[bool, ...]:
        own = variety_of(one)
        return (
            own.shares_script_with(wanted),
            own.region == wanted.region,
            not own.region,
            one.startswith(base_language(code)),
        )

    candidates = [one for one in known if variety_of(one).language == wanted.language]
    if wanted.script or wanted.region:
        candidates = [one for one in candidates if variety_of(one).shares_script_with(wanted)]
    elif any(len(part) == 3 for part in subtags(code)[1:2]):  # This is another language, as in `zh-yue`.
        return None
    return max(candidates, key=fit, default=None)


def usual_code(code: str, known: Collection[str]) -> str:
    """Return the shortest tag that tells this code from the `known` others, and keeps an unusual script.

    That is `de` for `deu_Latn`, `zh` for `zho_Hans`, and `zh-Hant` for `zho_Hant`.
    """
    own = variety_of(code)
    script = own.likely_script if own.likely_script != Variety(own.language).likely_script else ""
    for language, region in product((shortest_code(code), base_language(code)), ("", own.region)):
        tag = "-".join(filter(None, (language, script, region)))
        if matching_code(tag, known) == code:
            return tag
    return code.replace("_", "-")


def subtags(code: str) -> list[str]:
    """Split `zh-Hant-TW` or `zhHant_tw` into lowercase parts. langcodes would refuse an invented code."""
    return [part.lower() for part in re.split("[-_]+|(?<=[a-z]{2})(?=[A-Z][a-z])", code.strip("-_"))]
