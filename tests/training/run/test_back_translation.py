"""`--target-text` is back-translated by the run itself."""

import json
import shutil

import pytest

import hubmt
from hubmt.corpus.multilingual import Reader
from hubmt.training.data import teacher
from hubmt.training.run import job
from hubmt.training.run.request import Request, read_request
from hubmt.training.step.trainer import Trainer
from hubmt.translation.translator import Translator

SETTINGS = {"validate_every": 4, "max_valid_pairs": 4, "best_by": "loss"}


@pytest.fixture
def run(train, toy, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_DATASETS_CACHE", str(tmp_path / "cache"))
    own = toy.write(tmp_path / "own", toy.train_sources[:40], map(toy.backwards, toy.train_sources[:40]))
    (tmp_path / "more.txt").write_text("\r\n".join(map(toy.backwards, toy.train_sources[40:70])))
    usual = {"train": own, "valid": None, "target_text": tmp_path / "more.txt", "max_steps": 8}
    return lambda name, **changes: train(tmp_path / name, SETTINGS, **usual | changes)


def test_the_text_becomes_tagged_targets_whose_sources_the_reverse_model_wrote(run, toy, monkeypatch):
    real, runs = job.train, []
    monkeypatch.setattr(job, "train", lambda run, *others: (runs.append(run), real(run, *others)))
    folder = run("run")
    reverse, main = runs
    assert reverse.validator.corpus.column("target") == main.validator.corpus.column("source")[:4]
    made = main.text.mixture.corpora["back_translated"]
    assert set(made.column("target")) <= set(map(toy.backwards, toy.train_sources[40:70])) and len(made) > 20
    translator = hubmt.load(folder / "reverse")
    assert translator.pair == ("de", "en")
    assert made.column("source") == translator.translate(made.column("target"), beams=1)
    assert "more.txt (back-translated)" in (folder / "README.md").read_text()


def test_a_run_that_is_stopped_in_each_stage_ends_with_the_same_weights(run, monkeypatch):
    monkeypatch.setattr(teacher, "BLOCK", 10)
    step, translate, calls = Trainer.step, Translator.translate, {"step": 0, "block": 0}

    def stopping(real, kind, stops, counts):
        def call(*arguments, **options):
            calls[kind] += counts(*arguments)
            if counts(*arguments) and calls[kind] in stops:
                raise KeyboardInterrupt
            return real(*arguments, **options)

        return call

    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "step", stopping(step, "step", (6, 16), lambda *_: 1))
        patch.setattr(
            Translator, "translate", stopping(translate, "block", (2,), lambda _, x, *__: len(x) == 10)
        )
        for _ in range(3):
            with pytest.raises(KeyboardInterrupt):
                run("stopped")
    weights = [(run(name) / "model.safetensors").read_bytes() for name in ("stopped", "whole")]
    assert weights[0] == weights[1]


def test_extending_keeps_the_reverse_model_and_needs_it(run):
    reverse = run("run") / "reverse"
    run("run", max_steps=9)
    assert [json.loads((one / "run.json").read_bytes())["steps"] for one in (reverse, reverse.parent)] == [
        8,
        9,
    ]
    with pytest.raises(hubmt.HubmtError, match="holds a run with --target-text"):
        run("run", max_steps=10, target_text=None)
    shutil.rmtree(reverse)
    with pytest.raises(hubmt.HubmtError, match="is not the model that translated this run's --target-text"):
        run("run", max_steps=10)


def test_the_reverse_model_gets_a_third_of_the_minutes(run):
    assert "max_minutes: 20.0\n" in (run("run", max_minutes=60) / "reverse/recipe.yaml").read_text()


def test_back_translated_pairs_are_never_turned_round(toy):
    others = {"back_translated": [toy.test], "mix": [toy.test]}
    corpora = read_request(
        Request([toy.valid], [], Reader.of("en", "de", both_directions=True), {}, others=others)
    )
    assert [len(corpora[kind].by_languages()) for kind in others] == [1, 2]
