import pytest

from hubmt.corpus.overlap import count_seen, read_sources
from hubmt.corpus.store import text_keys

LABELS = ["Save as", "_Save as", "Sa~ve as", "Save &As"]


@pytest.mark.parametrize("trained", LABELS)
def test_a_label_was_seen_wherever_its_accelerator_is(trained):
    assert count_seen([*LABELS, "_Save", "Save all"], text_keys([trained, "Open"])) == len(LABELS)


def test_the_embedded_models_stored_keys_find_labels_with_accelerators(root):
    trained = read_sources(root / "src/hubmt/pretrained/en-de")
    assert count_seen(["_Vertically", "Verti~cally", "Vertically", "_Zebras vertically"], trained) == 3
