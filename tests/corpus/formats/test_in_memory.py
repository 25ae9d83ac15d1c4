from collections import namedtuple
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from datasets import Dataset, DatasetDict

from hubmt import HubmtError
from hubmt.corpus.formats.in_memory import corpora_of
from hubmt.corpus.options import ReadOptions
from hubmt.corpus.reader import read_corpus

PAIRS = [("A dog.", "Ein Hund."), ("Two cats.", "Zwei Katzen."), ("A dog.", "Ein Hund."), ("No.", "Nein.")]
EN, DE = map(list, zip(*PAIRS, strict=True))
NESTED = Dataset.from_dict({"id": [1, 2, 3, 4], "translation": [{"de": de, "en": en} for en, de in PAIRS]})
Reversed = namedtuple("Reversed", "de en")
FORMS = {
    "tuples": PAIRS,
    "a tuple of lists": tuple(map(list, PAIRS)),
    "an array": np.array(PAIRS),
    "a header": [("German", "English"), *zip(DE, EN, strict=True)],
    "named tuples": list(map(Reversed, DE, EN)),
    "dicts": NESTED.to_list(),
    "a frame": pd.DataFrame({"id": range(4), "Deutsch": DE, "English": EN}, index=[9, 3, 3, 1]),
    "a frame with no names": pd.DataFrame(PAIRS),
    "a nested frame": NESTED.to_pandas(),
    "a dataset": Dataset.from_dict({"target": DE, "source": EN}).with_format("numpy"),
    "a nested dataset": NESTED,
    "a stream": NESTED.to_iterable_dataset(),
    "splits": DatasetDict(test=NESTED.select([0]), train=NESTED),
    "several": [PAIRS[:2], pd.DataFrame(PAIRS[2:3]), NESTED.select([3])],
}


def read(given, *columns):
    options = ReadOptions("en", "de", *columns)
    return [row[1:] for corpus in corpora_of(given, "train") for row in read_corpus(corpus, options).rows()]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_pairs(form):
    assert read(FORMS[form]) == PAIRS


def test_cells_are_read_as_a_files_are(tmp_path, capfd):
    rows = [(" A\ndog. ", "Ein Hund."), (None, np.nan), ("Half.", pd.NA), (np.int64(7), "sieben"), *PAIRS]
    frame = pd.DataFrame(rows, columns=["en", "de"])
    frame.to_csv(tmp_path / "same.csv", index=False)
    expected = [PAIRS[0], ("7", "sieben"), *PAIRS]
    assert read(rows) == read(frame) == read(tmp_path / "same.csv") == expected
    assert (
        "the list `train`: left out 1 pair blank on one side, the first at line 3" in capfd.readouterr().err
    )


def test_columns_are_chosen_by_name_or_number():
    assert read(pd.DataFrame({"a": DE, "b": EN}), "b", "a") == PAIRS
    assert read([(7, de, en) for en, de in PAIRS], "3", "2") == PAIRS


def test_a_selection_of_a_stored_dataset_is_not_taken_for_the_whole(tmp_path):
    NESTED.save_to_disk(tmp_path)
    stored = Dataset.load_from_disk(tmp_path)
    assert [read(one) for one in (stored, stored.select([3, 1]))] == [PAIRS, [PAIRS[3], PAIRS[1]]]


def test_only_types_tell_pairs_from_paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.tsv", "b.tsv"):
        Path(name).write_text(f"en\tde\n{name[0]}\tx\n")
    assert read(("a.tsv", "b.tsv")) == read(["a.tsv", Path("b.tsv")]) == [("a", "x"), ("b", "x")]
    assert read([("a.tsv", "b.tsv")]) == read([["a.tsv", "b.tsv"]]) == [("a.tsv", "b.tsv")]
    assert read(["a.tsv", PAIRS]) == [("a", "x"), *PAIRS]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ([EN, DE], "line 1, has 4 items, not 2.*zip"),
        ([*PAIRS, ("One side.",)], "line 5, has 1 item,"),
        ([*PAIRS, "data/train"], r"train\[4\] is 'data/train', which is no pair"),
        ([*PAIRS, {"en": "a", "de": "b"}], "no pair"),
        ([*PAIRS, ("A half.", 0.5)], "line 5, holds 0.5 as a float"),
        ([*PAIRS, (b"A dog.", "Ein Hund.")], "as a bytes"),
        ([(Path("a.en"), Path("a.de"))], "not as text"),
        (list(enumerate(DE)), "numbers or row ids"),
        (dict(PAIRS), "no corpus"),
        (7, "no corpus"),
        (pd.DataFrame({"a": EN, "b": DE}), "no column for en among 'a', 'b'"),
        (pd.DataFrame([["a", "b", "c"]], columns=["en", "de", "de"]), "several columns named 'de'"),
        (pd.DataFrame({"en": [], "de": []}), "holds no pair"),
        (Dataset.from_dict({"en": EN}), "no column for de"),
        (DatasetDict(test=NESTED), "no split 'train'"),
    ],
)
def test_what_could_be_misread_is_refused(given, cause):
    with pytest.raises(HubmtError, match=cause):
        read(given)
