"""Catch two files that have as many lines as each other and are still out of step."""

from itertools import pairwise

import numpy as np

from hubmt.messages import HubmtError

FEWEST_LINES = 8  # A shorter stretch says too little.
STANDARD_ERRORS = 3  # By which a shifted stretch must match better.


def correlation(one: np.ndarray, other: np.ndarray) -> float:
    """Return the correlation of two sides' lengths, as Fisher's z. It is high where they are in step."""
    if np.ptp(one) == 0 or np.ptp(other) == 0:
        return 0
    return float(np.arctanh(0.999 * np.corrcoef(np.log(one + 5), np.log(other + 5))[0, 1]))


def refuse_shift(name: str, lines: np.ndarray, source: np.ndarray, target: np.ndarray) -> None:
    """Refuse the shift that a stray blank line causes, which lasts until the other file has one too."""
    if rows := shifted_rows(source, target):
        raise HubmtError(
            f"{name}: lines {lines[rows[0]]:,} to {lines[rows[1]]:,} are out of step, because one file has a "
            "blank line where the other has none. Delete the stray blank line, and check where the two meet "
            "again."
        )


def shifted_rows(source: np.ndarray, target: np.ndarray) -> tuple[int, int] | None:
    """Find a shift's first and last row by their lengths. A missing translation is blank, but no shift."""
    filled = [np.flatnonzero(side) for side in (source, target)]
    if len(filled[0]) == len(filled[1]):  # Closing every gap would pair all the sentences.
        in_source, in_target = (side[filled[0] != filled[1]] for side in filled)
        rows = in_source[target[in_source] > 0]
        if is_shifted(source[rows], target[rows], source[in_source], target[in_target]):
            return min(in_source[0], in_target[0]), rows[-1]
    for first, last in pairwise([*np.flatnonzero((source == 0) | (target == 0)), len(source)]):
        late, early = (source, target) if source[first] == 0 else (target, source)
        between = slice(first + 1, last)
        if is_shifted(late[between], early[between], late[between], early[first : last - 1]):
            return first, last - 1
    return None


def is_shifted(one: np.ndarray, other: np.ndarray, one_closed: np.ndarray, other_closed: np.ndarray) -> bool:
    """Tell whether the lengths match surely better with the gaps closed."""
    if len(one) < FEWEST_LINES:
        return False
    gain = correlation(one_closed, other_closed) - correlation(one, other)
    return gain > STANDARD_ERRORS * (2 / (len(one) - 3)) ** 0.5
