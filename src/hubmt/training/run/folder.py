"""A run's folder holds the best model so far, the records beside it, and the state to resume from."""

import json
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import torch
import yaml
from filelock import FileLock, Timeout

from hubmt.families import Family
from hubmt.files import set_aside, staged, write_text
from hubmt.flattening import flat_files
from hubmt.loading.configs import read_config_json, read_facts_json, read_generation
from hubmt.loading.pytorch import open_backend
from hubmt.loading.records import adapter, read_json
from hubmt.messages import HubmtError, say
from hubmt.modeling.formats import (
    ABOUT_FILE,
    CHECKS_FILE,
    MODEL_FILES,
    PRETRAINED_FILE,
    SOURCES_FILE,
    weights_hash,
)
from hubmt.training.recipe.settings import BEFORE_THE_KEY, Recipe, read_settings, recipe_of
from hubmt.training.run.records import FORMAT_VERSION, Identity, RunRecord, as_json, required_of
from hubmt.training.run.schedule import Progress

GENERATION = "generation_config.json"
KEPT_CHECKPOINTS = 2
CONFIGS = {"config.json": read_config_json, GENERATION: read_generation, PRETRAINED_FILE: read_facts_json}
# Every name that a run of our own models writes, so that it never overwrites a file of the user's.
WRITTEN = (
    *MODEL_FILES,
    *("README.md", ABOUT_FILE, "recipe.yaml", "run.json", "metrics.jsonl", "curves.png", SOURCES_FILE),
    CHECKS_FILE,
    *flat_files(),
)


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.checkpoints = path / "checkpoints"
        self.weights = path / "model.safetensors"
        self.metrics = path / "metrics.jsonl"
        self._lock = self.checkpoints / "run.lock"
        self._sound: set[Path] = set()  # The checkpoints that this process has written.

    def holds_a_run(self) -> bool:
        """Return true if there is a run to resume and false if a new one may start here, or else refuse."""
        if self._checkpoint_files():
            self._require_readable_model()
            return True
        if self.weights.exists():
            raise HubmtError(
                f"{self.path} holds a model but no checkpoint to resume. Give another --output-dir, "
                f"with --init-from {self.path} to train that model further."
            )
        self._require_free(CONFIGS if self._died_early() else WRITTEN)
        if self._died_early():
            self.read_record()
        return False

    def require_room_for(self, family: Family) -> None:
        if not self._died_early():
            self._require_free([family.facts_file, *family.tokenizer_files])

    def _require_free(self, names: Iterable[str]) -> None:
        if taken := [name for name in names if (self.path / name).exists()]:
            raise HubmtError(f"training would overwrite {self.path / taken[0]}. Give another --output-dir.")

    def _died_early(self) -> bool:
        """A run that died before its first checkpoint leaves nothing worth keeping."""
        return self.checkpoints.is_dir() and (self.path / "run.json").exists()

    def _require_readable_model(self) -> None:
        """A file that is missing can be written again. One that cannot be read must not be."""
        configs = self.read_configs()
        if self.weights.exists() and ("config.json" in configs or not self.holds_its_own_weights()):
            try:
                open_backend(self.path)
            except HubmtError as error:
                advice = "Or move the model's files away, and a checkpoint will take their place."
                raise HubmtError(f"{error} {advice}") from error

    def holds_its_own_weights(self) -> bool:
        return weights_hash(self.path) == self.read_record().weights_sha256

    def read_configs(self) -> dict[str, dict[str, Any]]:
        return {name: read(self.path) for name, read in CONFIGS.items() if (self.path / name).exists()}

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other runs out. The system drops the lock when the process ends, however it ends."""
        self.checkpoints.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self._lock).acquire(blocking=False)
        except Timeout as error:
            advice = "Wait, or give another --output-dir."
            raise HubmtError(f"another run is using {self.path}. {advice}") from error
        with held:
            for folder in (self.path, self.checkpoints):
                for leftover in folder.glob(".staging-*"):
                    shutil.rmtree(leftover)
            yield

    def newest_checkpoint(self) -> str | None:
        return next((path.name for path in self._checkpoint_files()), None)

    def read_recipe(self) -> Recipe:
        return recipe_of(BEFORE_THE_KEY | read_settings(self.path / "recipe.yaml", quiet=True))

    def write_recipe(self, recipe: Recipe) -> None:
        if (path := self.path / "recipe.yaml").exists():
            if self.read_recipe() == recipe:
                return
            plain = yaml.safe_dump(yaml.safe_load(path.read_bytes()), sort_keys=False, allow_unicode=True)
            if path.read_bytes() != plain.encode():
                set_aside(path, "has comments or a layout of yours", copy=True)
        write_text(path, recipe.to_yaml())

    def read_record(self) -> RunRecord:
        content = read_json(self.path / "run.json", required_of, FORMAT_VERSION)
        return adapter(RunRecord).validate_python(content)

    def write_record(self, record: RunRecord) -> None:
        content = dict.fromkeys(Identity.__annotations__) | as_json(record)  # These are written even if null.
        write_text(self.path / "run.json", json.dumps(content, indent=2, ensure_ascii=False) + "\n")

    def write_metrics(self, lines: list[dict[str, Any]]) -> None:
        write_text(self.metrics, "".join(f"{json.dumps(line)}\n" for line in lines))

    def append_metrics(self, line: dict[str, Any]) -> None:
        with self.metrics.open("a", encoding="utf-8") as file:
            file.write(f"{json.dumps(line)}\n")

    def save(self, write: Callable[[Path], object], configs: dict[str, Any] | None = None) -> None:
        """Move in the files that `write` makes. `configs` gives, by file, keys that replace their own."""
        with staged(self.path) as staging:
            try:
                write(staging)
            except Exception as error:  # safetensors and tokenizers give the errno in their text alone.
                if code := re.search(r"\(os error (\d+)\)", str(error)):
                    raise OSError(int(code[1]), os.strerror(int(code[1]))) from error
                raise
            for name, keys in (configs or {}).items():
                write_config(staging / name, json.loads((staging / name).read_bytes()) | keys)
            for new in staging.glob("*.py"):
                if (old := self.path / new.name).exists() and old.read_bytes() != new.read_bytes():
                    say(f"note: {old} is replaced by the code of this hubmt, which the new weights need.")

    def save_checkpoint(self, step: int, state: dict[str, Any]) -> None:
        name = f"step-{step:09d}.pt"
        if (new := self.checkpoints / name).exists():
            self._drop_checkpoint(new)
        with staged(self.checkpoints) as staging:
            try:
                with (staging / name).open("wb") as file:
                    torch.save(state, file)
            except RuntimeError as error:  # On a full disk, torch's own error hides the one that says so.
                raise (error.__context__ if isinstance(error.__context__, OSError) else error) from None
        self._sound.add(new)
        # Any later step is one that could not be read, or the run would have resumed from it.
        earlier = [path for path in self._checkpoint_files() if path.name <= name]
        for path in set(self._checkpoint_files()) - set(earlier[:KEPT_CHECKPOINTS]):
            self._drop_checkpoint(path)

    def _drop_checkpoint(self, path: Path) -> None:
        if path in self._sound or load_checkpoint(path, "meta"):
            path.unlink()
        else:
            set_aside(path, "cannot be read")

    def read_checkpoint(self) -> dict[str, Any]:
        for path in self._checkpoint_files():
            if state := load_checkpoint(path):
                return state
            say(f"warning: {path} is damaged, so it is passed over.")
        raise HubmtError(
            f"no checkpoint in {self.checkpoints} can be read. Give another --output-dir, with "
            f"--init-from {self.path} to go on from the best model."
        )

    def _checkpoint_files(self) -> list[Path]:
        """List them with the newest first."""
        return sorted(self.checkpoints.glob(f"step-{'[0-9]' * 9}.pt"), reverse=True)


def load_checkpoint(path: Path, device: str = "cpu") -> dict[str, Any] | None:
    """Return the state in the file, or None if it is damaged or not one that this release knows."""
    with suppress(Exception), ZipFile(path) as archive:  # zipfile and torch have many kinds between them.
        if archive.testzip() is None:  # torch itself does not compare the checksums.
            state = torch.load(path, map_location=device, weights_only=True)
            if state.keys() >= {"model", "average", "optimizer"} and Progress(**state["progress"]).history:
                return state
    return None


def write_config(path: Path, config: dict[str, Any]) -> None:
    write_text(path, json.dumps(config, indent=2, sort_keys=True) + "\n")
