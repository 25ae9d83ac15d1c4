"""At each step of the search, point at the tokens of similar corrections that should come next.

This is nearest-neighbour translation (Khandelwal et al., 2021) over a few retrieved sentences (Dai et al.,
2023). A small network weighs each token. It sees no word, only likenesses and probabilities, so one serves
every model and language. `scripts/fit_pointer.py` fits it.
"""

import math
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from hubmt.learning.examples import HISTORY, LEAST_LOG_PROBABILITY, Example, Reader
from hubmt.modeling.search_beam import StepDecoder, pick
from hubmt.modeling.search_generate import beam_search

WEIGHTS = Path(__file__).with_name("pointer.safetensors")
# A token gains only what exceeds this. Faint hints would put wrong words wherever the model is unsure.
FLOOR = 0.2
ENDING = 1 / 8  # Of what the end token would gain. A shorter correction must not cut a sentence short.
TRAITS, MATCHES, WIDTH = 30, 14, 32


class Candidates(NamedTuple):
    """The tokens of a sentence's examples, in a row. In a batch, each field has a row for each sentence."""

    tokens: Tensor  # (candidates,)
    before: Tensor
    states: Tensor
    rivals: Tensor
    rival_scores: Tensor
    traits: Tensor
    expected: Tensor  # (candidates, 2): the step at which it would come, counted from the start and the end.
    present: Tensor  # False for padding.

    @classmethod
    def of(cls, examples: list[Example], relevance: list[list[float]], source_length: int) -> "Candidates":
        tokens, before, states, rivals, rival_scores, traits = (
            torch.cat([getattr(example, name) for example in examples]) for name in cls._fields[:6]
        )
        same = tokens[:, None] == tokens
        follows = same & (before[:, -1, None] == before[:, -1])
        votes = torch.stack([same.sum(1), follows.sum(1)], 1).log() / 2
        expected = [
            (at, at + (source_length - example.source_length) * len(example.tokens) / example.source_length)
            for example in examples
            for at in range(len(example.tokens))
        ]
        # How long the sentence is, how much of it the best example has, and how much the model had to learn.
        whole = (
            math.log(source_length) / 2,
            2 * max(row[0] for row in relevance),
            2 * float(traits[:, 0].mean()),
        )
        traits = torch.cat([traits, votes, traits.new_tensor([(*row, *whole) for row in relevance])], 1)
        return cls(
            tokens, before, states, rivals, rival_scores, traits, traits.new_tensor(expected), tokens >= 0
        )

    @classmethod
    def batch(cls, sentences: list["Candidates"]) -> "Candidates":
        return cls(*(pad_sequence(list(field), batch_first=True) for field in zip(*sentences, strict=True)))


def matches(
    candidates: Candidates, states: Tensor, log_probabilities: Tensor, history: Tensor, end: int
) -> Tensor:
    """Compare each beam with each candidate, as (sentences, beams, candidates, MATCHES).

    `history` is what each beam has been fed, with -1 before it to fill at least HISTORY places.
    """

    def scores_of(tokens: Tensor) -> Tensor:
        found = log_probabilities.gather(2, tokens.flatten(1)[:, None].expand(-1, states.size(1), -1))
        return found.clamp(min=LEAST_LOG_PROBABILITY).unflatten(2, tokens.shape[1:])

    likeness = (states @ candidates.states.mT).masked_fill(~candidates.present[:, None], -1)
    agrees = (history[:, :, None, -HISTORY:] == candidates.before[:, None]).flip(-1).cumprod(-1)
    rivals = scores_of(candidates.rivals)
    written = history[..., None] == candidates.tokens[:, None, None]
    repeats = written[:, :, 1:] & (history[:, :, :-1, None] == candidates.before[:, None, None, :, -1])
    step = (history >= 0).sum(-1)[..., None, None] - 1
    features = [
        2 * likeness,
        4 * (likeness - likeness.amax(-1, keepdim=True)),
        *agrees.unbind(-1),
        scores_of(candidates.tokens) / 4,
        rivals[..., 0] / 4,
        2 * ((rivals + candidates.rival_scores[:, None]) / 2).exp().sum(-1),  # How alike the two choices are.
        log_probabilities.amax(-1, keepdim=True),
        log_probabilities[..., end, None].clamp(min=LEAST_LOG_PROBABILITY) / 4,
        written.any(2),
        repeats.any(2),
        *((step - candidates.expected[:, None]) / 4).tanh().unbind(-1),
    ]
    return torch.stack([feature.float().expand_as(likeness) for feature in features], -1)


class Pointer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.traits = nn.Linear(TRAITS, WIDTH)
        self.matches = nn.Linear(MATCHES, WIDTH, bias=False)
        self.score = nn.Sequential(
            nn.ReLU(), nn.Linear(WIDTH, WIDTH // 2), nn.ReLU(), nn.Linear(WIDTH // 2, 1)
        )

    def forward(self, traits: Tensor, matches: Tensor) -> Tensor:
        """Give the log of what each candidate adds to its token's probability."""
        return (4 * self.score(self.matches(matches) + self.traits(traits)[..., None, :, :])[..., 0]).clamp(
            max=20
        )


@cache
def fitted_pointer(device: torch.device) -> Pointer:
    pointer = Pointer()
    pointer.load_state_dict(load_file(WEIGHTS))
    return pointer.to(device)


class PointingDecoder:
    """A `StepDecoder` around the model's own. Its states are logits."""

    def __init__(self, inner: StepDecoder, projection: Any, reader: Reader, candidates: Candidates) -> None:
        self.inner, self.projection, self.reader, self.candidates = inner, projection, reader, candidates
        self.history = candidates.tokens.new_full((len(candidates.tokens), 1, HISTORY - 1), -1)

    def step(self, tokens: Tensor) -> Tensor:
        candidates, end = self.candidates, self.reader.backend.config.eos_token_id
        self.history = torch.cat([self.history.expand(*tokens.shape, -1), tokens[..., None]], -1)
        logits = self.projection(self.inner.step(tokens)).float()
        log_probabilities = logits.log_softmax(-1)
        found = matches(candidates, self.reader.states(logits), log_probabilities, self.history, end)
        added = fitted_pointer(tokens.device)(candidates.traits, found).exp() * candidates.present[:, None]
        pointed = candidates.tokens[:, None].expand_as(added)
        added[pointed == end] *= ENDING
        totals = logits.zero_().scatter_add_(2, pointed, added).gather(2, pointed)
        totals = (totals - FLOOR).clamp(min=0)
        return log_probabilities.scatter_(
            2, pointed, log_probabilities.gather(2, pointed).logaddexp(totals.log())
        )

    def follow(self, parents: Tensor, kept: Tensor | None) -> None:
        self.inner.follow(parents, kept)
        if kept is not None:
            self.history, self.candidates = (
                self.history[kept],
                Candidates(*(one[kept] for one in self.candidates)),
            )
        self.history = pick(self.history, parents)


def pointing_search(reader: Reader, candidates: Candidates) -> Any:
    """Give a search for `generate(custom_generate=...)`."""
    network = reader.backend.searched

    def start_search(*inputs: Any) -> StepDecoder:
        return PointingDecoder(network.start_search(*inputs), network.projection, reader, candidates)

    def search(
        model: Any, input_ids: Tensor, logits_processor: Any, generation_config: Any, **inputs: Any
    ) -> Any:
        searched = SimpleNamespace(config=model.config, projection=nn.Identity(), start_search=start_search)
        return beam_search(searched, input_ids, logits_processor, generation_config, **inputs)

    return search
