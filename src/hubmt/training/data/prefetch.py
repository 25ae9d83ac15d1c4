"""Make the coming steps' batches in other processes, since altering one takes longer than a GPU's step."""

import ctypes
import os
import signal
import sys
from collections.abc import Callable, Generator
from itertools import count

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from hubmt.corpus.encode.pairs import Pairs

StepBatch = tuple[Pairs, np.ndarray]  # A corpus, and which of its rows to train on.
MOST_WORKERS, BATCHES_AHEAD = 8, 16
PR_SET_PDEATHSIG = 1  # From Linux's prctl.h.


class Steps(Dataset):
    def __init__(self, make: Callable[[int], StepBatch]) -> None:
        self.make = make

    def __getitem__(self, step: int) -> StepBatch:
        pairs, rows = self.make(step)
        return pairs.take(rows), np.arange(len(rows))


def workers_for(device: torch.device) -> int:
    """A CPU that trains has no core to spare. Only Linux can fork, which shares the corpus."""
    if device.type == "cpu" or sys.platform != "linux":
        return 0
    return min(
        MOST_WORKERS, len(os.sched_getaffinity(0)) // (2 * int(os.environ.get("LOCAL_WORLD_SIZE", "1")))
    )


def batches_from(
    first: int, make: Callable[[int], StepBatch], workers: int
) -> Generator[StepBatch, None, None]:
    """Yield the batch of each step from the `first`. Closing the generator ends the workers."""
    if not workers:
        yield from map(make, count(first))
    yield from DataLoader(
        Steps(make),
        batch_size=None,
        sampler=count(first),
        num_workers=workers,
        collate_fn=tuple,
        worker_init_fn=follow_the_run,
        multiprocessing_context="fork",
        prefetch_factor=BATCHES_AHEAD,
    )


def follow_the_run(_: int) -> None:
    """A terminal or a scheduler signals every process, and the run needs its workers until it has saved."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    # A worker would otherwise wait for ever to hand its batches to a run that was killed.
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
