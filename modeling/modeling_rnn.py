"""An LSTM or GRU encoder-decoder (Sutskever et al., 2014), with attention (Bahdanau et al., 2015) or not."""

from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from transformers import EncoderDecoderCache, GenerationMixin
from transformers.utils import ModelOutput

from .configuration_rnn import HubmtRNNConfig
from .layers_dropout import Dropout
from .modeling_seq2seq import Decoded, Seq2SeqModel, embedded_source

INITIAL_RANGE = 0.08
LAYERS = {"lstm": nn.LSTM, "gru": nn.GRU}
CELLS = {"lstm": nn.LSTMCell, "gru": nn.GRUCell}

# For each layer, the hidden state and the LSTM's memory cell, each (batch, width).
# A GRU has no memory cell, and repeats its hidden state there.
State = list[tuple[Tensor, Tensor]]


@dataclass
class Encoded(ModelOutput):
    """All batch-first, which is how `generate` knows to repeat them for each beam."""

    last_hidden_state: Any = None  # (batch, source, width), in the order of the input
    final_state: Any = None  # (batch, layers, 2, width)
    attention_keys: Any = None  # (batch, source, embedding width)


def reverse_real(sequences: Tensor, lengths: Tensor) -> Tensor:
    """(batch, length, ...) with each row's real part backwards, and its padding still at the end."""
    places = torch.arange(sequences.size(1), device=sequences.device)
    mirrored = torch.where(places < lengths[:, None], lengths[:, None] - 1 - places, places)
    return sequences[torch.arange(len(sequences), device=sequences.device)[:, None], mirrored]


class Embedding(nn.Embedding):
    def __init__(self, config: HubmtRNNConfig, size: int) -> None:
        super().__init__(size, config.embedding_width)
        # A tied matrix is also the output layer, which keeps its entries too small to drive a cell.
        self.embed_scale = config.embedding_width**0.5 / 2 if config.tie_word_embeddings else 1.0

    def forward(self, ids: Tensor, sparse: bool = False) -> Tensor:
        return functional.embedding(ids, self.weight, sparse=sparse) * self.embed_scale


class Encoder(nn.Module):
    main_input_name = "input_ids"

    def __init__(self, config: HubmtRNNConfig) -> None:
        super().__init__()
        self.pad_token_id, self.reverse_source = config.pad_token_id, config.reverse_source
        self.embedding = Embedding(config, config.source_vocab_size or config.vocab_size)
        self.dropout = Dropout(config.dropout)
        self.layers = LAYERS[config.cell](
            config.embedding_width,
            config.width // 2 if config.bidirectional else config.width,
            config.encoder_layers,
            batch_first=True,
            bidirectional=config.bidirectional,
            dropout=config.dropout if config.encoder_layers > 1 else 0,
        )
        # The keys belong to the attention, but are made here so that they are made once for a sentence.
        self.attention = (
            None if config.attention == "none" else nn.Linear(config.width, config.embedding_width)
        )

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        **_: Any,
    ) -> Encoded:
        tokens, mask = embedded_source(self, input_ids, attention_mask, inputs_embeds)
        lengths = mask.sum(1)
        embedded = self.dropout(reverse_real(tokens, lengths) if self.reverse_source else tokens)
        if tokens.is_cpu and torch.is_autocast_enabled("cpu"):
            # torch picks the LSTM's kernel by its input's type, and not every CPU has that one in bf16.
            embedded = embedded.to(torch.get_autocast_dtype("cpu"))
        # Packed, the layers stop at each sentence's end, so its state does not depend on its batch.
        packed = pack_padded_sequence(embedded, lengths.cpu(), True, enforce_sorted=False)
        # Autocast runs cuDNN's layers in fp16 even under bf16, where no loss scaling guards the gradients.
        with torch.autocast("cuda", enabled=False) if tokens.is_cuda else nullcontext():
            packed, final = self.layers(packed)
        states, _lengths = pad_packed_sequence(packed, batch_first=True, total_length=tokens.size(1))
        states = reverse_real(states, lengths) if self.reverse_source else states
        # (2, layers * directions, batch, width / directions) -> (batch, layers, 2, width)
        final = torch.stack(final if isinstance(final, tuple) else (final, final))
        final = final.unflatten(1, (self.layers.num_layers, -1)).permute(3, 1, 0, 2, 4).flatten(3)
        return Encoded(states, final, None if self.attention is None else self.attention(states))


class AdditiveAttention(nn.Module):
    """softmax(v' tanh(key + W query)). The query is the previous state with the previous token."""

    def __init__(self, config: HubmtRNNConfig) -> None:
        super().__init__()
        self.query = nn.Linear(config.width + config.embedding_width, config.embedding_width, bias=False)
        self.score = nn.Linear(config.embedding_width, 1, bias=False)

    def forward(self, query: Tensor, encoded: Encoded, mask: Tensor) -> tuple[Tensor, Tensor]:
        """The context (batch, width) and the weights (batch, 1, source)."""
        scores = self.score((encoded.attention_keys + self.query(query)[:, None]).tanh()).mT
        weights = scores.masked_fill(~mask[:, None], -torch.inf).softmax(-1)
        return (weights @ encoded.last_hidden_state)[:, 0], weights


class Decoder(nn.Module):
    """It steps through cells, since attention and its own guesses need the state of the step before."""

    def __init__(self, config: HubmtRNNConfig) -> None:
        super().__init__()
        attends = config.attention != "none"
        inputs = config.embedding_width + config.width * attends
        self.embedding = Embedding(config, config.vocab_size)
        self.dropout = Dropout(config.dropout)
        self.attention = AdditiveAttention(config) if attends else None
        self.layers = nn.ModuleList(
            CELLS[config.cell](config.width if layer else inputs, config.width)
            for layer in range(config.decoder_layers)
        )
        self.readout = None
        if attends or config.tie_word_embeddings:
            mix = nn.Linear(config.width + inputs, config.embedding_width)
            self.readout = nn.Sequential(mix, nn.Tanh(), nn.LayerNorm(config.embedding_width))

    def forward(
        self, token: Tensor, state: State, encoded: Encoded, mask: Tensor
    ) -> tuple[Tensor, State, Tensor | None]:
        """One step on the embedded `token`: the output, the next state and the attention weights."""
        inputs, weights = self.dropout(token), None
        if self.attention is not None:
            context, weights = self.attention(torch.cat([state[-1][0], inputs], -1), encoded, mask)
            inputs = torch.cat([inputs, self.dropout(context)], -1)
        following: State = []
        for cell, before in zip(self.layers, state, strict=True):
            below = self.dropout(following[-1][0]) if following else inputs
            following.append(
                cell(below, before) if isinstance(cell, nn.LSTMCell) else (cell(below, before[0]),) * 2
            )
        output = following[-1][0]
        if self.readout is not None:
            output = self.readout(torch.cat([self.dropout(output), inputs], -1))
        return output, following, weights


class HubmtRNN(Seq2SeqModel, GenerationMixin):
    config_class = HubmtRNNConfig
    config: HubmtRNNConfig

    def __init__(self, config: HubmtRNNConfig) -> None:
        super().__init__(config)
        self.encoder = Encoder(config)
        self.decoder = Decoder(config)
        outputs = config.width if self.decoder.readout is None else config.embedding_width
        self.projection = nn.Linear(outputs, config.vocab_size)
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.LayerNorm):
            nn.init.ones_(module.weight)
            nn.init.zeros_(module.bias)
        else:
            for weight in module.parameters(recurse=False):
                nn.init.uniform_(weight, -INITIAL_RANGE, INITIAL_RANGE)

    def decode(
        self,
        tokens: Tensor,
        encoded: Encoded,
        mask: Tensor,
        cache: EncoderDecoderCache | None,
        keep_weights: bool,
    ) -> Decoded:
        state, weights = self._state_so_far(encoded, cache), []
        outputs: list[Tensor] = []
        for token, forced in zip(tokens.unbind(1), self._draw_forcing(tokens.size(1)), strict=True):
            if not forced:
                with torch.no_grad():  # `max` is three times as quick as `argmax` on a CPU.
                    guesses = self.projection(outputs[-1]).max(-1).indices
                # Or each step would make a gradient of the whole table. The sum with the others' is dense.
                token = self.decoder.embedding(guesses, sparse=True)
            output, state, step_weights = self.decoder(token, state, encoded, mask)
            outputs.append(output)
            weights.append(step_weights)
            if cache is not None:
                # The stock cache holds the two parts of the state as if they were a key and a value. Then
                # `generate` can count and reorder it with no help from code that a release might break.
                for layer, parts in enumerate(state):
                    cache.self_attention_cache.update(*(part[:, None, None] for part in parts), layer)
        attended = keep_weights and self.decoder.attention is not None
        return Decoded(torch.stack(outputs, 1), None, [torch.stack(weights, 2)] if attended else None)

    def _state_so_far(self, encoded: Encoded, cache: EncoderDecoderCache | None) -> State:
        if cache is not None and cache.get_seq_length():
            stored: Any = cache.self_attention_cache.layers
            return [(layer.keys[:, 0, -1], layer.values[:, 0, -1]) for layer in stored]
        # Layers are matched from the top. A decoder's extra ones start from the encoder's first.
        depths = self.config.encoder_layers, self.config.decoder_layers
        layers = [max(0, layer) for layer in range(depths[0] - depths[1], depths[0])]
        return [(encoded.final_state[:, layer, 0], encoded.final_state[:, layer, 1]) for layer in layers]

    def _draw_forcing(self, steps: int) -> list[bool]:
        """For each step, whether the decoder is fed the true token. The first is the start token."""
        if not self.training:
            return [True] * steps
        draws = torch.rand(steps if self.config.forcing_draw == "step" else 1) < self.config.teacher_forcing
        return [True, *draws.expand(steps).tolist()[1:]]


HubmtRNN.register_for_auto_class("AutoModel")
