"""How a source shows the model a term to use.

Training writes this form for words that it has aligned, so a model learns it with no glossary.
"""

TERM, TERM_TARGET, TERM_END = "\x15", "\x16", "\x17"  # Control characters, as the stand-ins are.


def with_terms(text: str, terms: list[tuple[int, int, str]]) -> str:
    """Follow each span with its translation, inline (Dinu et al., 2019)."""
    for start, end, target in sorted(terms, reverse=True):
        text = f"{text[:start].rstrip()}{TERM} {text[start:end]}{TERM_TARGET} {target}{TERM_END}{text[end:]}"
    return text
