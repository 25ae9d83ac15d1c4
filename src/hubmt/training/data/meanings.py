"""Give each piece a rough meaning before training, from the pieces that face it in the pairs."""

import numpy as np
import torch
from torch import Tensor

from hubmt.corpus.encode.pairs import Pairs, Side
from hubmt.training.data.alignment import facing_places

MOST_PIECES = 8192  # The first pieces are the commonest. Only they get a meaning, which bounds the memory.
MOST_PAIRS, BLOCK = 100_000, 200
SPARE_DIRECTIONS, ROUNDS = 16, 3  # Of the randomised decomposition.


def find_meanings(pairs: Pairs, pieces: int, width: int) -> Tensor:
    """Return (pieces, width): unit vectors that are alike for a piece and its translations, or else zero.

    They are the main directions of how much more often two pieces face each other in a pair than by chance,
    as in correspondence analysis.
    """
    met = meetings(pairs, size := min(pieces, MOST_PIECES))
    sources, targets = met.sum(1), met.sum(0)
    met.addr_(sources, targets, alpha=-1 / max(1, float(sources.sum()))).clamp_(min=0)
    met.div_((sources[:, None] + 1).sqrt()).div_((targets + 1).sqrt()).sqrt_()
    for start in range(0, size, BLOCK):  # This adds its transpose, without a second matrix.
        rows, columns = met[start : start + BLOCK, start:], met[start:, start : start + BLOCK].T
        columns.copy_(rows.copy_(rows + columns).clone())
    unmet = ~met.any(1)
    met.sub_(met.mean(0)).sub_(met.mean(1, keepdim=True))
    # Half of the strong directions set a piece against its translation, and those have negative values.
    basis = torch.svd_lowrank(met, min(size, 2 * width + SPARE_DIRECTIONS), ROUNDS)[0]
    values, vectors = (part[..., -width:] for part in torch.linalg.eigh(basis.T @ met @ basis))
    turn = torch.nn.init.orthogonal_(torch.empty(len(values), width))  # Or the last head would get the best.
    meanings = torch.nn.functional.normalize(basis @ (vectors * values.clamp(min=0) ** 0.25) @ turn)
    meanings[unmet] = 0
    return torch.cat([meanings, torch.zeros(pieces - size, width)])


def meetings(pairs: Pairs, size: int) -> Tensor:
    """Count the pairs in which a source piece faces a target piece. A long pair counts for less."""
    sample = np.random.default_rng(0).choice(pairs.rows, min(len(pairs.rows), MOST_PAIRS), replace=False)
    met = np.zeros(size * size, np.float32)
    for rows in np.array_split(sample, len(sample) // BLOCK + 1):
        (sources, heights), (targets, widths) = (
            bags(side, rows, size) for side in (pairs.source, pairs.target)
        )
        (here, there), cells = facing_places(heights, widths), heights * widths
        weights = (cells.clip(1) ** -0.5).astype(np.float32).repeat(cells)
        np.add.at(met, sources[here] * size + targets[there], weights)
    return torch.from_numpy(met).view(size, size)


def bags(side: Side, rows: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the different pieces below `size` of one sentence after another, and how many each has."""
    ids, sentences = side.joined(rows), np.arange(len(rows)).repeat(side.lengths[rows])
    sentences, ids = np.divmod(np.unique((sentences * size + ids)[ids < size]), size)
    return ids, np.bincount(sentences, minlength=len(rows))
