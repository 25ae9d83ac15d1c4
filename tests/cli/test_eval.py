import json

import pytest


def test_saved_translations_score_as_the_model_did(cli, reverser, toy, tmp_path):
    saved, common = tmp_path / "out.txt", ["eval", "--model", reverser, "--test", toy.test, "--json"]
    direct = json.loads(cli(*common, "--beams", 2, "--save-translations", saved).out)
    from_file = json.loads(cli(*common, "--hypotheses", saved).out)
    assert saved.read_text() == cli("translate", "--model", reverser, "--beams", 2, f"{toy.test}.en").out
    assert (direct["sentences"], direct["beams"], direct["protocol"]) == (50, 2, "raw")
    assert 90 < direct["chrf"] == from_file["chrf"]


def test_the_table_gives_each_score_with_its_signature(cli, toy):
    out = cli("eval", "--test", toy.test, "--target-lang", "de", "--hypotheses", f"{toy.test}.de").out
    rows = [line.split() for line in out.splitlines()[1:]]
    assert [row[:2] for row in rows] == [["BLEU", "100.00"], ["chrF", "100.00"], ["chrF++", "100.00"]]
    assert all(row[2].startswith("nrefs:1|case:mixed|") for row in rows)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--hypotheses {toy.test}.de", "Give --target-lang"),
        ("--hypotheses {toy.valid}.de --target-lang de", "has 50 lines but"),
        ("--hypotheses missing.txt --target-lang de", "missing.txt does not exist"),
        ("--reference {toy.valid}.de", "has 50 lines but"),
        ("--tokenize nonsense", "no BLEU tokenizer is named 'nonsense'"),
        ("--save-translations {toy.test}.de", "would overwrite"),
        ("--save-translations no/such/folder.txt", "cannot write"),
        ("--beams 0", "1 or more"),
    ],
)
def test_bad_input_gets_one_clear_line(cli, toy, flags, cause):
    assert cause in cli.refusal("eval", "--test", toy.test, *flags.format(toy=toy).split())
