"""The card's rule (see `hub_card.py`) applied to a whole card, with the YAML at its top."""

import re
from typing import Any

import yaml
from huggingface_hub.repocard import REGEX_YAML_BLOCK

from hubmt.hub.card import updated, updated_text

COMMENT = re.compile(r"(?<!\S)#.*")


def updated_card(found: str, last: str, new: str, **fixed: Any) -> str:
    """Update the card that is `found`. The `fixed` keys get their values whatever the user wrote."""
    heads, texts = zip(*map(head_and_text, (found, last, new)), strict=True)
    head, (own, earlier, fresh) = heads[0], map(parsed, heads)
    if own is not None:  # A slip in the YAML must neither end a run nor be erased.
        if not head and last != new:  # The Hub finds a model by its metadata, so that comes back.
            earlier = None
        earlier, fresh = earlier or {}, fresh or {}
        data = own | {
            key: updated_value(own.get(key), earlier.get(key), fresh.get(key)) for key in (*fresh, "datasets")
        }
        data["model-index"] = fresh.get("model-index")  # An edited result would outlive its weights.
        data = {key: value for key, value in (data | fixed).items() if value is not None}
        comments = updated(*map(COMMENT.findall, heads))
        if data != own or comments != COMMENT.findall(head):
            head = yaml.safe_dump(data, sort_keys=False, allow_unicode=True)
            head = (head + "".join(f"{comment}\n" for comment in comments if comment not in head)).rstrip()
    text = updated_text(*texts)
    return f"---\n{head}\n---{text}" if head else text.lstrip("\n")


def updated_value(found: Any, last: Any, new: Any) -> Any:
    if found != last and all(isinstance(value, list | None) for value in (found, last, new)):
        return updated(found or [], last or [], new or []) or None
    return new if found == last else found


def head_and_text(card: str) -> tuple[str, str]:
    head = REGEX_YAML_BLOCK.search(card := card.removeprefix("\ufeff"))
    return head[2] if head else "", "\n\n" + card[head.end() if head else 0 :].lstrip("\n")


def parsed(head: str) -> dict[str, Any] | None:
    """The result is None if the YAML has a slip in it."""
    try:
        return {**(yaml.safe_load(head) or {})}
    except (yaml.YAMLError, TypeError, ValueError):
        return None
