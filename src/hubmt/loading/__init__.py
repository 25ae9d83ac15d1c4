"""Open a folder, a Hub model or the embedded one with the installed classes. No downloaded code runs."""

import os
from typing import Any

from hubmt.loading.configs import is_pretrained, read_config, read_config_json
from hubmt.loading.folders import EMBEDDED, find_model
from hubmt.loading.records import ExportConfig
from hubmt.loading.translator import LoadedTranslator
from hubmt.messages import HubmtError


def load(
    model: str | os.PathLike[str] = EMBEDDED,
    revision: str | None = None,
    device: Any = None,
    threads: int | None = None,
) -> LoadedTranslator:
    """A translator for a folder, a Hub id (at `revision`) or "en-de", the embedded model.

    It runs on `device`; by default on a CUDA GPU if there is one. `threads` are those it uses on a CPU.
    """
    return open_translator(model, revision, device, threads)


def open_translator(
    model: str | os.PathLike[str], revision: str | None, device: Any, threads: int | None, bare: bool = False
) -> LoadedTranslator:
    """A `bare` one may start much sooner. It only translates: its `model` is no transformers model."""
    if threads is not None and threads < 1:
        raise HubmtError(f"threads is {threads}. Give 1 or more.")
    folder = find_model(model, revision)
    config = None if is_pretrained(read_config_json(folder)) else read_config(folder)
    if isinstance(config, ExportConfig):
        from hubmt.loading.exported import ExportedBackend

        return LoadedTranslator(ExportedBackend(folder, config, device, threads))
    from hubmt.loading.bare import open_bare  # An export needs no torch.

    backend = open_bare(folder, config) if bare and config else None
    if backend is None:
        from hubmt.loading.pytorch import open_backend  # A bare model needs no transformers.

        backend = open_backend(folder)
    place(backend.model, device, threads)
    return LoadedTranslator(backend)


def place(model: Any, device: Any, threads: int | None) -> None:
    import torch

    device = device or ("cuda" if torch.cuda.is_available() else "cpu")
    try:
        model.to(device)
    except (RuntimeError, AssertionError) as error:  # torch asserts when it was built without the device.
        raise HubmtError(f"the device {device!r} cannot be used here. Try 'cpu'.") from error
    if threads:
        torch.set_num_threads(threads)
