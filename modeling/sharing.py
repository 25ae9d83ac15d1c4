"""`save_pretrained` and `push_to_hub` that leave a whole repository, with the tokenizer and the pipeline."""

import json
import re
import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from huggingface_hub import HfApi, metadata_load, metadata_save
from huggingface_hub.errors import RemoteEntryNotFoundError
from transformers import PreTrainedModel
from transformers.dynamic_module_utils import get_relative_imports
from transformers.utils import cached_file

from .formats import ABOUT_FILE, MEASURED_SECTIONS, RUN_FILES, TOKENIZER_FILES, WEIGHTS_FILE, weights_hash

if TYPE_CHECKING:  # transformers downloads and saves the files that a model's code imports, even here.
    from .pipeline_translation import TranslationPipeline  # noqa: F401

LOCATING = ("revision", "token", "cache_dir", "subfolder", "local_files_only")
INSTALLED_TOKENIZERS = Path(__file__).parent.parent / "tokenization"
FIRST_CARD = """\
---
language: {languages}
library_name: transformers
pipeline_tag: translation
tags: [hubmt]
---

With `torch`, `transformers` and `sentencex`:

```python
from transformers import pipeline

pipeline("translation", model="{name}", trust_remote_code=True)("Your text.")
```
"""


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
        drop_stale_claims(folder)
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
        if private and api.repo_info(repo_id).private is False:
            raise ValueError(f"{repo_id} exists and is public. Make it private, or give another name.")
        with TemporaryDirectory() as name:
            card = (folder := Path(name)) / "README.md"
            languages = json.dumps(
                re.findall(
                    r"(?<!\S)[a-z]{2,3}(?![a-zA-Z])",
                    f"{self.config.source_lang} {self.config.target_lang}",
                )
            )
            card.write_text(FIRST_CARD.format(languages=languages, name=repo_id), encoding="utf-8")
            for file in (card.name, ABOUT_FILE):
                with suppress(RemoteEntryNotFoundError):
                    shutil.copyfile(api.hf_hub_download(repo_id, file, revision=revision), folder / file)
            self.save_pretrained(folder)
            about = folder / ABOUT_FILE
            outdated = about.exists() and not json.loads(about.read_bytes())["training"]
            if tags:
                metadata_save(
                    card, (old := metadata_load(card) or {}) | {"tags": sorted({*old.get("tags", []), *tags})}
                )
            return api.upload_folder(
                repo_id=repo_id,
                folder_path=folder,
                revision=revision,
                delete_patterns=list(RUN_FILES) if outdated else None,
                **commit,
            )


def drop_stale_claims(folder: Path) -> None:
    """Take out of a card of hubmt's what it measured on other weights. The user's own lines stay."""
    path, card = folder / ABOUT_FILE, folder / "README.md"
    if not (path.exists() and card.exists() and (folder / WEIGHTS_FILE).exists()):
        return
    about = json.loads(path.read_bytes())
    if about.get("weights_sha256") == weights_hash(folder):
        return
    sections = re.findall(
        rf"(?ms)^## (?:{'|'.join(MEASURED_SECTIONS)})$.*?(?=^## |\Z)", about.get("card") or ""
    )
    stale = set(filter(None, "".join(sections).split("\n")))
    scores = re.findall(r"(?:BLEU|chrF) \d+\.\d\d", "".join(sections))  # Also in a line that was reworded.

    def cleared(text: str) -> str:
        text = re.sub(r"(?ms)^model-index:.*?(?=^\w|^---)", "", text, count=1)
        return re.sub(
            r"\n{3,}",
            "\n\n",
            "\n".join(
                line
                for line in text.split("\n")
                if line not in stale and not any(score in line for score in scores)
            ),
        )

    about |= {key: cleared(about[key]) for key in ("card", "pushed") if about.get(key)}
    about |= {"weights_sha256": None, "scores": [], "samples": [], "training": None}
    card.write_bytes(cleared(card.read_text(encoding="utf-8", errors="replace")).encode())
    path.write_text(json.dumps(about, indent=2) + "\n")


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
