"""Carry a user's changes to a generated card over to the next one."""

import re
from difflib import SequenceMatcher
from typing import Any

import yaml
from huggingface_hub.repocard import REGEX_YAML_BLOCK

SCORE = re.compile(r"(BLEU|chrF)\W{1,4}\d")
COMMENT = re.compile(r"(?<!\S)#.*")


def with_edits(new: str, generated: str, edited: str) -> str:
    """`new`, changed as the user changed `generated` into `edited`."""
    if new == generated:
        return edited
    (new_head, new_text), (old_head, old_text), (own_head, own_text) = map(parts, (new, generated, edited))
    try:
        head = yaml.safe_dump(
            merged_metadata(new_head, old_head, own_head), sort_keys=False, allow_unicode=True
        )
        own = [comment for comment in COMMENT.findall(own_head) if comment not in old_head]
        comments = dict.fromkeys([*COMMENT.findall(new_head), *own])
        head += "".join(f"{comment}\n" for comment in comments if comment not in head)
    except (yaml.YAMLError, TypeError, ValueError):  # A slip in it must neither end a run nor be erased.
        head = f"{own_head if is_sound(new_head) else new_head}\n"
    return f"---\n{head}---\n" + "\n".join(merged_lines(new_text, old_text, own_text)) + "\n"


def is_sound(head: str) -> bool:
    try:
        return isinstance(yaml.safe_load(head) or {}, dict)
    except yaml.YAMLError:
        return False


def parts(card: str) -> tuple[str, list[str]]:
    card = card.replace("\r\n", "\n").removeprefix("\ufeff")
    head = REGEX_YAML_BLOCK.search(card)
    text = (card[head.end() :] if head else card).rstrip("\n")
    return head[2] if head else "", text.split("\n") if text else []


def merged_metadata(*heads: str) -> dict[str, Any]:
    new, old, own = (dict(yaml.safe_load(head) or {}) for head in heads)
    own.pop("model-index", None)  # Never the user's: an edited result would outlive its weights.
    theirs = {key for key in own if own[key] != old.get(key) or key not in ("datasets", *new)}
    return new | {key: value for key, value in own.items() if key in theirs}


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
            lines = own[own_start:own_end]
            if any(SCORE.search(old[row]) for row in range(start, end) if row not in same):
                lines = [line for line in lines if not SCORE.search(line)]  # A score that no longer holds.
            # The same addition can arrive from the Hub and from home.
            if not any(lines) or not set(filter(None, lines)) <= set(new) - set(old):
                added[now[start]] += lines
    return [line for before, slot in zip(added, slots, strict=True) for line in (*before, *slot)]
