"""Language codes. Users invent them, so no code is refused here."""

import re

from babel.core import get_global


def base_language(code: str) -> str:
    """`zh` for `zh-Hant` or `ZH_tw`."""
    return re.split("[-_]", code.lower())[0]


def shortest_code(code: str) -> str:
    """`ms` for `msa`, `may` or `zsm`."""
    return base_language(get_global("language_aliases").get(base_language(code), code))
