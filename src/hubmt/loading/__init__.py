"""Open a folder, a Hub model or the embedded one with the installed classes. No downloaded code runs."""

import os
from pathlib import Path
from typing import Any

from hubmt.engines import ENGINES
from hubmt.files import Location, output_folder
from hubmt.learning.translator import EXPORT, Learning
from hubmt.loading.configs import is_pretrained, read_config, read_config_json
from hubmt.loading.engines import open_engine
from hubmt.loading.folders import EMBEDDED, find_model
from hubmt.loading.original import Original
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
    original = Original(folder, device, threads)
    if kept:  # The first correction should not have to wait for it.
        original()
    return LoadedTranslator(open_engine(engine, original), learning=Learning(original, kept))


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise HubmtError(f"--learn cannot make the folder {folder}: {error.strerror}.") from error
