"""Decide the order in which training sees the pairs.

A step's batch follows from the seed and the step's number alone. So a resumed run needs no loader state,
and the number of processes or micro-batches changes who computes an update but not the update.
"""

from collections.abc import Callable

import numpy as np

from hubmt.corpus.encode.pairs import Pairs
from hubmt.training.recipe.settings import Recipe


class BatchOrder:
    """Each epoch groups pairs of equal length into new batches, and shuffles the batches."""

    def __init__(self, pairs: Pairs, recipe: Recipe, draw: Callable[..., np.ndarray] = np.asarray) -> None:
        """`draw` picks an epoch's rows from all of them, shuffled."""
        self.pairs, self.recipe, self.draw = pairs, recipe, draw
        self._epoch, self._batches = 0, self._shuffled_batches(0)
        self.steps_an_epoch = len(self._batches)

    def __getitem__(self, step: int) -> np.ndarray:
        epoch, index = divmod(step, self.steps_an_epoch)
        if epoch != self._epoch:
            self._epoch, self._batches = epoch, self._shuffled_batches(epoch)
        return self._batches[index % len(self._batches)]  # A fresh draw can fill a few batches more or fewer.

    def _shuffled_batches(self, epoch: int) -> list[np.ndarray]:
        random = np.random.default_rng([self.recipe.seed, epoch])
        rows = self.pairs.by_length(self.draw(random.permutation(self.pairs.rows)))
        if size := self.recipe.batch_sentences:
            batches = np.split(rows, range(size, len(rows), size))
        else:
            batches = self.pairs.divide(rows, self.recipe.batch_tokens)
        return [batches[index] for index in random.permutation(len(batches))]
