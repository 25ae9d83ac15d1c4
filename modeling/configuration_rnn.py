"""The recurrent model's shape, and how it is fed in training."""

from typing import Any

from .configuration_seq2seq import Seq2SeqConfig

CHOICES = {"cell": ("lstm", "gru"), "attention": ("none", "additive"), "forcing_draw": ("step", "batch")}


class HubmtRNNConfig(Seq2SeqConfig):
    """An LSTM or GRU encoder-decoder. `vocab_size` is the target's, and the source's unless that is given.

    In training the decoder is fed the true token with the probability `teacher_forcing`, and otherwise its
    own best guess. `forcing_draw` says whether that is drawn for each step or once for the whole batch.
    """

    model_type = "hubmt-rnn"
    code = "configuration_rnn.HubmtRNNConfig", "modeling_rnn.HubmtRNN"

    def __init__(
        self,
        cell: str = "lstm",
        width: int = 512,
        embedding_width: int = 256,
        encoder_layers: int = 1,
        decoder_layers: int = 1,
        bidirectional: bool = False,
        reverse_source: bool = False,
        attention: str = "none",
        tie_word_embeddings: bool = False,
        dropout: float = 0.1,
        teacher_forcing: float = 1.0,
        forcing_draw: str = "step",
        source_vocab_size: int | None = None,
        **kwargs: Any,
    ) -> None:
        self.cell = cell
        self.width = width
        self.embedding_width = embedding_width
        self.encoder_layers = encoder_layers
        self.decoder_layers = decoder_layers
        self.bidirectional = bidirectional
        self.reverse_source = reverse_source
        self.attention = attention
        self.dropout = dropout
        self.teacher_forcing = teacher_forcing
        self.forcing_draw = forcing_draw
        self.source_vocab_size = source_vocab_size
        for key, choices in CHOICES.items():
            if getattr(self, key) not in choices:
                raise ValueError(f"{key} is {getattr(self, key)!r}, but must be {' or '.join(choices)}.")
        if bidirectional and width % 2:
            raise ValueError(f"width is {width}, but must be even: each direction takes half of it.")
        if tie_word_embeddings and source_vocab_size:
            raise ValueError("tie_word_embeddings needs one vocabulary for both languages.")
        super().__init__(tie_word_embeddings=tie_word_embeddings, **kwargs)

    def describe(self) -> str:
        traits = {
            self.cell.upper(): True,
            f"{self.encoder_layers}+{self.decoder_layers} layers of width {self.width}": True,
            "bidirectional encoder": self.bidirectional,
            "reversed source": self.reverse_source,
            f"{'no' if self.attention == 'none' else self.attention} attention": True,
        }
        return ", ".join(trait for trait, present in traits.items() if present)

    def describe_vocabulary(self) -> str:
        if self.source_vocab_size is None:
            return super().describe_vocabulary()
        return f"vocabularies of {self.source_vocab_size:,} source and {self.vocab_size:,} target words"


HubmtRNNConfig.register_for_auto_class()
