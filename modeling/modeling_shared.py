"""A model that saves and pushes itself whole. It fetches the code for that when it is first needed."""

import json
import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from transformers import PreTrainedModel
from transformers.dynamic_module_utils import get_class_from_dynamic_module
from transformers.utils import cached_file

from .formats import CHECKS_FILE, TOKENIZER_FILES

HERE, INSTALLED = Path(__file__).parent, __package__ == "hubmt.modeling"
# transformers keeps a repository's code in a folder that is named for its commit.
COMMIT = HERE.name if re.fullmatch("[0-9a-f]{40}", HERE.name) else None
LOCATING = ("token", "cache_dir", "local_files_only")
PUSHING = ("commit_message", "private", "token", "create_pr")
ACCESS: dict[str, Any] = {}  # How this code was reached. On the model, the token would be pickled with it.


class SharedModel(PreTrainedModel):
    _tokenizer_files: dict[str, bytes] = {}  # noqa: RUF012
    _code: dict[str, bytes] | None = None
    checks: bytes | None = None  # What the translator's checks have learned from the corpus.

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        """The model keeps its tokenizer's files, unopened, so that it can save them beside itself."""
        name = pretrained_model_name_or_path
        loaded = super().from_pretrained(name, *args, **kwargs)
        model = loaded[0] if isinstance(loaded, tuple) else loaded
        for weight in model.parameters():  # They map the file, and Windows cannot replace a mapped file.
            weight.data = weight.data.clone()
        where = {key: kwargs[key] for key in (*LOCATING, "revision", "subfolder") if key in kwargs}
        with suppress(OSError, TypeError):  # There may be no tokenizer beside it.
            found: dict[str, Any] = {file: cached_file(name, file, **where) for file in TOKENIZER_FILES}
            model._tokenizer_files = {file: Path(path).read_bytes() for file, path in found.items()}
        with suppress(OSError, TypeError):
            model.checks = Path(str(cached_file(name, CHECKS_FILE, **where))).read_bytes()
        if kwargs.get("trust_remote_code") and not INSTALLED:
            ACCESS.update({key: where.get(key) for key in LOCATING})
            if not COMMIT:  # A commit stays as it is, but a folder may be deleted or overwritten.
                with suppress(OSError):
                    SharedModel._code = model._code = model._read_code()
        return loaded

    def save_pretrained(self, save_directory: Any, *args: Any, **kwargs: Any) -> None:
        """Save the model with its tokenizer and the pipeline."""
        folder, push = Path(save_directory), kwargs.pop("push_to_hub", False)
        repo_id = kwargs.pop("repo_id", folder.name)
        hub = {key: kwargs.pop(key) for key in PUSHING if key in kwargs}
        save_network = partial(super().save_pretrained, save_directory, *args, **kwargs)
        if not (args[0] if args else kwargs.get("is_main_process", True)):
            return save_network()
        try:
            save, code = self._fetch("hub_saving.save")
        except OSError as error:  # Being offline must not cost a run its weights.
            if push or any((folder / file).exists() for file in ("config.json", *TOKENIZER_FILES)):
                raise OSError(f"{error} Without that code, the model saves only to a new folder.") from error
            warnings.warn(f"{folder} lacks the tokenizer's code and the pipeline. {error}", stacklevel=2)
            save_network()
            for file, content in self._tokenizer_files.items():
                (folder / file).write_bytes(content)
            return None
        own = code | ({CHECKS_FILE: self.checks} if self.checks else {})
        if save(folder, save_network, self.config, self._tokenizer_files, own) and push:
            self.push_to_hub(repo_id, **hub)
        return None

    def push_to_hub(self, repo_id: str, **options: Any) -> Any:
        """Push as transformers does, but the repository's card loses the scores that other weights earned."""
        return self._fetch("hub_pushing.push")[0](self, repo_id, **options)

    def _fetch(self, reference: str) -> tuple[Callable[..., Any], dict[str, bytes]]:
        """Return the function `module.name`, and the files of code that belong beside the network's."""
        module, name = reference.split(".")
        if INSTALLED:
            return getattr(import_module(f"hubmt.{module.replace('_', '.', 1)}"), name), self._read_code()
        self._code = self._code or self._read_code()
        with TemporaryDirectory() as scratch:
            (folder := Path(scratch, "hubmt_saving")).mkdir()
            for file, content in self._code.items():
                (folder / file).write_bytes(content)
            return get_class_from_dynamic_module(reference, folder), self._code

    def _read_code(self) -> dict[str, bytes]:
        """Read the code of saving, the pipeline and the tokenizer from where this file came from."""
        wanted, files = {"hub_saving.py", "hub_pushing.py", "pipeline_translation.py"}, {}
        with suppress(KeyError, ValueError, TypeError):  # A tokenizer need not have code of its own.
            classes = json.loads(self._tokenizer_files["tokenizer_config.json"])["auto_map"]["AutoTokenizer"]
            wanted |= {f"{Path(name).stem}.py" for name in classes if name}
        while wanted:
            file = wanted.pop()
            if INSTALLED:
                files[file] = import_module("hubmt.flattening").flat_files()[file]
            else:
                path: Any = cached_file(str(self.name_or_path), file, revision=COMMIT, **ACCESS)
                files[file] = Path(path).read_bytes()
            imported = re.findall(r"(?m)^ *from \.(\w+) import", files[file].decode())
            wanted |= {f"{module}.py" for module in imported} - files.keys()
        return files
