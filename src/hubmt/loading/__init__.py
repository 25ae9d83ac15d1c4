"""Open a folder, a Hub model or the embedded one with the installed classes. No downloaded code runs."""

import os
from pathlib import Path
from threading import Lock
from typing import Any

from hubmt.engines import ENGINES
from hubmt.engines.backend import Backend
from hubmt.files import Location, output_folder
from hubmt.learning.translator import EXPORT, Learning
from hubmt.loading.configs import is_pretrained, read_config, read_config_json
from hubmt.loading.engines import open_engine
from hubmt.loading.folders import EMBEDDED, find_model, weight_files
from hubmt.loading.records import ExportConfig
from hubmt.loading.translator import LoadedTranslator
from hubmt.messages import HubmtError


def load(
    model: str | os.PathLike[str] = EMBEDDED,
    revision: str | None = None,
    device: Any = None,
    threads: int | None = None,
    *,
    engine: str = "auto",
    learn: Location | None = None,
) -> LoadedTranslator:
    """A translator for a folder, a Hub id (at `revision`) or "en-de", the embedded model.

    It runs on `device`; by default on a CUDA GPU if there is one. `threads` are those it uses on a CPU.
    The `engine` is by default the fastest for the model. The folder `learn` keeps its corrections.
    """
    if engine not in ENGINES:
        raise HubmtError(f"no engine is named {engine!r}. Give {', '.join(ENGINES)}.")
    if threads is not None and threads < 1:
        raise HubmtError(f"threads is {threads}. Give 1 or more.")
    folder = find_model(model, revision)
    if not is_pretrained(read_config_json(folder)) and isinstance(
        config := read_config(folder), ExportConfig
    ):
        from hubmt.loading.exported import ExportedBackend

        if learn is not None:
            raise HubmtError(EXPORT)
        if engine not in ("auto", ExportedBackend.engine):
            raise HubmtError(f"{model} is an export, which --engine {engine} cannot run. Leave that out.")
        return LoadedTranslator(ExportedBackend(folder, config, device, threads))
    if kept := None if learn is None else output_folder(learn, "--learn"):
        make_folder(kept)
    on_pytorch = OnPyTorch(folder, device, threads)
    if kept:  # The first correction should not have to wait for it.
        on_pytorch()
    backend = open_engine(engine, folder, device, threads, on_pytorch)
    return LoadedTranslator(backend, learning=Learning(on_pytorch, kept))


class OnPyTorch:
    """A call gives the model on PyTorch. It is loaded only then, since the other engines need no torch."""

    def __init__(self, folder: Path, device: Any, threads: int | None) -> None:
        self.folder, self.device, self.threads = folder, device, threads
        self.absolute = folder.absolute()  # The program may change its directory before the call.
        self.saved, self.opening = self.times_of_saving(), Lock()
        self.backend: Backend | None = None

    def times_of_saving(self) -> list[int]:
        return [file.stat().st_mtime_ns for file in weight_files(self.absolute)]

    def __call__(self) -> Backend:
        from hubmt.loading.pytorch import open_backend

        with self.opening:
            if self.backend is None:
                if self.times_of_saving() != self.saved:
                    raise HubmtError(
                        f"the model in {self.folder} has changed since it was loaded. Load it again."
                    )
                folder = self.folder if self.folder.absolute() == self.absolute else self.absolute
                place((backend := open_backend(folder)).model, self.device, self.threads)
                self.backend = backend
            return self.backend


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
