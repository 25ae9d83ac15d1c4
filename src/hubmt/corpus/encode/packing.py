"""Pack a batch's pairs into rows of one length, so that a GPU sees few shapes and little padding."""

import math
from bisect import bisect
from itertools import accumulate

import numpy as np

from hubmt.corpus.encode.pairs import Pairs

ROW_TOKENS = 128
SIZES_AN_OCTAVE = 4  # 8, 10, 12, 14, 16, 20, 24...


def pack(pairs: Pairs, rows: np.ndarray) -> np.ndarray:
    """Return (3, source and target, rows, length): ids, their pairs' numbers from 1, and positions."""
    length, sides = (
        ROW_TOKENS * math.ceil(pairs.lengths[rows].max() / ROW_TOKENS),
        (pairs.source, pairs.target),
    )
    starts = [[0, *accumulate(side.lengths[rows].tolist())] for side in sides]
    firsts = [0]  # The pair that each row opens with.
    while firsts[-1] < len(rows):
        firsts.append(min(bisect(side, side[firsts[-1]] + length) - 1 for side in starts))
    row_of = np.arange(len(firsts) - 1).repeat(np.diff(firsts))

    packed = np.zeros((3, 2, rounded_up(len(firsts) - 1) * length), np.int64)
    packed[0] = pairs.target.pad_id
    for index, (side, start) in enumerate(zip(sides, map(np.array, starts), strict=True)):
        lengths, positions = side.lengths[rows], side.positions(rows)
        places = (row_of * length + start[:-1] - start[firsts][row_of]).repeat(lengths) + positions
        packed[:, index, places] = side.joined(rows), np.arange(1, len(rows) + 1).repeat(lengths), positions
    return packed.reshape(3, 2, -1, length)


def rounded_up(size: int) -> int:
    step = max(2, 2 ** int(math.log2(size)) // SIZES_AN_OCTAVE)  # The compiler treats a size of 1 apart.
    return step * math.ceil(size / step)
