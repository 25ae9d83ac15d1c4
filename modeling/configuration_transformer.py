"""The Transformer's shape."""

from typing import Any

from .configuration_seq2seq import Seq2SeqConfig


class HubmtTransformerConfig(Seq2SeqConfig):
    """A pre-norm encoder-decoder with one vocabulary for both languages."""

    model_type = "hubmt-transformer"
    code = "configuration_transformer.HubmtTransformerConfig", "modeling_transformer.HubmtTransformer"
    attribute_map = Seq2SeqConfig.attribute_map | {"num_attention_heads": "heads"}

    def __init__(
        self,
        width: int = 512,
        heads: int = 8,
        feed_forward: int = 2048,
        encoder_layers: int = 6,
        decoder_layers: int = 2,
        dropout: float = 0.1,
        positions: str = "sinusoids",
        word_dropout: float = 0.0,
        **kwargs: Any,
    ) -> None:
        if width % heads or width % 2:
            raise ValueError(f"width is {width}, but must be even and a multiple of heads ({heads}).")
        if positions not in ("rotary", "sinusoids"):
            raise ValueError(f"positions is {positions!r}, but must be 'rotary' or 'sinusoids'.")
        if positions == "rotary" and width % (2 * heads):
            raise ValueError(
                f"width is {width}, but rotary positions need a multiple of twice the heads ({heads})."
            )
        self.width = width
        self.heads = heads
        self.feed_forward = feed_forward
        self.encoder_layers = encoder_layers
        self.decoder_layers = decoder_layers
        self.dropout = dropout
        self.positions = positions
        self.word_dropout = word_dropout
        kwargs["tie_word_embeddings"] = True
        super().__init__(**kwargs)

    def describe(self) -> str:
        return f"Transformer, {self.encoder_layers}+{self.decoder_layers} layers of width {self.width}"


HubmtTransformerConfig.register_for_auto_class()
