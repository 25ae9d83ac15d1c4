"""ALL CAPS and Title Case, which a cased vocabulary spells almost letter by letter."""

from collections.abc import Callable, Container

import regex

WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*(?:['’`]\p{L}+)?")
STRESSED = regex.compile(r"\p{Lu}{3}")
DOTTED_I = ("tr", "az")


def is_shouted(sentence: str) -> bool:
    capitals = sum(map(str.isupper, sentence))
    return capitals > 1 and capitals > 4 * sum(map(str.islower, sentence))


def is_titled(sentence: str) -> bool:
    """Every word has a capital, but for a few short ones. Two words alone are more often a name."""
    words = WORD.findall(sentence)
    small = [word for word in words if not word[0].istitle()]
    return all(len(word) <= 4 for word in small) and len(words) > max(2, 2 * len(small) + 1)


def usual_case(
    sentence: str, language: str, known: Container[str], count_pieces: Callable[[list[str]], list[int]]
) -> str:
    """Each word in the case that the vocabulary spells in the fewest pieces, and so has seen the most.

    The `known` words are those that the training text writes in capitals.
    """
    retyped = (shouted := is_shouted(sentence)) or is_titled(sentence)
    if not (retyped or STRESSED.search(sentence)):
        return sentence
    first = next((word.start() for word in WORD.finditer(sentence)), 0)

    def respell(found: regex.Match[str]) -> str:
        stressed = (word := found[0]).isupper() and len(word) > 2 and word not in known
        if not (retyped or stressed):
            return word
        small = (word.replace("I", "ı") if language in DOTTED_I else word).replace("İ", "i").lower()
        capital = word[0] + small[1:]
        small_pieces, capital_pieces, pieces = count_pieces([small, capital, word])
        if pieces < min(small_pieces, capital_pieces) or (
            word.isupper() and word[1:] and not (shouted or stressed)
        ):
            return word
        return capital if capital_pieces < small_pieces + (found.start() == first) else small

    return WORD.sub(respell, sentence)


def shout(text: str, language: str) -> str:
    return (text.replace("i", "İ") if language in DOTTED_I else text).replace("ß", "ẞ").upper()
