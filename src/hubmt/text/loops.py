"""Clear a model's output of what no reader wants: broken characters, and a phrase that it is stuck on."""

import re
from collections import Counter

import regex

from hubmt.text.markup import LETTER

# A word or phrase three times in a row, or one or two signs six times ("Schifffahrt" is a word).
REPEAT = re.compile(r"(.{1,2}?)\1{5,}|(.{3,120}?)\2{2,}")
# Digits, or a group of them with its separator. India's groups have two.
NUMBER = re.compile(r"[\d〇]+|(?=.{4}$)\d*\W\d*|(?=.{3}$)\d*[.,]\d*")
# Many languages say a word three or four times for emphasis. Real text all but never goes beyond these.
MOST_REPEATS, MOST_CHARACTERS = 5, 30


def on_one_line(output: str) -> str:
    """A model can write any byte, and a line break would shift every line after it."""
    return " ".join(re.sub(r"[\x00-\x08\x0e-\x10\x15-\x1b\x7f\ufffd]", "", output).splitlines()).strip()


def reduplicates(text: str) -> bool:
    """Whether it says a word or a syllable three times in a row."""
    return may_repeat(text) and any(LETTER.search(one[0]) for one in REPEAT.finditer(f" {text} "))


def may_repeat(text: str) -> bool:
    """A loop has three characters three times, and this is far quicker to look for."""
    runs = Counter(zip(text, text[1:], text[2:], strict=False))
    return any(repeats_from(text, "".join(run)) for run, count in runs.items() if count > 2)


def repeats_from(text: str, run: str) -> bool:
    """Whether the run occurs three times at even distances."""
    places = {at := text.find(run)}
    while (at := text.find(run, at + 1)) >= 0:
        places.add(at)
    return any(2 * second - first in places for first in places for second in places if second > first)


def without_loops(output: str, source: str, may_reduplicate: bool) -> str:
    """Repeating itself no more often than the source does, or than the language may for emphasis."""

    def shorten(loop: re.Match[str]) -> str:
        unit = loop[1] or loop[2]
        modest = len(loop[0]) <= min(MOST_REPEATS * len(unit), max(MOST_CHARACTERS, len(source)))
        is_number = len(loop[0]) <= MOST_CHARACTERS and NUMBER.fullmatch(unit)  # As in 1,000,000,000.
        # Each <unk> is another word that the vocabulary lacks.
        if is_number or (may_reduplicate and modest) or (">" in unit and set(unit) <= set("<unk> ")):
            return loop[0]
        return loop[0][: repeats_in(source) * len(unit)]

    text, shorter = "", f" {output} "
    if not may_repeat(shorter):
        return output
    while shorter != text:  # Taking out a short loop can lay bare a longer one.
        text, shorter = shorter, REPEAT.sub(shorten, shorter)
    return text.strip()


def repeats_in(source: str) -> int:
    """The most times in a row that it says one thing."""
    repeats = max((len(own[0]) // len(own[1] or own[2]) for own in REPEAT.finditer(f" {source} ")), default=1)
    # "No, no, no!" repeats a word, though not character for character.
    words = [word.casefold() for word in regex.findall(r"\w+", source)]
    if any(words[at] == words[at + 1] == words[at + 2] for at in range(len(words) - 2)):
        return max(repeats, *map(words.count, words))
    return repeats
