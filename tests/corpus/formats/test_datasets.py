import bz2
import gzip
import json
import lzma

import pytest
from corpus_files import PAIRS, RECORDS, as_csv, as_parquet, as_zip, pairs_in
from datasets import Dataset, DatasetDict

from hubmt import HubmtError


def test_a_saved_dataset_gives_the_split_that_fits_its_role(tmp_path):
    nested = Dataset.from_list([{"translation": one} for one in RECORDS])
    DatasetDict(train=nested, test=nested.select([3, 1])).save_to_disk(tmp_path / "set")
    assert pairs_in(tmp_path / "set") == pairs_in(f"{tmp_path}/set@train", "test") == PAIRS
    assert pairs_in(tmp_path / "set", "test") == pairs_in(tmp_path / "set/test") == [PAIRS[3], PAIRS[1]]
    with pytest.raises(HubmtError, match=r"no split 'valid'\. Add one of @train, @test"):
        pairs_in(tmp_path / "set", "valid")


def test_two_datasets_are_told_apart_by_their_content_and_not_by_their_fingerprints(tmp_path):
    english = Dataset.from_dict({"en": ["Yes"]})
    for german in ("Ja", "Doch"):
        english.add_column("de", [german], new_fingerprint="same").save_to_disk(tmp_path / german)
        assert pairs_in(tmp_path / german) == [("Yes", german)]


def test_a_hub_address_reads_a_dataset_repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # `datasets` takes a folder of that name for the repository.
    (repository := tmp_path / "owner/name").mkdir(parents=True)
    (repository / "train.csv").write_text(as_csv([("en", "de"), *PAIRS]), encoding="utf-8")
    assert pairs_in("hf:owner/name") == pairs_in("hf:owner/name:default@train", "test") == PAIRS
    (tmp_path / "owner/nested").mkdir()
    (tmp_path / "owner/nested/test.parquet").write_bytes(
        as_parquet([{"translation": one} for one in RECORDS])
    )
    assert pairs_in("hf:owner/nested", "test") == PAIRS
    with pytest.raises(HubmtError, match="hf:owner/missing could not be loaded"):
        pairs_in("hf:owner/missing")


@pytest.fixture
def hub_dataset(tmp_path, monkeypatch):
    """Writes a dataset repository with one file, and the options of its card, and reads it."""
    monkeypatch.chdir(tmp_path)
    (repository := tmp_path / "owner/name").mkdir(parents=True)

    def write_and_read(name, content, **options):
        (repository / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        config = {"config_name": "default", "data_files": name, **options}
        (repository / "README.md").write_text(f"---\nconfigs: {json.dumps([config])}\n---\n")
        return pairs_in("hf:owner/name")

    return write_and_read


PACKINGS = {
    "train.csv": bytes,
    "train.csv.gz": gzip.compress,
    "train.csv.bz2": bz2.compress,
    "train.csv.xz": lzma.compress,
    "train.zip": lambda content: as_zip({"data/train.csv": content}),
}


@pytest.mark.parametrize("name", PACKINGS)
def test_a_hub_dataset_is_unpacked_and_read_as_its_card_says(hub_dataset, name):
    assert hub_dataset(name, PACKINGS[name](as_csv([("en", "de"), *PAIRS]).encode())) == PAIRS
    swapped = PACKINGS[name](as_csv(pair[::-1] for pair in PAIRS).encode())
    assert hub_dataset(name, swapped, column_names=["de", "en"]) == PAIRS
    assert hub_dataset(name, swapped, column_names=["en", "de"]) == [pair[::-1] for pair in PAIRS]


def test_a_cards_other_options_are_followed(hub_dataset):
    content = 'Corpus\nde~en\n"Grüße"~NA\n007~1.50\n'.encode("cp1252")
    options = {"sep": "~", "skiprows": 1, "quoting": 3, "encoding": "cp1252"}
    assert hub_dataset("train.csv", content, **options) == [("NA", '"Grüße"'), ("1.50", "007")]


@pytest.mark.parametrize(
    ("name", "content", "options", "cause"),
    [
        (
            "train.csv",
            "Ja,Yes\n",
            {"column_names": ["a", "b"]},
            "the card of hf:owner/name has no column for en",
        ),
        ("train.csv", "en;de\nYes; sir;Ja\n", {"sep": ";"}, "more columns than the header"),
        ("train.csv.bz2", bz2.compress(b"en,de\na,b\n")[:-9], {}, "cannot be read"),
        ("train.csv.gz", gzip.compress(b"\n" * 4_000_000) * 10, {}, "over 200 times its size"),
    ],
    ids=["unknown names", "stray separator", "cut short", "bomb"],
)
def test_a_hub_dataset_that_could_be_misread_is_refused(hub_dataset, name, content, options, cause):
    with pytest.raises(HubmtError, match=cause):
        hub_dataset(name, content, **options)
