import pytest
import torch
from torch import nn
from torch.nn import functional
from transformers import DataCollatorForSeq2Seq, Seq2SeqTrainer, Seq2SeqTrainingArguments

import hubmt
from hubmt.modeling.configuration_transformer import HubmtTransformerConfig
from hubmt.modeling.layers import Dropout, attend
from hubmt.modeling.modeling_transformer import CACHE_FIELD, HubmtTransformer
from hubmt.training.recipe import SIZES

SOURCE = torch.tensor([[5, 6, 7, 8, 2], [9, 10, 2, 0, 0]])
TARGET = torch.tensor([[11, 12, 2, 0], [13, 14, 15, 2]])


def random_model(encoder_layers=2, decoder_layers=2):
    torch.manual_seed(0)
    layers = {"encoder_layers": encoder_layers, "decoder_layers": decoder_layers}
    model = HubmtTransformer(
        HubmtTransformerConfig(vocab_size=40, width=16, heads=4, feed_forward=24, **layers)
    )
    for weight in model.parameters():  # Biases and norms too, so that none can hide behind 0 or 1.
        nn.init.normal_(weight, std=0.5)
    return model.eval()


def exact_share(folder, sources, expected):
    translations = hubmt.load(folder).translate(sources)
    return sum(ours == right for ours, right in zip(translations, expected, strict=True)) / len(sources)


def test_it_learns_to_reverse(reverser, toy):
    assert exact_share(reverser, toy.test_sources, map(toy.backwards, toy.test_sources)) >= 0.9


def test_it_learns_to_copy(train, toy, tmp_path):
    corpus = toy.write(tmp_path / "copy", toy.train_sources, toy.train_sources)
    settings = {"dropout": 0, "validate_every": 150, "optimizer": "adamw"}
    folder = train(tmp_path / "run", settings, train=corpus, valid=None, max_steps=450)
    assert exact_share(folder, toy.test_sources, toy.test_sources) >= 0.9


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

    embed, future = model.encoder.embedding, nn.Transformer.generate_square_subsequent_mask(4)
    memory = model.encoder.norm(encoder(embed(SOURCE), src_key_padding_mask=SOURCE == 0))
    states = decoder(embed(TARGET), memory, tgt_mask=future, memory_key_padding_mask=SOURCE == 0)
    expected = model.decoder.norm(states) @ embed.weight.T
    torch.testing.assert_close(model(SOURCE, decoder_input_ids=TARGET).logits, expected)


def test_plain_attention_equals_the_fused_kernel_that_gpus_use():
    query, key, value = torch.randn(3, 2, 4, 5, 8, generator=torch.Generator().manual_seed(0))
    mask = (SOURCE != 0)[:, None, None]
    fused = functional.scaled_dot_product_attention(query, key, value, attn_mask=mask)
    torch.testing.assert_close(attend(query, key, value, mask), fused.transpose(1, 2).flatten(2))


@pytest.mark.parametrize("depths", [(2, 2), (1, 3), (3, 1)])
@pytest.mark.parametrize("search", [{}, {"num_beams": 4}, {"do_sample": True}])
def test_cached_and_uncached_decoding_agree(depths, search):
    model, results = random_model(*depths), []
    for use_cache in (True, False):
        torch.manual_seed(1)
        options = {"max_length": 12, "output_logits": True, "return_dict_in_generate": True} | search
        results.append(model.generate(SOURCE, attention_mask=SOURCE != 0, use_cache=use_cache, **options))
    assert torch.equal(results[0].sequences, results[1].sequences)
    torch.testing.assert_close(results[0].logits, results[1].logits, atol=1e-4, rtol=1e-4)


def test_generation_feeds_the_decoder_one_token_at_a_time():
    model, lengths = random_model(), []
    model.decoder.register_forward_pre_hook(lambda _, inputs: lengths.append(inputs[0].size(1)))
    model.generate(SOURCE, min_length=6, max_length=6)
    assert lengths == [1] * 5


@pytest.mark.parametrize("name", ["cache", "past_key_values"])
def test_the_cache_is_taken_under_its_old_and_its_new_name(name):
    model = random_model()
    cache = model(SOURCE, decoder_input_ids=TARGET[:, :2], use_cache=True)[CACHE_FIELD]
    rest = model(SOURCE, decoder_input_ids=TARGET[:, 2:], **{name: cache}).logits
    torch.testing.assert_close(rest, model(SOURCE, decoder_input_ids=TARGET).logits[:, 2:])


def test_padding_does_not_change_the_logits():
    model = random_model()
    alone = model(SOURCE[1:, :3], labels=TARGET[1:]).logits
    torch.testing.assert_close(model(SOURCE, labels=TARGET).logits[1:], alone)


def test_the_loss_is_the_mean_over_real_tokens_however_padding_is_marked():
    model = random_model()
    output = model(SOURCE, labels=TARGET)
    expected = -output.logits.log_softmax(-1).gather(-1, TARGET[..., None])[TARGET != 0].mean()
    torch.testing.assert_close(output.loss, expected)
    torch.testing.assert_close(model(SOURCE, labels=TARGET.masked_fill(TARGET == 0, -100)).loss, expected)


def test_saving_and_loading_keeps_the_logits_and_the_tying(tmp_path):
    model = random_model()
    model.save_pretrained(tmp_path)
    loaded = HubmtTransformer.from_pretrained(tmp_path)
    assert torch.equal(loaded(SOURCE, labels=TARGET).logits, model(SOURCE, labels=TARGET).logits)
    assert loaded.encoder.embedding.weight is loaded.decoder.embedding.weight is loaded.projection.weight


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


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
def test_seq2seq_trainer_fine_tunes_it(reverser, toy, tmp_path, smoothing):
    translator = hubmt.load(reverser, device="cpu")
    model, tokenizer = translator.model, translator.tokenizer
    copying = [dict(tokenizer(line, text_target=line)) for line in toy.train_sources[:64]]
    options = {"max_steps": 20, "learning_rate": 2e-3, "label_smoothing_factor": smoothing, "use_cpu": True}
    trainer = Seq2SeqTrainer(
        model,
        Seq2SeqTrainingArguments(tmp_path, predict_with_generate=True, report_to=[], **options),
        data_collator=DataCollatorForSeq2Seq(tokenizer, model),
        train_dataset=copying,
        eval_dataset=copying,
        processing_class=tokenizer,
    )
    before = trainer.evaluate()["eval_loss"]
    trainer.train()
    assert trainer.evaluate()["eval_loss"] < 0.7 * before
    trainer.save_model(tmp_path / "tuned")
    assert hubmt.load(tmp_path / "tuned").model.config.training_data[0]["terms"] == "Toy terms"
