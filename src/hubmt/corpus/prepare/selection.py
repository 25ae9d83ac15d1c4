"""Decide each pair's fate in `hubmt prepare`: the part that it goes to, or the reason that it is dropped."""

from dataclasses import dataclass
from itertools import chain
from multiprocessing.pool import ThreadPool

import numpy as np
import pyarrow as pa
from tqdm import tqdm

from hubmt.corpus.prepare.filters import FILTERS, Block, Rules, active_filters
from hubmt.corpus.split import among, draw_held_out, first_rows
from hubmt.corpus.store import SIDES, Corpus, text_keys
from hubmt.messages import HubmtError, say

PARTS = ("train", "valid", "test", "unused")
REASONS = ("empty", *FILTERS, "excluded", "duplicate", "held_out_source")
CODES = {name: code for code, name in enumerate([*PARTS, *REASONS])}
TRAIN = CODES["train"]  # Every pair's fate until it has another.
MOST_HELD_OUT = 2000
MOST_THREADS = 8


@dataclass(frozen=True)
class Sizes:
    train: int | None = None
    valid: int | None = None
    test: int | None = None


def drop_reasons(corpus: Corpus, rules: Rules, excluded: np.ndarray) -> np.ndarray:
    """A code for each row. `excluded` are the keys of the sources to keep out."""
    ratio, thresholds = usual_ratio(corpus), active_filters(rules)

    def judge(pairs: pa.RecordBatch) -> np.ndarray:
        block = Block(pairs, rules, ratio)
        verdicts = {
            "empty": block.characters.min(0) == 0,
            **{reason: FILTERS[reason][1](block, value) for reason, value in thresholds.items()},
            "excluded": among(np.asarray(pairs["key"]), excluded),
        }
        return np.select(list(verdicts.values()), [CODES[reason] for reason in verdicts], TRAIN).astype(
            np.uint8
        )

    with ThreadPool(min(MOST_THREADS, pa.cpu_count())) as pool:  # Arrow works without Python's lock.
        judged = pool.imap(lambda shard: list(map(judge, shard.blocks(*SIDES, "key"))), corpus.by_shard())
        outcomes = list(
            chain.from_iterable(tqdm(judged, "Filtering", len(corpus.shards), unit="block", delay=3))
        )
    return without_repeats(corpus, np.concatenate(outcomes), rules.dedupe)


def usual_ratio(corpus: Corpus) -> float:
    source, target = corpus.sample(10_000).lengths()
    whole = np.logical_and(source, target)
    return float(np.median(source[whole] / target[whole])) if whole.any() else 1.0


def without_repeats(corpus: Corpus, outcomes: np.ndarray, dedupe: str) -> np.ndarray:
    """The first of each that passed the filters stays, so a bad copy cannot displace a good one."""
    if dedupe != "none":
        passed = corpus.where(outcomes == TRAIN)
        keys = passed.measure("key")
        if dedupe == "pairs":  # The factor keeps a pair apart from its mirror image.
            keys = 3 * keys + passed.measure("target", lambda texts: text_keys(texts.to_pylist()))
        outcomes[outcomes == TRAIN] = np.where(
            first_rows(keys), np.uint8(TRAIN), np.uint8(CODES["duplicate"])
        )
    return outcomes


def assign_parts(corpus: Corpus, outcomes: np.ndarray, sizes: Sizes, seed: int) -> np.ndarray:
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
    valid, test = (usual if size is None else size for size in (sizes.valid, sizes.test))
    held = draw_held_out(keys, valid + test, seed)
    parts = np.where(among(keys, keys[held]), np.uint8(CODES["held_out_source"]), np.uint8(TRAIN))
    parts[held[:valid]], parts[held[valid:]] = CODES["valid"], CODES["test"]
    if sizes.train is not None:
        rest = np.flatnonzero(parts == TRAIN)
        if len(rest) < sizes.train:
            say(f"note: only {len(rest):,} pairs are left to train on, fewer than --train-size.")
        parts[np.random.default_rng([seed, 1]).permutation(rest)[sizes.train :]] = CODES["unused"]
    dealt = outcomes.copy()
    dealt[outcomes == TRAIN] = parts
    return dealt
