import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hubmt


@pytest.fixture(scope="module")
def translator(reverser):
    return hubmt.load(reverser)


@pytest.mark.parametrize("beams", [1, 5])
def test_padding_and_batch_size_change_no_translation(root, beams):
    translator = hubmt.load()
    sentences = (root / "examples/cooking/valid.en").read_text().splitlines()
    sentences += [
        "A dog.",
        "Two men in orange vests are repairing a road while a woman with a dog walks past.",
    ]
    alone = [translator.translate(sentence, beams) for sentence in sentences]
    assert translator.translate(sentences, beams) == alone
    assert translator.translate(sentences, beams, batch_size=3) == alone


def test_output_comes_in_input_order_with_blank_lines_in_place(translator):
    texts = ["ant bee cat dog eel", "", "fox gnu", "  ", "hen jay owl\n\npig ram", "fox gnu"]
    expected = ["eel dog cat bee ant", "", "gnu fox", "", "owl jay hen\n\nram pig", "gnu fox"]
    assert translator.translate(texts, batch_size=2) == expected
    assert translator.translate([]) == []


def test_batches_hold_sentences_of_like_length(translator, toy):
    padded = []
    hook = translator.model.encoder.register_forward_pre_hook(
        lambda _, args, kwargs: padded.append(kwargs["input_ids"]), with_kwargs=True
    )
    translator.translate(toy.train_sources[:400], beams=1, batch_size=16)
    hook.remove()
    assert sum((ids == 0).sum() for ids in padded) < 0.05 * sum(ids.numel() for ids in padded)


def test_a_line_over_the_limit_is_divided_and_nothing_is_cut(translator):
    words = ["ant", "bee", "cat", "dog", "eel", "fox"] * 4
    reached = []
    hook = translator.model.encoder.register_forward_pre_hook(
        lambda _, args, kwargs: reached.extend(kwargs["input_ids"]), with_kwargs=True
    )
    translator.translate(" ".join([*words, "owl", "pig"]))
    hook.remove()
    assert max(map(len, reached)) <= translator.model.config.max_tokens
    seen = " ".join(translator.tokenizer.batch_decode(reached, skip_special_tokens=True)).split()
    assert sorted(seen) == sorted([*words, "owl", "pig"])


@settings(max_examples=25)
@given(st.text(max_size=60))
def test_any_text_translates_and_keeps_its_line_count(translator, text):
    assert translator.translate(text, beams=1).count("\n") == text.count("\n")
