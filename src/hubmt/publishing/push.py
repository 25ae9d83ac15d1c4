"""A model folder to the Hub in one commit, and its demo to a Space."""

import json
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from hubmt.loading.classes import read_model_and_tokenizer
from hubmt.loading.folders import CARD_FILES, find_model
from hubmt.messages import say
from hubmt.modeling.formats import ABOUT_FILE, TOKENIZER_FILES, WEIGHTS_FILE
from hubmt.publishing.about import About, gather_about, read_about
from hubmt.publishing.card import save_card, write_card
from hubmt.publishing.edits import with_edits
from hubmt.publishing.hub import Repository, check_name
from hubmt.publishing.space import write_space


def push(
    model: str | os.PathLike[str],
    repo_id: str,
    *,
    space: str | None = None,
    private: bool = False,
    license: str | None = None,
) -> list[str]:
    """Publish a model, and its demo if `space` names a place for it. Returns their addresses.

    The arguments are those of `hubmt push`. The model's folder is only read.
    """
    for name in [repo_id] if space is None else [repo_id, space]:
        check_name(name)
    with TemporaryDirectory() as scratch:
        about = assemble(find_model(model), upload := Path(scratch, "model"))
        home = Repository(repo_id, "model", private)
        stage = None if space is None else Repository(space, "space", private)
        write_card(upload, about, home.name)
        finish_card(upload, home, license)
        revision = home.commit(upload, "Publish the model with hubmt")
        if stage is None:
            return [home.url]
        write_space(demo := Path(scratch, "space"), home.name, revision, about)
        stage.commit(demo, f"Show {home.name} at {revision[:7]}")
    if private:
        say(
            f"note: the Space cannot read the private {home.name} yet. In {stage.url}/settings add a secret "
            "named HF_TOKEN, with a token that may only read that model."
        )
    return [home.url, stage.url]


def assemble(folder: Path, upload: Path) -> About:
    """Only what is listed here leaves the machine. The code is this release's, whatever the folder holds."""
    about = gather_about(folder)
    model, tokenizer = read_model_and_tokenizer(folder)
    tokenizer.save_pretrained(upload)
    model.save_pretrained(upload)
    # As they are stored: saved again, the weights would change their hash or their precision.
    for name in (WEIGHTS_FILE, *TOKENIZER_FILES, *CARD_FILES):
        if (folder / name).exists() and (about["training"] or name not in ("curves.png", "recipe.yaml")):
            shutil.copyfile(folder / name, upload / name)
    return about


def finish_card(upload: Path, home: Repository, license: str | None) -> None:
    """Add the edits that were made on the Hub. about.json keeps the card without them, to find them again."""
    card = local = (upload / "README.md").read_text(encoding="utf-8")
    if published := home.fetch("README.md"):
        last = read_about(path).get("card") if (path := home.fetch(ABOUT_FILE)) else None
        card = with_edits(local, last or "", published.read_text(encoding="utf-8", errors="replace"))
    if license:
        card = with_edits(card, "", f"---\nlicense: {json.dumps(license)}\n---\n")
    save_card(upload, card, read_about(upload / ABOUT_FILE) | {"card": local})
