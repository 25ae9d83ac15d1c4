"""Choose the word pieces that a pretrained vocabulary gains, for a new language that it cuts into crumbs."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import regex

from hubmt.engines.pretrained_vocabulary import PretrainedVocabulary
from hubmt.families import NewText
from hubmt.families.merges import learn_merges
from hubmt.languages import matching_code
from hubmt.text.languages import SIDES, Languages

# Bytes of a word and its space, for each of its tokens. Bytes, as a Chinese sign says more than a letter.
CRUMB_BYTES = 3.0
# The other languages' words stay as they are cut, so no piece is added that they would use more often.
STRAY_USES = 4  # They may have a few of the new language's names.
Word = tuple[int, ...]


class NewPiece(NamedTuple):
    left: str
    right: str
    parts: list[str]  # The old pieces that spell it.


def new_pieces(
    vocabulary: PretrainedVocabulary, text: NewText, known: Languages, most: int, merged: bool
) -> dict[str, NewPiece]:
    """In a `merged` vocabulary, a BPE, a piece can be reached only through its two halves.

    A language that the model has keeps its cut, however fine, since the model has learned it that way.
    """
    crumbs: list[Word] = []
    served: Counter[Word] = Counter()
    for pair, sample in zip(text.languages, text.by_pair or [text.sample], strict=True):
        for side, code in zip(SIDES, pair, strict=True):
            words = list(words_of(vocabulary, vocabulary.encode(sample[side], side), text.signs))
            is_new = not matching_code(code, known.sources | known.targets)
            if is_new and is_in_crumbs(vocabulary, words):
                crumbs += words
            else:
                served.update(words)
    merges = learn_merges(crumbs, most)
    taken = runs_of(served, max((len(left + right) for left, right in merges), default=0))
    pieces: dict[str, NewPiece] = {}
    for halves in merges:
        left, right = ("".join(vocabulary.tokens[index] for index in half) for half in halves)
        reachable = all(
            len(half) == 1 or name in pieces for half, name in zip(halves, (left, right), strict=True)
        )
        if taken[ids := halves[0] + halves[1]] <= STRAY_USES and (reachable or not merged):
            pieces.setdefault(
                left + right, NewPiece(left, right, [vocabulary.tokens[index] for index in ids])
            )
    return pieces


def words_of(vocabulary: PretrainedVocabulary, rows: list[list[int]], signs: str) -> Iterator[Word]:
    """Give the runs of pieces that spell words, without their punctuation and digits."""
    letters = regex.compile(rf"▁?[\p{{L}}\p{{M}}\u200c\u200d{regex.escape(signs)}]*")
    spelling = {index for index in set(chain(*rows)) if letters.fullmatch(vocabulary.tokens[index])}
    for row in rows:
        word: Word = ()
        for index in (*row, -1):
            if word and (index not in spelling or vocabulary.tokens[index].startswith("▁")):
                if vocabulary.tokens[word[-1]] != "▁":
                    yield word
                word = ()
            if index in spelling:
                word += (index,)


def is_in_crumbs(vocabulary: PretrainedVocabulary, words: list[Word]) -> bool:
    pieces = [vocabulary.tokens[index] for word in words for index in word]
    return len("".join(pieces).replace("▁", " ").encode()) < CRUMB_BYTES * len(pieces)


def runs_of(words: Counter[Word], longest: int) -> Counter[Word]:
    runs: Counter[Word] = Counter()
    for word, uses in words.items():
        for start in range(len(word)):
            for end in range(start + 2, min(len(word), start + longest) + 1):
                runs[word[start:end]] += uses
    return runs
