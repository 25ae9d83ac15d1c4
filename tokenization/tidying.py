"""The spacing and first capital of text that the lower-casing tokenizer decodes."""

import re

# Words and signs are decoded with a space between each two. These take out the ones that nobody writes.
SPACES = (
    (re.compile(r"^ +| +$|(?<= ) +"), ""),  # Where an unknown word was left out.
    (re.compile(r" (?=[.,?!;:)\]}”»])|(?<=[(\[{“‘«]) "), ""),
    (re.compile(r"(?<=\w) - (?=\w)"), "-"),
    (re.compile(r"(?<=\w) (['’]) (?=(?:s|t|d|m|ll|re|ve)\b)"), r"\1"),
    (re.compile(r'" ?([^"]*?) ?("|$)'), r'"\1\2'),
    (re.compile(r"(?<!\w)' ([^']*?) ?'(?!\w)"), r"'\1'"),
    (re.compile(r"^' |(?<=\w) ' (?=\w)"), "'"),
)


def tidy(text: str) -> str:
    for pattern, replacement in SPACES:
        text = pattern.sub(replacement, text)
    return re.sub(r"\w", lambda first: first[0].title(), text, count=1)
