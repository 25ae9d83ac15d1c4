import hashlib

import numpy as np
from datasets import Dataset

from hubmt.corpus import store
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
