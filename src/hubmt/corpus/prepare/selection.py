"""Decide each pair's outcome: the part that it goes to, or the reason that it is dropped."""

from multiprocessing.pool import ThreadPool

import numpy as np
import pyarrow as pa
from tqdm import tqdm

from hubmt.corpus.prepare.filters import FILTERS, Block, active_filters
from hubmt.corpus.prepare.options import PrepareOptions, Rules
from hubmt.corpus.split import draw_held_out, first_occurrences, is_in
from hubmt.corpus.store import SIDES, Corpus, text_keys
from hubmt.messages import HubmtError, say

PARTS = ("train", "valid", "test", "unused")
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
        outcomes = list(tqdm(filtered, "Filtering", len(corpus.shards), unit="block", delay=3))
    return deduplicate(corpus, np.concatenate(outcomes), rules.dedupe)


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


def assign_parts(corpus: Corpus, outcomes: np.ndarray, options: PrepareOptions) -> np.ndarray:
    """Share out the pairs that passed. The validation and test pairs do not depend on the training size."""
    keys = corpus.where(outcomes == TRAIN).measure("key")
    sources = int(np.count_nonzero(np.diff(np.sort(keys)))) + 1
    if len(keys) == 0:
        commonest = list(CODES)[np.bincount(outcomes).argmax()]
        raise HubmtError(
            f"no pair passed the filters, and the commonest reason is {commonest}. "
            "Check --filters, any --set and any --exclude."
        )
    usual = min(MOST_HELD_OUT, max(1, sources // 20)) if sources >= 3 else 0
    valid, test = (usual if size is None else size for size in (options.valid_size, options.test_size))
    held = draw_held_out(keys, valid + test, options.seed)
    parts = np.where(is_in(keys, keys[held]), CODES["held_out_source"], TRAIN)
    parts[held[:valid]], parts[held[valid:]] = CODES["valid"], CODES["test"]
    if options.train_size is not None:
        rest = np.flatnonzero(parts == TRAIN)
        if len(rest) < options.train_size:
            say(f"note: only {len(rest):,} pairs are left to train on, fewer than --train-size.")
        shuffled = np.random.default_rng([options.seed, 1]).permutation(rest)
        parts[shuffled[options.train_size :]] = CODES["unused"]
    outcomes[outcomes == TRAIN] = parts
    return outcomes
