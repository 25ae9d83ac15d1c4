"""Decide each pair's outcome: the part that it goes to, or the reason that it is dropped."""

from multiprocessing.pool import ThreadPool

import numpy as np
import pyarrow as pa
from tqdm import tqdm

from hubmt.corpus.prepare.filters import FILTERS, Block, active_filters
from hubmt.corpus.prepare.options import PrepareOptions, Rules
from hubmt.corpus.split import distinct, draw_held_out, first_occurrences, is_in
from hubmt.corpus.store import SIDES, Corpus, text_keys
from hubmt.messages import HubmtError, count, say

SPLIT = ("train", "valid", "test")
PARTS = (*SPLIT, "unused")
REASONS = ("empty", *FILTERS, "excluded", "duplicate", "held_out_source")
CODES = {name: np.uint8(code) for code, name in enumerate([*PARTS, *REASONS])}
TRAIN = CODES["train"]  # Every pair's outcome until it has another.
MOST_HELD_OUT = 2000
MOST_THREADS = 8

# For each part of the split, the keys of the sources that a folder has ever had in it. A model may have been
# trained on any earlier version of the folder, and be scored on any later one.
History = dict[str, np.ndarray]


def drop_reasons(corpus: Corpus, rules: Rules, excluded: list[Corpus]) -> np.ndarray:
    """Return a code from `CODES` for each row. The sources of the `excluded` corpora are kept out."""
    excluded_keys = distinct(np.zeros(0, np.uint64), *(rows.measure("key") for rows in excluded))
    ratio, thresholds = median_ratio(corpus), active_filters(rules)

    def filter_shard(shard: Corpus) -> np.ndarray:
        [pairs] = shard.blocks(*SIDES, "key")
        block = Block(pairs, rules, ratio)
        dropped = {
            "empty": block.characters.min(0) == 0,
            **{reason: FILTERS[reason][1](block, value) for reason, value in thresholds.items()},
            "excluded": is_in(np.asarray(pairs["key"]), excluded_keys),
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


def earlier_parts(spellings: np.ndarray, history: History) -> dict[str, np.ndarray]:
    """Mark the rows whose source has been in each part. One that was ever trained on is never held out."""
    keys, parts, taken = spellings[0], {}, np.zeros(spellings.shape[1], bool)
    for part in SPLIT:
        parts[part] = is_in(keys, keys[is_in(spellings, history[part]).any(0)]) & ~taken
        taken |= parts[part]
    if taken.any():
        say("note: pairs that this folder had before stay in their parts. For a new split, use another.")
    return parts


def usual_size(sources: int) -> int:
    return min(MOST_HELD_OUT, max(1, sources // 20)) if sources >= 3 else 0


def assign_parts(spellings: np.ndarray, history: History, options: PrepareOptions) -> np.ndarray:
    """Share out the pairs that passed. The validation and test pairs do not depend on the training size.

    `spellings` is (1 or 2, rows): each source's key as it will be written, and then as it was read.
    """
    keys, earlier = spellings[0], earlier_parts(spellings, history)
    held = earlier["valid"] | earlier["test"]
    is_new = ~held & ~earlier["train"]
    sources, new_sources = len(distinct(keys)), len(distinct(keys[is_new]))
    parts, lacking = np.where(held, CODES["held_out_source"], TRAIN), []
    for part, size in (("valid", options.valid_size), ("test", options.test_size)):
        rows = np.flatnonzero(earlier[part])
        rows = np.random.default_rng(options.seed).permutation(rows[first_occurrences(keys[rows])])
        if size is None:
            size = max(len(rows), min(usual_size(sources), len(rows) + usual_size(new_sources)))
        parts[rows[:size]], parts[rows[size:]] = CODES[part], CODES["unused"]
        lacking.append(max(0, size - len(rows)))

    if sum(lacking) > (new_sources if earlier["train"].any() else new_sources - 1):
        raise HubmtError(
            f"only {count(sources, 'different source')} passed the filters, too few to hold out "
            f"{sum(lacking):,} and train on the rest. Lower --valid-size and --test-size."
            if is_new.all()
            else f"the folder's pairs keep their parts, and {new_sources:,} new ones are too few to hold out "
            f"{sum(lacking):,} more and have pairs to train on. Give another --output-dir for a new split."
        )
    drawn = draw_held_out(keys, is_new, sum(lacking), options.seed)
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
