"""What `push_to_hub` does: it saves the model, and sends it with the repository's own card."""

import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from huggingface_hub import HfApi, metadata_load, metadata_save
from huggingface_hub.errors import RemoteEntryNotFoundError

from hubmt.hub.card import METADATA
from hubmt.hub.saving import drop_scores_of_other_weights, publishable_files, read_json, write_files
from hubmt.modeling.formats import ABOUT_FILE, PRETRAINED_FILE, RUN_FILES

FIRST_CARD = """\
With `torch`, `transformers` and `sentencex`:

```python
from transformers import pipeline

pipeline("translation", model="{name}", trust_remote_code=True)("Your text.")
```
"""


def push(model: Any, repo_id: str, *, private: bool | None = None, token: Any = None, **commit: Any) -> Any:
    api, revision, tags = HfApi(token=token), commit.get("revision"), commit.pop("tags", None)
    commit.pop("max_shard_size", None)  # hubmt reads the weights from one file.
    with TemporaryDirectory() as name:
        model.save_pretrained(folder := Path(name))  # First, so that a failure leaves no empty repository.
        repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
        if private and api.repo_info(repo_id).private is False:
            raise ValueError(f"{repo_id} exists and is public. Make it private, or give another name.")
        if revision and not revision.startswith("refs/") and not commit.get("create_pr"):
            api.create_branch(repo_id, branch=revision, exist_ok=True)
        card = folder / "README.md"
        languages = [code for code in model.config.base_langs or () if len(code) in (2, 3)]
        card.write_text(FIRST_CARD.format(name=repo_id), encoding="utf-8")
        metadata_save(card, {"language": languages, **METADATA})
        published = folder
        for file in (card.name, ABOUT_FILE, "config.json", PRETRAINED_FILE):
            with suppress(RemoteEntryNotFoundError):
                published = Path(api.hf_hub_download(repo_id, file, revision=revision)).parent
                if file in (card.name, ABOUT_FILE):
                    shutil.copyfile(published / file, folder / file)
        try:
            write_files(folder, publishable_files(folder, model.config.training_data, published))
            drop_scores_of_other_weights(folder)
        except ValueError as error:
            raise ValueError(str(error).replace(name, repo_id)) from error
        if tags:
            metadata = metadata_load(card) or {}
            metadata_save(card, metadata | {"tags": sorted({*metadata.get("tags", []), *tags})})
        about = read_json(folder / ABOUT_FILE)
        outdated = list(RUN_FILES) if about and not about.get("training") else None
        return api.upload_folder(repo_id=repo_id, folder_path=folder, delete_patterns=outdated, **commit)
