"""Find the runs of letters that the pieces of a vocabulary have in common."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from hubmt.families import Tokenizer

RUNS = 2, 3, 4  # Letters.


class Spellings(NamedTuple):
    """Each entry says that a piece has a run of letters. The entries are in the order of the pieces."""

    pieces: np.ndarray
    runs: np.ndarray


def find_spellings(tokenizer: Tokenizer) -> Spellings:
    """List the runs of letters that two pieces or more have, whatever their case."""
    # A piece before it keeps the space that opens a word, which decoding strips from the start of a text.
    [dot] = tokenizer.convert_tokens_to_ids(["."])
    texts = tokenizer.backend_tokenizer.decode_batch([[dot, piece] for piece in range(len(tokenizer))])
    runs = [letter_runs(text[1:].lower()) for text in texts]
    counts = Counter(run for some in runs for run in some)
    numbers = {run: at for at, run in enumerate(run for run in counts if counts[run] > 1)}
    entries = [(piece, numbers[run]) for piece, some in enumerate(runs) for run in some if run in numbers]
    return Spellings(*np.array(entries).T)


def letter_runs(text: str) -> list[tuple[str, str]]:
    if not text.strip() or "\N{REPLACEMENT CHARACTER}" in text:  # That is a part of a character's bytes.
        return []
    inner = {("in", text[at : at + length]) for length in RUNS for at in range(len(text) - length + 1)}
    ends = {("is", text.strip()), ("opens", text[:2]), ("ends", text[-2:]), ("ends", text[-1])}
    return sorted(inner | ends)
