import stat
from pathlib import Path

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


@pytest.fixture
def cache(toy, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_DATASETS_CACHE", str(tmp_path))
    read_corpus(toy.valid, ReadOptions("en", "de"))
    return tmp_path / "hubmt"


def test_the_cache_is_private_even_if_it_was_made_open(cache, toy):
    assert stat.S_IMODE(cache.stat().st_mode) == 0o700
    cache.chmod(0o755)
    read_corpus(toy.valid, ReadOptions("en", "de"))
    assert stat.S_IMODE(cache.stat().st_mode) == 0o700


def test_another_users_cache_is_left_to_them(cache, toy, monkeypatch, contents):
    def chmod(path, mode):
        if path == cache:
            raise PermissionError

    monkeypatch.setattr(Path, "chmod", chmod)
    before = contents(cache)
    read_corpus(toy.test, ReadOptions("en", "de"))
    assert contents(cache) == before
    assert [stat.S_IMODE(own.stat().st_mode) for own in cache.parent.glob("hubmt-*")] == [0o700]


def test_clearing_leaves_no_text_and_spares_other_files(cli, cache):
    (cache / "mine.txt").touch()
    assert str(cache) in cli("cache").out and list(cache.glob("pairs-*/*"))
    assert cli("cache", "--clear").code == 0
    assert list(cache.iterdir()) == [cache / "mine.txt"]


def test_an_entry_that_a_killed_command_began_is_removed(cache, toy):
    (partial := cache / f"pairs-{'0' * 32}.partial").mkdir()
    read_corpus(toy.test, ReadOptions("en", "de"))
    assert not partial.exists()
