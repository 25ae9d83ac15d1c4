"""A Transformer as a CTranslate2 model, which the same translator runs without torch.

It has no vocabulary shortlist, which costs about 0.2 chrF and makes a translation depend on its batch.
"""

import json
import shutil
from pathlib import Path
from typing import Any

from torch import nn

from hubmt.corpus.overlap import read_sources
from hubmt.files import set_aside, staged, write_text
from hubmt.loading import load
from hubmt.loading.classes import read_model_and_tokenizer
from hubmt.loading.exported import import_ctranslate2
from hubmt.loading.folders import EXPORTED_FILES, read_config, read_generation
from hubmt.loading.records import ExportConfig
from hubmt.messages import HubmtError
from hubmt.modeling.formats import SOURCES_FILE, TOKENIZER_FILES
from hubmt.modeling.layers_positions import LONGEST_WAVE, sinusoids
from hubmt.modeling.modeling_transformer import HubmtTransformer
from hubmt.tokenization.tokenization_lowercase import HubmtLowercaseTokenizer

COPIED = ("generation_config.json", *TOKENIZER_FILES, SOURCES_FILE)


def export(source: Path, folder: Path, quantization: str) -> None:
    engine = import_ctranslate2()
    model, tokenizer = read_model_and_tokenizer(source)
    if not isinstance(model, HubmtTransformer):
        raise HubmtError(f"{source} is an RNN, and CTranslate2 runs only the Transformer. Use it as it is.")
    taken = [name for name in ("config.json", *EXPORTED_FILES, *COPIED) if (folder / name).exists()]
    if taken:
        require_an_export(folder, taken[0])

    spec = describe(model, engine.specs)
    tokens = tokenizer.convert_ids_to_tokens(list(range(len(tokenizer))))
    spec.register_source_vocabulary(tokens)
    spec.register_target_vocabulary(tokens)
    spec.config.bos_token = spec.config.decoder_start_token = tokenizer.bos_token
    spec.config.eos_token = tokenizer.eos_token
    spec.config.unk_token = tokenizer.unk_token or tokenizer.pad_token
    spec.config.layer_norm_epsilon = model.decoder.norm.eps
    spec.validate()
    spec.optimize(quantization=quantization)

    ours = model.config.to_diff_dict()
    del ours["auto_map"], ours["custom_pipelines"]  # They name code, and an export has none.
    ours["export"] = {
        "format": "ctranslate2",
        "quantization": quantization,
        "parameters": model.num_parameters(),
        "tidy": isinstance(tokenizer, HubmtLowercaseTokenizer),
    }
    folder.mkdir(parents=True, exist_ok=True)
    with staged(folder) as staging:
        spec.save(str(staging))
        # The engine reads its own keys from this file, and passes over ours.
        write_text(staging / "config.json", json.dumps(ours | spec.config.to_dict(), indent=2) + "\n")
        if taken and read_generation(folder) != read_generation(source):
            set_aside(folder / "generation_config.json", "has other settings than the model's", copy=True)
        for name in COPIED:
            if (source / name).exists():
                shutil.copyfile(source / name, staging / name)
            else:  # An earlier export's would be another model's.
                (folder / name).unlink(missing_ok=True)


def require_an_export(folder: Path, taken: str) -> None:
    """Only an export that still opens may be replaced."""
    if taken != "config.json" or not isinstance(read_config(folder), ExportConfig):
        raise HubmtError(f"export would overwrite {folder / taken}. Give another --output-dir.")
    try:
        load(folder, device="cpu")
        read_sources(folder)
    except HubmtError as error:
        raise HubmtError(f"{error} To export anew, delete {folder} or give another --output-dir.") from error


def describe(model: Any, specs: Any) -> Any:
    config, rotary = model.config, model.config.positions == "rotary"
    options = {"rotary_dim": 0, "rotary_base": LONGEST_WAVE} if rotary else {}  # 0 is all of a head.
    spec = specs.TransformerSpec(
        specs.TransformerEncoderSpec(config.encoder_layers, config.heads, **options),
        specs.TransformerDecoderSpec(config.decoder_layers, config.heads, **options),
    )
    longest = max(config.max_tokens, model.generation_config.max_length) + 8  # One character can be several.
    added = sinusoids(0, longest, config.width, model.device).numpy()
    for side, ours in ((spec.encoder, model.encoder), (spec.decoder, model.decoder)):
        if hasattr(side, "position_encodings"):  # The engine's encoder adds a table even when it rotates.
            side.position_encodings.encodings = 0 * added if rotary else added
        copy(side.layer_norm, ours.norm)
        for theirs, layer in zip(side.layer, ours.layers, strict=True):
            attention, feed_forward = layer.self_attention, layer.feed_forward
            copy_attention(
                theirs.self_attention, layer.self_norm, attention.query_key_value, attention.output
            )
            if cross := getattr(layer, "cross_attention", None):
                copy_attention(theirs.attention, layer.cross_norm, cross.query, cross.key_value, cross.output)
            copy(theirs.ffn.layer_norm, layer.output_norm)
            copy(theirs.ffn.linear_0, feed_forward.expand)
            copy(theirs.ffn.linear_1, feed_forward.output)
    for table in (spec.encoder.embeddings[0], spec.decoder.embeddings, spec.decoder.projection):
        copy(table, model.projection)
    return spec


def copy_attention(theirs: Any, norm: nn.Module, *linears: nn.Module) -> None:
    for part, ours in zip((theirs.layer_norm, *theirs.linear), (norm, *linears), strict=True):
        copy(part, ours)


def copy(theirs: Any, ours: nn.Module) -> None:
    names = {"weight": "gamma", "bias": "beta"} if isinstance(ours, nn.LayerNorm) else {}
    for name, weight in ours.state_dict().items():
        setattr(theirs, names.get(name, name), weight.numpy())
