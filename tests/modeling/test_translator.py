from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import hubmt
from hubmt.engines.backend import Hypothesis


@pytest.fixture(scope="module")
def translator(reverser):
    return hubmt.load(reverser, engine="torch")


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
    expected = ["eel dog cat bee ant", "", "gnu fox", "  ", "owl jay hen\n\nram pig", "gnu fox"]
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


def test_a_line_over_the_limit_is_divided_and_nothing_is_cut(translator, monkeypatch):
    line, reached = " ".join([*["ant", "bee", "cat", "dog", "eel", "fox"] * 4, "owl", "pig"]), []

    def echo(sources, *_, **__):
        reached.extend(sources)
        texts = translator.tokenizer.batch_decode(sources, skip_special_tokens=True)
        return [[Hypothesis(text)] for text in texts]

    monkeypatch.setattr(translator.backend, "search", echo)
    assert translator.translate(line) == line
    assert len(reached) == 2 and max(map(len, reached)) <= translator.model.config.max_tokens


@settings(max_examples=25)
@given(st.text(st.characters(), max_size=60), st.booleans())
def test_any_text_translates_and_keeps_its_line_count(translator, text, split):
    assert translator.translate(text, beams=1, split_sentences=split).count("\n") == text.count("\n")


def test_threads_each_get_their_own_answer(translator, toy):
    with ThreadPoolExecutor(8) as threads:
        answers = list(threads.map(translator.translate, toy.test_sources))
    assert answers == translator.translate(toy.test_sources)


def biased(folder, favourite):
    """A model that wants to write one token above all, whatever it reads."""
    translator = hubmt.load(folder, engine="torch")
    token = translator.tokenizer(favourite).input_ids[0]
    translator.model.projection.register_forward_hook(
        lambda _, __, logits: logits.index_fill(-1, torch.tensor(token), 50)
    )
    return translator


@pytest.mark.parametrize("beams", [1, 5])
def test_a_model_that_would_write_nothing_is_made_to_write(reverser, beams):
    assert biased(reverser, "").translate("ant bee cat", beams) == "cat bee"


@pytest.mark.parametrize("beams", [1, 5])
def test_a_model_that_would_loop_is_stopped(reverser, beams):
    assert biased(reverser, "dog").translate("ant bee cat", beams) == "dog"


def test_what_the_source_repeats_is_no_loop(translator):
    assert translator.translate("ant ant ant ant bee") == "bee ant ant ant ant"


def test_a_sentence_that_the_model_has_no_room_to_finish_is_done_in_halves(reverser):
    translator = hubmt.load(reverser, engine="torch")
    translator.model.generation_config.max_length = 1 + 6
    words = "ant bee cat dog eel fox gnu hen jay owl"
    assert sorted(translator.translate(words).split()) == words.split()


def test_alternatives_start_with_the_translation_and_fall_in_score(alternatives):
    found = alternatives(hubmt.load(), "Two dogs are playing in the snow.", 4)
    assert next(iter(found)) == "Zwei Hunde spielen im Schnee."
    assert len(found) == 4
    assert list(found.values()) == sorted(found.values(), reverse=True)


def test_batches_searched_side_by_side_give_the_same_and_leave_the_threads_as_they_were(translator, toy):
    expected, usual = translator.translate(toy.test_sources), torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        assert translator.translate(toy.test_sources, batch_size=4) == expected
        with ThreadPoolExecutor(1) as later:
            assert torch.get_num_threads() == later.submit(torch.get_num_threads).result() == 3
    finally:
        torch.set_num_threads(usual)
