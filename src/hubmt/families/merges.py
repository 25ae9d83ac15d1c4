"""Learn longer pieces on top of any tokenizer's own, by going on as a BPE would (Sennrich et al., 2016)."""

import json
from collections.abc import Iterable, Sequence

from tokenizers import Tokenizer, models, trainers

MOST_NEW_PIECES, LEAST_USES = 2000, 25  # A piece that is used less often would hardly be trained.
FIRST_SYMBOL = 0x10000  # From here on, each id has a character to stand for it.
Merge = tuple[tuple[int, ...], tuple[int, ...]]  # Each of the two parts, as the old pieces that spell it.


def learn_merges(words: Iterable[Sequence[int]], most: int) -> list[Merge]:
    """Each word is given as the ids of its pieces. The commonest merge comes first."""
    spelt = ["".join(chr(FIRST_SYMBOL + index) for index in word) for word in words]
    learner, size = Tokenizer(models.BPE()), len({*"".join(spelt)}) + most
    trainer = trainers.BpeTrainer(vocab_size=size, min_frequency=LEAST_USES, show_progress=False)
    learner.train_from_iterator(spelt, trainer)

    def ids(part: str) -> tuple[int, ...]:
        return tuple(ord(symbol) - FIRST_SYMBOL for symbol in part)

    return [(ids(left), ids(right)) for left, right in json.loads(learner.to_str())["model"]["merges"]]
