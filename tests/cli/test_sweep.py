import json
import shutil

import pytest
import yaml

from hubmt.training.sweep.report import ScoredTrial, SweepReport, Trial, draw_sweep


def test_a_sweep_over_data_size_reports_the_gain_and_resumes(cli, train_flags, tmp_path):
    command = ["sweep", *train_flags, "--output-dir", tmp_path, "--max-steps=12", "--vary"]
    small = json.loads(cli(*command, "sample_pairs=8", "--json").out)
    weights = tmp_path / "sample_pairs=8/model.safetensors"
    written = weights.stat().st_mtime_ns
    report = json.loads(cli(*command, "sample_pairs=8,2048", "--json").out)
    first, second = report["runs"]
    assert (first, weights.stat().st_mtime_ns) == (small["runs"][0], written)
    assert (first["pairs"], second["pairs"]) == (8, 2048)
    assert report["chrf_per_doubling"] == pytest.approx((second["chrf"] - first["chrf"]) / 8) != 0
    assert report["best"] == max(report["runs"], key=lambda run: run["chrf"])["folder"]
    assert f"changes chrF by {report['chrf_per_doubling']:+.2f}" in cli(*command, "sample_pairs=8,2048").out
    assert (tmp_path / "sweep.png").read_bytes().startswith(b"\x89PNG")


def test_a_sweep_gains_no_run_once_its_start_is_another_model(cli, toy, reverser, tmp_path):
    start, folder = shutil.copytree(reverser, tmp_path / "start"), tmp_path / "sweep"
    corpus = toy.write(tmp_path / "c", toy.train_sources[:40], toy.train_sources[:40])
    command = ["sweep", "--train", corpus, "--source-lang=en", "--target-lang=de", "--init-from", start]
    command += ["--output-dir", folder, "--max-steps=1", "--vary"]
    assert cli(*command, "dropout=0.1,0.2").code == 0
    config = json.loads((start / "config.json").read_text())
    config["training_data"][0]["pairs"] += 1
    (start / "config.json").write_text(json.dumps(config))
    assert cli(*command, "dropout=0.1,0.2").code == 0
    refused = cli(*command, "dropout=0.1,0.2,0.3")
    assert refused.code and "started from another model" in refused.err
    assert not (folder / "dropout=0.3").exists()


def test_a_sweep_says_when_an_earlier_release_picked_for_some_of_its_runs(cli, train_flags, tmp_path):
    command = ["sweep", *train_flags, "--output-dir", tmp_path, "--max-steps=1", "--vary=sample_pairs=8,9"]
    assert "earlier release" not in cli(*command).err
    record = json.loads((path := tmp_path / "sample_pairs=8/run.json").read_text())
    del record["fixed_settings"]["word_dropout"]
    path.write_text(json.dumps(record))
    assert "earlier release" in cli(*command).err


def test_the_plot_shows_each_score_and_marks_the_best_run_and_the_diverged():
    scored = [
        ScoredTrial({"dropout": x}, str(x), False, 9, 9, 9, 1.0, loss, 0.0, chrf, None)
        for x, loss, chrf in [(0.2, 1.5, 40.0), (0.1, 2.0, 30.0)]
    ]
    report = SweepReport(1, [*scored, Trial({"dropout": 0.3}, "0.3", diverged=True)], best="0.2")
    chrf, loss = ([line.get_xydata().tolist() for line in axes.lines] for axes in draw_sweep(report).axes)
    assert chrf == [[[0.1, 30], [0.2, 40]], [[0.2, 40]], [[0.3, 0], [0.3, 1]]]
    assert loss[0] == [[0.1, 2], [0.2, 1.5]]


def test_a_run_that_diverges_is_a_result_and_the_winner_trains_on_everything(cli, train_flags, tmp_path):
    flags = ["--output-dir", tmp_path, "--max-steps=5", "--pairs=100", "--vary=learning_rate=1e30,0.003"]
    rows = [line.split() for line in cli("sweep", *train_flags, *flags).out.splitlines()]
    assert (rows[1][-1], rows[2][1], rows[2][-1]) == ("diverged", "100", "best")
    assert "Data" not in cli("sweep", *train_flags, *flags).err
    winner = yaml.safe_load((tmp_path / "best.yaml").read_text())
    assert (winner["learning_rate"], winner["sample_pairs"]) == (0.003, None)
    again = cli("train", *train_flags, "--recipe", tmp_path / "best.yaml", "--output-dir", tmp_path / "full")
    assert "3,000 pairs to train on" in again.err


@pytest.mark.parametrize(
    ("vary", "cause"),
    [
        ("dropout", "with its values"),
        ("dropout=0.1,lots", "dropout is 'lots'"),
        ("droput=0.1", "Did you mean dropout"),
        ("cell=gru,lstm", "cell does not apply"),
        ("max_steps=1,2", "both varied and set"),
        ("seed=1,2", "Give --valid"),
        ("sample_pairs=50,000,100,000", "Write 50,000 as 50000"),
        ("heads=4,5", "multiple of heads"),
        ("width=16,20", "rotary positions need"),
        ("length_penalty=1,2", "chooses by greedy"),
        ("r_drop=0,0.7", "no longer has r_drop"),
    ],
)
def test_every_value_is_checked_before_anything_trains(cli, toy, tmp_path, vary, cause):
    flags = ["--train", toy.train, "--source-lang=en", "--target-lang=de", "--max-steps=1"]
    assert cause in cli.refusal("sweep", *flags, "--output-dir", tmp_path / "sweep", "--vary", vary)
    assert not list(tmp_path.iterdir())


def test_a_sweep_overwrites_neither_an_edited_winner_nor_a_report_it_cannot_read(
    cli, train_flags, tmp_path, contents
):
    command = ["sweep", *train_flags, "--output-dir", tmp_path, "--pairs=50", "--vary=dropout=0.1"]
    cli(*command, "--max-steps=1")
    (tmp_path / ".best.yaml").unlink()  # As the first release left it.
    assert cli(*command, "--max-steps=2").code == 0
    for name, old, new in [
        ("best.yaml", "max_steps: 2", "max_steps: 9000"),
        ("sweep.json", '"format_version": 1', '"format_version": 2'),
        ("sweep.json", '"best"', '"finest"'),
    ]:
        (tmp_path / name).write_text((sound := (tmp_path / name).read_text()).replace(old, new))
        before = contents(tmp_path)
        assert name in cli.refusal(*command, "--max-steps=3")
        assert contents(tmp_path) == before
        (tmp_path / name).write_text(sound)
