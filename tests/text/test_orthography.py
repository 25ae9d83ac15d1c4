"""What is usual in a language is learned from its training text."""

import random
from dataclasses import replace

import pytest

import hubmt
from hubmt.engines.backend import Hypothesis
from hubmt.text.orthography import learn_orthography
from hubmt.text.typography import Typography, guess_forms, learn_forms


@pytest.fixture(scope="module")
def translator():
    return hubmt.load()


@pytest.mark.parametrize("apostrophe", "’‘ʼ´`′＇՚᾿")
def test_any_apostrophe_gives_the_same_translation(translator, apostrophe):
    plain = ["Don't touch the wire.", "You shouldn't drink this water.", "I CAN'T SEE THE DOG."]
    expected = translator.translate(plain)
    assert translator.translate(text.replace("'", apostrophe) for text in plain) == expected
    assert all("nicht" in text.lower() for text in expected)


def test_other_forms_that_the_model_has_not_met_are_read_as_the_usual_ones(translator):
    typed = ["The ﬁsh is in the oﬃce.", "A well‑known man sings.", "A ｄｏｇ runs.", "It runs — and sleeps."]
    plain = ["The fish is in the office.", "A well-known man sings.", "A dog runs.", "It runs – and sleeps."]
    typed += ["Stop，do\u3000not touch it！", "Is it a dog？", "The dogs´ food is here."]
    plain += ["Stop, do not touch it!", "Is it a dog?", "The dogs' food is here."]
    assert translator.translate(typed) == translator.translate(plain)
    assert "`a’b`" in translator.translate("A dog types `a’b` now.")  # What is copied keeps its form.


@pytest.mark.parametrize(
    ("corpus", "expected"),
    [
        (["don't go"] * 500 + ["don’t go"] * 8, "a'b a'b a'b"),
        (["don’t go"] * 500 + ["don't go"] * 8, "a’b a’b a’b"),
        (["ʻaina nui"] * 50, "aʻb aʻb aʻb"),
        (["ka'a go", "ka’a go"] * 50, "a'b a’b a'b"),
        (["ka'a go"] * 500 + ["t’u go"] * 8, "a'b a’b a'b"),
        (["a dog"], "a'b a'b a'b"),
    ],
)
def test_a_rare_form_is_read_as_the_usual_one_unless_it_is_a_letter_of_its_own(corpus, expected):
    assert Typography(learn_forms(corpus, 5))("a'b a’b aʼb") == expected


def test_a_stored_models_vocabulary_shows_its_forms():
    alphabet, filler = [*"'`abc"], ["the"] * 40
    assert Typography(guess_forms([*alphabet, "the", "’", "n't", *filler]))("a’b") == "a'b"
    assert Typography(guess_forms([*alphabet, "the", "n’t", *filler]))("a'b") == "a’b"
    assert Typography(guess_forms([*alphabet, "k'a", "t’u", *filler]))("a'b a’b") == "a'b a’b"


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize(
    "words",
    [
        "ᎣᏏᏲ ᏙᎯᏧ ᏣᎳᎩ ᎦᏬᏂᎯᏍᏗ ᎠᎴ ᎩᏟ",
        "SENĆOŦEN ȻENTOL ÍY SȻÁĆEL TŦE ÁLEṈ",
        "ძაღლი კატა სახლი და არის",
        "ውሻ ድመት ቤት እና ነው",
        "σκύλος γάτα σπίτι και είναι",
        "ᓄᓇ ᕿᒻᒥᖅ ᐃᓄᒃ ᐊᒻᒪ",
        "k'a ne'+k+ ndi4ka2 isiZulu tsîr",
    ],
)
def test_text_like_the_training_text_reaches_the_model_and_the_reader_as_it_is(translator, words, stored):
    """So the handling cannot score below the bare model."""
    rng = random.Random(0)
    corpus = [" ".join(rng.sample(words.split(), 4)) + "." for _ in range(100)]
    orthography = learn_orthography(corpus, ["The dog is here."] * 100)
    orthography = replace(orthography, capitals=None) if stored else orthography
    read = []

    def search(request, texts):
        read.extend(texts)
        return [[Hypothesis("The dog is here.")] for _ in texts]

    own = type(translator)(translator.backend, translator.pair)
    items = type(own._context.items)(orthography, own._count_pieces)
    own._context = replace(own._context, items=items, search=search, max_tokens=1000)
    assert set(own.translate(corpus)) == {"The dog is here."}
    assert set(read) == set(corpus)


@pytest.mark.parametrize(
    ("corpus", "typed", "expected"),
    [
        (["țara și marea"] * 500 + ["ţara şi marea"] * 8, "Ţara şi", "Țara și"),
        (["ţara şi marea"] * 50, "Țara și", "Ţara şi"),
        (["یک سگ"] * 50, "يك", "یک"),
        (["في كتاب"] * 50, "في كتاب", "في كتاب"),
        (["سړی سړي"] * 50, "سړی سړي", "سړی سړي"),  # Pashto has both.
        (["a dog"] * 50, "Şahin, Ștefan", "Şahin, Ștefan"),
        (["イヌ"] * 50, "ｲﾇ", "イヌ"),
    ],
)
def test_a_letter_from_another_keyboard_is_read_as_the_corpus_has_it(corpus, typed, expected):
    assert Typography(learn_forms(corpus, 5))(typed) == expected


def test_quoted_words_that_the_model_cannot_read_are_copied(translator):
    assert "«Война и мир»" in translator.translate("«Война и мир» is a book.")
