import hashlib

import numpy as np
from datasets import Dataset

from hubmt.corpus import store
from hubmt.corpus.split import hold_out
from hubmt.corpus.store import text_keys


def test_choices_of_rows_compose_across_shards(corpus_of, monkeypatch):
    monkeypatch.setattr(store, "SHARD_ROWS", 7)
    monkeypatch.setattr(store, "RUN_ROWS", 7)
    texts = [f"line {number}" for number in range(100)]
    corpus = corpus_of(texts, texts)
    chosen = corpus.where(np.arange(100) % 3 == 0).take(np.array([20, 2, 33]))
    assert (len(corpus.shards), chosen.column("source")) == (15, ["line 6", "line 60", "line 99"])
    assert chosen.fingerprint == hashlib.sha256(b"line 6\nline 60\nline 99\n" * 2).hexdigest()
    assert Dataset.from_file(str(corpus.shards[1]))[0]["source"] == "line 7"
    small, large = (corpus.sample(size, seed=1).column("line") for size in (20, 50))
    assert set(small) < set(large)
    assert max(small) > 50


def test_the_keys_that_model_folders_store_never_change():
    assert text_keys(["GRÜSSE  dich", "gru\u0308ße\u00a0dich "]).tolist() == [6014735881329326961] * 2


def test_no_held_out_source_stays_in_training_in_any_spelling(corpus_of):
    sources = [spelling.format(n) for n in range(100) for spelling in ("Line {}", "LINE  {}", "line {}")]
    train, valid = hold_out(corpus_of(sources, sources), seed=1)
    numbers = [{line.split()[1] for line in part.column("source")} for part in (train, valid)]
    assert (len(train), len(valid)) == (270, 10)
    assert not numbers[0] & numbers[1]
