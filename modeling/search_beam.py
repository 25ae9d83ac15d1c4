"""A beam search that finds what the stock one finds, with less work.

A sentence's beams share its encoding, and a sentence leaves the batch once it is settled.
"""

from typing import Any, Protocol

import torch
from torch import Tensor
from torch.nn import functional

NEVER = -1e9  # The score of an empty place. With infinity, two of them would have no difference.
GROUP = 64


class StepDecoder(Protocol):
    """A model's decoder, part of the way through a batch."""

    def step(self, tokens: Tensor) -> Tensor:
        """Feed each beam its token, (sentences, beams), and get its state, (sentences, beams, width)."""

    def follow(self, parents: Tensor, kept: Tensor | None) -> None:
        """Go on with the sentences `kept`, or all. Each beam takes its parent's past: (kept, beams)."""


def best_sequences(
    model: Any, decoder: StepDecoder, input_ids: Tensor, logits_processor: Any, settings: Any
) -> tuple[Tensor, Tensor]:
    """Return the sequences and their scores. `input_ids` has a start token for every beam."""
    beams, longest, end = settings.num_beams, settings.max_length - 1, model.config.eos_token_id
    penalty = 1.0 if settings.length_penalty is None or beams == 1 else settings.length_penalty
    device = input_ids.device
    tokens = input_ids.view(-1, beams, 1)  # (open sentences, beams, length so far)
    rows = torch.arange(len(tokens), device=device)  # Where the open sentences are in the batch.
    scores = torch.zeros(tokens.shape[:2], device=device)
    finished = tokens.new_full((len(tokens), beams, longest + 1), model.config.pad_token_id)
    finished_scores = torch.full_like(scores, NEVER)  # Best first.
    for length in range(1, longest + 1):
        live = 1 if length == 1 else beams  # At the start the beams are all alike.
        logits = model.projection(decoder.step(tokens[..., -1])[:, :live]).float()
        log_probabilities = torch.log_softmax(logits, -1, out=logits)  # Fresh memory costs more than this.
        for processor in logits_processor:
            if hasattr(processor, "suppress_tokens"):  # Its own way copies the whole table.
                log_probabilities[..., processor.suppress_tokens.long()] = -torch.inf
            else:
                flat = processor(tokens[:, :live].flatten(0, 1), log_probabilities.flatten(0, 1))
                log_probabilities = flat.view_as(log_probabilities)
        # Twice the beams, so that enough are left even if every beam ends.
        scores, parents, following = best_continuations(log_probabilities, scores[:, :live], 2 * beams)
        tokens = torch.cat([pick(tokens, parents), following[..., None]], -1)

        ended = (following == end) | (length == longest)
        if ended[:, :beams].any():
            newcomers = (scores / length**penalty).masked_fill(~ended, NEVER)[:, :beams]
            finished_scores[rows], order = torch.cat([finished_scores[rows], newcomers], 1).topk(beams)
            rivals = torch.cat([finished[rows, :, : length + 1], tokens[:, :beams]], 1)
            finished[rows, :, : length + 1] = pick(rivals, order)
        scores, order = scores.masked_fill(ended, NEVER).topk(beams)
        tokens, parents = pick(tokens, order), parents.gather(1, order)

        # A sentence stays open while its best beam, ended now, would beat the worst that has ended.
        horizon = longest if settings.early_stopping == "never" and penalty > 0 and beams > 1 else length
        hope = NEVER / 2 if settings.early_stopping is True else scores[:, 0] / horizon**penalty
        is_open = hope > finished_scores[rows, -1]
        if (remaining := int(is_open.sum())) == 0 or length == longest:
            break
        if remaining < len(rows):  # The last open sentences fill the gaps, so that the others need not move.
            kept = torch.arange(remaining, device=device)
            kept[~is_open[:remaining]] = remaining + is_open[remaining:].nonzero()[:, 0]
            rows, tokens, scores = rows[kept], tokens[kept], scores[kept]
            decoder.follow(parents[kept], kept)
        else:
            decoder.follow(parents, None)

    sequences, totals = (
        x[:, : settings.num_return_sequences].flatten(0, 1) for x in (finished, finished_scores)
    )
    return sequences[:, : int((sequences != model.config.pad_token_id).any(0).nonzero().max()) + 1], totals


def best_continuations(
    log_probabilities: Tensor, scores: Tensor, count: int
) -> tuple[Tensor, Tensor, Tensor]:
    """The scores, beams and tokens, each (sentences, count), of the best in (sentences, beams, vocabulary).

    The best few all lie in the groups with the highest maxima, and a maximum is far cheaper than a `topk`.
    """
    pieces = log_probabilities.size(-1)
    if spare := -max(pieces, count) % GROUP + max(0, count - pieces):
        log_probabilities = functional.pad(log_probabilities, (0, spare), value=-torch.inf)
    groups = log_probabilities.unflatten(-1, (-1, GROUP))
    each_beam = groups.size(2)
    maxima = (groups.amax(-1) + scores[..., None]).flatten(1)
    chosen = maxima.topk(min(count, maxima.size(1)), sorted=False).indices
    near = pick(groups.flatten(1, 2), chosen) + scores.gather(1, chosen // each_beam)[..., None]
    best, places = near.flatten(1).topk(count)
    group = chosen.gather(1, places // GROUP)
    return best, group // each_beam, (group % each_beam * GROUP + places % GROUP).clamp_(max=pieces - 1)


def pick(values: Tensor, indices: Tensor) -> Tensor:
    """From (sentences, n, size), each sentence's own `indices`: (sentences, chosen, size)."""
    return values.gather(1, indices[..., None].expand(-1, -1, values.size(2)))
