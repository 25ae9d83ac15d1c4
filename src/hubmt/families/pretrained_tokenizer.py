"""Rewrite a pretrained tokenizer's files with other pieces, so that its stock class reads them.

`add_tokens` is of no use for a character: it would cut the word there, and decoding would add a space.
"""

import json
from base64 import b64decode, b64encode
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import sentencepiece
from sentencepiece import SentencePieceNormalizer
from sentencepiece.sentencepiece_model_pb2 import ModelProto, NormalizerSpec  # type: ignore[attr-defined]

from hubmt.families.pretrained_pieces import Usage
from hubmt.families.pretrained_words import NewPiece

# What names or numbers the old pieces, and is not needed beside the rewritten files.
STALE: tuple[str, ...] = ("added_tokens.json", "special_tokens_map.json")
SENTENCEPIECE = ("source.spm", "target.spm", "sentencepiece.bpe.model", "spiece.model")
SPECIAL: dict[str, Any] = {
    "special": True,
    **dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False),
}
BONUS = 0.001  # A unigram piece scores this much more than its parts, for each join, so that it wins.
Pieces = dict[str, NewPiece]


def rewrite(
    folder: Path, old: list[str], kept: set[str], tags: list[str], usage: Usage, pieces: Pieces
) -> None:
    """Give the saved tokenizer the `kept` pieces, in their old order. The `tags` become special tokens."""
    new = sorted(kept.difference(old))
    if (folder / "tokenizer.json").exists():
        tokens = [token for token in old if token in kept] + new
        edit_json(folder / "tokenizer.json", lambda rules: rewrite_fast(rules, tokens, tags, usage, pieces))
        stale = STALE + SENTENCEPIECE
    else:
        # M2M-100 numbers its tags after vocab.json, and other tools expect Marian's <pad> to come last.
        listed = set(json.loads((folder / "vocab.json").read_bytes()))
        last = [token for at, token in enumerate(old) if token not in listed or (token == "<pad>" and at > 3)]
        tokens = [token for token in old if token in kept and token not in last] + new + last
        numbered = {token: index for index, token in enumerate(tokens) if token in listed or token in new}
        (folder / "vocab.json").write_text(json.dumps(numbered, indent=2))
        for path in filter(Path.exists, (folder / name for name in SENTENCEPIECE)):
            path.write_bytes(rewrite_sentencepiece(path.read_bytes(), set(tokens), usage, pieces))
        stale = STALE
    for name in stale:
        (folder / name).unlink(missing_ok=True)
    edit_json(folder / "tokenizer_config.json", lambda config: rewrite_config(config, tokens, tags))


def edit_json(path: Path, edit: Callable[[dict[str, Any]], object]) -> None:
    edit(content := json.loads(path.read_bytes()))
    path.write_text(json.dumps(content))


def rewrite_config(config: dict[str, Any], tokens: list[str], tags: list[str]) -> None:
    ids = {token: index for index, token in enumerate(tokens)}
    special = [tag for tag in tags if not tag.startswith(">>")]  # Marian's are ordinary pieces.
    added = [
        *config.get("added_tokens_decoder", {}).values(),
        *(SPECIAL | {"content": tag} for tag in special),
    ]
    config["added_tokens_decoder"] = {ids[one["content"]]: one for one in added if one["content"] in ids}
    if special:
        config["extra_special_tokens"] = [*config.get("extra_special_tokens", []), *special]
    if "num_madeup_words" in config:  # M2M-100's spare rows, which the model no longer has.
        config["num_madeup_words"] = 0


def rewrite_fast(
    rules: dict[str, Any], tokens: list[str], tags: list[str], usage: Usage, pieces: Pieces
) -> None:
    model, ids = rules["model"], {token: index for index, token in enumerate(tokens)}
    if model["type"] == "BPE":
        model["vocab"] = ids
        model["merges"] = [pair for pair in model["merges"] if ids.keys() >= {*pair, "".join(pair)}]
        model["merges"] += [[piece.left, piece.right] for piece in pieces.values()]
    else:
        scores = dict(model["vocab"])
        rare = min(scores.values())
        scores |= unigram_scores(scores, pieces)
        model["vocab"] = [[token, scores.get(token, rare)] for token in tokens]
    added = [one for one in rules["added_tokens"] if one["content"] not in tags]
    added += [SPECIAL | {"content": tag} for tag in tags]
    rules["added_tokens"] = [one | {"id": ids[one["content"]]} for one in added if one["content"] in ids]
    for token, entry in rules["post_processor"]["special_tokens"].items():
        entry["ids"] = [ids.get(token, ids["<unk>"])]
    normalizer = rules["normalizer"] or {}
    for step in normalizer.get("normalizers", [normalizer]):
        if table := step.get("precompiled_charsmap"):
            table = without_rules(b64decode(table), frozenset(usage.folded))
            step["precompiled_charsmap"] = b64encode(table).decode()


def unigram_scores(scores: dict[str, float], pieces: Pieces) -> dict[str, float]:
    return {
        token: sum(scores[part] + BONUS for part in piece.parts) - BONUS
        for token, piece in pieces.items()
        if all(part in scores for part in piece.parts)  # Each of Marian's sides has only some.
    }


def rewrite_sentencepiece(content: bytes, tokens: set[str], usage: Usage, pieces: Pieces) -> bytes:
    model = ModelProto.FromString(content)
    for piece in model.pieces:
        if piece.type in (piece.NORMAL, piece.UNUSED):  # A BPE can still merge its way through an unused one.
            piece.type = piece.NORMAL if piece.piece in tokens else piece.UNUSED
    rare = min(piece.score for piece in model.pieces)
    for sign in sorted(usage.characters - {piece.piece for piece in model.pieces}):
        model.pieces.add(piece=sign, score=rare)
    listed = {piece.piece: piece for piece in model.pieces}
    if model.trainer_spec.model_type == model.trainer_spec.BPE:  # There a score is a merge's place in line.
        scores = {token: rare - 1 - place for place, token in enumerate(pieces)}
    else:
        scores = unigram_scores({token: piece.score for token, piece in listed.items()}, pieces)
    for token, score in scores.items():
        (listed.get(token) or model.pieces.add(piece=token)).score = score
    spec = model.normalizer_spec
    spec.precompiled_charsmap = without_rules(spec.precompiled_charsmap, frozenset(usage.folded))
    return model.SerializeToString()


@cache  # It takes a second, and a tokenizer has the table in two files.
def without_rules(table: bytes, signs: frozenset[str]) -> bytes:
    """Make SentencePiece's table of normalisations leave these signs as they are."""
    if not (table and signs):
        return table
    sentencepiece.set_min_log_level(2)
    spec = NormalizerSpec(precompiled_charsmap=table).SerializeToString()
    rules = [
        rule for rule in SentencePieceNormalizer(normalizer_spec=spec).decompile() if rule[0][0] not in signs
    ]
    spec = SentencePieceNormalizer(norm_map=rules).serialized_normalizer_spec()
    return NormalizerSpec.FromString(spec).precompiled_charsmap
