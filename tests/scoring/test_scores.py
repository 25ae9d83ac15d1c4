import json
import subprocess
import sys
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu

from hubmt.corpus.formats.lines import read_lines
from hubmt.scoring.metrics import Scorer
from hubmt.scoring.protocols import PROTOCOLS, moses_tokens

FILES = {
    "test.de": [
        "Ein Hund läuft über die große Wiese.",
        "Zwei Männer, die „Hallo“ rufen.",
        "Es regnet heute.",
    ],
    "second": ["Ein Hund rennt über eine Wiese.", "Zwei Männer rufen laut.", "Heute regnet es."],
    "output": ["ein Hund rennt über die große Wiese.", 'Zwei Männer, die "Hallo" rufen.', ""],
    "test.ja": ["私は猫が好きです。", "今日は雨が降っています。", "駅はどこですか。"],
    "output.ja": ["私は犬が好きです。", "今日は雨です。", "駅はどこですか。"],
}


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, lines in FILES.items():
        (tmp_path / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("--target-lang de --hypotheses output", "test.de -i output"),
        ("--target-lang de --hypotheses output --reference second", "test.de second -i output"),
        (
            "--target-lang de --hypotheses output --protocol lowercase",
            "test.de -i output -lc --chrf-lowercase",
        ),
        ("--target-lang de --hypotheses output --tokenize intl", "test.de -i output -tok intl"),
        ("--target-lang ja --hypotheses output.ja", "test.ja -i output.ja -tok char"),
    ],
)
def test_scores_and_signatures_equal_sacrebleus_own_command_line(files, cli, ours, theirs):
    report = json.loads(cli("eval", "--test", "test", "--json", *ours.split()).out)
    for name, metric in {"bleu": "bleu", "chrf": "chrf", "chrf++": "chrf --chrf-word-order 2"}.items():
        command = [sys.executable, "-m", "sacrebleu", *f"{theirs} -w 6 -f json -m {metric}".split()]
        expected = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        assert 0 < report[name] == pytest.approx(expected["score"], abs=1e-5)
        assert report["signatures"][name] == expected["signature"]


@pytest.mark.parametrize(
    ("language", "tokenizer"), [("de", "13a"), ("zh-Hant", "zh"), ("JA", "char"), ("khm_Khmr", "char")]
)
def test_the_bleu_tokenizer_suits_the_target_language(language, tokenizer):
    assert f"|tok:{tokenizer}|" in Scorer(language).score(["a"], [["a"]])["signatures"]["bleu"]


def test_moses_sees_no_difference_in_case_or_quotation_marks():
    translation, reference = ['zwei männer, die "hallo" rufen.'], [FILES["test.de"][1:2]]
    assert Scorer("de", "moses").score(translation, reference)["bleu"] == pytest.approx(100)
    assert Scorer("de", "lowercase").score(translation, reference)["bleu"] < 60


def test_moses_gives_the_reference_that_multi30k_papers_score_against(multi30k):
    published = read_lines(multi30k / "test.lc.norm.tok.de")
    assert moses_tokens(read_lines(multi30k / "test.de"), "de") == published


WORDS = st.lists(st.sampled_from(["a", "b", "ü"]), max_size=7)


@settings(max_examples=40)
@given(st.lists(st.tuples(WORDS, WORDS.filter(len), WORDS.filter(len)), min_size=1, max_size=6))
def test_sentence_mean_is_the_mean_of_nltks_sentence_bleu(rows):
    scores = [
        sentence_bleu(rest, first, smoothing_function=SmoothingFunction().method1) for first, *rest in rows
    ]
    translations, *references = (
        [", ".join(words).upper() for words in file] for file in zip(*rows, strict=True)
    )
    ours = Scorer("de", "sentence-mean").score(translations, references)
    assert ours["bleu"] == pytest.approx(100 * sum(scores) / len(scores))
    assert "|smooth:floor[0.10]|mean:sentence|" in ours["signatures"]["bleu"]


def test_sentence_mean_takes_the_first_500_sentences_and_counts_an_unknown_word_as_wrong():
    scorer, reference = Scorer("de", "sentence-mean"), [""] * 3 + ["a b c d"] * 600
    report = scorer.score(reference[:503] + ["x"] * 100, [reference])
    assert (report["sentences"], report["bleu"]) == (500, pytest.approx(100))
    assert scorer.score(["a b c d <unk>"], [["a b c d"]])["bleu"] == pytest.approx(100 * (1 / 5) ** 0.25)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_unicodes_forms_of_one_text_score_alike(protocol):
    composed, apart = FILES["test.de"], [unicodedata.normalize("NFD", line) for line in FILES["test.de"]]
    scorer = Scorer("de", protocol)
    expected = scorer.score(composed, [composed])
    assert expected["chrf"] == 100
    assert scorer.score(composed, [apart]) == scorer.score(apart, [composed]) == expected
