"""Merge a `peft` adapter into its base model, once, so that every command gets an ordinary model."""

import json
import shutil
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from hubmt.caching import cached, file_digest, keep_latest
from hubmt.loading.configs import VOCABULARY_FILES, hub_id_of, read_config_json, read_facts
from hubmt.loading.records import AdapterConfig, read_json
from hubmt.messages import HubmtError, say
from hubmt.modeling.formats import (
    CHECKS_FILE,
    MODEL_FILES,
    PRETRAINED_FILE,
    PRETRAINED_TOKENIZER_FILES,
    SOURCES_FILE,
)

ADAPTER_CONFIG, ADAPTER_WEIGHTS = "adapter_config.json", ("adapter_model.safetensors", "adapter_model.bin")
ADAPTER_FILES = (ADAPTER_CONFIG, *ADAPTER_WEIGHTS, *PRETRAINED_TOKENIZER_FILES)
TABLES = ("shared", "embed_tokens", "lm_head", "embedding", "projection")
KEPT_MERGES = 12
TOLERANCE = 1e-3  # Of the largest logit. Rounding stays far below it.


def merged_folder(
    adapter: Path, locate: Callable[[str, str | None], Path], weight_files: Callable[[Path], list[Path]]
) -> Path:
    """Return the cache's folder with the merged model. `locate` finds the base, by its name and revision."""
    name, config = hub_id_of(adapter) or adapter, read_json(adapter / ADAPTER_CONFIG, lambda _: AdapterConfig)
    if weight_files(adapter):
        raise HubmtError(
            f"{name} holds both a model and an adapter, which may be merged into it already. "
            "Move the adapter's files to a folder of their own, and give the one that you mean."
        )
    if not any((adapter / file).exists() for file in ADAPTER_WEIGHTS):
        raise HubmtError(f"{name} lacks {ADAPTER_WEIGHTS[0]}. Copy the adapter's whole folder.")
    try:
        read_config_json(base := locate(config["base_model_name_or_path"] or "", config.get("revision")))
    except HubmtError as error:
        raise HubmtError(
            f"{name} is an adapter, and needs the model that base_model_name_or_path names in its "
            f"{ADAPTER_CONFIG}, but {error}"
        ) from error
    records = *MODEL_FILES, *PRETRAINED_TOKENIZER_FILES, PRETRAINED_FILE, CHECKS_FILE, "README.md"
    files = [
        *(adapter / file for file in ADAPTER_FILES),
        *(base / file for file in records),
        *weight_files(base),
    ]
    content = [(file.name, file_digest(file)) for file in files if file.exists()]
    keep_latest(entry := cached("merged", content, partial(merge, name, adapter, base)), KEPT_MERGES)
    return entry


def merge(name: object, adapter: Path, base: Path, folder: Path) -> None:
    from hubmt.families.own import OWN  # These need torch.
    from hubmt.loading.pytorch import open_backend, read_family, read_tokenizer

    say(f"Merging the adapter {name} into {hub_id_of(base) or base}. This is done once.")
    backend = open_backend(base, family := read_family(base))
    has_tokenizer = any((adapter / file).exists() for file in VOCABULARY_FILES)
    tokenizer = read_tokenizer(adapter, family) if has_tokenizer else backend.tokenizer
    tied = backend.model.config.tie_word_embeddings
    try:
        with warnings.catch_warnings(action="ignore"):  # The checks here say what matters of them.
            needed = len(tokenizer) if len(tokenizer) > len(backend.tokenizer) else 0
            adapted = with_adapter(backend.model, adapter, needed)
            expected = probe(adapted.get_base_model())
            model = adapted.merge_and_unload()
        model.config.tie_word_embeddings = tied  # Or the encoder and the decoder would lose their table.
        model.generation_config.__dict__.pop("confidence_weights", None)  # They were fitted to the base.
        model.save_pretrained(folder, max_shard_size="1000GB")
        tokenizer.save_pretrained(folder)
        if family is not OWN:
            write_facts(folder, base, tokenizer)
        require_same(folder, expected, may_untie=family is not OWN)
    except OSError:
        raise
    except Exception as error:  # Each of the libraries underneath has its own kinds.
        cause = " ".join(str(error).split()[:40]).rstrip(".")
        raise HubmtError(
            f"the adapter {name} cannot be merged into {hub_id_of(base) or base}: {cause}. "
            "Give a LoRA adapter that was trained on that model."
        ) from error
    for file in (CHECKS_FILE, SOURCES_FILE):
        if (base / file).exists():
            shutil.copyfile(base / file, folder / file)


def with_adapter(model: Any, adapter: Path, tokens: int) -> Any:
    """Return the `peft` model. Its tables grow to the size of the adapter's, or else to hold the `tokens`."""
    import peft

    config: Any = peft.PeftConfig.from_pretrained(str(adapter))
    if config.is_prompt_learning:
        raise ValueError("it learned a prompt, and no change to the weights")
    sizes = [
        len(weight)
        for key, weight in peft.load_peft_weights(str(adapter), "cpu").items()
        if key.replace(".base_layer", "").removesuffix(".weight").endswith(TABLES)
    ]
    if (size := max(sizes or [tokens, model.config.vocab_size])) != (old := model.config.vocab_size):
        model.resize_token_embeddings(size, mean_resizing=False)
        for table in (model.get_input_embeddings(), model.get_output_embeddings()):
            table.weight.data[old:] = float("nan")  # So it shows if the adapter has no such rows.
    adapted = peft.PeftModel(model, config)
    report = adapted.load_adapter(str(adapter), "default", torch_device="cpu")
    if unmatched := [*report.missing_keys, *report.unexpected_keys]:
        raise ValueError(f"the two disagree about {min(unmatched)}")
    return adapted.eval()


def probe(model: Any) -> Any:
    """Return the logits for tokens from all over the vocabulary, which end with its newest."""
    import torch

    ids = torch.linspace(4, model.get_input_embeddings().weight.size(0) - 1, 32).long()[None]
    with torch.no_grad():
        logits = model(input_ids=ids, decoder_input_ids=ids % model.config.vocab_size, use_cache=False).logits
    if logits.isnan().any():
        raise ValueError("it lacks the embeddings of its new tokens, or its weights are not finite")
    return logits


def require_same(folder: Path, expected: Any, may_untie: bool) -> None:
    """Only a stock model may have its output layer apart from the table that it was tied to."""
    from hubmt.loading.pytorch import open_backend

    model = open_backend(folder).model
    table, output = model.get_input_embeddings().weight, model.get_output_embeddings().weight
    untied = model.config.tie_word_embeddings and table is not output
    if (untied and not may_untie) or (probe(model) - expected).abs().max() > TOLERANCE * expected.abs().max():
        raise ValueError("merged, it gives other results, as when it changes one of two tied tables")


def write_facts(folder: Path, base: Path, tokenizer: Any) -> None:
    """The languages are those of the adapter's tokenizer, unless hubmt has noted the base's."""
    from hubmt.families.pretrained_facts import token_facts

    facts, network = read_facts(base, read_config_json(base)), read_config_json(folder)
    if not (base / PRETRAINED_FILE).exists():
        facts = read_facts(folder, network) | {"base_model": facts["base_model"]}
    (folder / PRETRAINED_FILE).write_text(json.dumps(facts | token_facts(tokenizer, network["vocab_size"])))
