"""Describe hubmt's Transformer to CTranslate2."""

from typing import Any

from torch import nn

from hubmt.modeling.layers_positions import LONGEST_WAVE, sinusoids
from hubmt.tokenization.tokenization_lowercase import HubmtLowercaseTokenizer


def convert_own(model: Any, tokenizer: Any, specs: Any) -> tuple[Any, dict[str, Any]]:
    """Return the engine's description of the model, and hubmt's keys for the export's config.json."""
    spec = describe(model, specs)
    spec.config.bos_token = spec.config.decoder_start_token = tokenizer.bos_token
    spec.config.layer_norm_epsilon = model.decoder.norm.eps
    ours = model.config.to_diff_dict()
    del ours["auto_map"], ours["custom_pipelines"]  # They name code, and an export has none.
    return spec, ours | {"export": {"tidy": isinstance(tokenizer, HubmtLowercaseTokenizer)}}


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
