"""The pairs of languages that the models offer, under each of the codes that clients know them by."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

from babel import Locale

from hubmt.languages import CODE, PLACEHOLDERS, language_of, matching_code, usual_code
from hubmt.learning.translator import LearningTranslator
from hubmt.messages import HubmtError, clipped
from hubmt.text.languages import UNKNOWN, Pair, pair_of

# Weblate, Mastodon and Discourse look a language up by its exact string, and each has its own.
OTHER_CODES = {"zh": ["zh-Hans", "zh-CN"], "zh-Hant": ["zh-TW"], "fil": ["tl"], "he": ["iw"]}
UNLISTED_CODES = {"zt": "zh-Hant", "pb": "pt-BR"}  # LibreTranslate's own.


class Route(NamedTuple):
    translator: LearningTranslator
    own: Pair  # As the model has it.
    usual: Pair  # As the files and the glossary have it.


Routes = dict[str, dict[str, Route]]  # By a client's code for the source, and then for the target.


def routes_of(translators: Sequence[LearningTranslator]) -> Routes:
    """Where several models have a pair, the first serves it. No other code displaces a usual one."""
    offered = [route for translator in translators for route in offered_by(translator)]
    routes: Routes = {}
    for route in offered:
        routes.setdefault(route.usual[0], {}).setdefault(route.usual[1], route)
    for route in offered:
        for source, target in product(*map(client_codes, route.usual)):
            if source != target:
                routes.setdefault(source, {}).setdefault(target, route)
    return routes


def offered_by(translator: LearningTranslator) -> Iterator[Route]:
    languages = translator.languages
    sources, targets = (
        {code: translator.usual_code(side, code).replace("_", "-") for code in known}
        for side, known in (("source", languages.sources), ("target", languages.targets))
    )
    if UNKNOWN in sources:  # It takes any language, and clients offer only those that are listed.
        widely_used = [code for code in map(str, Locale("en").languages) if len(code) == 2]
        sources |= {code: code for code in [*widely_used, *OTHER_CODES]}
    pairs = languages.trained or list(map(pair_of, languages.prefixes)) or product(sources, targets)
    for source, target in pairs:
        if sources[source] != targets[target] != UNKNOWN:
            yield Route(translator, (source, target), (sources[source], targets[target]))


@cache
def client_codes(code: str) -> list[str]:
    """Give `pt-BR`, `pt` and Weblate's `pt_BR`. An unusual script stays, so `zh-Hant` is never `zh`."""
    if code.lower() in PLACEHOLDERS:
        return [code]
    short = usual_code(code, [code])
    whole = short if "-" in short else language_of(short)
    tags = [code, short, whole]
    return list(dict.fromkeys([*tags, *OTHER_CODES.get(short, ()), *(one.replace("-", "_") for one in tags)]))


def found_code(code: str, known: Collection[str]) -> str | None:
    if code in known:
        return code
    return matching_code(UNLISTED_CODES.get(code, code), known) if CODE.fullmatch(code) else None


def known_code(side: str, code: str, known: Collection[str]) -> str:
    if not (found := found_code(code, known)):
        raise HubmtError(
            f"the {side} language {clipped(code, 20)} is not supported. Use {', '.join(list(known)[:30])}."
        )
    return found
