"""These filters mark the pairs that `hubmt prepare` drops. Each tests a block of pairs at once."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hubmt.corpus.prepare.options import Rules
from hubmt.corpus.store import SIDES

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


class Block:
    """A block holds pairs, and the measures that several filters need. Each measure is (side, pair)."""

    def __init__(self, pairs: pa.RecordBatch, rules: Rules, median_ratio: float) -> None:
        self.texts = [pairs[side] for side in SIDES]
        self.rules = rules
        self.characters = self.each(pc.utf8_length)
        self.median_ratio = median_ratio  # Of the source's length to the target's, in this corpus.
        if (rules.min_words, rules.max_words, rules.max_word_ratio) != (None, None, None):
            self.words = self.each(lambda text: pc.list_value_length(pc.utf8_split_whitespace(text)))

    def each(self, measure: Callable[[pa.Array], pa.Array]) -> np.ndarray:
        return np.stack([np.asarray(measure(text)) for text in self.texts])

    def has(self, pattern: str) -> np.ndarray:
        return np.logical_or(*self.each(lambda text: pc.match_substring_regex(text, pattern)))


def ratio_above(lengths: np.ndarray, most: float) -> np.ndarray:
    return lengths.max(0) > most * lengths.min(0)


def length_ratio_above(block: Block, most: float) -> np.ndarray:
    """Compare lengths in units of the wordier language, so that Chinese is no more suspect than German."""
    scales = np.maximum(1, [[1 / block.median_ratio], [block.median_ratio]])
    return ratio_above(block.characters * scales + SLACK_CHARACTERS, most)


def has_html(block: Block, _: bool) -> np.ndarray:
    """Mark pairs with tags. Tags match by name: a translation may move them, and change a link's title."""
    found = block.has(HTML_TAG.pattern)
    if block.rules.keep_matching_tags and found.any():
        texts = (pc.ascii_lower(text.filter(found)).to_pylist() for text in block.texts)
        sides = (map(HTML_TAG.findall, side) for side in texts)
        found[found] = [sorted(source) != sorted(target) for source, target in zip(*sides, strict=True)]
    return found


def is_untranslated(block: Block, most: float) -> np.ndarray:
    """Mark long pairs with identical sides. A name or a number is rightly the same on both."""
    return np.asarray(pc.equal(*block.texts)) & (block.characters[0] > most)


# A pair's reason is the first that fits. Each has the rule that turns it on, and its test.
FILTERS: dict[str, tuple[str, Callable[[Block, Any], np.ndarray]]] = {
    "garbled": ("garbled", lambda block, _: block.has(GARBLED)),
    "music": ("music", lambda block, _: block.has(MUSIC)),
    "html": ("html", has_html),
    "only_a_note": ("notes", lambda block, _: block.has(ONLY_A_NOTE)),
    "too_few_words": ("min_words", lambda block, least: block.words.min(0) < least),
    "too_many_words": ("max_words", lambda block, most: block.words.max(0) > most),
    "too_few_chars": ("min_chars", lambda block, least: block.characters.min(0) < least),
    "too_many_chars": ("max_chars", lambda block, most: block.characters.max(0) > most),
    "word_ratio": ("max_word_ratio", lambda block, most: ratio_above(block.words, most)),
    "untranslated": ("max_copy_chars", is_untranslated),
    "length_ratio": ("max_length_ratio", length_ratio_above),
}


def active_filters(rules: Rules) -> dict[str, float]:
    """Return each drop reason that is turned on, with its threshold."""
    values = {reason: getattr(rules, rule) for reason, (rule, _) in FILTERS.items()}
    return {reason: value for reason, value in values.items() if value is not None and value is not False}
