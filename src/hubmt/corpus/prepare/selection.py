"""Decide each pair's outcome: the part that it goes to, or the reason that it is dropped."""

from multiprocessing.pool import ThreadPool
from typing import NoReturn

import numpy as np
import pyarrow as pa
from tqdm import tqdm

from hubmt.corpus.prepare.filters import FILTERS, Block, active_filters
from hubmt.corpus.prepare.history import SPLIT, History
from hubmt.corpus.prepare.options import PrepareOptions, Rules
from hubmt.corpus.split import distinct, draw_held_out, first_occurrences, is_in
from hubmt.corpus.store import SIDES, Corpus, text_keys
from hubmt.messages import HubmtError, count, say

PARTS = (*SPLIT, "unused")
REASONS = ("empty", *FILTERS, "excluded", "duplicate", "held_out_source")
CODES = {name: np.uint8(code) for code, name in enumerate([*PARTS, *REASONS])}
TRAIN = CODES["train"]  # Every pair's outcome until it has another.
MOST_HELD_OUT = 2000
MOST_THREADS = 8


def drop_reasons(corpus: Corpus, rules: Rules, excluded: np.ndarray) -> np.ndarray:
    """Return a code from `CODES` for each row. `excluded` are the keys of the sources to keep out."""
    ratio, thresholds = median_ratio(corpus), active_filters(rules)

    def filter_shard(shard: Corpus) -> np.ndarray:
        [pairs] = shard.blocks(*SIDES, "key")
        block = Block(pairs, rules, ratio)
        dropped = {
            "empty": block.characters.min(0) == 0,
            **{reason: FILTERS[reason][1](block, value) for reason, value in thresholds.items()},
            "excluded": is_in(np.asarray(pairs["key"]), excluded),
        }
        return np.select(list(dropped.values()), [CODES[reason] for reason in dropped], TRAIN)

    with ThreadPool(min(MOST_THREADS, pa.cpu_count())) as pool:  # Arrow works without Python's lock.
        filtered = pool.imap(filter_shard, corpus.by_shard())
        outcomes = np.concatenate(
            list(tqdm(filtered, "Filtering", len(corpus.shards), unit="block", delay=3))
        )
    if TRAIN not in outcomes:
        commonest = list(CODES)[np.bincount(outcomes).argmax()]
        raise HubmtError(
            f"no pair passed the filters, and the commonest reason is {commonest}. "
            "Check --filters, any --set and any --exclude."
        )
    return deduplicate(corpus, outcomes, rules.dedupe)


def median_ratio(corpus: Corpus) -> float:
    source, target = corpus.sample(10_000).lengths()
    whole = np.logical_and(source, target)
    return float(np.median(source[whole] / target[whole])) if whole.any() else 1.0


def deduplicate(corpus: Corpus, outcomes: np.ndarray, dedupe: str) -> np.ndarray:
    """Mark repeats among the pairs that passed the filters, so that a bad copy cannot displace a good one."""
    if dedupe != "none":
        passed = corpus.where(outcomes == TRAIN)
        keys = passed.measure("key")
        if dedupe == "pairs":  # The factor keeps a pair apart from its mirror image.
            keys = 3 * keys + passed.measure("target", lambda texts: text_keys(texts.to_pylist()))
        outcomes[outcomes == TRAIN] = np.where(first_occurrences(keys), TRAIN, CODES["duplicate"])
    return outcomes


def earlier_parts(keys: np.ndarray, history: History) -> dict[str, np.ndarray]:
    """Mark the rows whose source has been in each part. One that was ever trained on is never held out.

    `keys` is (spellings, rows): each source's key as it will be written, and then as it was read.
    """
    parts, taken = {}, np.zeros(keys.shape[1], bool)
    for part in SPLIT:
        parts[part] = is_in(keys[0], keys[0][is_in(keys, history[part]).any(0)]) & ~taken
        taken |= parts[part]
    return parts


def usual_size(keys: np.ndarray) -> int:
    sources = len(distinct(keys))
    return min(MOST_HELD_OUT, max(1, sources // 20)) if sources >= 3 else 0


def assign_parts(keys: np.ndarray, earlier: dict[str, np.ndarray], options: PrepareOptions) -> np.ndarray:
    """Share out the pairs that passed. The validation and test pairs do not depend on the training size."""
    parts = np.full(len(keys), TRAIN)
    held = earlier["valid"] | earlier["test"]
    free = np.flatnonzero(~held & ~earlier["train"])
    parts[held] = CODES["held_out_source"]
    lacking, usual, most_new = [], usual_size(keys), usual_size(keys[free])
    for part, size in (("valid", options.valid_size), ("test", options.test_size)):
        rows = np.flatnonzero(earlier[part])
        rows = np.random.default_rng(options.seed).permutation(rows[first_occurrences(keys[rows])])
        if size is None:
            size = max(len(rows), min(usual, len(rows) + most_new))
        parts[rows[:size]], parts[rows[size:]] = CODES[part], CODES["unused"]
        lacking.append(max(0, size - len(rows)))

    sources = len(distinct(keys[free]))
    if sum(lacking) > (sources if earlier["train"].any() else sources - 1):
        refuse_too_few(sum(lacking), sources, was_split=len(free) < len(keys))
    drawn = free[draw_held_out(keys[free], sum(lacking), options.seed)]
    parts[is_in(keys, keys[drawn])] = CODES["held_out_source"]
    parts[drawn[: lacking[0]]], parts[drawn[lacking[0] :]] = CODES["valid"], CODES["test"]

    if options.train_size is not None:
        rest = np.flatnonzero(parts == TRAIN)
        if len(rest) < options.train_size:
            say(f"note: only {len(rest):,} pairs are left to train on, fewer than --train-size.")
        shuffled = np.random.default_rng([options.seed, 1]).permutation(rest)
        trained_first = shuffled[np.argsort(~earlier["train"][shuffled], kind="stable")]
        parts[trained_first[options.train_size :]] = CODES["unused"]
    return parts


def refuse_too_few(wanted: int, free: int, was_split: bool) -> NoReturn:
    if was_split:
        raise HubmtError(
            f"the folder's pairs keep their parts, and only {count(free, 'source')} are new: too few to hold "
            f"out {wanted:,} more and have pairs to train on. Give another --output-dir for a new split."
        )
    raise HubmtError(
        f"only {count(free, 'different source')} passed the filters, too few to hold out {wanted:,} "
        "and train on the rest. Lower --valid-size and --test-size."
    )
