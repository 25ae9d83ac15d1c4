"""Count the names and numbers that a translation keeps, of those that the source and the reference share."""

from collections import Counter
from collections.abc import Callable

import regex

from hubmt.translation.check_values import numbers_in

WORD = regex.compile(r"\p{L}[\p{L}\p{M}]+")


def numbers_kept(sources: list[str], references: list[str], translations: list[str]) -> float | None:
    """A number counts by its value, in any notation."""
    return share_kept(lambda text: [one.value for one in numbers_in(text)], sources, references, translations)


def names_kept(sources: list[str], references: list[str], translations: list[str]) -> float | None:
    """A name is a word with a capital that the test set never has in lower case."""
    small = {word for text in (*sources, *references) for word in WORD.findall(text) if word.islower()}

    def names(text: str) -> list[str]:
        return list(
            {word for word in WORD.findall(text) if word != word.lower() and word.lower() not in small}
        )

    return share_kept(names, sources, references, translations)


def share_kept(find: Callable[[str], list], *sides: list[str]) -> float | None:
    """There is no share if there is nothing to keep."""
    wanted = kept = 0
    for source, reference, translation in zip(*sides, strict=True):
        shared = Counter(find(source)) & Counter(find(reference))
        wanted += shared.total()
        kept += (shared & Counter(find(translation))).total()
    return kept / wanted if wanted else None
