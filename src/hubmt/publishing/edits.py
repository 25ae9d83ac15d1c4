"""Carry a user's changes to a generated card over to the next one."""

from difflib import SequenceMatcher
from typing import Any

import yaml
from huggingface_hub.repocard import REGEX_YAML_BLOCK


def with_edits(new: str, generated: str, edited: str) -> str:
    """`new`, changed as the user changed `generated` into `edited`."""
    if new == generated:
        return edited
    (new_head, new_text), (old_head, old_text), (own_head, own_text) = map(parts, (new, generated, edited))
    try:
        head = yaml.safe_dump(
            merged_metadata(new_head, old_head, own_head), sort_keys=False, allow_unicode=True
        )
    except (yaml.YAMLError, TypeError, ValueError):  # A slip in it must neither end a run nor be erased.
        head = f"{own_head}\n"
    return f"---\n{head}---\n" + "\n".join(merged_lines(new_text, old_text, own_text)) + "\n"


def parts(card: str) -> tuple[str, list[str]]:
    card = card.replace("\r\n", "\n").removeprefix("\ufeff")
    head = REGEX_YAML_BLOCK.search(card)
    text = (card[head.end() :] if head else card).rstrip("\n")
    return head[2] if head else "", text.split("\n") if text else []


def merged_metadata(*heads: str) -> dict[str, Any]:
    new, old, own = (dict(yaml.safe_load(head) or {}) for head in heads)
    # The results are never the user's: an edited one would outlive the weights that earned it.
    changed = {key: value for key, value in own.items() if value != old.get(key) and key != "model-index"}
    return new | changed


def merged_lines(new: list[str], old: list[str], own: list[str]) -> list[str]:
    """A line that the user took out stays out, and one that they added goes after the same line as before."""
    if old and not any(set(old) & set(own)):  # The user has made the whole text their own.
        return own
    now = [len(new)] * (len(old) + 1)  # For each line of `old`, where it or its successor is in `new`.
    same: dict[int, int] = {}
    for change, start, end, new_start, new_end in SequenceMatcher(None, old, new, False).get_opcodes():
        now[start:end] = [min(new_start + at, new_end) for at in range(end - start)]
        if change == "equal":
            same |= zip(range(start, end), range(new_start, new_end), strict=True)
    slots: list[list[str]] = [[line] for line in new] + [[]]
    added: list[list[str]] = [[] for _ in slots]
    for change, start, end, own_start, own_end in SequenceMatcher(None, old, own, False).get_opcodes():
        if change != "equal":
            for row in same.keys() & range(start, end):
                slots[same[row]] = []
            added[now[start]] += own[own_start:own_end]
    return [line for before, slot in zip(added, slots, strict=True) for line in (*before, *slot)]
