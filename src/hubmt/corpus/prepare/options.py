"""These options say what `hubmt prepare` is to do: its corpora, its filter rules and its sizes."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from hubmt.corpus.options import CorpusPath, ReadOptions
from hubmt.messages import HubmtError

SWITCHES = {"true": True, "false": False}
DEDUPE = {name: name for name in ("pairs", "sources", "none")}


@dataclass(frozen=True)
class Rules:
    """docs/reference.md explains each rule. A rule that is None or False is off."""

    garbled: bool = False
    music: bool = False
    html: bool = False
    keep_matching_tags: bool = False
    notes: bool = False
    min_words: float | None = None
    max_words: float | None = None
    min_chars: float | None = None
    max_chars: float | None = None
    max_word_ratio: float | None = None
    max_length_ratio: float | None = None
    max_copy_chars: float | None = None
    dedupe: str = "none"


FILTER_SETS = {
    # It counts no words, since Japanese, Khmer or Thai put no spaces between theirs.
    "default": Rules(
        garbled=True,
        html=True,
        keep_matching_tags=True,
        max_chars=1000,
        max_length_ratio=3,
        max_copy_chars=20,
        dedupe="pairs",
    ),
    "subtitles": Rules(
        music=True,
        html=True,
        notes=True,
        min_words=3,
        max_words=80,
        min_chars=10,
        max_chars=400,
        max_word_ratio=3,
        dedupe="sources",
    ),
    "none": Rules(),
}


@dataclass(frozen=True)
class PrepareOptions:
    corpora: Sequence[CorpusPath]
    exclude: Sequence[CorpusPath]
    read: ReadOptions
    rules: Rules
    train_size: int | None
    valid_size: int | None
    test_size: int | None
    seed: int
    write_all: bool
    write_dropped: bool
    unify_spelling: bool = False


def chosen_rules(name: str, settings: dict[str, str | None]) -> Rules:
    if name not in FILTER_SETS:
        raise HubmtError(f"no filter set is named {name!r}. Use {', '.join(FILTER_SETS)}.")
    rules = replace(FILTER_SETS[name], **{key: parse_rule(key, settings[key]) for key in settings})
    for least, most in (("min_words", "max_words"), ("min_chars", "max_chars")):
        if getattr(rules, most) is not None and (getattr(rules, least) or 0) > getattr(rules, most):
            raise HubmtError(f"{least} is above {most}, so no pair could pass. Change one with --set.")
    return rules


def parse_rule(key: str, text: str | None) -> Any:
    off = asdict(Rules())
    if key not in off:
        raise HubmtError(f"--set: no filter rule is named {key!r}. The rules are {', '.join(off)}.")
    if text is None:
        return off[key]
    if off[key] is not None:
        choices = SWITCHES if off[key] is False else DEDUPE
        if text.lower() not in choices:
            raise HubmtError(f"--set: {key} is {text!r}. Use {' or '.join(choices)}.")
        return choices[text.lower()]
    least = 1 if key.endswith("ratio") else 0
    if not text.replace(".", "", 1).isdecimal() or not least <= float(text) < math.inf:
        raise HubmtError(f"--set: {key} is {text!r}. Give a number of {least} or more, or null for no limit.")
    return float(text)
