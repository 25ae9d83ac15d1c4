"""What every architecture must do. `ARCHITECTURES` in conftest.py lists them."""

import random
from copy import deepcopy
from dataclasses import asdict
from itertools import product

import peft
import pytest
import torch
from processes import Python
from torch import nn
from transformers import DataCollatorForSeq2Seq, Seq2SeqTrainer, Seq2SeqTrainingArguments

import hubmt
from hubmt.families.own import ARCHITECTURES, build
from hubmt.modeling.modeling_seq2seq import CACHE_FIELD
from hubmt.training.recipe.settings import Recipe

SOURCE = torch.tensor([[5, 6, 7, 8, 2], [9, 10, 2, 0, 0]])
TARGET = torch.tensor([[11, 12, 2, 0], [13, 14, 15, 2]])


@pytest.fixture
def random_model(architecture):
    def make(encoder_layers=2, decoder_layers=2):
        torch.manual_seed(0)
        shape = {"width": 16, "encoder_layers": encoder_layers, "decoder_layers": decoder_layers}
        model = build(asdict(Recipe(**architecture.settings | shape)), vocab_size=40)
        for weight in model.parameters():  # Biases and norms too, so that none can hide behind 0 or 1.
            nn.init.normal_(weight, std=0.3)
        return model.eval()

    return make


def exact_share(folder, sources, expected):
    translations = hubmt.load(folder).translate(sources)
    return sum(ours == right for ours, right in zip(translations, expected, strict=True)) / len(sources)


def test_no_architecture_is_left_out_of_these_tests(architecture_names):
    assert architecture_names == set(ARCHITECTURES)


@pytest.mark.parametrize("order", [-1, 1], ids=["reverse", "copy"])
def test_it_learns_to_reverse_and_to_copy(architecture, train, toy, tmp_path, order):
    sources = list(map(" ".join, product(["ant", "bee", "cat", "dog", "eel"], repeat=3)))
    random.Random(0).shuffle(sources)
    targets = [" ".join(source.split()[::order]) for source in sources]
    corpora = {
        name: toy.write(tmp_path / name, sources[rows] * repeats, targets[rows] * repeats)
        for name, rows, repeats in (("train", slice(10, None), 10), ("valid", slice(2), 1))
    }
    settings = architecture.settings | {"dropout": 0, "validate_every": 999, "batch_tokens": 128}
    settings |= {} if "tokenizer" in settings else {"augment": 0}
    if "architecture" in settings:  # At the picked rate, an RNN stays long on a plateau.
        settings |= {"learning_rate": 0.03, "warmup_steps": 5, "weight_decay": 0}
    folder = train(tmp_path / "run", settings, max_steps=120, **corpora)
    assert exact_share(folder, sources, targets) >= 0.9
    assert exact_share(folder, sources[:10], targets[:10]) >= 0.8  # It has not seen these.


@pytest.mark.parametrize("depths", [(2, 2), (1, 3), (3, 1)])
@pytest.mark.parametrize("search", [{}, {"num_beams": 4}, {"do_sample": True}])
def test_cached_and_uncached_decoding_agree(random_model, depths, search):
    model, results = random_model(*depths), []
    for use_cache in (True, False):
        torch.manual_seed(1)
        options = {"max_length": 12, "output_logits": True, "return_dict_in_generate": True} | search
        results.append(model.generate(SOURCE, attention_mask=SOURCE != 0, use_cache=use_cache, **options))
    assert torch.equal(results[0].sequences, results[1].sequences)
    torch.testing.assert_close(results[0].logits, results[1].logits, atol=1e-4, rtol=1e-4)


def test_generation_feeds_the_decoder_one_token_at_a_time(random_model):
    model, lengths = random_model(), []
    model.decoder.embedding.register_forward_pre_hook(lambda _, inputs: lengths.append(inputs[0].size(1)))
    model.generate(SOURCE, min_length=6, max_length=6)
    assert lengths == [1] * 5


@pytest.mark.parametrize("name", ["cache", "past_key_values"])
def test_the_cache_is_taken_under_its_old_and_its_new_name(random_model, name):
    model = random_model()
    cache = model(SOURCE, decoder_input_ids=TARGET[:, :2], use_cache=True)[CACHE_FIELD]
    rest = model(SOURCE, decoder_input_ids=TARGET[:, 2:], **{name: cache}).logits
    torch.testing.assert_close(rest, model(SOURCE, decoder_input_ids=TARGET).logits[:, 2:])


def test_padding_does_not_change_the_logits(random_model):
    model = random_model()
    alone = model(SOURCE[1:, :3], labels=TARGET[1:]).logits
    torch.testing.assert_close(model(SOURCE, labels=TARGET).logits[1:], alone)


def test_the_loss_is_the_mean_over_real_tokens_however_padding_is_marked(random_model):
    model = random_model()
    output = model(SOURCE, labels=TARGET)
    expected = -output.logits.log_softmax(-1).gather(-1, TARGET[..., None])[TARGET != 0].mean()
    torch.testing.assert_close(output.loss, expected)
    torch.testing.assert_close(model(SOURCE, labels=TARGET.masked_fill(TARGET == 0, -100)).loss, expected)


@pytest.mark.parametrize("beams", [1, 5])
def test_batch_size_changes_no_translation(architecture, toy, beams):
    translator, sources = hubmt.load(architecture.folder()), [*toy.test_sources[:12], "an unseen line " * 2]
    assert translator.translate(sources, beams) == translator.translate(sources, beams, batch_size=1)


def test_saving_and_loading_keeps_the_logits_and_the_tying(random_model, tmp_path):
    model = random_model()
    model.save_pretrained(tmp_path)
    loaded = type(model).from_pretrained(tmp_path)
    assert torch.equal(loaded(SOURCE, labels=TARGET).logits, model(SOURCE, labels=TARGET).logits)
    tables = {
        id(part.weight) for part in (loaded.encoder.embedding, loaded.decoder.embedding, loaded.projection)
    }
    assert len(tables) == (1 if model.config.tie_word_embeddings else 3)


def test_automodel_translates_as_hubmt_does_where_hubmt_cannot_be_imported(architecture, toy, root):
    script, folder = root / "scripts/translate_without_hubmt.py", architecture.folder()
    printed = Python(script, folder, "auto", stdin="\n".join(toy.test_sources)).output()
    assert printed.splitlines() == hubmt.load(folder).translate(toy.test_sources)


def test_attention_weights_come_on_request_from_forward_and_from_generate(architecture, random_model):
    model = random_model()
    options = {"min_length": 5, "max_length": 5, "output_attentions": True, "return_dict_in_generate": True}
    generated = model.generate(SOURCE, attention_mask=SOURCE != 0, **options)
    fed = {"decoder_input_ids": generated.sequences[:, :-1]}
    layers = model(SOURCE, **fed, output_attentions=True).cross_attentions
    assert model(SOURCE, **fed).cross_attentions is None
    if architecture.settings.get("attention") == "none":
        assert layers is None
        return
    torch.testing.assert_close(torch.cat([step[-1] for step in generated.cross_attentions], 2), layers[-1])
    torch.testing.assert_close(layers[-1].sum(-1), torch.ones(2, layers[-1].size(1), 4))
    assert layers[-1][1, :, :, 3:].sum() == 0


def test_init_from_goes_on_from_the_same_model(architecture, toy, tmp_path, capsys):
    corpus = {"train": toy.train, "valid": toy.valid, "source_lang": "en", "target_lang": "de"}
    hubmt.train(
        **corpus,
        init_from=architecture.folder(),
        recipe=architecture.folder() / "recipe.yaml",
        settings={"learning_rate": 1e-6},
        output_dir=tmp_path,
        max_steps=1,
    )
    assert "badly" not in capsys.readouterr().err
    before = hubmt.load(architecture.folder()).translate(toy.test_sources)
    assert exact_share(tmp_path, toy.test_sources, before) >= 0.9


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
def test_seq2seq_trainer_fine_tunes_it(architecture, toy, tmp_path, smoothing):
    translator = hubmt.load(architecture.folder(), device="cpu")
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


def test_embedded_inputs_give_what_their_ids_do(random_model):
    model = random_model()
    source = {"inputs_embeds": model.get_input_embeddings()(SOURCE), "attention_mask": SOURCE != 0}
    target = model.decoder.embedding(model.prepare_decoder_input_ids_from_labels(TARGET))
    expected = model(SOURCE, labels=TARGET).logits
    torch.testing.assert_close(model(**source, decoder_inputs_embeds=target).logits, expected)
    for search in ({}, {"num_beams": 3}, {"num_beams": 3, "custom_generate": model.fast_search}):
        written = model.generate(SOURCE, attention_mask=SOURCE != 0, max_length=6, **search)
        assert model.generate(**source, max_length=6, **search).equal(written)
    with pytest.raises(ValueError, match="either"):
        model(SOURCE, **source, labels=TARGET)


@pytest.mark.parametrize("size", [30, 45])
def test_a_resized_model_keeps_its_tokens_and_loads_again(random_model, tmp_path, size):
    model = random_model()
    before = model(SOURCE, labels=TARGET).logits
    model.resize_token_embeddings(size)
    model.save_pretrained(tmp_path)
    for resized in (model, type(model).from_pretrained(tmp_path)):
        after = resized(SOURCE, labels=TARGET).logits
        assert after.size(-1) == size
        torch.testing.assert_close(after[..., :40], before[..., :size])
    model(SOURCE, labels=torch.full_like(TARGET, size - 1)).loss.backward()


@pytest.mark.parametrize("method", ["lora", "prompt"])
def test_peft_trains_generates_saves_and_merges(random_model, method, tmp_path):
    model, batch = random_model(), {"input_ids": SOURCE, "attention_mask": SOURCE != 0}
    if method == "lora":
        layers = "all-linear" if model.config.tie_word_embeddings else ["embedding", "projection"]
        config = peft.LoraConfig(task_type="SEQ_2_SEQ_LM", target_modules=layers)
    else:
        shape = {
            "token_dim": model.get_input_embeddings().embedding_dim,
            "num_layers": 1,
            "num_attention_heads": 1,
        }
        config = peft.PromptTuningConfig(task_type="SEQ_2_SEQ_LM", num_virtual_tokens=2, **shape)
    adapted = peft.get_peft_model(model, config)
    optimizer, losses = torch.optim.Adam(adapted.parameters(), 0.003), []
    for _ in range(5):
        losses.append(adapted(**batch, labels=TARGET).loss)
        optimizer.zero_grad()
        losses[-1].backward()
        optimizer.step()
    assert losses[-1] < losses[0]
    adapted.save_pretrained(tmp_path)
    copies = [peft.PeftModel.from_pretrained(random_model(), tmp_path)]
    if not config.is_prompt_learning:
        copies.append(deepcopy(adapted).merge_and_unload())
    for copy in copies:
        torch.testing.assert_close(
            copy(**batch, labels=TARGET).logits, adapted(**batch, labels=TARGET).logits
        )
        assert copy.generate(**batch, num_beams=2, max_length=6).equal(
            adapted.generate(**batch, num_beams=2, max_length=6)
        )


def test_the_trainers_states_give_the_loss_and_gradients_of_forward(random_model):
    model, real = random_model(), TARGET != 0
    logits = model.projection(model(SOURCE, labels=TARGET, return_states=True)[real])
    losses = nn.functional.cross_entropy(logits, TARGET[real]), model(SOURCE, labels=TARGET).loss
    torch.testing.assert_close(*losses)
    torch.testing.assert_close(*(torch.autograd.grad(loss, list(model.parameters())) for loss in losses))
