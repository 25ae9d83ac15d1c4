"""How a source shows the model a term to use, or the translation of a sentence like it.

Training writes these forms for words that it has aligned, so a model learns them with no glossary or memory.
"""

import re

# Control characters, as the stand-ins are.
TERM, TERM_TARGET, TERM_END, EXAMPLE = "\x15", "\x16", "\x17", "\x18"


def with_terms(text: str, terms: list[tuple[int, int, str]]) -> str:
    """Follow each span with its translation, inline (Dinu et al., 2019)."""
    for start, end, target in sorted(terms, reverse=True):
        text = f"{text[:start].rstrip()}{TERM} {text[start:end]}{TERM_TARGET} {target}{TERM_END}{text[end:]}"
    return text


def with_example(text: str, translation: str) -> str:
    """Follow the text with the translation of its fuzzy match (Bulté and Tezcan, 2019)."""
    return f"{text}{EXAMPLE} {translation}"


def without_hints(text: str) -> str:
    return re.sub(f"{TERM}|{TERM_TARGET}[^{TERM_END}]*{TERM_END}", "", text.partition(EXAMPLE)[0])
