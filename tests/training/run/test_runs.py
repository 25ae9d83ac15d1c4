import json
import math
import re
from itertools import count
from types import SimpleNamespace

import pytest
import torch
from matplotlib.image import imread
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import hubmt
from hubmt import HubmtError
from hubmt.publishing.curves import draw_curves
from hubmt.training.recipe.settings import Recipe
from hubmt.training.run.hardware import choose_precision
from hubmt.training.run.records import Validation
from hubmt.training.run.schedule import Progress, Schedule


def logged(folder, key):
    lines = map(json.loads, (folder / "metrics.jsonl").read_text().splitlines())
    return {line["step"]: line[key] for line in lines if key in line}


def test_the_folder_holds_the_model_and_its_records(reverser):
    tokens = list(logged(reverser, "target_tokens").values())
    assert tokens == sorted(tokens)
    assert tokens[-1] == pytest.approx(max(logged(reverser, "loss")) * 384, rel=0.1)
    assert imread(reverser / "curves.png").shape[:2] == (640, 1000)
    assert len(list((reverser / "checkpoints").glob("*.pt"))) == 2
    assert len({path.stat().st_mode for path in reverser.iterdir() if path.is_file()}) == 1
    assert not list(reverser.rglob(".staging*"))


def test_the_curves_show_what_was_logged_and_mark_the_saved_model():
    history = [
        {"step": 20, "loss": 2.0, "learning_rate": 0.01},
        {"step": 40, "loss": 1.0, "learning_rate": 0.005},
        {"step": 40, "valid_loss": 1.5, "valid_bleu": 7.0, "valid_chrf": 30.0},
    ]
    loss, perplexity, scores, rate = (
        {line.get_label(): line.get_xydata().tolist() for line in axes.lines}
        for axes in draw_curves(history, best_step=40).axes
    )
    assert (loss["training"], loss["validation"]) == ([[20, 2], [40, 1]], [[40, 1.5]])
    assert perplexity["validation"] == [[40, math.exp(1.5)]]
    assert (scores["BLEU"], scores["chrF"]) == ([[40, 7]], [[40, 30]])
    assert rate["rate"] == [[20, 0.01], [40, 0.005]]
    assert {step for step, _ in loss["saved model"]} == {40}


def test_the_rate_warms_up_and_decays(train, tmp_path):
    schedule = Schedule(Recipe(learning_rate=0.01, warmup_steps=40, max_steps=200), steps_an_epoch=10)
    rates = [schedule.learning_rate(Progress(step)) for step in (19, 99, 199)]
    assert rates == pytest.approx([0.01 * (20 / 40) * (181 / 200), 0.01 * 101 / 200, 0.01 / 200])
    train(tmp_path, {"learning_rate": 0.01, "warmup_steps": 0}, max_steps=4)
    assert logged(tmp_path, "learning_rate") == {4: pytest.approx(0.01 / 4)}


def test_patience_runs_out_after_stale_validations_and_leaves_one_interval_to_decay():
    recipe = Recipe(patience=2, validate_every=20, best_by="loss", schedule="constant", warmup_steps=0)
    schedule, progress = Schedule(recipe, steps_an_epoch=10), Progress()
    for progress.step, loss in ((20, 3), (40, 4), (60, 2), (80, 5), (100, 5)):
        assert progress.stop_step is None
        scores = Validation(step=progress.step, valid_loss=loss, valid_bleu=0, valid_chrf=0, signatures=None)
        schedule.record_validation(progress, scores)
    assert (progress.best.step, progress.stop_step) == (60, 120)
    progress.step = 119
    assert schedule.learning_rate(progress) == pytest.approx(recipe.learning_rate / 20)
    assert not schedule.is_over(progress) and schedule.is_over(Progress(step=120, stop_step=120))


@pytest.mark.parametrize(("seconds", "reports"), [(10**6, 1), (-1, 2)])
def test_only_a_long_run_writes_its_card_before_its_end(train, tmp_path, monkeypatch, seconds, reports):
    steps = []
    monkeypatch.setattr("hubmt.training.run.job.FIRST_REPORT_SECONDS", seconds)
    monkeypatch.setattr(
        "hubmt.api.update_card", lambda _, history, *rest, **more: steps.append(history[-1]["step"])
    )
    train(tmp_path, {"validate_every": 1, "max_valid_pairs": 2}, max_steps=2)
    assert steps == [1, 2][-reports:]


@pytest.mark.parametrize("name", ["cosine", "constant"])
def test_the_other_schedules_equal_pytorchs_own(name):
    recipe = Recipe(schedule=name, warmup_steps=0, learning_rate=0.01, max_epochs=5)
    optimizer = torch.optim.SGD([torch.zeros(1)], lr=0.01)
    theirs = torch.optim.lr_scheduler.CosineAnnealingLR(
        optimizer, 50, eta_min=0 if name == "cosine" else 0.01
    )
    for step in range(50):
        assert Schedule(recipe, 10).learning_rate(Progress(step)) == pytest.approx(theirs.get_last_lr()[0])
        optimizer.step()
        theirs.step()


@pytest.mark.parametrize(("best_by", "step"), [("loss", 1), ("free_loss", 2), ("bleu", 3), ("chrf", 4)])
def test_the_best_model_is_chosen_by_the_measure_asked_for(best_by, step):
    schedule, progress = Schedule(Recipe(best_by=best_by), 10), Progress()
    usual = {"valid_loss": 5, "valid_free_loss": 5, "valid_bleu": 5, "valid_chrf": 5}
    for number, (key, value) in enumerate(zip(usual, [4, 4, 6, 6], strict=True), start=1):
        schedule.record_validation(progress, Validation(step=number, **usual | {key: value}, signatures=None))
    assert progress.best.step == step


def test_a_run_tells_its_lengths_and_parameters_and_splits_as_asked(train, toy, tmp_path, capsys):
    sources = [f"{'ant ' * (row % 10)}w{row}" for row in range(130)]
    settings = {"architecture": "rnn", "tokenizer": "words", "embedding_width": 8, "batch_sentences": 30}
    settings |= {"max_pairs": 100, "valid_share": 0.2, "validate_every": "epoch", "max_epochs": 2}
    settings |= {"best_by": "free_loss", "bleu_tokenizer": "none", "max_output_tokens": 3}
    folder = train(tmp_path / "run", settings, train=toy.write(tmp_path / "c", sources, sources), valid=None)
    err = capsys.readouterr().err
    assert "80 pairs to train on, 20 to validate; vocabularies of 5 source and 5 target words" in err
    assert re.search(
        r"percentiles 50/90/95/99/100: source [78]/1[12]/12/12/12, target [67]/1[01]/11/11/11", err
    )
    assert "source embeddings 40" in err
    assert "| source embeddings | 40 |" in (folder / "README.md").read_text(encoding="utf-8")
    assert list(logged(folder, "valid_free_loss")) == [3, 6]
    assert "|tok:none|" in logged(folder, "signatures")[6]["bleu"]
    assert hubmt.load(folder).model.generation_config.max_length == 1 + 3


def test_a_run_bounded_by_minutes_ends_with_its_rate_decayed(train, tmp_path, monkeypatch):
    clock = SimpleNamespace(monotonic=count(0, 0.04).__next__)  # A busy machine must not use up the budget.
    for module in ("job", "loop"):
        monkeypatch.setattr(f"hubmt.training.run.{module}.time", clock)
    monkeypatch.setattr("hubmt.training.run.loop.LOG_EVERY_STEPS", 2)
    train(tmp_path, {"patience": None, "validate_every": 100_000}, max_minutes=0.03)
    rates = list(logged(tmp_path, "learning_rate").values())
    assert rates[-1] < 0.2 * max(rates)


def test_it_stops_early_decays_first_and_keeps_the_best_model(train, toy, worse_after, tmp_path, cli):
    worse_after(best := 12)
    settings = {"patience": 2, "validate_every": 12, "warmup_steps": 12, "best_by": "loss"}
    folder = train(tmp_path / "run", settings, max_steps=5000)
    losses, rates = logged(folder, "valid_loss"), logged(folder, "learning_rate")
    assert max(losses) == best + 3 * 12
    assert rates[max(rates)] < 0.1 * max(rates.values())

    translator = hubmt.load(folder, device="cpu")
    sources = toy.valid.with_suffix(".en").read_text().splitlines()
    text = {"text": sources, "text_target": list(map(toy.backwards, sources))}
    saved_loss = translator.model(**translator.tokenizer(**text, padding=True, return_tensors="pt")).loss
    assert saved_loss.item() == pytest.approx(losses[best], rel=1e-4)
    report = json.loads(cli("eval", "--model", folder, "--test", toy.valid, "--beams", 1, "--json").out)
    assert report["chrf"] == logged(folder, "valid_chrf")[best]


def test_the_saved_weights_are_the_average_not_the_last(train, tmp_path):
    train(tmp_path, max_steps=10)
    state = torch.load(tmp_path / "checkpoints" / "step-000000010.pt", weights_only=True)
    saved = load_file(tmp_path / "model.safetensors")["decoder.norm.weight"]
    assert torch.equal(saved, state["average"]["decoder.norm.weight"])
    assert not torch.equal(saved, state["model"]["decoder.norm.weight"])


def test_long_pairs_and_a_small_vocabulary_are_reported(train, toy, tmp_path, capsys):
    sources = [*toy.train_sources[:200], "ant " * 40, "bee " * 40]
    train(
        tmp_path / "run", {"vocab_size": 5000}, train=toy.write(tmp_path / "c", sources, sources), max_steps=1
    )
    err = capsys.readouterr().err
    assert "2 training pairs of 202 over the limit of 16 tokens" in err
    assert "too small for 5,000 pieces" in err


def test_a_corpus_of_only_long_pairs_is_refused(train, toy, tmp_path):
    with pytest.raises(HubmtError, match="every training pair is longer than 16 tokens"):
        train(tmp_path / "run", train=toy.write(tmp_path / "c", ["ant " * 40], ["bee"]))


def test_a_diverging_run_stops_with_advice_and_saves_no_model(train, tmp_path):
    with pytest.raises(HubmtError, match="lower learning_rate"):
        train(tmp_path, {"learning_rate": 1e20}, max_steps=40)
    assert not (tmp_path / "model.safetensors").exists()
    assert math.isfinite(
        logged(train(tmp_path, max_steps=2), "loss")[2]
    )  # The folder is free for another try.


def test_tensorboard_gets_the_curves_on_request(train, tmp_path):
    train(tmp_path, {"trackers": "tensorboard"}, max_steps=3)
    events = EventAccumulator(str(tmp_path / "logs" / "hubmt")).Reload()
    assert events.Scalars("valid_loss")[-1].value == pytest.approx(logged(tmp_path, "valid_loss")[3])


def test_bf16_follows_fp32_closely_but_not_exactly(architecture, train, tmp_path):
    full, half = (
        logged(
            train(
                tmp_path / precision,
                architecture.settings | {"precision": precision, "dropout": 0},
                max_steps=5,
            ),
            "loss",
        )[5]
        for precision in ("fp32", "bf16")
    )
    assert 0 < abs(half - full) < 0.01 * full


@pytest.mark.parametrize(("capability", "precision"), [((7, 5), "fp16"), ((8, 0), "bf16")])
def test_a_gpu_gets_bf16_only_if_it_has_it_in_hardware(monkeypatch, capability, precision):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: capability)
    assert choose_precision("auto", torch.device("cuda")) == precision


@pytest.mark.parametrize(
    ("name", "bf16", "amx", "precision"),
    [
        ("Intel(R) Xeon(R)", True, True, "bf16"),
        ("Intel(R) Xeon(R)", True, False, "fp32"),
        ("AMD EPYC", True, False, "bf16"),
        ("AMD EPYC", False, False, "fp32"),
    ],
)
def test_a_cpu_gets_bf16_only_if_that_is_faster(monkeypatch, name, bf16, amx, precision):
    monkeypatch.setattr("hubmt.training.run.hardware.processor_name", lambda: name)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": bf16, "amx_tile": amx})
    assert choose_precision("auto", torch.device("cpu")) == precision
