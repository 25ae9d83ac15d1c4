"""Tell which language a text is in, by the codes that the server lists."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any

from babel import Locale

from hubmt.languages import variety_of

SURE, LONG_ENOUGH = 0.95, 25  # A chance and a length from which a detection is believed.
SAMPLE = 2000  # Characters.
# Unicode does not tell the two Chinese scripts apart, but each has an older encoding of its own.
CHINESE_ENCODINGS = {"Hans": "gb2312", "Hant": "big5"}


@cache
def identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def detect(text: str, listed: Sequence[str], readable: Sequence[str] = ()) -> dict[str, Any]:
    """Name the likeliest language. It is a `readable` one, unless the text is plainly in another."""
    text = text[:SAMPLE]
    chances, has_letters = defaultdict[str, float](float), any(map(str.isalpha, text))
    for code, chance in identifier().rank(text):  # Its `no` is a model's `nb`, and its `tl` is `fil`.
        chances[variety_of(code).language] += float(chance) * has_letters

    def chance_of(code: str) -> float:
        return chances.get(variety_of(code).language, 0)

    best = max([*listed, *chances], key=chance_of)
    # A language that the detector does not know could be taken for any other.
    known = sum(variety_of(code).language in chances for code in readable)
    is_plain = len(text) >= LONG_ENOUGH and 2 * known > len(readable) and chance_of(best) > SURE
    if readable and not is_plain:
        best = max(readable, key=chance_of)
    varieties = [code for code in [*listed, best] if variety_of(code).language == variety_of(best).language]
    best = max(varieties, key=lambda code: amount_in_script(text, variety_of(code).likely_script))
    return {"confidence": round(100 * chance_of(best), 1), "language": best}


def amount_in_script(text: str, script: str) -> int:
    if script in CHINESE_ENCODINGS:
        return len(text.encode(CHINESE_ENCODINGS[script], "ignore"))
    name = Locale("en").scripts.get(script, script).upper()
    return sum(unicodedata.name(letter, "").startswith(name) for letter in text)
