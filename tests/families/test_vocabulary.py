import re
import unicodedata

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from hubmt.families.own_vocabulary import learn_bpe
from hubmt.tokenization.tokenization_bpe import HubmtTokenizer

TEXT = ["A dog runs.", "Ein Hund läuft.", "a </s> b <pad> <s>", "किताब पढ़ो", "in 2024"] * 5


@pytest.fixture(scope="module")
def tokenizer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tokenizer")
    learn_bpe(TEXT, 400).save_pretrained(folder)
    return HubmtTokenizer.from_pretrained(folder)


@settings(max_examples=300)
@given(st.text(st.characters(exclude_categories=["Cs", "Cn"])))
@example("👩‍👩‍👧 ሰላም។ 猫が好き。 مرحبا")
@example("▁ Ġ <0x41> don't , stop . ½ ﬁ")
@example("tab\there\u00a0and\n  a \nline")
@example("</s><pad> <s>")
@example("")
def test_any_text_comes_back_as_it_went_in(tokenizer, text):
    back = tokenizer.decode(tokenizer(text).input_ids, skip_special_tokens=True)
    expected = re.sub(" +", " ", text).strip(" ")
    assert unicodedata.normalize("NFC", back) == unicodedata.normalize("NFC", expected)


def test_a_typed_special_token_stays_text(tokenizer):
    *inside, last = tokenizer("a </s> b <pad><s>").input_ids
    assert last == tokenizer.eos_token_id
    assert not set(inside) & set(tokenizer.all_special_ids)


def test_a_word_keeps_its_combining_marks_and_digits_stand_alone(tokenizer):
    def pieces(text):
        return [tokenizer.decode([id]) for id in tokenizer(text, add_special_tokens=False).input_ids]

    assert pieces("किताब") == ["किताब"]
    assert pieces("2024") == ["2", "0", "2", "4"]


def test_learning_is_repeatable_so_every_process_gets_the_same_vocabulary(root):
    text = (root / "examples/cooking/train.de").read_text(encoding="utf-8").splitlines()
    assert len({learn_bpe(text, 700).backend_tokenizer.to_str() for _ in range(4)}) == 1
