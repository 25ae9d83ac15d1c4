"""What a step of the translator is given, and what it gives back."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Protocol, TypeVar

from hubmt.engines.backend import Hypothesis
from hubmt.text.codes import Parts
from hubmt.text.items import ItemFinder
from hubmt.text.numbers import Notation
from hubmt.text.segment import Result, Segment
from hubmt.translation.checks import Checker
from hubmt.translation.glossary import Glossary

Given = TypeVar("Given")
Found = TypeVar("Found")


@dataclass(frozen=True)
class Candidate(Result):
    hypothesis: Hypothesis | None = None  # The model's, if it translated the segment as one sentence.
    sentences: tuple[list["Candidate"], ...] = ()  # Each one's own candidates, if it has several.


Candidates = list[Candidate]  # The translation, and then any alternatives.
Translate = Callable[[list[Segment]], list[Candidates]]
Search = Callable[[list[str]], list[list[Hypothesis]]]  # It takes sentences whose codes are masked.


class Memory(Protocol):
    def exact(self, segment: Segment) -> Parts | None:
        """Give the segment's stored translation, if it has one."""


@dataclass(frozen=True)
class Request:
    beams: int = 5
    batch_size: int = 128
    split_sentences: bool = True
    keep: Sequence[re.Pattern[str]] = ()
    hypotheses: int = 1  # How many candidates to give. Only a text of one sentence gets more than one.
    glossary: Glossary | None = None
    memory: Memory | None = None
    may_narrow: bool = True  # Whether an engine may drop the beams that are far behind.


@dataclass(frozen=True)
class Context:
    """What the steps know of the request and of the model."""

    request: Request
    source_lang: str
    target_lang: str
    notations: tuple[Notation | None, Notation | None]  # Of the source's numbers, and of the target's.
    items: ItemFinder
    checker: Checker
    stand_ins: bool
    copies_items: bool  # Whether it is first shown a sentence as it is.
    hints: bool
    max_tokens: int
    confidence_weights: Mapping[str, float]
    count_tokens: Callable[[list[str]], list[int]]
    count_target_pieces: Callable[[list[str]], list[int]]
    search: Callable[[Request, list[str]], list[list[Hypothesis]]]


def changed(candidates: Candidates, change: Callable[[Parts], Parts]) -> Candidates:
    return [
        one if (parts := change(one.parts)) == one.parts else replace(one, parts=parts) for one in candidates
    ]


def in_groups(
    translate: Callable[[list[Given]], list[Found]], groups: list[list[Given]]
) -> list[list[Found]]:
    """Translate all of the groups in one call, so that the batches are full."""
    found = iter(translate(list(chain.from_iterable(groups))))
    return [list(islice(found, len(group))) for group in groups]


def sentences_of(candidates: Candidates) -> Sequence[Candidates]:
    return candidates[0].sentences or [candidates]
