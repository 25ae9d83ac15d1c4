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
    if threads is not None and threads < 1:
        raise HubmtError(f"threads is {threads}. Give 1 or more.")
    folder = find_model(model, revision)
    if not is_pretrained(read_config_json(folder)) and isinstance(
        config := read_config(folder), ExportConfig
    ):
        from hubmt.loading.exported import ExportedBackend

        return LoadedTranslator(ExportedBackend(folder, config, device, threads))
    from hubmt.loading.classes import open_backend

    return LoadedTranslator(open_backend(folder, device, threads))
