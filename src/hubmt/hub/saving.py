"""What `save_pretrained` adds to the network's files, and what it takes care not to overwrite."""

import json
import re
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from hubmt.hub.card import MODEL_INDEX, updated_text
from hubmt.hub.privacy import publishable_card, stored
from hubmt.modeling.formats import (
    ABOUT_FILE,
    CHECKS_FILE,
    FORMAT_VERSION,
    SOURCES_FILE,
    TOKENIZER_FILES,
    WEIGHTS_FILE,
    weights_hash,
)

Files = dict[str, bytes]
# The parts of a card that describe one set of weights.
MEASURED = re.compile(r"(?ms)\n+## (?:Scores|Samples|Training)$.*?(?=\n+## |\Z)")


def save(folder: Path, save_network: Callable[[], None], config: Any, tokenizer: Files, code: Files) -> bool:
    """Save the model that has this `config`. The result is false if another process writes it."""
    # Whatever will be overwritten is read first, so that a refusal leaves the folder as it was.
    read_card(folder)
    read_json(folder / "generation_config.json")
    if not str(read_json(folder / "config.json").get("model_type", "hubmt-")).startswith("hubmt-"):
        raise ValueError(f"{folder / 'config.json'} is another kind of model's. Save to another folder.")
    replaces_another = has_other_tokenizer(folder, config.vocab_size, tokenizer)
    publishable = publishable_files(folder, config.training_data)
    save_network()
    if not (folder / "config.json").exists():
        return False
    write_files(folder, publishable)
    if replaces_another:
        clear_other_model(folder)
    for name, content in (tokenizer | code).items():
        if name in code or not (folder / name).exists():
            (folder / name).write_bytes(content)
    drop_scores_of_other_weights(folder)
    return True


def publishable_files(folder: Path, training_data: list[dict[str, Any]], origin: Path | None = None) -> Files:
    """Return new contents for the files in which an older release left what `hub_privacy` takes out.

    `origin` has the model that the card was written for, if that is not in `folder`.
    """
    found, names = read_card(folder), [data["name"] for data in training_data]
    cleaned = publishable_card(*found, origin or folder, names)
    files = card_files(*cleaned) if cleaned != found else {}
    if (record := stored(folder / "run.json")).pop("examples", None):
        files["run.json"] = json_bytes(record)
    return files


def json_bytes(content: dict[str, Any]) -> bytes:
    return f"{json.dumps(content, indent=2)}\n".encode()


def write_files(folder: Path, files: Files) -> None:
    for name, content in files.items():
        (folder / name).write_bytes(content)


def read_json(path: Path) -> dict[str, Any]:
    """Read a file that is about to be overwritten. The result is empty if there is none."""
    try:
        content = {**json.loads(path.read_bytes())} if path.exists() else {}
    except (ValueError, TypeError) as error:
        raise ValueError(f"{path} is damaged ({error}). Fix it, or save elsewhere.") from error
    if (version := content.get("format_version", FORMAT_VERSION)) not in range(FORMAT_VERSION + 1):
        raise ValueError(f"{path} has format_version {version!r}, which this code does not read.")
    return content


def read_card(folder: Path) -> tuple[str, dict[str, Any]]:
    """Read a card that hubmt wrote, and its about.json. Any other card is never rewritten."""
    path, about = folder / "README.md", read_json(folder / ABOUT_FILE)
    for key in ("card", "pushed"):
        if not isinstance(about.get(key), str | None):
            raise ValueError(f"{folder / ABOUT_FILE}: {key} must be a text.")
    try:
        return path.read_text(encoding="utf-8") if about and path.exists() else "", about
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not UTF-8. Save it as UTF-8.") from error


def card_files(card: str, about: dict[str, Any]) -> Files:
    return {ABOUT_FILE: json_bytes(about)} | ({"README.md": card.encode()} if card else {})


def has_other_tokenizer(folder: Path, size: int, tokenizer: Files) -> bool:
    """One with this model's vocabulary is no other, and stays: the user may have changed its settings."""
    found = [read_json(folder / name) for name in TOKENIZER_FILES]
    if not all(found):
        return any(found) and bool(tokenizer)
    theirs = vocabulary(*found)
    if tokenizer:
        ours = vocabulary(*(json.loads(tokenizer[name]) for name in TOKENIZER_FILES))
        if len(ours[0]) == size:  # Otherwise the model has been resized for another.
            return theirs != ours
    if len(theirs[0]) != size:
        raise ValueError(
            f"{folder / 'tokenizer.json'} is another model's. Save this model's tokenizer there first."
        )
    return False


def vocabulary(tokenizer: dict[str, Any], config: dict[str, Any]) -> tuple[dict[str, int], Any, Any]:
    """Ids get their meaning from the target's tokens, the source's words and the tokenizer's class."""
    added = {token["content"]: token["id"] for token in tokenizer.get("added_tokens", [])}
    tokens = dict(tokenizer.get("model", {}).get("vocab", {})) | added
    return tokens, config.get("source_words"), config.get("tokenizer_class")


def clear_other_model(folder: Path) -> None:
    """Clear away what belongs to the replaced model. Its checkpoints would be useless without that."""
    kept = folder / "checkpoints"
    for path in filter(
        Path.exists, (folder / name for name in (*TOKENIZER_FILES, SOURCES_FILE, CHECKS_FILE))
    ):
        if kept.is_dir() and not (kept / path.name).exists():
            path.rename(kept / path.name)
            warnings.warn(f"{path} was another model's, and is now in {kept}.", stacklevel=4)
        else:
            path.unlink()
    card, about = read_card(folder)
    if card and card == about.get("card"):  # It has no word of the user's.
        for name in ("README.md", ABOUT_FILE):
            (folder / name).unlink()
    elif card:
        warnings.warn(f"{folder / 'README.md'} still describes another model.", stacklevel=4)


def drop_scores_of_other_weights(folder: Path) -> None:
    """Update the card to one that measures nothing, unless it was written for the folder's weights."""
    card, about = read_card(folder)
    if not card or ((folder / WEIGHTS_FILE).exists() and about.get("weights_sha256") == weights_hash(folder)):
        return
    last = about.get("card") or ""

    def cleared(text: str) -> str:
        return MODEL_INDEX.sub("", updated_text(text, last, MEASURED.sub("", last)), count=1)

    about |= {key: cleared(about[key]) for key in ("card", "pushed") if about.get(key)}
    about |= {"weights_sha256": None, "scores": [], "samples": [], "training": None}
    write_files(folder, card_files(cleared(card), about))
