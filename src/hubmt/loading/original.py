"""A model as it is stored, which is opened on PyTorch only when that is needed."""

from pathlib import Path
from threading import Lock
from typing import Any

from hubmt.engines.backend import Backend
from hubmt.loading.folders import weight_files
from hubmt.messages import HubmtError

OPENING = Lock()


class Original:
    """A call gives its PyTorch backend, and the same one each time."""

    def __init__(self, folder: Path, device: Any, threads: int | None) -> None:
        self.given, self.device, self.threads = folder, device, threads
        self.absolute = folder.absolute()  # The program may change its directory before the call.
        self.saved = self.times_of_saving()
        self.backend: Backend | None = None

    def times_of_saving(self) -> list[int]:
        return [file.stat().st_mtime_ns for file in weight_files(self.absolute)]

    @property
    def folder(self) -> Path:
        if self.times_of_saving() != self.saved:
            raise HubmtError(f"the model in {self.given} has changed since it was loaded. Load it again.")
        return self.given if self.given.absolute() == self.absolute else self.absolute

    def __call__(self) -> Backend:
        from hubmt.loading.pytorch import open_backend  # The other engines need no torch.

        with OPENING:
            if self.backend is None:
                place((backend := open_backend(self.folder)).model, self.device, self.threads)
                self.backend = backend
            return self.backend


def place(model: Any, device: Any, threads: int | None) -> None:
    import torch

    device = device or ("cuda" if torch.cuda.is_available() else "cpu")
    try:
        model.to(torch.device(device))
    except (RuntimeError, TypeError, AssertionError) as error:  # torch asserts if built without the device.
        raise HubmtError(f"the device {device!r} cannot be used here. Try 'cpu'.") from error
    if threads:
        torch.set_num_threads(threads)
