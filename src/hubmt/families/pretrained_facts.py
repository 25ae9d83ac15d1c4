"""Work out what hubmt needs to know of a pretrained model, from its config and its tokenizer."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from transformers import AutoConfig, AutoTokenizer, GenerationConfig

from hubmt.engines.pretrained_vocabulary import vocabulary_of
from hubmt.families import Tokenizer
from hubmt.families.pretrained_languages import KINDS, find_languages
from hubmt.text.languages import UNKNOWN
from hubmt.text.orthography import guess_orthography

MOST_TOKENS = 256  # They learned from single sentences, and leave things out of a longer text.


def load_tokenizer(folder: Path, config: Any) -> Tokenizer:
    tokenizer = AutoTokenizer.from_pretrained(folder, config=config, trust_remote_code=False)
    if type(tokenizer).__name__ not in KINDS:
        raise NotImplementedError(f"the tokenizer class {type(tokenizer).__name__}")
    if getattr(tokenizer, "separate_vocabs", False) or not getattr(
        config, "share_encoder_decoder_embeddings", 1
    ):
        raise NotImplementedError("a separate vocabulary for each language")
    return tokenizer


def find_facts(folder: Path, network: dict[str, Any]) -> dict[str, Any]:
    """Work out hubmt.json for a model as it is on the Hub. `network` is its config.json."""
    config = AutoConfig.for_model(**network)
    vocabulary = vocabulary_of(tokenizer := load_tokenizer(folder, config))
    stated = folder / "generation_config.json"  # An older model has these keys in its config.
    generation = GenerationConfig.from_dict(
        json.loads(stated.read_bytes()) if stated.exists() else dict(network)
    )
    languages = find_languages(config, generation, tokenizer)
    source, target = (
        next(iter(known)) if len(known) == 1 and UNKNOWN not in known else None
        for known in (languages.sources, languages.targets)
    )
    # Its vocabulary has pieces of code and of every script, so most signs in a word mark a name.
    orthography = replace(guess_orthography(vocabulary), signs="")
    name, encoder = KINDS[type(tokenizer).__name__].name, config.num_hidden_layers
    decoder = getattr(config, "decoder_layers", None) or config.num_decoder_layers
    return {
        "model_type": config.model_type,
        "architecture": f"{name}, {encoder}+{decoder} layers of width {config.d_model}",
        "source_lang": source,
        "target_lang": target,
        "languages": asdict(languages),
        "training_data": [],
        "max_tokens": min(MOST_TOKENS, getattr(config, "max_position_embeddings", MOST_TOKENS + 1) - 1),
        "stand_ins": False,
        "copies_items": True,
        "orthography": asdict(orthography),
        "width": config.d_model,
        "encoder_layers": encoder,
        "decoder_layers": decoder,
        **token_facts(tokenizer, config.vocab_size),
    }


def token_facts(tokenizer: Tokenizer, size: int) -> dict[str, Any]:
    pad = tokenizer.pad_token_id
    return {
        "vocab_size": size,
        "pad_token_id": pad,
        "bos_token_id": pad,
        "eos_token_id": tokenizer.eos_token_id,
    }
