"""The Transformer's shape, and what a saved model knows about itself."""

from typing import Any

from transformers import PretrainedConfig

FORMAT_VERSION = 1


class HubmtTransformerConfig(PretrainedConfig):
    """A pre-norm encoder-decoder with one vocabulary for both languages.

    `max_tokens` is the longest sentence, end token included, that the model was set up to read or write.
    `training_data` lists every corpus behind the weights with its terms. It lives here so that it
    survives `save_pretrained` and fine-tuning by other tools.
    """

    model_type = "hubmt-transformer"
    keys_to_ignore_at_inference = ["cache", "past_key_values"]  # noqa: RUF012
    # `generate` sizes its cache by `num_hidden_layers`, and only the decoder has one.
    attribute_map = {  # noqa: RUF012
        "hidden_size": "width",
        "num_attention_heads": "heads",
        "num_hidden_layers": "decoder_layers",
    }

    def __init__(
        self,
        vocab_size: int = 16000,
        width: int = 512,
        heads: int = 8,
        feed_forward: int = 2048,
        encoder_layers: int = 6,
        decoder_layers: int = 2,
        dropout: float = 0.1,
        max_tokens: int = 128,
        source_lang: str | None = None,
        target_lang: str | None = None,
        training_data: list[dict[str, Any]] | None = None,
        format_version: int = FORMAT_VERSION,
        pad_token_id: int = 0,
        bos_token_id: int = 1,
        eos_token_id: int = 2,
        **kwargs: Any,
    ) -> None:
        if width % heads or width % 2:
            raise ValueError(f"width ({width}) must be even and a multiple of heads ({heads}).")
        self.vocab_size = vocab_size
        self.width = width
        self.heads = heads
        self.feed_forward = feed_forward
        self.encoder_layers = encoder_layers
        self.decoder_layers = decoder_layers
        self.dropout = dropout
        self.max_tokens = max_tokens
        self.source_lang = source_lang
        self.target_lang = target_lang
        self.training_data = training_data or []
        self.format_version = format_version
        self.pad_token_id = pad_token_id
        self.bos_token_id = bos_token_id
        self.eos_token_id = eos_token_id
        fixed: dict[str, Any] = {
            "is_encoder_decoder": True,
            "tie_word_embeddings": True,
            "decoder_start_token_id": bos_token_id,
            # `register_for_auto_class` records one Auto class, and the model answers to two.
            "auto_map": {
                "AutoConfig": "configuration_transformer.HubmtTransformerConfig",
                "AutoModel": "modeling_transformer.HubmtTransformer",
                "AutoModelForSeq2SeqLM": "modeling_transformer.HubmtTransformer",
            },
        }
        super().__init__(**kwargs | fixed)


HubmtTransformerConfig.register_for_auto_class()
