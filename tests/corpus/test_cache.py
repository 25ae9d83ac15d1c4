import pytest

from hubmt.corpus.options import ReadOptions
from hubmt.corpus.reader import read_corpus
from hubmt.families.own import OWN
from hubmt.training.data.text import encode_corpus, new_tokenizer
from hubmt.training.recipe.settings import Recipe

DAMAGE = {
    "cut short": lambda path: path.write_bytes(path.read_bytes()[: path.stat().st_size // 2]),
    "zeroed": lambda path: path.write_bytes(bytes(path.stat().st_size)),
    "deleted": lambda path: path.unlink(),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("kind", ["pairs", "vocabulary", "tokens"])
def test_an_entry_is_built_again_whichever_of_its_files_is_damaged(toy, tmp_path, monkeypatch, kind, damage):
    monkeypatch.setenv("HF_DATASETS_CACHE", str(tmp_path / "cache"))
    prefix = toy.write(tmp_path / "raw", ["a cat", "a dog"], ["eine Katze", "ein Hund"])

    def through_the_cache():
        corpus = read_corpus(prefix, ReadOptions("en", "de"))
        tokenizer = new_tokenizer(corpus, Recipe(vocab_size=300))
        sides = encode_corpus(corpus, OWN, tokenizer)
        return [
            (tokenizer.decode(ids, skip_special_tokens=True), sum(lengths) == len(ids))
            for ids, lengths in sides
        ]

    through_the_cache()
    files = list(tmp_path.glob(f"cache/hubmt/{kind}-*/*"))
    assert len(files) > 2
    for path in files:
        DAMAGE[damage](path)
        assert through_the_cache() == [("a cat a dog", True), ("eine Katze ein Hund", True)]
