import json
import re
import subprocess
import sys

import pytest
from toy_weights import own_toy

import hubmt


@pytest.fixture(scope="module")
def weak(train, once):
    settings = {"architecture": "rnn", "embedding_width": 16}
    return once("weak", lambda parent: own_toy(train, parent / "weak", settings, max_steps=100))


def test_intervals_and_p_values_equal_sacrebleus_own_command_line(cli, weak, reverser, toy, tmp_path):
    report = json.loads(cli("compare", weak, reverser, "--test", toy.test, "--beams", 1, "--json").out)
    files = [tmp_path / "first", tmp_path / "second"]
    for file, model in zip(files, (weak, reverser), strict=True):
        file.write_text(cli("translate", "--model", model, "--beams", 1, f"{toy.test}.en").out)
    command = [sys.executable, "-m", "sacrebleu", f"{toy.test}.de", "-i", *files, "-m", "bleu", "chrf"]
    command += ["--paired-bs", "--format", "text", "--width", "3"]
    theirs = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    cells = [(model, key) for model in report["models"] for key in ("bleu", "chrf")]
    assert re.findall(r"([\d.]+) \([\d.]+ ± ([\d.]+)\)", theirs) == [
        (f"{model[key]:.3f}", f"{model['intervals'][key]:.3f}") for model, key in cells
    ]
    assert re.findall(r"p = ([\d.]+)", theirs) == [
        f"{model['p_values'][key]:.4f}" for model, key in cells[2:]
    ]
    for model in report["models"]:
        assert model["chrf"] > 0
        assert model["parameters"] == hubmt.load(model["model"]).model.num_parameters()
    assert "|bs:1000|seed:12345|" in report["signatures"]["bleu"]


@pytest.mark.parametrize("protocol", ["raw", "sentence-mean"])
def test_a_better_model_is_marked_and_an_equal_one_is_not(cli, weak, reverser, toy, protocol):
    out = cli("compare", weak, reverser, weak, "--test", toy.test, "--protocol", protocol, "--beams", 1).out
    _, _, first, better, same = out.splitlines()[:5]
    assert (first.count("±"), first.count("*"), better.count("0.001*"), same.count(" 1.000")) == (3, 0, 3, 3)


def test_models_for_different_languages_or_a_single_one_are_refused(cli, reverser, reverser_copy, toy):
    config = reverser_copy / "config.json"
    config.write_text(config.read_text().replace('"de"', '"fr"'))
    assert "differs between the models (de, fr)" in cli.refusal(
        "compare", reverser, reverser_copy, "--test", toy.test
    )
    assert "required: MODEL" in cli.refusal("compare", reverser, "--test", toy.test)


def test_a_test_set_too_large_to_resample_is_refused_before_it_is_translated(cli, reverser, toy, tmp_path):
    test = toy.write(tmp_path / "t", ["ant"] * 20_001, ["ant"] * 20_001)
    assert "at most 20,000" in cli.refusal("compare", reverser, reverser, "--test", test)
