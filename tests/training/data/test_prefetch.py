import multiprocessing
import sys
import time
from contextlib import suppress
from itertools import islice

import numpy as np
import psutil
import pytest

from hubmt.corpus.encode.pairs import Pairs
from hubmt.training.data.prefetch import batches_from

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has workers")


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


def test_workers_end_with_a_run_that_is_killed():
    ours, theirs = multiprocessing.Pipe()
    pairs = Pairs([(np.ones(50_000, int), np.array([50_000]))] * 2, 0, 50_000)

    def run():
        next(batches := batches_from(0, lambda step: (pairs, np.array([0])), 2))
        theirs.send([worker.pid for worker in multiprocessing.active_children()])
        time.sleep(60)
        batches.close()

    (process := multiprocessing.get_context("fork").Process(target=run)).start()
    assert ours.poll(60)
    workers = list(map(psutil.Process, ours.recv()))
    process.kill()
    process.join()
    for _ in range(600):
        with suppress(psutil.NoSuchProcess):
            if all(not one.is_running() or one.status() == psutil.STATUS_ZOMBIE for one in workers):
                break
        time.sleep(0.05)
    else:
        pytest.fail("the workers outlived the run")
    assert len(workers) == 2
