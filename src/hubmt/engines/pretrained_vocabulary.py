"""The vocabularies of Marian, M2M-100, NLLB, mBART and T5. They give the stock tokenizers' ids and text."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from sentencepiece import SentencePieceProcessor
from tokenizers import Tokenizer

from hubmt.text.vocabulary import FastVocabulary

# The files for the source and the target: Marian's, and M2M-100's.
SENTENCEPIECE_FILES = (("source.spm", "target.spm"), ("sentencepiece.bpe.model",) * 2)
# What transformers takes out under `clean_up_tokenization_spaces`.
LOOSE_SPACES = re.compile(r" (?=[.?!,]|n't|'m|'s|'ve|'re)| (') ")


def cleaned_up(text: str) -> str:
    return LOOSE_SPACES.sub(r"\1", text)


class PretrainedFastVocabulary(FastVocabulary):
    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__(tokenizer)
        ids = tokenizer.get_vocab()
        self.special = {index for index, one in tokenizer.get_added_tokens_decoder().items() if one.special}
        # A unigram model has its special tokens as pieces too, so a typed "de_DE" or "</s>" would find them.
        self._spelt = {
            index: [ids.get(sign, ids["<unk>"]) for sign in self.tokens[index]]
            for index in self.special - {ids["<unk>"]}
        }

    def encode(self, texts: list[str], side: str = "source") -> list[list[int]]:
        rows = super().encode(texts, side)
        return [[piece for index in row for piece in self._spelt.get(index, (index,))] for row in rows]


class SentencePieceVocabulary:
    """SentencePiece cuts the text, and a list of its own numbers the pieces."""

    def __init__(self, source: Any, target: Any, tokens: list[str], special: Collection[str]) -> None:
        self.sides, self.tokens = {"source": source, "target": target}, tokens
        self._ids = {token: index for index, token in enumerate(tokens)}
        self.special = {self._ids[token] for token in special if token in self._ids}

    def encode(self, texts: list[str], side: str = "source") -> list[list[int]]:
        unknown = self._ids["<unk>"]
        rows = (self.sides[side].encode(text, out_type=str) for text in texts)
        return [[self._ids.get(piece, unknown) for piece in row] for row in rows]

    def decode(self, rows: list[list[int]]) -> list[str]:
        size = len(self.tokens)  # A model may have spare rows.
        pieces = ([self.tokens[at] for at in row if at < size and at not in self.special] for row in rows)
        return [self.sides["target"].decode_pieces(row).replace("▁", " ").strip() for row in pieces]

    def normalize(self, text: str) -> str:
        return self.sides["source"].normalize(text).replace("▁", " ")

    def source_pieces(self) -> list[str]:
        return [
            token.replace("▁", " ") for index, token in enumerate(self.tokens) if index not in self.special
        ]


PretrainedVocabulary = PretrainedFastVocabulary | SentencePieceVocabulary


def vocabulary_of(tokenizer: Any) -> PretrainedVocabulary:
    """Make it from a transformers tokenizer."""
    if tokenizer.is_fast:
        return PretrainedFastVocabulary(Tokenizer.from_str(tokenizer.backend_tokenizer.to_str()))
    tags = getattr(tokenizer, "lang_token_to_id", {})  # M2M-100 numbers these after its other tokens.
    by_id = {index: token for token, index in (tokenizer.get_vocab() | tags).items()}
    tokens = [by_id.get(index, "") for index in range(max(by_id) + 1)]
    models = [tokenizer.sp_model] * 2 if tags else [tokenizer.spm_source, tokenizer.spm_target]
    return SentencePieceVocabulary(models[0], models[1], tokens, [*tokenizer.all_special_tokens, *tags])


def read_vocabulary(folder: Path, tokens: list[str], special: Collection[str]) -> PretrainedVocabulary:
    """Make it from the files that such a tokenizer has saved. This loads neither transformers nor torch."""
    if not (folder / "tokenizer.json").exists():
        for names in SENTENCEPIECE_FILES:
            if (folder / names[0]).exists():
                models = [SentencePieceProcessor(model_proto=(folder / name).read_bytes()) for name in names]
                return SentencePieceVocabulary(models[0], models[1], tokens, special)
    return PretrainedFastVocabulary(Tokenizer.from_file(str(folder / "tokenizer.json")))
