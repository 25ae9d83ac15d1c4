import json

import pytest

from hubmt import HubmtError
from hubmt.training.data.dictionary import senses


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (("couch", "Sofa"), ["couch=Sofa"]),
        (("couch", "Sofa, Couch; Quecke (Gras)"), ["couch=Sofa", "couch=Couch", "couch=Quecke"]),
        (("bank (n.)", "1. Bank 2. Ufer"), ["bank=Bank", "bank=Ufer"]),
        (("car / auto", "Wagen {m} | Auto"), ["car=Wagen", "car=Auto", "auto=Wagen", "auto=Auto"]),
        (("teacher", "Lehrer(in)"), ["teacher=Lehrer"]),
        (("yes, please", "ja, bitte"), ["yes, please=ja, bitte"]),
        (("I know that", "ich weiß, dass"), ["I know that=ich weiß, dass"]),
        (("May Day", "der 1. Mai"), ["May Day=der 1. Mai"]),
        (("half", "0,5"), ["half=0,5"]),
        (("km/h", "km/h"), ["km/h=km/h"]),
        (("um", "(particle)"), []),
    ],
)
def test_a_row_gives_a_pair_for_each_sense(row, expected):
    assert list(map("=".join, senses(*row))) == expected


def test_a_run_counts_a_dictionarys_senses_and_resumes_only_with_it(train, tmp_path, capfd):
    words = tmp_path / "words.csv"
    words.write_text(
        "en,de\n" + "".join(f'word{letter},"eins{letter}; zwei{letter}"\n' for letter in "abcde")
    )
    folder = train(tmp_path / "run", dictionary=words, max_steps=4)
    assert "10 dictionary pairs, 10 an epoch" in capfd.readouterr().err
    listed, _ = json.loads((folder / "config.json").read_bytes())["training_data"]
    assert (listed["name"], listed["pairs"]) == ("an unnamed corpus (dictionary)", 10)
    with pytest.raises(HubmtError, match="holds a run with --dictionary"):
        train(folder, max_steps=5)


def test_a_dictionary_of_nothing_but_notes_is_refused(train, tmp_path):
    (words := tmp_path / "words.csv").write_text("en,de\num,(particle)\n")
    with pytest.raises(HubmtError, match="only notes in brackets"):
        train(tmp_path / "run", dictionary=words, max_steps=1)
