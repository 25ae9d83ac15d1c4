"""`--target-text` is back-translated by the run itself."""

import json
import shutil
from pathlib import Path

import pytest

import hubmt
from hubmt.corpus.multilingual import Reader
from hubmt.loading import LoadedTranslator
from hubmt.training.data import teacher
from hubmt.training.run import back_translation, job
from hubmt.training.run.request import Request, read_request
from hubmt.training.step.trainer import Trainer

SETTINGS = {"validate_every": 4, "max_valid_pairs": 4, "best_by": "loss"}


@pytest.fixture
def run(train, toy, tmp_path, monkeypatch):
    """Its reverse model has eight steps, and is used however weak it is."""
    monkeypatch.setattr(back_translation, "too_weak", lambda *_: [])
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
    assert "an unnamed corpus (back-translated)" in (folder / "README.md").read_text()


def test_a_run_that_is_stopped_in_each_stage_ends_with_the_same_weights(run, monkeypatch):
    monkeypatch.setattr(teacher, "BLOCK", 10)
    step, translate, calls = Trainer.step, LoadedTranslator.translate, {"step": 0, "block": 0}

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
            LoadedTranslator, "translate", stopping(translate, "block", (2,), lambda _, x, *__: len(x) == 10)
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


def test_a_reverse_model_that_is_no_better_than_chance_is_not_used(cli, train_flags, toy, tmp_path):
    """The sources are so alike that any one scores well against another, which a model of one step cannot."""
    lines = toy.train_sources[:60]
    own = toy.write(tmp_path / "own", [f"so they all said {line[:3]}" for line in lines], lines)
    flags = ["--train", own, "--valid", own, *train_flags[4:], "--target-text", f"{toy.test}.de"]
    flags += ["--set=learning_rate=1e-9", "--set=max_valid_pairs=4", "--output-dir", tmp_path / "run"]
    assert "the de --target-text is left out" in cli("train", *flags, "--max-steps=1").err
    assert cli("train", *flags, "--max-steps=2").code == 0
    assert [data["pairs"] for data in hubmt.load(tmp_path / "run").model.config.training_data] == [60]


@pytest.fixture
def several(tmp_path, monkeypatch):
    """Go to a folder with `several`, a stored model that translates between English and German both ways."""
    shutil.unpack_archive(Path(__file__).parents[2] / "stored/1c29a86/folders.tar.xz", tmp_path)
    monkeypatch.chdir(tmp_path)
    real, runs = job.train, []
    monkeypatch.setattr(job, "train", lambda run, *others: (runs.append(run), real(run, *others)))

    def fine_tune(**arguments):
        corpus = {"train": "prepared/train", "valid": "prepared/valid", "source_lang": "en"}
        hubmt.train(**corpus, target_lang="de", output_dir="run", max_steps=1, **arguments)
        return runs[-1].text.mixture.corpora

    return fine_tune


def test_the_starts_own_reverse_direction_translates_each_sentence_of_a_paragraph(several):
    sources, targets = (Path(f"prepared/test.{code}").read_text().splitlines() for code in ("en", "de"))
    Path("paragraph.txt").write_text(" ".join(targets))
    made = several(init_from="several", target_text="paragraph.txt")["back_translated"]
    assert (made.column("source"), made.column("target")) == (sources, targets)


def test_a_teacher_translates_each_sentence_of_a_paragraph(several):
    sources, targets = (Path(f"prepared/test.{code}").read_text().splitlines() for code in ("en", "de"))
    Path("paragraph.txt").write_text(" ".join(sources))
    made = several(init_from="several", teacher="several", source_text="paragraph.txt")["distilled"]
    assert (made.column("source")[-6:], made.column("target")[-6:]) == (sources, targets)


def test_only_a_model_with_the_reverse_direction_is_a_start_for_it(published):
    names = {"en-de": False, published("t5"): False, published("marian"): False, published("nllb"): True}
    for name, expected in names.items():
        config = back_translation.read_config(back_translation.find_model(name))
        found = [back_translation.translates(config, pair) for pair in (("en", "de"), ("de", "en"))]
        assert found == [True, expected]
