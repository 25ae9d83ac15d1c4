"""Spare a CPU the fresh memory that a large model asks for at every step, and that has to be zeroed."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from torch import nn

LARGE_TABLE = 2**22  # Weights.
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_MMAP_MAX = -1, -3, -4  # From glibc's malloc.h.
# Where glibc's own tuning ends up once large blocks have been freed.
USUAL = {M_MMAP_MAX: 65_536, M_MMAP_THRESHOLD: 2**25, M_TRIM_THRESHOLD: 2**26}


@contextmanager
def recycled_memory() -> Iterator[None]:
    """Have glibc keep large blocks for the next step, and give them back at the end."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(M_MMAP_MAX, 0)
    libc.mallopt(M_TRIM_THRESHOLD, -1)
    try:
        yield
    finally:
        for option, value in USUAL.items():
            libc.mallopt(option, value)
        libc.malloc_trim(0)


def use_sparse_lookups(model: Any) -> None:
    """A lookup in a large tied table then adds its few rows to the output layer's dense gradient."""
    table = model.get_output_embeddings().weight
    for module in model.modules():
        if isinstance(module, nn.Embedding) and module.weight is table and table.numel() >= LARGE_TABLE:
            module.sparse = True
