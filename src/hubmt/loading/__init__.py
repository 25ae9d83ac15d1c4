"""Open a folder, a Hub model or the embedded one with the installed classes. No downloaded code runs."""

import os
from typing import Any

from hubmt.loading.folders import EMBEDDED, find_model, read_config
from hubmt.loading.records import ExportConfig
from hubmt.messages import HubmtError
from hubmt.modeling.translator import Translator


def load(
    model: str | os.PathLike[str] = EMBEDDED,
    revision: str | None = None,
    device: Any = None,
    threads: int | None = None,
) -> Translator:
    """A translator for a folder, a Hub id (at `revision`) or "en-de", the embedded model.

    It runs on `device`; by default on a CUDA GPU if there is one. `threads` are those it uses on a CPU.
    """
    if threads is not None and threads < 1:
        raise HubmtError(f"threads is {threads}. Give 1 or more.")
    config = read_config(folder := find_model(model, revision))
    if isinstance(config, ExportConfig):
        from hubmt.loading.exported import ExportedBackend

        return Translator(ExportedBackend(folder, config, device, threads))
    from hubmt.loading.classes import open_backend

    return Translator(open_backend(folder, device, threads))
