"""Parse and compare language codes. Users invent them, so a code need not be one that a library knows."""

import re
from collections.abc import Collection
from functools import cache
from typing import Any

from babel.core import Locale, get_global

CODE = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")
PLACEHOLDERS = ("src", "tgt", "trg")  # Each is a language's code too, but corpora use them for any.
# What a model has where a user names the whole language. CLDR's aliases cover the others.
USUAL_VARIETIES = {"no": "nb", "ps": "pbt", "qu": "quy", "ff": "fuv"}


def base_language(code: str) -> str:
    """Return `zh` for `zh-Hant` or `ZH_tw`."""
    return re.split("[-_]", code.lower())[0]


def shortest_code(code: str) -> str:
    """Return `ms` for `msa`, `may` or `zsm`."""
    return base_language(get_global("language_aliases").get(base_language(code), code))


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

    Another script is another language, so `sr-Latn` does not find `srp_Cyrl`.
    """
    if same := [one for one in known if subtags(one) == subtags(code)]:
        return same[0]
    from langcodes import Language

    def parsed(one: str) -> Language:
        language = USUAL_VARIETIES.get(shortest_code(one), shortest_code(one))
        try:
            return Language.get("-".join(["und", *subtags(one)[1:]])).update_dict({"language": language})
        except ValueError:
            return Language.make(one)

    def fit(one: str) -> tuple[bool, ...]:
        other = parsed(one)
        region = other.territory == wanted.territory
        return (
            other.maximize().script == wanted.maximize().script,
            region,
            one.startswith(base_language(code)),
        )

    wanted = parsed(code)
    found = max((one for one in known if parsed(one).language == wanted.language), key=fit, default=None)
    return found if found and (fit(found)[0] or not (wanted.script and parsed(found).script)) else None


def subtags(code: str) -> list[str]:
    """Split `zh-Hant-TW` or `zhHant_tw` into lowercase parts. langcodes would refuse an invented code."""
    return [part.lower() for part in re.split("[-_]+|(?<=[a-z]{2})(?=[A-Z][a-z])", code.strip("-_"))]


def variety_score(language: str, found: list[str], wanted: list[str]) -> int:
    """Score the subtags after a language from 0, for a conflict, to 4. What one omits is no conflict."""
    from langcodes import Language  # Only a corpus needs it, and translating should start quickly.

    if not found:
        return 3
    script_first = sorted(found, key=lambda part: part.title() not in Locale("en").scripts)
    try:
        ours, theirs = (
            Language.get("-".join(["und", *parts])).update_dict({"language": language})
            for parts in (script_first, wanted)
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
