"""`save_pretrained` and `push_to_hub` that leave a whole repository, with the tokenizer and the pipeline."""

import json
import re
import shutil
import warnings
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from huggingface_hub import HfApi, metadata_load, metadata_save
from huggingface_hub.errors import RemoteEntryNotFoundError
from transformers import PreTrainedModel
from transformers.dynamic_module_utils import get_relative_imports
from transformers.utils import cached_file

from .formats import (
    ABOUT_FILE,
    FORMAT_VERSION,
    MEASURED_SECTIONS,
    RUN_FILES,
    SOURCES_FILE,
    TOKENIZER_FILES,
    WEIGHTS_FILE,
    weights_hash,
)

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
        model = loaded[0] if isinstance(loaded, tuple) else loaded
        for weight in model.parameters():  # They map the file, and Windows cannot replace a mapped file.
            weight.data = weight.data.clone()
        with suppress(OSError, ValueError, KeyError, TypeError):  # There may be no tokenizer beside it.
            model._tokenizer_files = tokenizer_files(name, where)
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
        if not (args[0] if args else kwargs.get("is_main_process", True)):
            return super().save_pretrained(save_directory, *args, **kwargs)
        # Whatever will be overwritten is read first, so that a refusal leaves the folder as it was.
        read_card(folder)
        read_json(folder / "generation_config.json")
        if not str(read_json(folder / "config.json").get("model_type", "hubmt-")).startswith("hubmt-"):
            raise ValueError(f"{folder / 'config.json'} is another kind of model's. Save to another folder.")
        other_tokenizer = self._finds_other_tokenizer(folder)
        super().save_pretrained(save_directory, *args, **kwargs)
        if not (folder / "config.json").exists():  # Another process is the one that writes.
            return None
        if other_tokenizer:
            clear_other_model(folder)
        for name, content in (self._tokenizer_files or {}).items():
            if other_tokenizer or not (folder / name).exists():
                (folder / name).write_bytes(content)
        drop_stale_claims(folder)
        if push_to_hub:
            self.push_to_hub(repo_id, **hub)
        return None

    def _finds_other_tokenizer(self, folder: Path) -> bool:
        """One with this model's vocabulary stays, since the user may have changed its settings."""
        found = [read_json(folder / name) for name in TOKENIZER_FILES]
        if not all(found):
            return any(found) and bool(self._tokenizer_files)
        theirs, size = vocabulary(*found), self.config.vocab_size
        if self._tokenizer_files:
            ours = vocabulary(*(json.loads(self._tokenizer_files[name]) for name in TOKENIZER_FILES))
            if len(ours[0]) == size:  # Otherwise the model has been resized for another.
                return theirs != ours
        if len(theirs[0]) != size:
            raise ValueError(
                f"{folder / 'tokenizer.json'} is another model's. Save this model's tokenizer there first."
            )
        return False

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
        with TemporaryDirectory() as name:
            self.save_pretrained(folder := Path(name))  # First, so that a failure leaves no empty repository.
            repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
            if private and api.repo_info(repo_id).private is False:
                raise ValueError(f"{repo_id} exists and is public. Make it private, or give another name.")
            if revision and not revision.startswith("refs/") and not commit.get("create_pr"):
                api.create_branch(repo_id, branch=revision, exist_ok=True)
            card = folder / "README.md"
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
            try:
                drop_stale_claims(folder)
            except ValueError as error:
                raise ValueError(str(error).replace(name, repo_id)) from error
            about = read_json(folder / ABOUT_FILE)
            outdated = about and not about.get("training")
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


def read_json(path: Path) -> dict[str, Any]:
    """A file that is about to be overwritten. Empty if there is none."""
    try:
        content = {**json.loads(path.read_bytes())} if path.exists() else {}
    except (ValueError, TypeError) as error:
        raise ValueError(f"{path} is damaged ({error}). Mend it, or save elsewhere.") from error
    if (version := content.get("format_version", FORMAT_VERSION)) not in range(FORMAT_VERSION + 1):
        raise ValueError(f"{path} has format_version {version!r}, which this code does not read.")
    return content


def read_card(folder: Path) -> tuple[str, dict[str, Any]]:
    """The text of a card that hubmt wrote, and its about.json. Any other card is never rewritten."""
    path, about = folder / "README.md", read_json(folder / ABOUT_FILE)
    for key in ("card", "pushed"):
        if not isinstance(about.get(key), str | None):
            raise ValueError(f"{folder / ABOUT_FILE}: {key} must be a text.")
    try:
        return path.read_text(encoding="utf-8") if about and path.exists() else "", about
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not UTF-8. Save it as UTF-8.") from error


def vocabulary(tokenizer: dict[str, Any], config: dict[str, Any]) -> tuple[dict[str, int], Any, Any]:
    """What gives ids their meaning: the target's tokens, the source's words and the tokenizer's class."""
    added = {token["content"]: token["id"] for token in tokenizer.get("added_tokens", [])}
    tokens = dict(tokenizer.get("model", {}).get("vocab", {})) | added
    return tokens, config.get("source_words"), config.get("tokenizer_class")


def clear_other_model(folder: Path) -> None:
    """What belongs to the model that has just been replaced. Its checkpoints would be useless without it."""
    kept = folder / "checkpoints"
    for path in (folder / name for name in (*TOKENIZER_FILES, SOURCES_FILE) if (folder / name).exists()):
        if kept.is_dir() and not (kept / path.name).exists():
            path.rename(kept / path.name)
            warnings.warn(f"{path} was another model's, and is now in {kept}.", stacklevel=3)
        else:
            path.unlink()
    card, about = read_card(folder)
    if card and card == about.get("card"):  # It has no word of the user's.
        for name in ("README.md", ABOUT_FILE):
            (folder / name).unlink()
    elif card:
        warnings.warn(f"{folder / 'README.md'} still describes another model.", stacklevel=3)


def drop_stale_claims(folder: Path) -> None:
    """Take out of a card of hubmt's what it measured on other weights. The user's own lines stay."""
    card, about = read_card(folder)
    if not (card and (folder / WEIGHTS_FILE).exists()) or about.get("weights_sha256") == weights_hash(folder):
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
    (folder / "README.md").write_bytes(cleared(card).encode())
    (folder / ABOUT_FILE).write_text(json.dumps(about, indent=2) + "\n")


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
