import json

import numpy as np
import pytest

import hubmt
from hubmt.engines.backend import Hypothesis
from hubmt.text.segment import DOUBTFUL
from hubmt.training.run.regression import logistic_regression
from hubmt.translation.confidence import UNCALIBRATED, confidence, gather_evidence


def test_the_regression_finds_the_weights_that_made_its_data():
    rng = np.random.default_rng(0)
    evidence, weights = rng.normal(size=(5000, 11)), rng.normal(size=11)
    assert logistic_regression(
        evidence, 1 / (1 + np.exp(-evidence @ weights)), np.zeros(11), 0.05
    ) == pytest.approx(weights, abs=0.01)


def test_a_run_calibrates_its_confidence_and_the_command_prints_it(cli, train, reverser, toy, tmp_path):
    sources = [
        f"{one} {other}" for one in toy.test_sources[:11] for other in ("ant", "bee", "cat", "dog", "eel")
    ]
    valid = toy.write(tmp_path / "valid", sources * 2, map(toy.backwards, sources * 2))
    folder = train(
        tmp_path / "run",
        {"learning_rate": 1e-5, "decoder_layers": 2},
        valid=valid,
        init_from=reverser,
        max_steps=1,
    )
    assert "en de" in json.loads((folder / "generation_config.json").read_bytes())["confidence_weights"]
    lines = "ant bee cat", "tna eeb xof", "", "www.example.org"
    result = cli("translate", "--model", folder, "--json", stdin="\n".join(lines).encode())
    rows = list(map(json.loads, result.out.splitlines()))
    assert [row["source"] for row in rows] == list(lines)
    assert (rows[0]["translation"], rows[2]["confidence"], rows[3]["confidence"]) == ("cat bee ant", 1, 1)
    assert rows[0]["confidence"] > 0.7 > 0.3 > rows[1]["confidence"] >= 0
    assert "translated 2, reused 0, doubted 1" in result.err
    [both] = hubmt.load(folder).translate_with_confidence(["ant bee cat\ntna eeb xof"])
    assert both.confidence == pytest.approx(rows[1]["confidence"], abs=0.001)


def test_with_no_calibration_a_sentence_that_comes_back_unchanged_is_doubtful():
    source = "El perro corre por el prado."
    unchanged, translated = (
        confidence(gather_evidence(source, [Hypothesis(target, -0.1)], (9, 9), (0, 0), 1), UNCALIBRATED)
        for target in (source, "Der Hund rennt über die Wiese.")
    )
    assert unchanged < DOUBTFUL < translated
