"""The run's folder: the best model so far, the records beside it, and the state to resume from."""

import io
import json
import os
import pickle
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import torch
from filelock import FileLock, Timeout
from transformers import PreTrainedModel, PreTrainedTokenizerFast

from hubmt import modeling, tokenization
from hubmt.corpus.overlap import SOURCES_FILE
from hubmt.files import STAGING_PREFIX, staged, write_text
from hubmt.loading.classes import read_model
from hubmt.messages import HubmtError, say
from hubmt.modeling.formats import ABOUT_FILE, MODEL_FILES
from hubmt.training.recipe import Recipe, read_settings, recipe_of

FORMAT_VERSION = 1
KEPT_CHECKPOINTS = 2
# Every name that a run writes, so that it never overwrites a file of the user's.
WRITTEN = (
    *MODEL_FILES,
    *("README.md", ABOUT_FILE, "recipe.yaml", "run.json", "metrics.jsonl", "curves.png", SOURCES_FILE),
    *(path.name for code in (modeling, tokenization) for path in Path(code.__path__[0]).glob("[a-z]*.py")),
)


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.checkpoints = path / "checkpoints"
        self.weights = path / "model.safetensors"
        self.metrics = path / "metrics.jsonl"
        self._lock = self.checkpoints / "run.lock"

    def holds_a_run(self) -> bool:
        """True if there is a run to resume, false if a new one may start here; otherwise it refuses."""
        if self._checkpoint_files():
            return True
        if self.weights.exists():
            raise HubmtError(
                f"{self.path} holds a model but no checkpoint to resume. Give another --output-dir, "
                f"with --init-from {self.path} to train that model further."
            )
        # A run that died before its first checkpoint leaves nothing worth keeping.
        ours = self.checkpoints.is_dir() and (self.path / "run.json").exists()
        if not ours and (taken := [name for name in WRITTEN if (self.path / name).exists()]):
            raise HubmtError(f"training would overwrite {self.path / taken[0]}. Give another --output-dir.")
        return False

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other runs out. The system drops the lock when the process ends, however it ends."""
        self.checkpoints.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self._lock).acquire(blocking=False)
        except Timeout as error:
            raise HubmtError(
                f"another run is using {self.path}. Wait, or give another --output-dir."
            ) from error
        with held:
            for folder in (self.path, self.checkpoints):
                for leftover in folder.glob(f"{STAGING_PREFIX}*"):
                    shutil.rmtree(leftover)
            yield

    def holds_a_model(self) -> bool:
        try:
            read_model(self.path)
        except HubmtError:
            return False
        return True

    def newest_checkpoint(self) -> str | None:
        return next((path.name for path in self._checkpoint_files()), None)

    def read_recipe(self) -> Recipe:
        return recipe_of(read_settings(self.path / "recipe.yaml"))

    def write_recipe(self, recipe: Recipe) -> None:
        write_text(self.path / "recipe.yaml", recipe.to_yaml())

    def read_record(self) -> dict[str, Any]:
        path = self.path / "run.json"
        try:
            record = json.loads(path.read_bytes())
        except (ValueError, FileNotFoundError) as error:
            raise HubmtError(
                f"{path} is damaged or missing. Restore it, or give another --output-dir."
            ) from error
        if record["format_version"] > FORMAT_VERSION:
            raise HubmtError(
                f"{self.path} is in run format {record['format_version']}, and this hubmt reads up to "
                f"{FORMAT_VERSION}. Upgrade hubmt."
            )
        return record

    def write_record(self, record: dict[str, Any]) -> None:
        text = json.dumps({"format_version": FORMAT_VERSION} | record, indent=2, ensure_ascii=False)
        write_text(self.path / "run.json", f"{text}\n")

    def write_metrics(self, lines: list[dict[str, Any]]) -> None:
        write_text(self.metrics, "".join(f"{json.dumps(line)}\n" for line in lines))

    def append_metrics(self, line: dict[str, Any]) -> None:
        with self.metrics.open("a", encoding="utf-8") as file:
            file.write(f"{json.dumps(line)}\n")

    def save(self, part: PreTrainedModel | PreTrainedTokenizerFast) -> None:
        with staged(self.path) as staging:
            try:
                part.save_pretrained(staging)
            except Exception as error:  # The libraries written in Rust have no OSError of their own.
                if code := re.search(r"\(os error (\d+)\)", str(error)):
                    raise OSError(int(code[1]), os.strerror(int(code[1]))) from error
                raise

    def save_checkpoint(self, step: int, state: dict[str, Any]) -> None:
        name = f"step-{step:09d}.pt"
        torch.save(state, data := io.BytesIO())  # Straight to a full disk, it would not say what is wrong.
        with staged(self.checkpoints) as staging:
            (staging / name).write_bytes(data.getbuffer())
        # Any later step is one that could not be read, or the run would have resumed from it.
        earlier = [path for path in self._checkpoint_files() if path.name <= name]
        for path in set(self._checkpoint_files()) - set(earlier[:KEPT_CHECKPOINTS]):
            path.unlink()

    def read_checkpoint(self) -> dict[str, Any]:
        for path in self._checkpoint_files():
            try:
                with ZipFile(path) as archive:  # torch itself does not compare the checksums.
                    if archive.testzip() is None:
                        return torch.load(path, map_location="cpu", weights_only=True)
            except (BadZipFile, RuntimeError, OSError, EOFError, ValueError, pickle.UnpicklingError):
                pass
            say(f"warning: {path} is damaged, so it is passed over.")
        raise HubmtError(
            f"no checkpoint in {self.checkpoints} can be read. Give another --output-dir, with "
            f"--init-from {self.path} to go on from the best model."
        )

    def _checkpoint_files(self) -> list[Path]:
        """Newest first."""
        return sorted(self.checkpoints.glob("step-*.pt"), reverse=True)
