import multiprocessing
from itertools import islice

import numpy as np

from hubmt.corpus.encode.pairs import Pairs
from hubmt.training.data.prefetch import batches_from


def test_workers_give_the_same_batches_in_order_and_then_end():
    lengths = np.arange(1, 41, dtype=np.int32)
    pairs = Pairs([(np.arange(lengths.sum()) + shift, lengths) for shift in (1, 1000)], 0, 100)

    def seen(workers):
        batches = batches_from(5, lambda step: (pairs, np.array([step % 40, 2 * step % 40])), workers)
        found = [[part.tolist() for part in own.batch(rows, "cpu")] for own, rows in islice(batches, 6)]
        batches.close()
        return found

    before = multiprocessing.active_children()
    assert seen(2) == seen(0)
    assert multiprocessing.active_children() == before
