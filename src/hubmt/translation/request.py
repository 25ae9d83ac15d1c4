"""What a step of text handling is given, and what it gives back."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from hubmt.engines.backend import Hypothesis
from hubmt.text.items import ItemFinder
from hubmt.translation.glossary import Glossary
from hubmt.translation.memory import TranslationMemory

Result = list[Hypothesis]  # The translation, and then any alternatives.
Translate = Callable[[list[str]], list[Result]]


@dataclass(frozen=True)
class Request:
    beams: int = 5
    batch_size: int = 128
    split_sentences: bool = True
    keep: Sequence[re.Pattern[str]] = ()
    hypotheses: int = 1  # How many a result may hold. Only a text of one sentence gets more than one.
    glossary: Glossary | None = None
    memory: TranslationMemory | None = None


@dataclass(frozen=True)
class Context:
    """What the steps know of the model."""

    source_lang: str
    target_lang: str
    items: ItemFinder
    stand_ins: bool
    copies_items: bool  # Whether it is first trusted with a sentence as it is.
    hints: bool
    max_tokens: int
    confidence_weights: Mapping[str, float]
    count_tokens: Callable[[list[str]], list[int]]
    count_target_pieces: Callable[[list[str]], list[int]]
    translate: Callable[[list[str], Request], list[Result]]  # All of the steps, for a text inside a text.


def changed(result: Result, change: Callable[[str], str]) -> Result:
    return [one._replace(text=change(one.text)) for one in result]


def in_groups(translate: Translate, groups: list[list[str]]) -> list[list[Result]]:
    results = iter(translate(list(chain.from_iterable(groups))))
    return [list(islice(results, len(group))) for group in groups]


def joined(parts: list[Result], join: Callable[[list[str]], str]) -> Result:
    """Several parts give one hypothesis, which has the score and the confidence of the weakest."""
    if len(parts) == 1:
        return changed(parts[0], lambda text: join([text]))
    best = [result[0] for result in parts]
    score, sure = (
        min((one.score for one in best), default=0.0),
        min((one.confidence for one in best), default=1.0),
    )
    return [Hypothesis(join([one.text for one in best]), score, confidence=sure)]
