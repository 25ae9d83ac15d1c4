"""Give one of hubmt's own vocabularies more languages: their tags, and pieces for their words."""

import json
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

from tokenizers import Tokenizer as Backend
from torch import Tensor

from hubmt.families import NewText, Tokenizer
from hubmt.families.embeddings import new_rows
from hubmt.families.merges import learn_merges
from hubmt.families.own_vocabulary import SPECIAL_TOKENS, word_splitter, wrap
from hubmt.languages import language_name, matching_code, shortest_code
from hubmt.text.languages import Language, Languages, Pair, pair_of
from hubmt.tokenization.tokenization_multilingual import TAG, HubmtMultilingualTokenizer

KEPT_SETTINGS = ("learned_with", "letter_signs", "language_pairs", "src_lang", "tgt_lang")
NOISE = 0.1  # The pieces have different parts, so they need little to set them apart.
TABLES = ("embedding.weight", "projection.weight", "projection.bias")


def tagged_languages(tokenizer: Tokenizer) -> Languages | None:
    """Return the languages of a tokenizer that has several pairs."""
    if not (keys := tokenizer.init_kwargs.get("language_pairs")):
        return None
    pairs = list(map(pair_of, keys))
    sources, targets = (
        {code: Language(shortest_code(code), language_name(code), tag.format(code)) for code in codes}
        for codes, tag in zip(zip(*pairs, strict=True), ("", TAG), strict=True)
    )
    usual = (tokenizer.src_lang, tokenizer.tgt_lang) if tokenizer.tgt_lang else None
    return Languages(sources, targets, "$target $A </s>", "<s> $A </s>", usual=usual, pairs=keys)


def with_tags(tokenizer: Tokenizer, pairs: list[Pair]) -> Tokenizer:
    """Return the tokenizer for a run on these pairs. One pair needs no tag, unless there are tags already."""
    known = tagged_languages(tokenizer)
    if known is None and len(pairs) == 1:
        return tokenizer
    known = known or Languages({}, {}, "", "")
    pairs = [
        (known_code(source, known.sources, pairs), known_code(target, known.targets, pairs))
        for source, target in pairs
    ]
    keys = list(dict.fromkeys([*map(" ".join, pairs), *known.pairs]))
    tags = [TAG.format(target) for _, target in pairs]
    backend = with_pieces(tokenizer.backend_tokenizer, tags, [])
    backend.add_special_tokens(tags)
    source, target = pairs[0] if len(pairs) == 1 else (None, None)
    chosen = {"language_pairs": keys, "src_lang": source, "tgt_lang": target}
    return rebuilt(HubmtMultilingualTokenizer, backend, tokenizer.init_kwargs | chosen)


def known_code(code: str, known: dict[str, Language], pairs: list[Pair]) -> str:
    """Return the model's `de` for the user's `deu`. Two varieties that the run tells apart stay apart."""
    found = matching_code(code, known)
    rivals = [other for other in {*chain(*pairs)} if found and matching_code(other, known) == found]
    return found if found and len(rivals) == 1 else code


def with_new_words(tokenizer: Tokenizer, text: NewText, most: int) -> Tokenizer:
    """Go on learning the BPE where it stopped, on the new text. Every old piece keeps its id."""
    backend = Backend.from_str(tokenizer.backend_tokenizer.to_str())
    backend.encode_special_tokens = True
    signs = "".join(sorted({*text.signs, *tokenizer.init_kwargs.get("letter_signs", "")}))
    backend.pre_tokenizer = word_splitter(signs)
    words = (
        [index for _, index in word]
        for encoding in backend.encode_batch([*chain(*text.sample.values())], add_special_tokens=False)
        for _, word in groupby(zip(encoding.word_ids, encoding.ids, strict=True), itemgetter(0))
    )
    pieces = {index: piece for piece, index in backend.get_vocab().items()}
    merges = [
        ["".join(map(pieces.__getitem__, half)) for half in merge] for merge in learn_merges(words, most)
    ]
    backend = with_pieces(backend, list(map("".join, merges)), merges)
    return rebuilt(type(tokenizer), backend, tokenizer.init_kwargs | {"letter_signs": signs})


def with_pieces(backend: Backend, pieces: list[str], merges: list[list[str]]) -> Backend:
    rules = json.loads(backend.to_str())
    for piece in pieces:
        rules["model"]["vocab"].setdefault(piece, len(rules["model"]["vocab"]))
    rules["model"]["merges"] += merges
    return Backend.from_str(json.dumps(rules))


def rebuilt(kind: type, backend: Backend, settings: dict[str, Any]) -> Tokenizer:
    kept = {key: settings[key] for key in KEPT_SETTINGS if settings.get(key)}
    return wrap(kind, backend, "$A </s>", **SPECIAL_TOKENS, **kept)


def extended_weights(weights: dict[str, Tensor], before: Tokenizer, after: Tokenizer) -> dict[str, Tensor]:
    """Start a new piece from the mean of the old ones that spell it, and a new tag from the old tags."""
    if len(after) == len(before):
        return weights
    old, known = before.backend_tokenizer, tagged_languages(before)
    tags = [old.token_to_id(one.tag) for one in known.targets.values()] if known else []
    added = after.get_added_vocab()
    origins: list[int | list[int]] = [*range(len(before))]
    for piece in after.convert_ids_to_tokens(list(range(len(before), len(after)))):
        origins.append(tags if piece in added else [part.id for part in old.model.tokenize(piece)])
    return weights | {
        name: new_rows(table, origins, list(range(len(before))), NOISE)
        for name, table in weights.items()
        if name.endswith(TABLES)
    }
