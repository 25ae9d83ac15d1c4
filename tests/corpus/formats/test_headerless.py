import pytest
from corpus_files import as_csv

from hubmt import HubmtError


@pytest.mark.parametrize(
    "header",
    [
        "Deutscher Text,Englischer Text",
        "DE final,EN final",
        "Ziel,Quelle",
        "output,input",
        "Target_v2,Source_v2",
        "DE_v2,Text",
        "The German as the client sent it in May,Our English after the second review",
    ],
)
def test_a_first_row_that_hints_at_the_sides_is_not_taken_for_a_pair(read, header):
    with pytest.raises(HubmtError, match="line 1, looks like a header"):
        read("a.csv", f"{header}\nJa,Yes")


@pytest.mark.parametrize("header", [("Vorne", "Hinten"), ("Dt.", "Engl.")])
def test_under_a_header_that_says_nothing_the_text_shows_a_swap(read, header):
    pairs = [("The dog runs across the meadow.", "Der Hund läuft über die Wiese."), ("Thank you.", "Danke.")]
    swapped = as_csv([header, *(pair[::-1] for pair in pairs)])
    with pytest.raises(HubmtError, match="reads as de before en"):
        read("a.csv", swapped)
    assert read("a.csv", swapped, source_column="2", target_column="1")[1:] == pairs
    assert read("b.csv", as_csv([header, *pairs]))[1:] == pairs
