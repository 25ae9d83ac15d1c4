"""Fit a pretrained model's vocabulary to a corpus: add its languages and characters, and trim on request."""

from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hubmt.engines.pretrained_vocabulary import vocabulary_of
from hubmt.families import NewText, Tokenizer
from hubmt.families.embeddings import new_rows
from hubmt.families.pretrained_languages import stock_codes, trained_tags
from hubmt.families.pretrained_pieces import measure_usage, pieces_to_keep, relatives, report_losses
from hubmt.families.pretrained_tokenizer import edit_json, rewrite
from hubmt.messages import say
from hubmt.text.languages import Languages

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
        merged = tokenizer.is_fast and type(tokenizer.backend_tokenizer.model).__name__ == "BPE"
        kept = pieces_to_keep(old.tokens, needed, usage, size or 0, merged)
        say(f"The vocabulary is trimmed from {len(old.tokens):,} pieces to {len(kept):,}.")
    if trimming or tags or usage.has_unknown or usage.folded:
        rewrite(folder, old.tokens, kept, tags, usage)
    # The model learns the corpus's own spacing, which decoding should then leave alone.
    settings = {"clean_up_tokenization_spaces": False, **stock_codes(languages, tokenizer)}
    if hasattr(tokenizer, "spm_source"):
        codes = ("+".join(dict.fromkeys(side)) for side in zip(*text.languages, strict=True))
        settings |= dict(zip(("source_lang", "target_lang"), codes, strict=True))
    edit_json(folder / "tokenizer_config.json", lambda config: config.update(settings))
    adapted = type(tokenizer).from_pretrained(folder)
    adapted.files_kept_in = scratch  # A slow tokenizer saves by copying its files, so they must stay.
    return adapted


def adapted_weights(model: Any, before: Tokenizer, after: Tokenizer, tags: list[str]) -> dict[str, Any]:
    """Return the model's weights, with a row for each of the new vocabulary's pieces in every table."""
    old, weights, size = vocabulary_of(before), model.state_dict(), model.config.vocab_size
    ids = {token: index for index, token in enumerate(old.tokens[:size])}
    characters = [index for token, index in ids.items() if len(token) == 1]
    origins = [
        ids[token] if token in ids else relatives(token, old, ids, tags)
        for token in vocabulary_of(after).tokens
    ]
    tables = {}
    for name, weight in weights.items():
        if name.endswith(("shared.weight", "embed_tokens.weight", "lm_head.weight")):
            if weight.data_ptr() not in tables:  # A tied one has several names.
                tables[weight.data_ptr()] = new_rows(weight, origins, characters)
            weights[name] = tables[weight.data_ptr()]
        elif name == "final_logits_bias":
            weights[name] = new_rows(weight.T, origins, characters).T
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
