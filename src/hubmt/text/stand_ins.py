"""The signs that training teaches a model to read: stand-ins for codes, and hints of the terms to use.

They are control characters. No text uses them, and every byte-level vocabulary has a piece for each.
"""

import re

STAND_INS = "\x11\x12\x13\x14"
TERM, TERM_TARGET, TERM_END = "\x15", "\x16", "\x17"
LEGIBLE = str.maketrans(STAND_INS + TERM + TERM_TARGET + TERM_END, "①②③④⟨=⟩")  # For a heat map's labels.
# A pretrained model never learned the stand-ins, but it copies a name.
NAMES = {sign: f"X{number}" for number, sign in enumerate(STAND_INS, 1)}


def with_terms(text: str, terms: list[tuple[int, int, str]]) -> str:
    """Follow each span with its translation, inline (Dinu et al., 2019)."""
    for start, end, target in sorted(terms, reverse=True):
        text = f"{text[:start].rstrip()}{TERM} {text[start:end]}{TERM_TARGET} {target}{TERM_END}{text[end:]}"
    return text


def with_names(text: str) -> str:
    return text.translate(str.maketrans(NAMES))


def with_stand_ins(output: str, source: str) -> str:
    for sign, name in NAMES.items():
        if sign in source:
            output = re.sub(rf"{name}(?!\d)", sign, output)
    return output
