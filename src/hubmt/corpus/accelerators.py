"""Take the accelerators out of a corpus of labels, as the translator takes them out of what it is given."""

from pathlib import Path

from hubmt.corpus.cache import cached
from hubmt.corpus.store import Corpus, write_shards
from hubmt.text.accelerators import pair_without_accelerators

SAMPLE, LEAST_SHARE = 10_000, 0.002


def without_accelerators(corpus: Corpus) -> Corpus:
    """It is for one pair of languages. A corpus with hardly any accelerators is spared the pass."""
    sample = [(source, target) for _, source, target in corpus.sample(SAMPLE).rows()]
    if sum(pair_without_accelerators(*pair) != pair for pair in sample) <= LEAST_SHARE * len(sample):
        return corpus

    def build(folder: Path) -> None:
        write_shards(((line, *pair_without_accelerators(*pair)) for line, *pair in corpus.rows()), folder)

    return Corpus.stored_in(cached("unmarked", corpus.fingerprint, build), corpus.languages[0])
