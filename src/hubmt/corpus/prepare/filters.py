"""The rules by which `hubmt prepare` drops a pair. Each judges a block of pairs at once."""

import dataclasses
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hubmt.corpus.store import SIDES
from hubmt.messages import HubmtError

DEDUPE = ("pairs", "sources", "none")
SWITCHES = {"true": True, "false": False}
SLACK_CHARACTERS = 10  # Added to both lengths before their ratio is taken: short lines vary the most.

MUSIC = "[♪♫]"
HTML_TAG = re.compile(r"<(/?[A-Za-z][A-Za-z0-9]*)(?:\s[^<>]*)?/?>", re.ASCII)
ONLY_A_NOTE = r"^(\[[^\]]*\]|\([^)]*\)|[-‐–—.…\s])+$"
# The replacement character, or UTF-8 as cp1252 shows it: a Latin letter, or two of any script in a row.
LATER_BYTE = r"[\x{80}-\x{BF}€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
GARBLED = (
    r"\x{FFFD}|â€|Ã[\x{80}-\x{9F}\x{A1}-\x{AA}\x{AC}-\x{B8}\x{BA}\x{BC}-\x{BF}Ÿ]"
    f"|([Â-ß]{LATER_BYTE}|[à-ï]{LATER_BYTE}{{2}}){{2}}"
)


@dataclass(frozen=True)
class Rules:
    """docs/prepare.md explains each. A rule that is None or False is off."""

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


class Block:
    """Pairs, and the measures that several rules need. Each measure is (side, pair)."""

    def __init__(self, pairs: pa.RecordBatch, rules: Rules, usual_ratio: float) -> None:
        self.texts = [pairs[side] for side in SIDES]
        self.rules = rules
        self.characters = self.each(pc.utf8_length)
        self.usual_ratio = usual_ratio  # Of the source's length to the target's, in this corpus.
        if (rules.min_words, rules.max_words, rules.max_word_ratio) != (None, None, None):
            self.words = self.each(lambda text: pc.list_value_length(pc.utf8_split_whitespace(text)))

    def each(self, measure: Callable[[pa.Array], pa.Array]) -> np.ndarray:
        return np.stack([np.asarray(measure(text)) for text in self.texts])

    def has(self, pattern: str) -> np.ndarray:
        return np.logical_or(*self.each(lambda text: pc.match_substring_regex(text, pattern)))


def uneven(lengths: np.ndarray, most: float) -> np.ndarray:
    return lengths.max(0) > most * lengths.min(0)


def unusual_lengths(block: Block, most: float) -> np.ndarray:
    """In units of the wordier language, so that English beside Chinese is no more suspect than German."""
    scales = np.maximum(1, [[1 / block.usual_ratio], [block.usual_ratio]])
    return uneven(block.characters * scales + SLACK_CHARACTERS, most)


def tagged(block: Block, _: bool) -> np.ndarray:
    """Tags match by name. A translation may move them, and change attributes such as a link's title."""
    found = block.has(HTML_TAG.pattern)
    if block.rules.keep_matching_tags and found.any():
        sides = (
            map(HTML_TAG.findall, pc.ascii_lower(text.filter(found)).to_pylist()) for text in block.texts
        )
        found[found] = [sorted(source) != sorted(target) for source, target in zip(*sides, strict=True)]
    return found


def copied(block: Block, most: float) -> np.ndarray:
    """A name or a number is rightly the same on both sides. A whole sentence has not been translated."""
    return np.asarray(pc.equal(*block.texts)) & (block.characters[0] > most)


# A pair's reason is the first that fits. Each has the rule that turns it on, and its test.
FILTERS: dict[str, tuple[str, Callable[[Block, Any], np.ndarray]]] = {
    "garbled": ("garbled", lambda block, _: block.has(GARBLED)),
    "music": ("music", lambda block, _: block.has(MUSIC)),
    "html": ("html", tagged),
    "only_a_note": ("notes", lambda block, _: block.has(ONLY_A_NOTE)),
    "too_few_words": ("min_words", lambda block, least: block.words.min(0) < least),
    "too_many_words": ("max_words", lambda block, most: block.words.max(0) > most),
    "too_few_chars": ("min_chars", lambda block, least: block.characters.min(0) < least),
    "too_many_chars": ("max_chars", lambda block, most: block.characters.max(0) > most),
    "word_ratio": ("max_word_ratio", lambda block, most: uneven(block.words, most)),
    "untranslated": ("max_copy_chars", copied),
    "length_ratio": ("max_length_ratio", unusual_lengths),
}


def active_filters(rules: Rules) -> dict[str, Any]:
    """Each reason that is turned on, with its threshold."""
    values = {reason: getattr(rules, rule) for reason, (rule, _) in FILTERS.items()}
    return {reason: value for reason, value in values.items() if value is not None and value is not False}


def chosen_rules(name: str, settings: dict[str, str | None]) -> Rules:
    if name not in FILTER_SETS:
        raise HubmtError(f"no filter set is named {name!r}. Use {', '.join(FILTER_SETS)}.")
    rules = dataclasses.replace(FILTER_SETS[name], **{key: parsed(key, settings[key]) for key in settings})
    for least, most in (("min_words", "max_words"), ("min_chars", "max_chars")):
        if getattr(rules, most) is not None and (getattr(rules, least) or 0) > getattr(rules, most):
            raise HubmtError(f"{least} is above {most}, so no pair could pass. Change one with --set.")
    return rules


def parsed(key: str, text: str | None) -> Any:
    off = dataclasses.asdict(Rules())
    if key not in off:
        raise HubmtError(f"--set: no filter rule is named {key!r}. The rules are {', '.join(off)}.")
    if text is None:
        return off[key]
    if off[key] is not None:
        choices: dict[str, Any] = {**SWITCHES} if off[key] is False else {name: name for name in DEDUPE}
        if text.lower() not in choices:
            raise HubmtError(f"--set: {key} is {text!r}. Use {' or '.join(choices)}.")
        return choices[text.lower()]
    least = 1 if key.endswith("ratio") else 0
    if not text.replace(".", "", 1).isdecimal() or not least <= float(text) < math.inf:
        raise HubmtError(f"--set: {key} is {text!r}. Give a number of {least} or more, or null for no limit.")
    return float(text)
