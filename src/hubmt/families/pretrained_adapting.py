"""Fit a pretrained model's vocabulary to a corpus: add its languages, characters and pieces, or trim it."""

from collections import Counter
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from torch import Tensor

from hubmt.engines.pretrained_vocabulary import vocabulary_of
from hubmt.families import NewText, Tokenizer
from hubmt.families.embeddings import new_rows
from hubmt.families.pretrained_languages import stock_codes, trained_tags
from hubmt.families.pretrained_pieces import Usage, measure_usage, pieces_to_keep, relatives, report_losses
from hubmt.families.pretrained_tokenizer import edit_json, rewrite
from hubmt.families.pretrained_words import NewPiece, new_pieces
from hubmt.messages import count, say
from hubmt.text.languages import SIDES, Languages

TOKEN_KEYS = (
    *("pad_token_id", "bos_token_id", "eos_token_id", "decoder_start_token_id"),
    *("forced_bos_token_id", "forced_eos_token_id"),
)


def adapted_tokenizer(
    name: object, tokenizer: Tokenizer, languages: Languages, text: NewText, size: int | None
) -> Tokenizer:
    """Return a tokenizer that loses nothing of the text, is set to its languages, and has `size` at most."""
    old, scratch = vocabulary_of(tokenizer), TemporaryDirectory()
    tokenizer.save_pretrained(folder := Path(scratch.name))
    prefixes = list(languages.prefixes.values())
    usage = measure_usage(old, text._replace(sentences=lambda side: chain(text.sentences(side), [prefixes])))
    report_losses(name, old, usage, text.sample)
    # Decoding leaves a tag out only if it is special. Marian's are never written.
    ready = old.tokens if hasattr(tokenizer, "spm_source") else tokenizer.all_special_tokens
    tags = [tag for tag in dict.fromkeys(trained_tags(languages)) if tag and tag not in ready]
    kept = {*old.tokens, *usage.characters, *tags}
    if trimming := size is not None and size < len(old.tokens):
        prefix_pieces = {old.tokens[index] for row in old.encode(prefixes) for index in row}
        needed = (
            {old.tokens[index] for index in old.special} | prefix_pieces | {*trained_tags(languages)} - {""}
        )
        merged = tokenizer.is_fast and is_bpe(tokenizer)
        kept = pieces_to_keep(old.tokens, needed, usage, size or 0, merged)
        say(f"The vocabulary is trimmed from {len(old.tokens):,} pieces to {len(kept):,}.")
    if trimming or tags or usage.has_unknown or usage.folded:
        rewrite(folder, old.tokens, kept, tags, usage, {})
    # The model learns the corpus's own spacing, which decoding should then leave alone.
    settings = {"clean_up_tokenization_spaces": False, **stock_codes(languages, tokenizer)}
    if hasattr(tokenizer, "spm_source"):
        codes = ("+".join(dict.fromkeys(side)) for side in zip(*text.languages, strict=True))
        settings |= dict(zip(("source_lang", "target_lang"), codes, strict=True))
    edit_json(folder / "tokenizer_config.json", lambda config: config.update(settings))
    adapted = type(tokenizer).from_pretrained(folder)
    adapted.files_kept_in = scratch  # A slow tokenizer saves by copying its files, so they must stay.
    return adapted


def with_new_pieces(
    tokenizer: Tokenizer, text: NewText, known: Languages, most: int
) -> tuple[Tokenizer, dict[str, NewPiece]]:
    """Give an `adapted_tokenizer` pieces for the words of any language that it cuts into crumbs."""
    old = vocabulary_of(tokenizer)
    if not (pieces := new_pieces(old, text, known, most, is_bpe(tokenizer))):
        return tokenizer, {}
    usage = Usage(Counter(), characters=set(), folded=set(), has_unknown=False)
    rewrite(
        folder := Path(tokenizer.files_kept_in.name), old.tokens, {*old.tokens, *pieces}, [], usage, pieces
    )
    grown = type(tokenizer).from_pretrained(folder)
    grown.files_kept_in = tokenizer.files_kept_in
    before, after = (
        sum(len(row) for side in SIDES for row in one.encode(text.sample[side], side))
        for one in (old, vocabulary_of(grown))
    )
    say(
        f"The tokenizer cuts a new language into crumbs, so it gains {count(len(pieces), 'word piece')} "
        f"(new_pieces). Your pairs take {1 - after / before:.0%} fewer tokens."
    )
    return grown, pieces


def is_bpe(tokenizer: Tokenizer) -> bool:
    """Of the slow tokenizers, M2M-100's is one and Marian's is not."""
    if tokenizer.is_fast:
        return type(tokenizer.backend_tokenizer.model).__name__ == "BPE"
    return not hasattr(tokenizer, "spm_source")


def adapted_weights(
    model: Any, before: Tokenizer, after: Tokenizer, tags: list[str], pieces: dict[str, NewPiece]
) -> dict[str, Any]:
    """Return the model's weights, with a row for each of the new vocabulary's pieces in every table."""
    old, weights, size = vocabulary_of(before), model.state_dict(), model.config.vocab_size
    ids = {token: index for index, token in enumerate(old.tokens[:size])}
    characters = [index for token, index in ids.items() if len(token) == 1]
    tokens = vocabulary_of(after).tokens
    origins = [ids[token] if token in ids else relatives(token, old, ids, tags) for token in tokens]
    places = {token: index for index, token in enumerate(tokens)}

    def grown(table: Tensor) -> Tensor:
        rows = new_rows(table, origins, characters)
        for token in pieces.keys() - ids.keys():  # Last, since a new character may be one of its parts.
            rows[places[token]] = rows[[places[part] for part in pieces[token].parts]].mean(0)
        return rows

    tables = {}
    for name, weight in weights.items():
        if name.endswith(("shared.weight", "embed_tokens.weight", "lm_head.weight")):
            if weight.data_ptr() not in tables:  # A tied one has several names.
                tables[weight.data_ptr()] = grown(weight)
            weights[name] = tables[weight.data_ptr()]
        elif name == "final_logits_bias":
            weights[name] = grown(weight.T).T
    return weights


def renumbered(config: dict[str, Any], old: list[str], new: list[str]) -> dict[str, Any]:
    """Return a config or generation config whose token ids are those of the `new` vocabulary."""
    ids = {token: index for index, token in enumerate(new)}

    def moved(value: Any) -> Any:
        if isinstance(value, list):
            return [one for one in map(moved, value) if one is not None and one != []]
        return None if value is None or value >= len(old) else ids.get(old[value])

    keys = (*TOKEN_KEYS, "bad_words_ids", "suppress_tokens", "begin_suppress_tokens")
    return config | {key: moved(config[key]) for key in keys if key in config}
