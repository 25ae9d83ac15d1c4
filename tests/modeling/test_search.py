import pytest
import torch

import hubmt


def both_ways(translator, sentences, **settings):
    model, inputs = translator.model, translator.tokenizer(sentences, return_tensors="pt", padding=True)
    settings |= {"return_dict_in_generate": True, "output_scores": True}
    return [model.generate(**inputs, **settings, custom_generate=way) for way in (None, model.fast_search)]


def assert_same(translator, stock, ours):
    decode = translator.tokenizer.batch_decode
    assert decode(ours.sequences, skip_special_tokens=True) == decode(
        stock.sequences, skip_special_tokens=True
    )
    if "sequences_scores" in stock:
        torch.testing.assert_close(ours.sequences_scores, stock.sequences_scores, atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    "settings",
    [
        {"num_beams": 1},
        {"num_beams": 5, "num_return_sequences": 5},
        {"num_beams": 3, "length_penalty": 0.0},
        {"num_beams": 3, "length_penalty": 2.0, "early_stopping": "never"},
        {"num_beams": 4, "early_stopping": True, "num_return_sequences": 2},
        {"num_beams": 2, "max_length": 4},
        {"num_beams": 2, "no_repeat_ngram_size": 1, "min_length": 5},
    ],
    ids=str,
)
def test_it_finds_what_the_stock_search_finds(architecture, toy, settings):
    translator = hubmt.load(architecture.folder(), engine="torch")
    assert_same(translator, *both_ways(translator, toy.test_sources[:20], **settings))


def test_it_does_so_on_hard_sentences_that_outgrow_its_cache(root):
    translator, lines = (
        hubmt.load(engine="torch"),
        (root / "examples/cooking/valid.en").read_text().splitlines(),
    )
    stock, ours = both_ways(translator, lines, num_beams=5, num_return_sequences=2)
    assert_same(translator, stock, ours)
    stock, ours = both_ways(translator, lines[:3], num_beams=2, min_length=40)
    assert ours.sequences.size(1) > 33
    assert_same(translator, stock, ours)


def test_a_settled_sentence_costs_no_more_work(reverser):
    translator, rows = hubmt.load(reverser, engine="torch"), []
    translator.model.projection.register_forward_hook(lambda _, __, logits: rows.append(len(logits)))
    translator.translate(["ant bee", "ant bee cat dog eel fox"], beams=1)
    assert rows == [2, 2, 2, 1, 1, 1, 1]


def test_more_beams_than_words_is_no_error(reversers):
    assert hubmt.load(reversers("gru-reversed-words")).translate("ant bee", beams=40) == "bee ant"
