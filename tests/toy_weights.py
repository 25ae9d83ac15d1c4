"""The toy models' weights are kept in `toys/`, since how a model trains differs from one CPU to the next.

One that is missing there is trained and stored. With TOY_SEED, all are trained afresh and none is stored.
"""

import hashlib
import json
import os
import shutil
from pathlib import Path

import pytest

TOYS = Path(__file__).with_name("toys")
SEED, AFRESH = int(os.environ.get("TOY_SEED", "1")), "TOY_SEED" in os.environ


def own_toy(train, folder, settings, /, **arguments):
    """Make a run's folder with today's code. The run starts from the stored weights, and does not move."""
    import torch
    from safetensors import safe_open
    from safetensors.torch import load_file, save_file

    from hubmt.families.own import OwnFamily

    path, real = TOYS / f"{folder.name}.safetensors", OwnFamily.new_model
    if AFRESH or not path.exists():
        train(folder, settings, **arguments)
        if AFRESH:
            return
        weights = {
            name: one.to(torch.float16) for name, one in load_file(folder / "model.safetensors").items()
        }
        save_file(weights, path, {"vocabulary": vocabulary_hash(folder)})
        shutil.rmtree(folder)

    def new_model(*given, **facts):
        model = real(*given, **facts)
        assert not model.load_state_dict(
            load_file(path), strict=False
        ).unexpected_keys  # Tied ones are absent.
        return model

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(OwnFamily, "new_model", new_model)
        still = {"learning_rate": 1e-9, "validate_every": 4}
        train(folder, settings | still, **arguments | {"max_steps": 8})
    with safe_open(path, "pt") as stored:
        assert stored.metadata()["vocabulary"] == vocabulary_hash(folder), (
            f"Delete {path}, which is outdated."
        )


def vocabulary_hash(folder):
    vocabulary = json.loads((folder / "tokenizer.json").read_bytes())["model"]["vocab"]
    return hashlib.sha256(json.dumps(vocabulary, sort_keys=True).encode()).hexdigest()


def published_toy(name, parent):
    """Only the stock classes write such a folder, so it is stored whole."""
    from published_models import publish

    if (path := TOYS / f"{name}.zip").exists() and not AFRESH:
        shutil.unpack_archive(path, parent / name)
    else:
        folder = publish(name, parent, SEED)
        if not AFRESH:
            shutil.make_archive(TOYS / name, "zip", folder)
