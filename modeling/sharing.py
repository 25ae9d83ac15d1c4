"""`save_pretrained` and `push_to_hub` that leave a whole repository, with the tokenizer and the pipeline."""

import json
import re
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from huggingface_hub import HfApi, ModelCard
from huggingface_hub.errors import EntryNotFoundError
from transformers import PreTrainedModel
from transformers.dynamic_module_utils import get_relative_imports
from transformers.utils import cached_file

from .formats import MEASURED_SECTIONS, SHORT_HASH, TOKENIZER_FILES, weights_hash

if TYPE_CHECKING:  # transformers downloads and saves the files that a model's code imports, even here.
    from .pipeline_translation import TranslationPipeline  # noqa: F401

LOCATING = ("revision", "token", "cache_dir", "subfolder", "local_files_only")
INSTALLED_TOKENIZERS = Path(__file__).parent.parent / "tokenization"


class SharedModel(PreTrainedModel):
    _tokenizer_files: dict[str, bytes] | None = None

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        """The model keeps its tokenizer's files, unopened, so that it can save them beside itself."""
        name = pretrained_model_name_or_path
        where = {key: kwargs[key] for key in LOCATING if kwargs.get(key) is not None}
        loaded = super().from_pretrained(name, *args, **kwargs)
        with suppress(OSError, ValueError, KeyError):  # There may be no tokenizer beside it.
            (loaded[0] if isinstance(loaded, tuple) else loaded)._tokenizer_files = tokenizer_files(
                name, where
            )
        return loaded

    def save_pretrained(
        self, save_directory: Any, *args: Any, push_to_hub: bool = False, **kwargs: Any
    ) -> None:
        folder = Path(save_directory)
        repo_id = kwargs.pop("repo_id", folder.name)
        hub = {
            key: kwargs.pop(key)
            for key in ("commit_message", "private", "token", "create_pr")
            if key in kwargs
        }
        super().save_pretrained(save_directory, *args, **kwargs)
        if not (folder / "config.json").exists():  # Another process is the one that writes.
            return
        for name, content in (self._tokenizer_files or {}).items():
            if not (folder / name).exists():
                (folder / name).write_bytes(content)
        if push_to_hub:
            self.push_to_hub(repo_id, **hub)

    def push_to_hub(
        self,
        repo_id: str,
        *,
        private: bool | None = None,
        token: Any = None,
        revision: str | None = None,
        tags: list[str] | None = None,
        max_shard_size: Any = None,
        **commit: Any,
    ) -> Any:
        """As transformers' own, but the repository's card loses the scores that other weights earned."""
        api = HfApi(token=token)
        repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
        if revision and not revision.startswith("refs/") and not commit.get("create_pr"):
            api.create_branch(repo_id, branch=revision, exist_ok=True)
        try:
            card = ModelCard.load(api.hf_hub_download(repo_id, "README.md", revision=revision))
        except EntryNotFoundError:
            card = ModelCard("---\nlibrary_name: transformers\npipeline_tag: translation\n---\n")
        card.data["tags"] = list(dict.fromkeys([*(card.data.get("tags") or []), "hubmt", *(tags or [])]))
        with TemporaryDirectory() as name:
            self.save_pretrained(folder := Path(name), token=token)
            if weights_hash(folder)[:SHORT_HASH] not in card.text:
                card.data["eval_results"] = None
                card.text = re.sub(rf"(?ms)^## ({'|'.join(MEASURED_SECTIONS)})$.*?(?=^## |\Z)", "", card.text)
            card.save(folder / "README.md")
            return api.upload_folder(repo_id=repo_id, folder_path=folder, revision=revision, **commit)


def tokenizer_files(model: Any, where: dict[str, Any]) -> dict[str, bytes]:
    def find(name: str) -> Path:
        if (INSTALLED_TOKENIZERS / name).exists():  # hubmt downloads no code, and has its own.
            return INSTALLED_TOKENIZERS / name
        if (path := cached_file(model, name, **where)) is None:
            raise FileNotFoundError(name)
        return Path(path)

    files = {name: find(name).read_bytes() for name in TOKENIZER_FILES}
    classes = json.loads(files["tokenizer_config.json"])["auto_map"]["AutoTokenizer"]
    module = Path(next(filter(None, classes))).stem
    modules = [module, *get_relative_imports(find(f"{module}.py"))]
    return files | {f"{name}.py": find(f"{name}.py").read_bytes() for name in modules}
