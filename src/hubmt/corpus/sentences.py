"""Divide the paragraphs of untranslated text into the sentences that a model learns from."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from hubmt.corpus.cache import cached
from hubmt.corpus.store import Corpus, Row, write_shards
from hubmt.languages import base_language
from hubmt.text.sentences import sentence_ends


def in_sentences(text: Corpus) -> Corpus:
    """Give each sentence of the sources a row. The text is for one pair of languages, and has no targets."""
    language = base_language(text.languages[0][0])

    def rows() -> Iterator[Row]:
        for line, paragraph, _ in text.rows():
            for start, end in pairwise([0, *sentence_ends(paragraph, language), len(paragraph)]):
                if sentence := paragraph[start:end].strip():
                    yield line, sentence, ""

    def build(folder: Path) -> None:
        write_shards(rows(), folder)

    return Corpus.stored_in(cached("divided", (text.fingerprint, language), build), text.languages[0])
