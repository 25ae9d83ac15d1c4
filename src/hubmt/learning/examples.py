"""An example is a corrected sentence as the model sees it: each token of it, with the decoder's state."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from hubmt.learning.index import STEM, WORD, Index, stems_of, terms_of, words_of
from hubmt.translation.translator import like_batches

HISTORY, RIVALS = 3, 4  # How many of the tokens before a token are kept, and of the model's own choices.
LEAST_LOG_PROBABILITY = -16.0
PASS = 4  # Sentences in one pass of the model.


@dataclass(eq=False)
class Example:
    stems: list[str]  # Of its source.
    source_length: int
    words: list[str]  # The one that each token is part of, or nothing for a mark.
    tokens: Tensor  # (tokens,)
    before: Tensor  # (tokens, HISTORY)
    states: Tensor  # (tokens, width)
    rivals: Tensor  # (tokens, RIVALS)
    rival_scores: Tensor
    traits: Tensor  # (tokens, traits), those that hold whatever sentence is being translated.


class Reader:
    """It runs the model on given translations."""

    def __init__(self, backend: Any, start: list[int]) -> None:
        self.backend, self.start, self.device = backend, start, backend.model.device
        # Each family has its own way to its logits, but all end in one matrix. Least squares undoes that.
        matrix = backend.model.get_output_embeddings().weight.detach().float()
        self.columns = slice(None, None, max(1, len(matrix) // (2 * matrix.size(1))))
        self.inverse = torch.linalg.pinv(matrix[self.columns]).T
        # Some dimensions are large in every state, and would make all states look alike.
        pieces = min(len(backend.vocabulary.source_pieces()), len(matrix))
        sources, targets = torch.randint(
            pieces, (2, 8, 12), generator=torch.Generator().manual_seed(0)
        ).tolist()
        usual = self.logits(sources, targets)[..., self.columns].flatten(0, 1) @ self.inverse
        self.mean, self.spread = usual.mean(0), usual.std(0) + 1e-6

    def logits(self, sources: Sequence[list[int]], targets: Sequence[list[int]]) -> Tensor:
        pad = self.backend.config.pad_token_id
        ids, fed = (
            pad_sequence(list(map(torch.tensor, rows)), batch_first=True, padding_value=pad).to(self.device)
            for rows in (sources, [self.start[:1] + target[:-1] for target in targets])
        )
        return self.backend.model(ids, ids != pad, decoder_input_ids=fed, use_cache=False).logits.float()

    def states(self, logits: Tensor) -> Tensor:
        states = logits[..., self.columns] @ self.inverse
        return functional.normalize((states - self.mean) / self.spread, dim=-1)

    def examples(self, encoded: list[tuple[str, list[int], list[int]]]) -> list[Example]:
        """Each is given as its source's text, and the ids of both sides."""
        found = {}
        for rows in like_batches([target for *_, target in encoded], [None] * len(encoded), PASS):
            _, sources, targets = zip(*(encoded[row] for row in rows), strict=True)
            for row, logits in zip(rows, self.logits(sources, targets), strict=True):
                found[row] = self.example(*encoded[row], logits[: len(encoded[row][2])])
        return [found[row] for row in range(len(encoded))]

    def example(self, text: str, source: list[int], target: list[int], logits: Tensor) -> Example:
        tokens, log_probabilities = torch.tensor(target, device=self.device), logits.log_softmax(-1)
        scores = log_probabilities.gather(1, tokens[:, None])[:, 0].tolist()
        rival_scores, rivals = log_probabilities.topk(RIVALS)
        words, groups = self.words(target)
        traits = [
            [
                scaled(scores[at]),
                scaled(sum(scores[other] for other in group)),
                at == group[0],
                (at - group[0]) / 4,
                math.log1p(len(words[at])),
                at == len(target) - 1,
                target[at] in target[:at],
                math.log(len(source)) / 2,
                len(target) / len(source) - 1,
            ]
            for at, group in enumerate(groups)
        ]
        history = torch.tensor([-1] * (HISTORY - 1) + self.start[:1] + target[:-1], device=self.device)
        return Example(
            stems=stems_of(text),
            source_length=len(source),
            words=words,
            tokens=tokens,
            before=history.unfold(0, HISTORY, 1),
            states=self.states(logits),
            rivals=rivals,
            rival_scores=rival_scores,
            traits=torch.tensor(traits, device=self.device).clamp(-4, 4),
        )

    def words(self, target: list[int]) -> tuple[list[str], list[list[int]]]:
        """Give each token's word, and the places of all of that word's tokens."""
        texts = self.backend.vocabulary.decode([target[:end] for end in range(len(target) + 1)])
        found = {at: word for word in WORD.finditer(texts[-1]) for at in range(*word.span())}
        owners = [found.get(len(after) - 1) if after != before else None for before, after in pairwise(texts)]
        groups = [
            [other for other, rival in enumerate(owners) if rival is owner] if owner else [at]
            for at, owner in enumerate(owners)
        ]
        return ["".join(words_of(owner[0])) if owner else "" for owner in owners], groups


def scaled(log_probability: float) -> float:
    return max(log_probability, LEAST_LOG_PROBABILITY) / 4


def relevance(index: Index, text: str, chosen: list[tuple[int, Example]]) -> list[list[float]]:
    """Say for each token of the examples, which come with their numbers, how it bears on this sentence."""
    terms = terms_of(stems_of(text))
    total, worth = index.total_worth(terms), cache(index.worth)

    @cache
    def link(stem: str, word: str) -> tuple[float, ...]:
        """Say how surely the two go together, first by Dice's coefficient."""
        both, sources, targets = index.together(stem, word)
        shares = 2 * both / (sources + targets + 0.5), both / (sources + 0.5), both / (targets + 0.5)
        return *shares, math.log1p(both) / 2, worth(stem) / 4

    rows = []
    for rank, (number, example) in enumerate(chosen):
        own = terms_of(example.stems)
        shared, others = terms.keys() & example.stems, set(example.stems) - terms.keys()
        common = index.total_worth(term for term in own if term in terms)
        whole = [
            common / total,
            common / index.total_worth(own),
            math.log1p(rank) / 2,
            math.log(index.added - number) / 4,
            math.log(len(index.pairs)) / 4,
        ]
        places = {stem: (example.stems.index(stem) + 0.5) / len(example.stems) for stem in (*shared, *others)}
        for at, word in enumerate(example.words):
            place = (at + 0.5) / max(1, len(example.words) - 1)
            distances = {stem: abs(there - place) for stem, there in places.items()}
            *_, best = max((link(stem, word)[0], -distances[stem], stem) for stem in shared)
            rows.append(
                [
                    *whole,
                    *link(best, word),
                    max((link(stem, word)[0] for stem in others), default=0.0),
                    distances[best],
                    min((distances[stem] for stem in others), default=1.0),
                    next(reversed(index.by_term.get(best) or [-1])) == number,
                    word[:STEM] in terms,
                    word[:STEM] in others,
                ]
            )
    return rows
