import numpy as np
import pyarrow as pa
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from transformers import AutoTokenizer

from hubmt.families.own import OWN
from hubmt.families.own_vocabulary import ROLES
from hubmt.tokenization.tokenization_lowercase import tidy
from hubmt.training.data.text import encode_corpus, new_tokenizer
from hubmt.training.recipe.settings import Recipe

SCRIPTS = ["ልጆቹ ትምህርት ቤት ሄዱ።", "ខ្ញុំចូលចិត្តអានសៀវភៅ។", "बच्चे किताब पढ़ते हैं।", "猫が窓の外を見ている。"]
MALAY = ['Dia kata, "kanak-kanak (itu) tidur!"', "Ya; siapa: dia?", "I don't know.", "[muzik] 'ya'"]
TEXT = [*SCRIPTS, *MALAY, "a b </s>"] * 3


@pytest.fixture(scope="module")
def learn(corpus_of):
    return lambda kind: new_tokenizer(corpus_of(TEXT, TEXT[::-1]), Recipe(tokenizer=kind, vocab_size=700))


@pytest.fixture(scope="module", params=["bpe", "lowercase-bpe", "words"])
def tokenizer(request, learn):
    return learn(request.param)


@given(st.lists(st.text(" \t\u00a0\u0301\u2028ab.,1猫Σ´") | st.sampled_from(TEXT), min_size=1))
@example(["", "a  \tb", "a \u0301b", "</s> [EOS]"])
def test_encoding_word_by_word_gives_the_tokenizers_own_ids(tokenizer, sentences):
    for side, role in ROLES.items():
        ids, lengths = OWN.encode(pa.array(sentences), tokenizer, side)
        split = [part.tolist() for part in np.split(ids, lengths.cumsum()[:-1])]
        assert split == tokenizer(**{role: sentences}).input_ids


def test_cached_ids_are_those_of_this_tokenizer_and_this_side(tokenizer, corpus_of):
    for _ in range(2):
        (source, _), (target, _) = encode_corpus(corpus_of(SCRIPTS[:1], MALAY[:1]), OWN, tokenizer)
        expected = tokenizer(SCRIPTS[0], text_target=MALAY[0])
        assert (source.tolist(), target.tolist()) == (expected.input_ids, expected.labels)


@pytest.mark.parametrize("kind", ["bpe", "lowercase-bpe"])
@pytest.mark.parametrize("sentence", SCRIPTS)
def test_a_vocabulary_learns_long_pieces_in_any_script_and_keeps_every_mark(learn, kind, sentence):
    tokenizer = learn(kind)
    ids = tokenizer(sentence, add_special_tokens=False).input_ids
    assert len(ids) <= len(sentence.split()) + 1
    assert tokenizer.decode(ids).replace(" ", "") == sentence.replace(" ", "")


def test_the_lowercase_tokenizer_is_as_specified_and_tidies_once_saved(learn, tmp_path):
    learn("lowercase-bpe").save_pretrained(tmp_path)
    tokenizer = AutoTokenizer.from_pretrained(tmp_path, trust_remote_code=True)
    reserved = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "[BOS]", "[EOS]"]
    assert tokenizer.convert_ids_to_tokens(list(range(7))) == reserved
    pair = tokenizer("ＤＩＡ?", text_target="Ya")
    assert tokenizer.convert_ids_to_tokens(pair.input_ids) == ["[BOS]", "▁dia", "▁?", "[EOS]"]
    assert tokenizer.convert_ids_to_tokens(pair.labels) == ["▁ya", "[EOS]"]
    assert 6 not in tokenizer("[EOS]").input_ids[:-1]
    ids = tokenizer([line.upper() for line in MALAY]).input_ids
    assert tokenizer.batch_decode(ids, skip_special_tokens=True) == [*MALAY[:3], "[Muzik] 'ya'"]
    assert tokenizer.decode(tokenizer("€ dia € tidur €").input_ids, skip_special_tokens=True) == "Dia tidur"
    assert tidy("- hari jum ' at ? - ya .") == "- Hari jum'at? - ya."


@pytest.mark.parametrize("room", [3, 1000])
def test_words_kept_from_earlier_blocks_get_the_tokenizers_own_ids(tokenizer, monkeypatch, room):
    monkeypatch.setattr("hubmt.families.own_vocabulary.MOST_SEEN", room)
    seen = {}
    for block in (MALAY[:2], MALAY[:2], [""], TEXT):
        ids, _ = OWN.encode(pa.array(block), tokenizer, "target", None, seen)
        assert ids.tolist() == [one for row in tokenizer(text_target=block).input_ids for one in row]
    assert len(seen) == min(room, len({"", *" ".join(TEXT).split(" ")}))
