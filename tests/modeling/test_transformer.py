import pytest
import torch
from torch import nn
from torch.nn import functional

from hubmt.modeling.configuration_transformer import HubmtTransformerConfig
from hubmt.modeling.layers_dropout import Dropout
from hubmt.modeling.layers_transformer import AttentionScope, attend
from hubmt.modeling.modeling_transformer import HubmtTransformer
from hubmt.training.recipe.settings import SIZES

SOURCE = torch.tensor([[5, 6, 7, 8, 2], [9, 10, 2, 0, 0]])
TARGET = torch.tensor([[11, 12, 2, 0], [13, 14, 15, 2]])


def random_model(encoder_layers=2, decoder_layers=2, positions="sinusoids"):
    torch.manual_seed(0)
    layers = {"encoder_layers": encoder_layers, "decoder_layers": decoder_layers, "positions": positions}
    model = HubmtTransformer(
        HubmtTransformerConfig(vocab_size=40, width=16, heads=4, feed_forward=24, **layers)
    )
    for weight in model.parameters():  # Biases and norms too, so that none can hide behind 0 or 1.
        nn.init.normal_(weight, std=0.5)
    return model.eval()


def test_the_layers_equal_pytorchs_own_pre_norm_layers():
    model = random_model(1, 1)
    ours = model.encoder.layers[0], model.decoder.layers[0]
    options = {"d_model": 16, "nhead": 4, "dim_feedforward": 24, "norm_first": True, "batch_first": True}
    encoder, decoder = (
        nn.TransformerEncoderLayer(**options).eval(),
        nn.TransformerDecoderLayer(**options).eval(),
    )
    for theirs, layer in zip((encoder, decoder), ours, strict=True):
        attention, fused = theirs.self_attn, layer.self_attention.query_key_value
        attention.in_proj_weight, attention.in_proj_bias = fused.weight, fused.bias
        attention.out_proj, theirs.norm1 = layer.self_attention.output, layer.self_norm
        theirs.linear1, theirs.linear2 = layer.feed_forward.expand, layer.feed_forward.output
    cross, attention = ours[1].cross_attention, decoder.multihead_attn
    attention.in_proj_weight.data = torch.cat([cross.query.weight, cross.key_value.weight])
    attention.in_proj_bias.data = torch.cat([cross.query.bias, cross.key_value.bias])
    attention.out_proj = cross.output
    encoder.norm2, decoder.norm2, decoder.norm3 = ours[0].output_norm, ours[1].cross_norm, ours[1].output_norm

    def embed(ids):
        return model.encoder.positions.added(model.encoder.embedding(ids))

    future = nn.Transformer.generate_square_subsequent_mask(4)
    memory = model.encoder.norm(encoder(embed(SOURCE), src_key_padding_mask=SOURCE == 0))
    states = decoder(embed(TARGET), memory, tgt_mask=future, memory_key_padding_mask=SOURCE == 0)
    expected = model.decoder.norm(states) @ model.encoder.embedding.weight.T
    torch.testing.assert_close(model(SOURCE, decoder_input_ids=TARGET).logits, expected)


@pytest.mark.parametrize("positions", ["rotary", "sinusoids"])
def test_with_rotary_positions_only_distances_count(positions):
    encode, source = random_model(positions=positions).encoder, SOURCE[:1]
    shifted = encode(functional.pad(source, (3, 0)))[0][:, 3:]
    assert torch.allclose(encode(source)[0], shifted, atol=1e-5) == (positions == "rotary")
    assert not torch.allclose(encode(source)[0], encode(source.flip(1))[0].flip(1), atol=1e-2)


def test_rotary_positions_refuse_heads_of_odd_size():
    with pytest.raises(ValueError, match="twice the heads"):
        HubmtTransformerConfig(width=12, heads=4, positions="rotary")


def test_plain_attention_equals_the_fused_kernel_that_gpus_use():
    query, key, value = torch.randn(3, 2, 4, 5, 8, generator=torch.Generator().manual_seed(0))
    mask = (SOURCE != 0)[:, None, None]
    fused = functional.scaled_dot_product_attention(query, key, value, attn_mask=mask)
    torch.testing.assert_close(
        attend(query, key, value, AttentionScope(mask)), fused.transpose(1, 2).flatten(2)
    )


def test_the_base_size_has_the_reference_systems_35_5_million_parameters():
    with torch.device("meta"):
        model = HubmtTransformer(HubmtTransformerConfig(vocab_size=16_000, **SIZES["base"]))
    assert round(model.num_parameters() / 1e6, 1) == 35.5


@pytest.mark.parametrize("rate", [0.1, 0.3, 0.9])
def test_dropout_drops_at_its_rate_in_every_place_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    dropped = Dropout(rate)(torch.ones(40_001, 7))
    assert (dropped == 0).float().mean(0).tolist() == pytest.approx([rate] * 7, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.02)


def test_word_dropout_blanks_whole_tokens_of_the_target_and_only_in_training():
    torch.manual_seed(0)
    model = HubmtTransformer(HubmtTransformerConfig(vocab_size=40, width=16, heads=4, word_dropout=0.25))
    ids = torch.randint(3, 40, (40, 50))
    whole, read = model.train().encoder.embedding(ids), model.decoder.embedding(ids)
    kept = read.any(-1)
    assert whole.any(-1).all()
    assert kept.float().mean() == pytest.approx(0.75, abs=0.04)
    assert torch.equal(read[kept], whole[kept])
    assert torch.equal(model.eval().decoder.embedding(ids), whole)


def test_two_dropout_masks_are_independent_and_follow_the_seed():
    def masks():
        torch.manual_seed(0)
        return torch.stack([Dropout(0.5)(torch.ones(100, 64)).flatten() for _ in range(20)])

    assert (masks().corrcoef() - torch.eye(20)).abs().max() < 0.06
    assert masks().equal(masks())


def test_attention_weights_are_those_of_pytorchs_own_attention():
    model = random_model(1, 1)
    layer, theirs = model.encoder.layers[0], nn.MultiheadAttention(16, 4, batch_first=True)
    fused = layer.self_attention.query_key_value
    theirs.in_proj_weight, theirs.in_proj_bias = fused.weight, fused.bias
    hidden = layer.self_norm(model.encoder.positions.added(model.encoder.embedding(SOURCE)))
    _, expected = theirs(hidden, hidden, hidden, key_padding_mask=SOURCE == 0, average_attn_weights=False)
    output = model(SOURCE, labels=TARGET, output_attentions=True)
    torch.testing.assert_close(output.encoder_attentions, (expected,))
    assert output.decoder_attentions[0].triu(1).sum() == 0
