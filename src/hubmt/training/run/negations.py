"""Learn how a language says no, from the translations of another's known negations."""

from collections import Counter, defaultdict
from functools import lru_cache
from itertools import chain

from hubmt.text.negation import Negations
from hubmt.translation.lexicon import WORD

MOST_PAIRS, FEWEST_PAIRS = 30_000, 5
# Of the sentences that have a form, the share that translate a negation.
CERTAIN, POSSIBLE = 0.9, 0.4


def learn_negations(pairs: list[tuple[str, str]], languages: tuple[str, str]) -> list[dict[str, list[str]]]:
    """Give each side's forms, as `Negations` takes them."""
    sides, known = list(zip(*pairs[:MOST_PAIRS], strict=True)), list(map(Negations, languages))
    return [negating_forms(sides[at], known[at], sides[1 - at], known[1 - at]) for at in (0, 1)]


def negating_forms(
    texts: tuple[str, ...], ours: Negations, others: tuple[str, ...], theirs: Negations
) -> dict[str, list[str]]:
    """Take the commonest form first. A later one must account for negations that the earlier ones do not."""
    negated, affirmed = defaultdict[str, set[int]](set), Counter[str]()
    for row, (text, other) in enumerate(zip(texts, others, strict=True) if theirs.is_known else ()):
        if not ours.possible.search(text):
            forms = set(chain.from_iterable(map(forms_of, WORD.findall(text.lower()))))
            if theirs.certain.search(other):
                for form in forms:
                    negated[form].add(row)
            elif not theirs.possible.search(other):
                affirmed.update(forms)
    found: dict[str, list[str]] = {"certain": [], "possible": []}
    explained: set[int] = set()
    for form in sorted(negated, key=lambda form: (affirmed[form] - len(negated[form]), -len(form), form)):
        new = len(negated[form] - explained)
        if new >= FEWEST_PAIRS and (share := new / (new + affirmed[form] + 1)) >= POSSIBLE:
            found["certain" if share >= CERTAIN and not ours.is_known else "possible"].append(form)
            explained |= negated[form]
    return found


@lru_cache(50_000)
def forms_of(word: str) -> list[str]:
    """A hyphen stands for the rest of the word."""
    sizes = range(2, min(6, len(word)))
    return [word] * (len(word) < 6) + [
        form for size in sizes for form in (f"{word[:size]}-", f"-{word[-size:]}")
    ]
