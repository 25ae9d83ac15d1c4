import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from hubmt.families.own_vocabulary import learn_words, unknown_shares
from hubmt.tokenization.tokenization_words import HubmtWordTokenizer


@pytest.fixture(scope="module")
def learn(corpus_of):
    corpus = corpus_of(
        ["The dog runs.", "The dog sits </s>", "the cat", "<unk> <pad>"],
        ["Der Hund läuft.", "Der Hund sitzt", "Der Kater läuft.", "<s> <s>"],
    )

    def learned(vocab_size=100, min_count=1, lowercase=False, word_split="spaces"):
        rules = {"vocab_size": vocab_size, "min_count": min_count, "lowercase": lowercase}
        return learn_words(corpus.sentences, rules | {"word_split": word_split})

    return learned


def through(tokenizer, text):
    """The text as each of the two vocabularies gives it back."""
    pair = tokenizer(text, text_target=text)
    decoders = {tokenizer.source.decode: pair.input_ids, tokenizer.decode: pair.labels}
    return tuple(decode(ids, skip_special_tokens=True) for decode, ids in decoders.items())


@pytest.fixture(scope="module")
def reloaded(learn, tmp_path_factory):
    folder = tmp_path_factory.mktemp("words")
    learn().save_pretrained(folder)
    HubmtWordTokenizer.from_pretrained(folder).save_pretrained(folder)
    return HubmtWordTokenizer.from_pretrained(folder)


def test_each_language_has_its_own_words_after_saving_and_loading(reloaded):
    assert through(reloaded, "The dog  Hund läuft.") == ("The dog <unk> <unk>", "<unk> <unk> Hund läuft.")
    assert sorted(reloaded.get_vocab().values()) == list(range(len(reloaded)))


def test_a_source_lies_between_start_and_end_and_a_target_only_ends(reloaded):
    pair = reloaded(["The dog", "cat"], text_target=["Hund", "Der Hund"], padding=True, return_tensors="pt")
    assert (pair.input_ids < 3).int().tolist() == [[1, 0, 0, 1], [1, 0, 1, 1]]
    assert pair.attention_mask.sum(1).tolist() == [4, 3]
    assert pair.labels[0, 1:].tolist() == [reloaded.eos_token_id, reloaded.pad_token_id]
    assert reloaded.tokenize("The dog") == ["The", "dog"]
    assert reloaded("cat", None, "Der Hund").labels == pair.labels[1].tolist()
    assert reloaded.encode("The dog") == pair.input_ids[0].tolist()


def test_the_cap_and_the_minimum_count_keep_the_most_frequent_words(learn):
    assert through(learn(min_count=2), "The dog cat Hund sitzt")[0] == "The dog <unk> <unk> <unk>"
    assert len(learn(vocab_size=5)) == len(learn(vocab_size=5).source) == 5
    assert through(learn(vocab_size=5), "Der Hund")[1] == "Der <unk>"


def test_letters_in_lower_case_drop_punctuation_and_capitals(learn):
    tokenizer = learn(lowercase=True, word_split="letters")
    assert through(tokenizer, "THE dog-cat, LÄUFT!") == ("the dog cat <unk>", "<unk> <unk> <unk> läuft")


@given(st.text(st.characters(exclude_categories=["Cs"])))
@example("a </s> <pad> <s>")
def test_no_typed_text_becomes_a_special_token(reloaded, text):
    pair = reloaded(text, text_target=text)
    assert not set(pair.input_ids[1:-1] + pair.labels[:-1]) & set(reloaded.all_special_ids)


def test_the_share_of_unknown_words_is_counted_for_each_side(reloaded):
    sample = {"source": ["The dog eats fish"], "target": ["Der Hund sitzt gern"]}
    assert unknown_shares(reloaded, sample) == {"source": 0.5, "target": 0.25}
