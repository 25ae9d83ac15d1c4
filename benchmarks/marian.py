"""Stock `transformers` in the shape of one of our Transformers."""

from typing import Any

from transformers import MarianConfig, MarianMTModel


def marian_like(config: Any, attention: str = "eager") -> MarianMTModel:
    sizes = {"layers": None, "attention_heads": config.heads, "ffn_dim": config.feed_forward}
    shape: dict[str, Any] = {
        f"{side}_{key}": size or getattr(config, f"{side}_layers")
        for side in ("encoder", "decoder")
        for key, size in sizes.items()
    }
    shape |= {key: getattr(config, key) for key in ("vocab_size", "dropout", "pad_token_id", "eos_token_id")}
    shape |= {"decoder_start_token_id": config.bos_token_id, "attn_implementation": attention}
    return MarianMTModel(
        MarianConfig(
            d_model=config.width,
            max_position_embeddings=256,
            activation_function="relu",
            scale_embedding=True,
            forced_eos_token_id=None,
            **shape,
        )
    )
