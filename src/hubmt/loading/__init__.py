"""Open a folder, a Hub model or the embedded one with the installed classes. No downloaded code runs."""

import os
from functools import cache
from pathlib import Path
from typing import Any

from hubmt.engines.backend import Backend
from hubmt.files import Location, output_folder
from hubmt.learning.translator import EXPORT, Learning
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
    *,
    learn: Location | None = None,
) -> LoadedTranslator:
    """A translator for a folder, a Hub id (at `revision`) or "en-de", the embedded model.

    It runs on `device`; by default on a CUDA GPU if there is one. `threads` are those it uses on a CPU.
    The folder `learn` keeps its corrections.
    """
    return open_translator(model, revision, device, threads, learn=learn)


def open_translator(
    model: str | os.PathLike[str],
    revision: str | None,
    device: Any,
    threads: int | None,
    bare: bool = False,
    learn: Location | None = None,
) -> LoadedTranslator:
    """A `bare` one may start much sooner. It only translates: its `model` is no transformers model."""
    if threads is not None and threads < 1:
        raise HubmtError(f"threads is {threads}. Give 1 or more.")
    folder = find_model(model, revision)
    config = None if is_pretrained(read_config_json(folder)) else read_config(folder)
    if isinstance(config, ExportConfig):
        from hubmt.loading.exported import ExportedBackend

        if learn is not None:
            raise HubmtError(EXPORT)
        return LoadedTranslator(ExportedBackend(folder, config, device, threads))
    from hubmt.loading.bare import open_bare  # An export needs no torch.

    if kept := None if learn is None else output_folder(learn, "--learn"):
        make_folder(kept)

    @cache
    def whole() -> Backend:
        from hubmt.loading.pytorch import open_backend  # A bare model needs no transformers.

        place((backend := open_backend(folder)).model, device, threads)
        return backend

    if backend := open_bare(folder, config) if bare and config and not kept else None:
        place(backend.model, device, threads)
    return LoadedTranslator(backend or whole(), learning=Learning(whole, kept))


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise HubmtError(f"--learn cannot make the folder {folder}: {error.strerror}.") from error


def place(model: Any, device: Any, threads: int | None) -> None:
    import torch

    device = device or ("cuda" if torch.cuda.is_available() else "cpu")
    try:
        model.to(torch.device(device))
    except (RuntimeError, TypeError, AssertionError) as error:  # torch asserts if built without the device.
        raise HubmtError(f"the device {device!r} cannot be used here. Try 'cpu'.") from error
    if threads:
        torch.set_num_threads(threads)
