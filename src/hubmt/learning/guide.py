"""Search with the help of the corrections that are most like each sentence."""

import math
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any

import torch

from hubmt.engines.backend import Hypothesis
from hubmt.learning.corrections import Corrections
from hubmt.learning.examples import Example, Reader, relevance
from hubmt.learning.exchanges import exchanges
from hubmt.learning.index import Index, TextPair, stems_of
from hubmt.learning.pointer import Candidates, pointing_search
from hubmt.translation.batching import require_client
from hubmt.translation.request import Context

FEWEST, MOST, MOST_TOKENS = 8, 20, 640  # Corrections to look at for a short sentence, and for a long one.
MOST_KEPT = 2000  # Corrections whose examples are kept for the next sentence.
ROOM, ROOM_A_CHARACTER = 200, 6  # The characters to read for a sentence, where there are more than that.
BATCH = 16


class Guide:
    @torch.inference_mode()
    def __init__(self, backend: Any, start: list[int], context: Context, encode: Callable[..., Any]) -> None:
        self.reader, self.context, self.encode = Reader(backend, start), context, encode
        self.kept = OrderedDict[TextPair, list[Example]]()
        # Callers take turns by the batch, so a long one starves no other.
        self.worker = ThreadPoolExecutor(1)

    @torch.inference_mode()
    def candidates(self, index: Index, text: str, source: list[int]) -> Candidates | None:
        stems = set(stems_of(text))
        # Among many corrections, the chosen have seldom been read yet, which takes most of the time.
        characters = math.inf if len(index.pairs) <= MOST_KEPT else ROOM + ROOM_A_CHARACTER * len(text)
        numbers = index.similar(text, min(MOST, FEWEST + len(stems)), characters)
        self._read([index.pairs[number] for number in numbers])
        chosen, room = [], MOST_TOKENS
        for number in numbers:
            for example in self.kept[index.pairs[number]]:
                if len(example.tokens) <= room and not stems.isdisjoint(example.stems):
                    chosen.append((number, example))
                    room -= len(example.tokens)
        if not chosen:
            return None
        return Candidates.of([example for _, example in chosen], relevance(index, text, chosen), len(source))

    def _read(self, pairs: list[TextPair]) -> None:
        new = {pair: list[Example]() for pair in pairs if pair not in self.kept}
        owners, encoded = [], []
        for pair in new:
            for read, written in exchanges(self.context, *pair):
                [source], [target] = self.encode([read]), self.encode([written], "target")
                if max(len(source), len(target)) <= self.context.max_tokens:
                    owners.append(pair)
                    encoded.append((read, source, target))
        for pair, example in zip(owners, self.reader.examples(encoded), strict=True):
            new[pair].append(example)
        self.kept |= new
        for pair in pairs:
            self.kept.move_to_end(pair)
        while len(self.kept) > MOST_KEPT:
            self.kept.popitem(last=False)

    def search(
        self, corrections: Corrections, texts: list[str], sources: list[list[int]], settings: tuple[Any, ...]
    ) -> dict[int, list[Hypothesis]]:
        """Give the hypotheses by row, for each text that is like some correction."""
        found: dict[int, list[Hypothesis]] = {}
        for first in range(0, len(texts), BATCH):
            batch = {row: (texts[row], sources[row]) for row in range(len(texts))[first : first + BATCH]}
            found |= self.worker.submit(
                copy_context().run, self._search, corrections, batch, settings
            ).result()
        return found

    def _search(
        self, corrections: Corrections, batch: dict[int, tuple[str, list[int]]], settings: tuple[Any, ...]
    ) -> dict[int, list[Hypothesis]]:
        require_client()
        guided = {}
        for row, sentence in batch.items():
            with corrections.changing:
                if own := self.candidates(corrections.index, *sentence):
                    guided[row] = own
        if not guided:
            return {}
        search = pointing_search(self.reader, Candidates.batch(list(guided.values())))
        found = self.reader.backend.generate(search, [batch[row][1] for row in guided], *settings)
        return dict(zip(guided, found, strict=True))
