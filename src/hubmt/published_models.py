"""Say which published model has a pair of languages, and on what terms. This needs no network."""

from functools import cache
from pathlib import Path

from hubmt.languages import language_name, matching_code

NLLB = "facebook/nllb-200-distilled-600M"
NLLB_TERMS = "licence CC-BY-NC-4.0, which forbids commercial use"
OPUS_TERMS = "licence CC-BY-4.0 or Apache-2.0, both of which allow commercial use"


@cache
def listing() -> dict[str, list[str]]:
    lines = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines()
    return {name: codes for name, *codes in map(str.split, lines) if name != "#"}


def opus_model(source: str, target: str) -> str | None:
    for name, targets in listing().items():
        _, is_opus, own = name.rpartition("-")
        if is_opus and matching_code(source, [own]) and (found := matching_code(target, targets)):
            return f"Helsinki-NLP/{name}-{found}"
    return None


def suggestion(source: str, target: str, flag: str) -> str:
    """Name the models to give as `flag`, or else the one that could be taught the languages."""
    pair = f"{language_name(source)} to {language_name(target)}"
    lacking = [language_name(code) for code in (source, target) if not matching_code(code, listing()["nllb"])]
    if opus := opus_model(source, target):
        larger = "" if lacking else f", or the much larger {NLLB} ({NLLB_TERMS})"
        return f"For {pair}, try {flag} {opus} ({OPUS_TERMS}){larger}."
    if not lacking:
        return f"For {pair}, try {flag} {NLLB} ({NLLB_TERMS})."
    return (
        f"hubmt knows of no published model for {pair}. {NLLB} ({NLLB_TERMS}) has 200 languages, but not "
        f"{' or '.join(lacking)}. If it has a related one, `hubmt train --init-from` can teach it yours."
    )
