"""Take out of an older card what its user never asked to publish.

Those are sentences that were pieced together from the corpus, and the names of the user's files. An
about.json that has been through this says `publishable`.
"""

import json
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from hubmt.hub.card import MODEL_INDEX, plain
from hubmt.modeling.formats import PRETRAINED_FILE, publishable_corpora

NO_EXAMPLE = "Your text."
TELLS_NOTHING = re.compile(r"hf:.*|(train|valid|validation|dev|devtest|test)(\.[a-z]{2,4})?")


def publishable_test_name(name: str, sha256: str) -> str:
    """A test set may lie in the same file as the training pairs, or be named after it."""
    return name if TELLS_NOTHING.fullmatch(name) else f"test set {sha256[:6]}"


def publishable_card(
    card: str, about: dict[str, Any], folder: Path, given_names: Collection[str]
) -> tuple[str, dict[str, Any]]:
    """Clean a card and its about.json. The model's other files in `folder` tell what is private."""
    if not about or about.get("publishable"):
        return card, about
    corpora = (stored(folder / PRETRAINED_FILE) or stored(folder / "config.json")).get("training_data", [])
    holders = *corpora, stored(folder / "run.json")
    sentences = {text for holder in holders for text in holder.get("examples") or ()}
    renamed = zip(corpora, publishable_corpora(corpora, given_names), strict=True)
    names = {old["name"]: new["name"] for old, new in renamed}
    scores = about.get("scores", [])
    tests = {one["test"]: publishable_test_name(one["test"], one["test_sha256"]) for one in scores}

    def cleaned(text: str) -> str:
        for sentence in sentences:
            text = re.sub(rf"(?m)^\| {re.escape(plain(sentence))} \|.*\n", "", text)
            in_code = re.escape(json.dumps(sentence, ensure_ascii=False)[1:])
            text = re.sub(rf'(?<=[" ]){in_code}', f'{NO_EXAMPLE}"', text)
        for old, new in names.items():
            for place in ("| {} |", "For {}, `hubmt prepare`"):
                text = text.replace(place.format(plain(old)), place.format(plain(new)))
        for old, new in tests.items():
            if old != new:
                text = MODEL_INDEX.sub("", text, count=1)
                text = re.sub(rf"(?m)^\*\*{re.escape(plain(old))}(?=\*\*|, )", f"**{new}", text)
        return text

    terms = {f"{old['name']}: {old['terms']}": f"{names[old['name']]}: {old['terms']}" for old in corpora}
    return cleaned(card), {
        **about,
        **{key: cleaned(about[key]) for key in ("card", "pushed") if about.get(key)},
        "examples": [text for text in about.get("examples", []) if text not in sentences],
        "samples": [one for one in about.get("samples", []) if one["source"] not in sentences],
        "scores": [one | {"test": tests[one["test"]]} for one in scores],
        "terms": [terms.get(text, text) for text in about.get("terms", [])],
        "publishable": True,
    }


def stored(path: Path) -> dict[str, Any]:
    """A file that is missing or damaged tells nothing."""
    try:
        return {**json.loads(path.read_bytes())}
    except (OSError, ValueError, TypeError):
        return {}
