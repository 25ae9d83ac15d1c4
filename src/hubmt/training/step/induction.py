"""Start a new Transformer with an induction head (Olsson et al., 2022). A small corpus is slow to teach one.

The decoder looks for the source token that follows the one it has just written, or one with a like embedding.
So it reads the source in order, and can copy a name piece by piece. Rotary positions alone do not give it
that, since they act only within the source and within the target.
"""

from typing import Any

import torch
from torch import nn

from hubmt.modeling.layers_positions import rotations

WAVES = 4  # Only the fastest rotations tell a token from its neighbour.
SHARPNESS = 6.0  # The previous token then gets about fifty times the attention of those beside it.
GAIN = 2.0  # Of the previous token's trace, against a token's own embedding.
MUTED = 0.1  # What is left of that head's regard for the tokens themselves.


@torch.no_grad()
def start_in_order(model: Any) -> None:
    """These are only first weights, which training is free to change."""
    width, heads = model.config.width, model.config.heads
    size = width // heads
    # Each is (size, width). A token is known by what `read` takes of it, which is written along `write`.
    read, write = nn.init.orthogonal_(torch.empty(2 * size, width)).chunk(2)

    # The encoder's first head looks one token back: its key is its query, turned on by one position.
    attention = model.encoder.layers[0].self_attention
    query, key, value = attention.query_key_value.weight.view(3, heads, size, width)[:, 0]
    query_bias, key_bias, _ = attention.query_key_value.bias.view(3, heads, size // 2, 2)[:, 0, :WAVES]
    query *= MUTED
    key *= MUTED
    query_bias[:, 0] = SHARPNESS
    key_bias.copy_(SHARPNESS * rotations(1, 1, size, model.device)[0, :WAVES])
    value.copy_(read * GAIN**0.5)
    attention.output.weight[:, :size] = write.T * GAIN**0.5

    # Every head of the decoder's last layer matches its own token with that trace.
    attention = model.decoder.layers[-1].cross_attention
    attention.query.weight.view(heads, size, width).copy_(read)
    attention.key_value.weight.view(2, heads, size, width)[0].copy_(write)
