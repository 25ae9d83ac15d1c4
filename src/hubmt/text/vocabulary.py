"""Text to token ids and back, for the translator. A transformers tokenizer has modes, which threads share."""

from typing import Protocol

from tokenizers import Tokenizer

from hubmt.text.stand_ins import STAND_INS


class Vocabulary(Protocol):
    tokens: list[str]  # By id, on the target's side.

    def encode(self, texts: list[str], side: str = "source") -> list[list[int]]:
        """Give the pieces of each "source" or "target" text, with no special token around them."""

    def decode(self, rows: list[list[int]]) -> list[str]:
        """Give the text of each row, without its special tokens."""

    def normalize(self, text: str) -> str:
        """Give the text as the tokenizer sees it before it is cut into pieces."""

    def source_pieces(self) -> list[str]:
        """Give the text of every piece that a source can have."""


def stand_in_ids(vocabulary: Vocabulary) -> list[int]:
    return [ids[-1] for ids in vocabulary.encode(list(STAND_INS))]


class FastVocabulary:
    """It takes over `tokenizers.Tokenizer`s, which nothing else may go on to use."""

    def __init__(self, target: Tokenizer, source: Tokenizer | None = None) -> None:
        self.sides = {"source": source or target, "target": target}
        for tokenizer in self.sides.values():
            tokenizer.no_padding()
            tokenizer.no_truncation()
            tokenizer.encode_special_tokens = True  # A typed "</s>" is text.
        self.tokens = [target.id_to_token(index) or "" for index in range(target.get_vocab_size())]

    def encode(self, texts: list[str], side: str = "source") -> list[list[int]]:
        tokenizer = self.sides[side]
        if len(texts) < 4:  # Too few to be worth waking the library's threads.
            return [tokenizer.encode(text, add_special_tokens=False).ids for text in texts]
        return [one.ids for one in tokenizer.encode_batch_fast(texts, add_special_tokens=False)]

    def decode(self, rows: list[list[int]]) -> list[str]:
        return self.sides["target"].decode_batch(rows)

    def normalize(self, text: str) -> str:
        normalizer = self.sides["source"].normalizer
        return normalizer.normalize_str(text) if normalizer else text

    def source_pieces(self) -> list[str]:
        source = self.sides["source"]
        return source.decode_batch([[index] for index in range(source.get_vocab_size())])

    def source_template(self) -> str:
        """Say what the tokenizer puts around a source, `$A`. All of hubmt's close it with one token."""
        *before, end = self.sides["source"].encode("").tokens
        return " ".join([*before, "$A", end])
