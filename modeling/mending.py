"""Dividing a sentence that is too long for the model, and clearing its output of what no reader wants."""

import re

import regex

# Where a sentence is divided, from the best kind of place to the worst. `\X` is a letter with its marks.
BREAKS = tuple(
    map(
        regex.compile,
        (
            r"[.!?…]['\"”»)]*\s+|(?![.!?])\p{Sentence_Terminal}\s*",
            r"[,;:،፣፤]\s+|[、，；]\s*",
            r"[\s\u200b]+",
            r"\X",
        ),
    )
)
# A word or phrase three times in a row, or one or two signs six times ("Schifffahrt" is a word).
LOOP = re.compile(r"(.{1,2}?)\1{5,}|(.{3,120}?)\2{2,}")


def halves(sentence: str) -> list[str]:
    """Divided near the middle. A comma near one end would gain little, and cost a division for each."""
    middle, reach = len(sentence) // 2, len(sentence) // 3
    for pattern in BREAKS:
        places = [found.end() for found in pattern.finditer(sentence) if abs(found.end() - middle) <= reach]
        if places := [place for place in places if place < len(sentence)]:
            middle = min(places, key=lambda place: abs(2 * place - len(sentence)))
            break
    return [half.strip() for half in (sentence[:middle], sentence[middle:]) if half.strip()]


def mended(output: str, source: str) -> str:
    """On one line, with no broken characters, and repeating itself no more often than the source does."""
    # A model can write any byte, and a line break would shift every line after it.
    output = " ".join(re.sub(r"[\x00-\x08\x0e-\x10\x15-\x1b\x7f\ufffd]", "", output).splitlines())

    def shorten(loop: re.Match[str]) -> str:
        words = [word.casefold() for word in regex.findall(r"\w+", source)]
        repeats = max(
            (len(own[0]) // len(own[1] or own[2]) for own in LOOP.finditer(f" {source} ")), default=1
        )
        # "No, no, no!" repeats a word, though not character for character.
        if any(words[at] == words[at + 1] == words[at + 2] for at in range(len(words) - 2)):
            repeats = max(repeats, *map(words.count, words))
        return loop[0][: repeats * len(loop[1] or loop[2])]

    text, shorter = "", f" {output} "
    if len({shorter[at : at + 5] for at in range(len(shorter))}) == len(shorter):
        return output.strip()  # Any loop repeats five characters, and this is far quicker to look for.
    while shorter != text:  # Taking out a short loop can lay bare a longer one.
        text, shorter = shorter, LOOP.sub(shorten, shorter)
    return text.strip()
