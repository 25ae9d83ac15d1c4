"""A beam search that narrows where the model is sure.

A row is one beam of one sentence. Unless it narrows, this finds what `modeling/search_beam.py` finds.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hubmt.engines.onnx.decoder import GraphDecoder

# A beam that is so much less likely than the best one, as a logarithm, is dropped. Few of them would win.
MARGIN = 2.0
# Beams that end in so many same tokens nearly always go on alike, so only the best one is followed.
SHARED_TOKENS = 2
MANY = 10


class Ended(NamedTuple):
    rank: float  # The sum of its tokens' log-probabilities, over its length to the power of the penalty.
    ids: list[int]  # After the start token.


class Merge(NamedTuple):
    """One beam was recombined with a better one."""

    followed: list[int]
    dropped: list[int]
    behind: float


@dataclass(frozen=True)
class Search:
    start: int
    end: int
    beams: int
    narrows: bool
    banned: list[int]
    shortest: int
    longest: int
    length_penalty: float
    repetition_penalty: float | None

    def __call__(self, decoder: GraphDecoder) -> list[list[Ended]]:
        """Give each sentence's translations, with the best first."""
        found: list[list[Ended]] = [[] for _ in decoder.mask]
        merges: list[list[Merge]] = [[] for _ in found]
        margin = MARGIN if self.narrows else np.inf
        ranks = np.full((len(found), self.beams), -np.inf)  # Those of `found`.
        sentences, parents = np.arange(len(found)), np.zeros(len(found), int)
        tokens, sums = np.full((len(found), 1), self.start), np.zeros(len(found))
        while len(sentences):
            length = tokens.shape[1]
            scores = self._allowed(decoder.step(tokens, parents, sentences), tokens)
            parents, following = self._candidates(scores, sums, sentences, margin)
            totals = sums[parents] + scores[parents, following]
            order = np.lexsort((-totals, sentences[parents]))
            parents, following, sums = parents[order], following[order], totals[order]
            sentences, tokens = sentences[parents], np.column_stack([tokens[parents], following])

            has_ended = (tokens[:, -1] == self.end) | (length == self.longest)
            scale = length**self.length_penalty
            for row in np.flatnonzero(has_ended & (places_in(sentences) < self.beams)):
                own = found[sentences[row]]
                own.append(Ended(float(sums[row]) / scale, tokens[row, 1:].tolist()))
                own[:] = sorted(own, key=lambda one: -one.rank)[: self.beams]
                ranks[sentences[row], : len(own)] = [one.rank for one in own]

            # A sentence stays open while its best beam, ended now, would beat the worst that has ended.
            live = np.flatnonzero(~has_ended)
            places, ended = places_in(sentences[live]), ranks[sentences[live]]
            is_open = sums[live[np.arange(len(live)) - places]] / scale > ended[:, -1]
            is_near = (sums[live] + margin) / scale > ended[:, 0]
            live = live[is_open & is_near & (places < self.beams)]
            if self.narrows and length > SHARED_TOKENS:
                leaders = live[first_alike(sentences[live], tokens[live], scores.shape[1])]
                for row, leader in zip(live[live != leaders], leaders[live != leaders], strict=True):
                    followed, dropped = tokens[[leader, row], 1:].tolist()
                    merges[sentences[row]].append(Merge(followed, dropped, float(sums[leader] - sums[row])))
                live = live[live == leaders]
            sentences, parents, tokens, sums = sentences[live], parents[live], tokens[live], sums[live]
        return list(map(self._with_merged, found, merges))

    def _with_merged(self, found: list[Ended], merges: list[Merge]) -> list[Ended]:
        """A beam that was recombined is taken to end as its leader did, and to stay as far behind."""
        rivals = [
            Ended(rank - behind / len(ids) ** self.length_penalty, dropped + ids[len(dropped) :])
            for rank, ids in found
            for followed, dropped, behind in merges
            if ids[: len(followed)] == followed
        ]
        return sorted(found + rivals, key=lambda one: -one.rank)[: self.beams]

    def _allowed(self, scores: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        if self.repetition_penalty:
            scores[np.arange(len(tokens))[:, None], tokens] *= self.repetition_penalty
        scores[:, self.banned] = -np.inf
        if tokens.shape[1] <= self.shortest:
            scores[:, self.end] = -np.inf
        return scores

    def _candidates(
        self, scores: np.ndarray, sums: np.ndarray, sentences: np.ndarray, margin: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Give the row and the token of each continuation within the margin of its sentence's best."""
        np.maximum.at(best := np.full(sentences[-1] + 1, -np.inf), sentences, sums + scores.max(1))
        is_near = scores > (best[sentences] - margin - sums).astype(scores.dtype)[:, None]
        # A row can fill every beam and end once. Finding just those takes longer, unless many more are near.
        enough = min(self.beams + 1, scores.shape[1])
        if np.count_nonzero(is_near) > MANY * enough * len(scores):
            likeliest = np.argpartition(scores, -enough)[:, -enough:]
            rows, columns = np.nonzero(np.take_along_axis(is_near, likeliest, 1))
            return rows, likeliest[rows, columns]
        return np.divmod(np.flatnonzero(is_near), scores.shape[1])


def places_in(sentences: np.ndarray) -> np.ndarray:
    """Number each sentence's rows from 0. The rows are in the order of their sentences."""
    return np.arange(len(sentences)) - np.searchsorted(sentences, sentences)


def first_alike(sentences: np.ndarray, tokens: np.ndarray, vocab_size: int) -> np.ndarray:
    """Give each row the first one of its sentence that ends in the same tokens."""
    endings = sentences
    for column in tokens[:, -SHARED_TOKENS:].T:
        endings = endings * vocab_size + column
    _, firsts, groups = np.unique(endings, return_index=True, return_inverse=True)
    return firsts[groups]
