"""In the made-up languages here, a word's translation is the word spelt backwards with an ending."""

import random
import re

import pytest

from hubmt.training.data.alterations import Alterations

WORDS = [f"{one}{other}" for one in ("bal", "cor", "dun", "fim", "gus", "hex", "jol") for other in "aeiouyz"]
WORDS += [f"{word}{end}" for word in WORDS for end in ("st", "nk")]
NAMES = [
    f"{one}{two}{end}"
    for one in "BDFGKLMPRT"
    for two in ("ar", "ol", "im", "un")
    for end in ("ton", "vik", "sel")
]
CYRILLIC = str.maketrans("abcdefghijklmnoprstuvxyzBDFGKLMPRT", "абцдефгхийклмнопрстувжызБДФГКЛМПРТ")
RESPELT = str.maketrans("aoiuBDFGKLMPRT", "ouaiPTVKGRNBLD")


def translation(source):
    return re.sub(r"\b[a-z]+", lambda word: word[0][::-1] + "en", source)


def corpus(translate=translation, names=NAMES, entries=()):
    rng = random.Random(0)
    sources = [rng.sample(WORDS, rng.randint(3, 7)) for _ in range(1500)]
    for words, name in zip(sources, names * 2, strict=False):
        words[2:2] = [rng.choice(["at", "of"]), name]
    return Alterations([(text := " ".join(words) + ".", translate(text)) for words in sources], list(entries))


def altered(alterations, change, pairs=300):
    return [change(*pair, random.Random(seed)) for seed, pair in enumerate(alterations.sample[:pairs])]


def names_in(text):
    return [word.rstrip(".") for word in text.split() if word[0].isupper()]


@pytest.mark.parametrize("names", [NAMES, []])
def test_new_names_are_the_same_on_both_sides_and_have_letters_that_the_corpus_lacks(names):
    alterations = corpus(names=names)
    pairs = altered(alterations, alterations.add_names)
    assert all(names_in(source) == names_in(target) for source, target in pairs)
    new = {name for source, _ in pairs for name in names_in(source)} - {*NAMES}
    assert len(new) > 150
    assert 0.1 < sum(not name.isascii() for name in new) / len(new) < 0.5


def test_where_the_corpus_inflects_names_new_ones_are_inflected_alike():
    def inflected(source):
        return re.sub(r"(?<=foen )[^.]+?(?= [a-z]+en\b|\.)", r"\g<0>a", translation(source))

    alterations = corpus(inflected)
    pairs = altered(alterations, alterations.add_names, 600)
    assert len({name for source, _ in pairs for name in names_in(source)} - {*NAMES}) > 400
    for source, target in pairs:
        assert names_in(target)[-1] == names_in(source)[-1] + "a" * (" of " in source)
    # A pair without a name keeps its words, and gains one where no ending is called for.
    both = zip(alterations.sample, pairs, strict=False)
    gained = [(old, new) for (old, _), (new, _) in both if not {"at", "of"} & {*new.split()}]
    assert len(gained) > 100
    for old, new in gained:
        assert [word for word in new[:-1].split() if not word[0].isupper()] == old[:-1].split()


def test_names_are_also_taught_alone_and_in_lists():
    alterations = corpus()
    pairs = altered(alterations, alterations.list_names)
    assert all(source == target and len(names_in(source)) == len(source.split()) for source, target in pairs)
    assert {len(source.split(", ")) for source, _ in pairs} == {1, 2, 3}


@pytest.mark.parametrize("letters", [CYRILLIC, RESPELT])
def test_where_the_corpus_transliterates_names_none_is_copied(letters):
    alterations = corpus(lambda source: translation(source).translate(letters))
    for change in (alterations.add_names, alterations.list_names):
        assert altered(alterations, change) == alterations.sample[:300]
    assert all(one != other for some in altered(alterations, alterations.take_phrases) for one, other in some)


def test_slips_are_in_the_source_alone_and_never_in_a_name():
    alterations = corpus()
    pairs = list(zip(alterations.sample, altered(alterations, alterations.add_slips), strict=False))
    for (source, target), (typed, kept) in pairs:
        assert (kept, names_in(typed), len(typed.split())) == (target, names_in(source), len(source.split()))
    assert sum(old != new for old, new in pairs) > 280


def test_phrases_are_translations_of_each_other():
    alterations = corpus()
    phrases = [pair for some in altered(alterations, alterations.take_phrases) for pair in some]
    words = [(one.lower(), other.lower()) for one, other in phrases if one != other and one.islower()]
    assert sum(translation(one) == other.lower() for one, other in words) > 0.9 * len(words) > 100
    assert {len(one.split()) for one, _ in words} == {1, 2, 3}
    assert all(one.endswith(".") == other.endswith(".") for one, other in phrases)


def test_joined_pairs_keep_every_word_in_order_with_the_corpuss_own_commas():
    pairs = [
        ("The dog runs.", "犬が走る。"),
        ("Tom sleeps, the cat too.", "トムは寝る、猫も。"),
        ("The end!", "終わり！"),
    ]
    assert {Alterations(pairs, []).join(pairs, random.Random(seed)) for seed in range(20)} == {
        ("The dog runs. Tom sleeps, the cat too. The end!", "犬が走る。トムは寝る、猫も。終わり！"),
        ("The dog runs, Tom sleeps, the cat too, the end!", "犬が走る、トムは寝る、猫も、終わり！"),
    }


def test_a_dictionarys_senses_stand_in_sentences_unless_the_corpus_teaches_the_word():
    entries = [("wug", "guwen"), ("wug", "zopen"), ("blick", "kcilben"), ("bala", "wrongen")]
    alterations, seen = corpus(names=[], entries=entries), set()
    for pair in altered(alterations, alterations.add_entries):
        words = zip(*(text.rstrip(".").split() for text in pair), strict=True)
        seen |= {(one, other) for one, other in words if translation(one) != other or one not in WORDS}
    assert seen == set(entries[:3])
