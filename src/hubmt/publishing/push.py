"""A model folder to the Hub in one commit, and its demo to a Space."""

import json
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from hubmt.files import read_text
from hubmt.loading.classes import read_model_and_tokenizer
from hubmt.loading.folders import CARD_FILES, find_model
from hubmt.messages import HubmtError, say
from hubmt.modeling.formats import ABOUT_FILE, RUN_FILES, TOKENIZER_FILES, WEIGHTS_FILE
from hubmt.publishing.about import About, gather_about, read_about
from hubmt.publishing.card import generated_part, save_card, write_card
from hubmt.publishing.edits import is_sound, parts, with_edits
from hubmt.publishing.hub import Repository, check_name
from hubmt.publishing.space import keep_edits, write_space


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
        with Repository(repo_id, "model") as home:
            home.open(private)
            write_merged_card(upload, about, home, license)
            revision = home.commit(upload, "Publish the model with hubmt", replaced=RUN_FILES)
        if space is None:
            return [home.url]
        write_space(demo := Path(scratch, "space"), home.name, revision, about)
        try:
            with Repository(space, "space") as stage:
                stage.open(home.private)
                keep_edits(demo, stage)
                stage.commit(demo, f"Show {home.name} at {revision[:7]}")
        except HubmtError as error:
            raise HubmtError(f"the model is published at {home.url}, but {error}") from None
    if home.private:
        say(
            f"note: the Space cannot read the private {home.name} yet. In {stage.url}/settings add a secret "
            "named HF_TOKEN, with a token that may only read that model."
        )
    return [home.url, stage.url]


def assemble(folder: Path, upload: Path) -> About:
    """Only what is listed here leaves the machine. The code is this release's, whatever the folder holds."""
    if not is_sound(parts(read_text(card := folder / "README.md"))[0]):
        raise HubmtError(f"the metadata at the top of {card} is not valid YAML. Mend it.")
    about = gather_about(folder)
    model, tokenizer = read_model_and_tokenizer(folder)
    tokenizer.save_pretrained(upload)
    model.save_pretrained(upload)
    # As they are stored: saved again, the weights would change their hash or their precision.
    for name in (WEIGHTS_FILE, *TOKENIZER_FILES, *CARD_FILES):
        if (folder / name).exists() and (about["training"] or name not in RUN_FILES):
            shutil.copyfile(folder / name, upload / name)
    return about


def write_merged_card(upload: Path, about: About, home: Repository, license: str | None) -> None:
    """The new card, with the edits made at home and those made on the Hub.

    The Hub's about.json keeps the card as it was `pushed`, without the latter, to find them again.
    """
    path, published, pushed = upload / "README.md", "", ""
    if theirs := home.fetch("README.md"):
        published = home.fetch_text("README.md")
        earlier = read_about(found) if (found := home.fetch(ABOUT_FILE)) else {}
        pushed = earlier.get("pushed") or earlier.get("card") or generated_part(published)
        if path.exists() and path.read_bytes() == theirs.read_bytes():  # The folder came from there.
            path.write_bytes(pushed.encode())
    write_card(upload, about, home.name)
    chosen = f"---\nlicense: {json.dumps(license)}\n---\n" if license else ""
    local = with_edits(path.read_text(encoding="utf-8"), "", chosen)
    card = with_edits(with_edits(local, pushed, published), "", chosen)
    save_card(upload, card, read_about(upload / ABOUT_FILE) | {"pushed": local})
