"""A model folder to the Hub in one commit, and its demo to a Space."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from hubmt.files import read_text
from hubmt.loading import LoadedTranslator
from hubmt.loading.configs import read_config
from hubmt.loading.folders import CARD_FILES, find_model
from hubmt.loading.pytorch import open_backend, read_family
from hubmt.messages import HubmtError, say
from hubmt.modeling.formats import ABOUT_FILE, CHECKS_FILE, PRETRAINED_FILE, RUN_FILES, WEIGHTS_FILE
from hubmt.publishing.about import About, gather_about, made_publishable, state_licence
from hubmt.publishing.card import save_card, write_card
from hubmt.publishing.hub import Repository, check_name
from hubmt.publishing.metadata import head_and_text, parsed, updated_card
from hubmt.publishing.space import keep_edits, write_space


def push(
    model: str | os.PathLike[str],
    repo_id: str,
    *,
    space: str | None = None,
    static_space: str | None = None,
    private: bool = False,
    license: str | None = None,
    example: str | Sequence[str] = (),
) -> list[str]:
    """Publish a model, its demo as `space` and its static page as `static_space`. Returns their addresses.

    The arguments are those of `hubmt push`. The model's folder is only read.
    """
    for name in (repo_id, space, static_space):
        if name is not None:
            check_name(name)
    if space and space == static_space:
        raise HubmtError("--space and --static-space are two Spaces. Give each its own name.")
    with TemporaryDirectory() as scratch:
        examples = [example] if isinstance(example, str) else example
        about = assemble(source := find_model(model), upload := Path(scratch, "model"), examples)
        if license:
            state_licence(about, license)
        if static_space:
            from hubmt.publishing.web.page import Page  # Training starts sooner without ONNX.
            from hubmt.publishing.web.space import publish_page

            page = Page(source, about)
        with Repository(repo_id, "model") as home:
            home.open(private)
            pages = []
            if static_space:  # It goes first, so that the card never links to nothing.
                pages.append(publish_page(page, Path(scratch, "page"), static_space, home))
            write_hub_card(upload, about, home, license, *pages)
            revision = home.commit(upload, "Publish the model with hubmt", replaced=(*RUN_FILES, CHECKS_FILE))
        if space is None:
            return [home.url, *pages]
        write_space(
            demo := Path(scratch, "space"), home.name, revision, about, (upload / PRETRAINED_FILE).exists()
        )
        try:
            with Repository(space, "space") as stage:
                stage.open(home.private)
                keep_edits(demo, stage, home.name)
                stage.commit(demo, f"Show {home.name} at {revision[:7]}")
        except HubmtError as error:
            raise HubmtError(f"the model is published at {home.url}, but {error}") from None
    if home.private:
        say(
            f"note: the Space cannot read the private {home.name} yet. In {stage.url}/settings add a secret "
            "named HF_TOKEN, with a token that may only read that model."
        )
    return [home.url, stage.url, *pages]


def assemble(folder: Path, upload: Path, examples: Sequence[str]) -> About:
    """Only what is listed here leaves the machine. The code is this release's, whatever the folder holds."""
    if parsed(head_and_text(read_text(card := folder / "README.md"))[0]) is None:
        raise HubmtError(f"the metadata at the top of {card} is not valid YAML. Fix it.")
    backend = open_backend(folder, family := read_family(folder))
    about = gather_about(folder, LoadedTranslator(backend), examples)
    family.save(backend.model, upload)
    # As they are stored: saved again, the weights would change their hash or their precision.
    for name in (WEIGHTS_FILE, CHECKS_FILE, *family.tokenizer_files, *CARD_FILES):
        if (folder / name).exists() and (about.training or name not in RUN_FILES):
            shutil.copyfile(folder / name, upload / name)
    save_card(upload, made_publishable(read_text(card), folder, read_config(folder))[0], about)
    return about


def write_hub_card(
    upload: Path, about: About, home: Repository, license: str | None, page: str | None = None
) -> None:
    """Update the Hub's card by the usual rule. What hubmt writes there is the card at home, edits and all."""
    path, published, earlier = upload / "README.md", home.fetch_text("README.md"), About()
    if published and (facts := home.fetch(ABOUT_FILE)):
        for name in ("config.json", PRETRAINED_FILE):  # They come to lie beside it.
            home.fetch(name)
        published, earlier = made_publishable(published, facts.parent, read_config(upload))
    last, chosen = earlier.pushed or earlier.card or "", {"license": license} if license else {}
    if published and read_text(path) == published:  # The folder came from there, with the Hub's edits.
        path.write_bytes(last.encode())
    merged = parsed(head_and_text(updated_card(published, last, read_text(path), **chosen))[0])
    state_licence(about, (merged or {}).get("license"))
    about.static_space = page or earlier.static_space
    write_card(upload, about, home.name)
    local = read_text(path)
    about.pushed = updated_card(local, local, local, **chosen)
    save_card(upload, updated_card(published, last, about.pushed, **chosen), about)
