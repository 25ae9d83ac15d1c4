"""Make a large model's step take less memory, and spare a CPU fresh memory, which has to be zeroed."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from torch import nn
from torch.utils.checkpoint import checkpoint

GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
LARGE_TABLE = 2**22  # Weights.
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_MMAP_MAX = -1, -3, -4  # From glibc's malloc.h.
KEEPING = {M_MMAP_MAX: 0, M_TRIM_THRESHOLD: -1}
# Where glibc's own tuning ends up once large blocks have been freed.
USUAL = {M_MMAP_MAX: 65_536, M_MMAP_THRESHOLD: 2**25, M_TRIM_THRESHOLD: 2**26}
# In bf16 oneDNN makes kernels for each shape of batch, and both it and torch keep the last 1,024. Few are
# used again, and they cut the heap into so many pieces that it doubles and is slow to search.
KERNELS_KEPT = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "128", "LRU_CACHE_CAPACITY": "128"}


@contextmanager
def recycled_memory() -> Iterator[None]:
    """Have glibc keep large blocks for the next step, and give them back at the end."""
    for name, number in KERNELS_KEPT.items():  # They are read once, at the first product in bf16.
        os.environ.setdefault(name, number)
    keep_freed_blocks(True)
    try:
        yield
    finally:
        keep_freed_blocks(False)


@contextmanager
def returned_memory() -> Iterator[None]:
    """Pause `recycled_memory`. Validating and saving want blocks of other sizes, which would add to it."""
    keep_freed_blocks(False)
    try:
        yield
    finally:
        keep_freed_blocks(True)


def keep_freed_blocks(keep: bool) -> None:
    if GLIBC:
        for option, value in (KEEPING if keep else USUAL).items():
            GLIBC.mallopt(option, value)
    return_freed_blocks()


def return_freed_blocks() -> None:
    if GLIBC:
        GLIBC.malloc_trim(0)


def checkpoint_layers(model: Any) -> None:
    """Keep only each layer's input, and run the layer again in the backward pass (Chen et al., 2016)."""
    for name, layers in model.named_modules():
        if name.endswith((".layers", ".block")):  # The second is T5's.
            for layer in layers:
                layer.forward = partial(checkpoint, layer.forward, use_reentrant=False)


def use_sparse_lookups(model: Any) -> None:
    """A lookup in a large tied table then adds its few rows to the output layer's dense gradient."""
    table = model.get_output_embeddings().weight
    for module in model.modules():
        if isinstance(module, nn.Embedding) and module.weight is table and table.numel() >= LARGE_TABLE:
            module.sparse = True
