"""Catch two files that have as many lines as each other and are still out of step."""

from itertools import pairwise

import numpy as np

from hubmt.messages import HubmtError

FEWEST_LINES = 6  # A shorter stretch says too little.
CLEARLY_BETTER = 0.5


def misfit(source: np.ndarray, target: np.ndarray) -> float:
    """A translation's length follows its source's, so their ratio varies little where lines match."""
    return float(np.log((source + 5) / (target + 5)).std())


def refuse_shift(name: str, lines: np.ndarray, source: np.ndarray, target: np.ndarray) -> None:
    """Stray blank lines in one file and, further down, in the other shift every pair between them.

    `source` and `target` are the rows' lengths. Missing translations leave the same blanks, and no shift.
    """
    filled = [np.flatnonzero(side) for side in (source, target)]
    if len(filled[0]) == len(filled[1]):  # Closing every gap would pair all the sentences.
        moved = filled[0] != filled[1]
        rows = np.flatnonzero(np.logical_and(source, target))
        rows = rows[np.isin(rows, filled[0][moved])]
        if is_shifted(source[rows], target[rows], source[filled[0][moved]], target[filled[1][moved]]):
            raise shifted(name, lines[min(filled[0][moved][0], filled[1][moved][0])], lines[rows[-1]])
    for first, last in pairwise(np.flatnonzero((source == 0) | (target == 0))):
        if last - first > 3 * FEWEST_LINES and (source[first] == 0) != (source[last] == 0):
            late, early = (source, target) if source[first] == 0 else (target, source)
            between = slice(first + 1, last)
            if is_shifted(late[between], early[between], late[first + 1 : last + 1], early[first:last]):
                raise shifted(name, lines[first], lines[last])


def is_shifted(one: np.ndarray, other: np.ndarray, one_closed: np.ndarray, other_closed: np.ndarray) -> bool:
    return len(one) >= FEWEST_LINES and misfit(one_closed, other_closed) < CLEARLY_BETTER * misfit(one, other)


def shifted(name: str, first: int, last: int) -> HubmtError:
    return HubmtError(
        f"{name}: lines {first:,} to {last:,} are out of step, because each file has a blank line where the "
        "other has none. Delete the stray blank lines."
    )
