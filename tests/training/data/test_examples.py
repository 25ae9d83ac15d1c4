from itertools import product

import pytest

from hubmt.corpus.store import text_keys
from hubmt.training.data.examples import compose_examples


@pytest.mark.parametrize(
    ("parts", "space"),
    [
        (["Ann Bob Cy Di", "buys sells paints", "red blue green", "cars. hats. pens."], " "),
        (["犬 猫 鳥 馬", "が は も", "走 寝 見", "る。 た。 ます。"], ""),
    ],
)
def test_examples_are_of_the_corpus_but_not_in_it(parts, space):
    language = [space.join(words) for words in product(*map(str.split, parts))]
    corpus = [
        *(line for row, line in enumerate(language) if row % 5),
        "Zebulon has gout.",
        "Zebulon has gout.",
    ]
    examples = compose_examples(corpus, text_keys(corpus))
    assert examples
    assert set(examples) <= set(language) - set(corpus)


@pytest.mark.parametrize("corpus", [["One line."], [f"Ring {name} on 555 0100." for name in "abcdefg"]])
def test_a_corpus_with_nothing_safe_to_show_gives_none(corpus):
    assert compose_examples(corpus, text_keys(corpus)) == []
