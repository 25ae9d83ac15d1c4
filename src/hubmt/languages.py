"""Parse and compare language codes. Users invent them, so a code need not be one that a library knows."""

import re

from babel.core import Locale, get_global

CODE = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")


def base_language(code: str) -> str:
    """Return `zh` for `zh-Hant` or `ZH_tw`."""
    return re.split("[-_]", code.lower())[0]


def shortest_code(code: str) -> str:
    """Return `ms` for `msa`, `may` or `zsm`."""
    return base_language(get_global("language_aliases").get(base_language(code), code))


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
