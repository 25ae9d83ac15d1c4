"""`prepare` and `train` report spelling that will hurt, and `prepare` can unify it."""

import json
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hubmt.corpus.spelling import commonest_forms, numbering_faults, side_faults, unified

MIXED = [f"ra t{sign}ix {n} {sign}yo" for n, sign in enumerate("'" * 30 + "’" * 12 + "´" * 2)]


@pytest.mark.parametrize(
    ("train", "valid", "message"),
    [
        (MIXED, [], "mixes 3 apostrophes: ' U+0027 (60), ’ U+2019 (24), ´ U+00B4 (4)"),
        (["u\u0331"] * 20 + ["u\u0320"] * 20, [], "mixes 2 marks below a letter: ◌\u0331 U+0331 (20)"),
        (["na'í"] * 20, ["na’í"] * 20, "has ' U+0027 (20) where its validation text has ’ U+2019 (20)"),
        (
            ["habu"] * 20,
            ["habô"] * 3 + ["Habu"],
            "3 of 4 oto validation sentences have letters that training",
        ),
        (["tɩ bɛ"] * 30 + ["tι bε"] * 10, [], "ι U+03B9 (10), ε U+03B5 (10), beside ɩ U+0269, ɛ U+025B"),
    ],
)
def test_each_fault_is_named_with_its_signs(train, valid, message):
    [fault] = side_faults("oto", train, valid)
    assert message in fault


@pytest.mark.parametrize(
    "text",
    [
        "He said ‘stop’ and didn’t.",
        "Run `make` if it's new.",
        "‘It’s late’, she said.",
        "Er sagt ‚hallo‘, geht's?",
        "α-Helix, 5 μg, ΔT and ε; сор is Russian, and λόγος Greek",
        "Купил iPhoneом, a не Apple и TCP",
        "این مسئله رئیس یکی است",
    ],
)
def test_sound_text_is_neither_reported_nor_changed(text, corpus_of):
    assert list(side_faults("en", [text] * 50, [text] * 50)) == []
    corpus = corpus_of([text], [text])
    assert unified(corpus, commonest_forms(corpus)).column("source") == [text]


@settings(max_examples=20)
@given(st.lists(st.text("abé şș'’ʼ´\u0331\u0320\u0301", min_size=1), min_size=1, max_size=5))
def test_unifying_twice_changes_nothing_more(corpus_of, lines):
    forms = commonest_forms(corpus := corpus_of(lines, lines))
    once = unified(corpus, forms)
    assert all(unicodedata.is_normalized("NFC", line) for line in once.column("target"))
    assert unified(once, forms).column("target") == once.column("target")


def test_prepare_reports_the_mixture_and_unifies_it_on_request(cli, toy, tmp_path):
    corpus = toy.write(tmp_path / "raw", [f"l’eau {n}" for n in range(44)], MIXED)
    flags = [corpus, "--source-lang=en", "--target-lang=de", "--valid-size=0", "--test-size=0"]
    assert "the de text mixes 3 apostrophes" in cli("prepare", *flags, "--output-dir", tmp_path / "a").out
    assert (tmp_path / "a/train.de").read_text().splitlines() == MIXED
    report = cli("prepare", *flags, "--output-dir", tmp_path / "b", "--unify-spelling", "--json").out
    assert json.loads(report)["spelling"] == []
    assert json.loads(report)["unified"] == ["in the de text, ’ U+2019 (24), ´ U+00B4 (4) became ' U+0027."]
    assert (tmp_path / "b/train.de").read_text().splitlines() == [f"ra t'ix {n} 'yo" for n in range(44)]
    assert (tmp_path / "b/train.en").read_text() == (tmp_path / "a/train.en").read_text()


def test_unifying_does_not_hide_that_an_excluded_set_is_spelt_otherwise(cli, toy, tmp_path):
    corpus = toy.write(tmp_path / "raw", [f"a {n}" for n in range(44)], MIXED)
    test = toy.write(tmp_path / "test", ["b"] * 12, ["t’ix"] * 12)
    flags = ["--source-lang=en", "--target-lang=de", "--exclude", test, "--unify-spelling"]
    assert "validation text has ’" in cli("prepare", corpus, *flags, "--output-dir", tmp_path / "out").out


def test_train_warns_before_its_first_step(train, toy, tmp_path, capfd):
    train(tmp_path / "run", train=toy.write(tmp_path / "raw", toy.train_sources[:44], MIXED), max_steps=1)
    said = capfd.readouterr().err
    assert "warning: the de text mixes 3 apostrophes" in said and "letters that training never shows" in said


@pytest.mark.parametrize(
    ("right", "typed"),
    [
        ("tɩ bɛ́ ɛ bʋʋga", "tι bέ ε bυυga"),
        ("сорок лет", "cорoк лeт"),
        ("ҫӑкӑр", "çăкăр"),
        ("Tom pays", "Тom pаys"),
        ("ο λόγος", "ο λόγoς"),
    ],
)
def test_a_letter_of_another_script_is_reported_and_becomes_its_twin(corpus_of, right, typed):
    lines = [right] * 30 + [typed] * 10
    assert "letters of another script" in next(side_faults("xx", lines, []))
    corpus = corpus_of(lines, lines)
    assert set(unified(corpus, commonest_forms(corpus)).column("target")) == {right}


@pytest.mark.parametrize("number", ["{}- ", "{} ", "({}) ", "3:{} ", "[{}]", "{}", "¹² ", "١٢ "])
def test_numbers_that_open_one_side_only_are_reported(corpus_of, number):
    plain = ["Biiga koom"] * 40
    numbered = [number.format(row) + text for row, text in enumerate(plain)]
    [fault] = numbering_faults(corpus_of(plain, numbered), ("fr", "mos"))
    assert fault.startswith("40 of 40 mos sentences open with a number that the fr side lacks")
    [fault] = numbering_faults(corpus_of(numbered, plain), ("fr", "mos"))
    assert fault.startswith("40 of 40 fr sentences")
    assert not list(numbering_faults(corpus_of(numbered, [f"a {text}" for text in numbered]), ("fr", "mos")))
