"""Share a CPU among an engine's searches."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from hubmt.engines.backend import NARROW

USUAL_THREADS = 4


def share_threads(threads: int | None, width: int) -> tuple[int, int]:
    """Give the number of searches that run at once, and the threads of each."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    threads = threads or (asked.isdecimal() and int(asked)) or min(USUAL_THREADS, os.cpu_count() or 1)
    return (threads, 1) if width <= NARROW else (1, threads)


def in_threads(workers: int, search: Callable[[Any], Any], batches: list[Any]) -> list[Any]:
    if min(workers, len(batches)) < 2:
        return list(map(search, batches))
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(search, batches))
