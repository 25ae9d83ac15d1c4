"""Make another corpus from one that is for a single pair of languages."""

from itertools import pairwise

from hubmt.corpus.cache import cached_corpus
from hubmt.corpus.store import Corpus
from hubmt.languages import base_language
from hubmt.text.accelerators import pair_without_accelerators
from hubmt.text.sentences import sentence_ends

SAMPLE, LEAST_SHARE = 10_000, 0.002  # A corpus with fewer accelerators is spared a pass.


def reversed_corpus(corpus: Corpus) -> Corpus:
    """Return the same pairs with their sides exchanged."""
    rows = ((line, target, source) for line, source, target in corpus.rows())
    return cached_corpus("reversed", corpus.fingerprint, rows, corpus.languages[0][::-1])


def without_accelerators(corpus: Corpus) -> Corpus:
    """Take the accelerators out of labels, as the translator takes them out of what it is given."""
    sample = [(source, target) for _, source, target in corpus.sample(SAMPLE).rows()]
    if sum(pair_without_accelerators(*pair) != pair for pair in sample) <= LEAST_SHARE * len(sample):
        return corpus
    rows = ((line, *pair_without_accelerators(source, target)) for line, source, target in corpus.rows())
    return cached_corpus("unmarked", corpus.fingerprint, rows, corpus.languages[0])


def in_sentences(text: Corpus) -> Corpus:
    """Give each sentence of the sources a row. The text has no targets."""
    language = base_language(text.languages[0][0])
    rows = (
        (line, sentence, "")
        for line, paragraph, _ in text.rows()
        for start, end in pairwise([0, *sentence_ends(paragraph, language), len(paragraph)])
        if (sentence := paragraph[start:end].strip())
    )
    return cached_corpus("divided", (text.fingerprint, language), rows, text.languages[0])
