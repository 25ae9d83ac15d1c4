from corpus_files import pairs_in

from hubmt.corpus.multilingual import Reader
from hubmt.corpus.options import ReadOptions
from hubmt.corpus.reader import read_corpus

EN_DE = ReadOptions("en", "de")


def test_a_pair_blank_on_one_side_is_left_out_and_reported(toy, tmp_path, capsys):
    prefix = toy.write(tmp_path / "c", ["a", "", "", "d"], ["w", "", "y", "z"])
    assert pairs_in(prefix) == [("a", "w"), ("d", "z")]
    assert "1 pair blank on one side, the first at line 3" in capsys.readouterr().err


def test_corpora_are_joined_and_either_file_names_its_corpus(toy, tmp_path):
    toy.write(tmp_path / "c", ["a", "b"], ["x", "y"])
    joined = Reader([EN_DE]).read([tmp_path / "c", tmp_path / "c.de", tmp_path / "c."])
    assert joined.column("source") == ["a", "b"] * 3


def test_a_changed_file_is_read_again_and_an_unchanged_one_is_not(toy, tmp_path):
    def read(target):
        return read_corpus(toy.write(tmp_path / "c", ["a"], [target]), EN_DE)

    written = read("b").shards[0].stat().st_mtime_ns
    assert read("c").column("target") == ["c"]
    assert read("b").shards[0].stat().st_mtime_ns == written
