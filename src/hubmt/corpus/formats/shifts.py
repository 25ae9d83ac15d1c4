"""Catch two files that have as many lines as each other and are still out of step."""

from itertools import pairwise

import numpy as np

from hubmt.messages import HubmtError

FEWEST_LINES = 8  # A shorter stretch says too little.
SURE = 3  # Standard errors.


def fit(one: np.ndarray, other: np.ndarray) -> float:
    """A translation's length follows its source's. This is their correlation, as Fisher's z."""
    if np.ptp(one) == 0 or np.ptp(other) == 0:
        return 0
    return float(np.arctanh(0.999 * np.corrcoef(np.log(one + 5), np.log(other + 5))[0, 1]))


def refuse_shift(name: str, lines: np.ndarray, source: np.ndarray, target: np.ndarray) -> None:
    """A stray blank line shifts every pair after it, until the other file has a spare line too.

    `source` and `target` are the rows' lengths. Missing translations leave the same blanks, and no shift.
    """
    filled = [np.flatnonzero(side) for side in (source, target)]
    if len(filled[0]) == len(filled[1]):  # Closing every gap would pair all the sentences.
        moved = filled[0] != filled[1]
        rows = np.flatnonzero(np.logical_and(source, target))
        rows = rows[np.isin(rows, filled[0][moved])]
        if is_shifted(source[rows], target[rows], source[filled[0][moved]], target[filled[1][moved]]):
            raise shifted(name, lines[min(filled[0][moved][0], filled[1][moved][0])], lines[rows[-1]])
    for first, last in pairwise([*np.flatnonzero((source == 0) | (target == 0)), len(lines)]):
        late, early = (source, target) if source[first] == 0 else (target, source)
        between = slice(first + 1, last)
        if is_shifted(late[between], early[between], late[between], early[first : last - 1]):
            raise shifted(name, lines[first], lines[last - 1])


def is_shifted(one: np.ndarray, other: np.ndarray, one_closed: np.ndarray, other_closed: np.ndarray) -> bool:
    """Whether the lengths match surely better with the gaps closed."""
    if len(one) < FEWEST_LINES:
        return False
    return fit(one_closed, other_closed) - fit(one, other) > SURE * (2 / (len(one) - 3)) ** 0.5


def shifted(name: str, first: int, last: int) -> HubmtError:
    return HubmtError(
        f"{name}: lines {first:,} to {last:,} are out of step, because one file has a blank line where the "
        "other has none. Delete the stray blank line, and check where the two meet again."
    )
