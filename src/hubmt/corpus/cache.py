"""Keep a corpus's pairs in the cache, in Arrow."""

from collections.abc import Iterable

from hubmt.caching import cached
from hubmt.corpus.store import Corpus, Row, write_shards
from hubmt.text.languages import Pair


def cached_corpus(kind: str, inputs: object, rows: Iterable[Row], languages: Pair) -> Corpus:
    """Store the `rows`. Give a generator, which is never run if these `inputs` have been stored before."""
    return Corpus.stored_in(cached(kind, inputs, lambda folder: write_shards(rows, folder)), languages)
