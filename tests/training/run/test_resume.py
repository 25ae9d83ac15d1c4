import json
import os
import shutil
import signal

import pytest
import yaml
from processes import Python

import hubmt
from hubmt import HubmtError
from hubmt.training.run.folder import WRITTEN, RunFolder

EVERY_4 = {"validate_every": 4, "best_by": "loss"}  # The loss falls steadily, so the last model is best.


def steps_logged(folder):
    return [json.loads(line)["step"] for line in (folder / "metrics.jsonl").read_text().splitlines()]


@pytest.fixture(scope="module")
def unbroken(train, tmp_path_factory):
    return train(tmp_path_factory.mktemp("unbroken"), EVERY_4, max_steps=16)


@pytest.fixture
def finished(unbroken, tmp_path):
    return shutil.copytree(unbroken, tmp_path / "run")


# The command, in a process that gets the signal in argv[1] during its sixth step.
SIGNALLED = """
import itertools, os, sys
from hubmt.cli import main
from hubmt.training.step.trainer import Trainer

def step(*arguments, real=Trainer.step, steps=itertools.count(1)):
    if next(steps) == 6:
        os.kill(os.getpid(), int(sys.argv[1]))
    return real(*arguments)

Trainer.step = step
sys.exit(main(sys.argv[2:]))
"""


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_resumes_to_the_unbroken_runs_weights(train, train_flags, unbroken, tmp_path, how):
    settings = [f"--set={key}={value}" for key, value in EVERY_4.items()]
    flags = [*train_flags, *settings, "--max-steps=16", "--output-dir", tmp_path]
    process = Python("-c", SIGNALLED, how.value, "train", *flags)
    assert (process.wait(), max(steps_logged(tmp_path))) == ((130, 6) if how == signal.SIGINT else (-how, 4))
    err = process.stderr
    assert "Traceback" not in err
    assert ("Stopped and saved" in err) == (how == signal.SIGINT)
    train(tmp_path, EVERY_4, max_steps=16)
    assert (tmp_path / "model.safetensors").read_bytes() == (unbroken / "model.safetensors").read_bytes()


def test_every_architecture_resumes_bit_for_bit(architecture, train, tmp_path):
    settings = architecture.settings | {"validate_every": 4, "best_by": "loss", "dropout": 0.1}
    transformer = {"piece_sharing": True, "word_dropout": 0.2, "recombine": 0.5}
    settings |= {"teacher_forcing": 0.5} if settings.get("architecture") == "rnn" else transformer
    weights = train(tmp_path, settings, max_steps=8) / "model.safetensors"
    unbroken = weights.read_bytes()
    for path in (weights, tmp_path / "checkpoints/step-000000008.pt"):
        path.unlink()
    train(tmp_path, settings)
    assert weights.read_bytes() == unbroken


def test_a_truncated_checkpoint_falls_back_to_the_one_before(train, unbroken, finished):
    os.truncate(finished / "checkpoints/step-000000016.pt", 5000)
    (finished / "model.safetensors").unlink()
    train(finished, EVERY_4, max_steps=16)
    assert (finished / "model.safetensors").read_bytes() == (unbroken / "model.safetensors").read_bytes()
    assert steps_logged(finished) == steps_logged(unbroken)


@pytest.mark.parametrize("max_steps", [None, 16, 10])
def test_a_finished_run_is_left_as_it_is(train, finished, contents, capsys, max_steps):
    before = contents(finished)
    train(finished, max_steps=max_steps)
    assert "has finished. A larger --max-steps extends it" in capsys.readouterr().err
    assert contents(finished) == before


def test_a_larger_budget_extends_a_run_under_its_stored_recipe(train, unbroken, finished, toy, tmp_path):
    for language in ("en", "de"):  # The same corpus in another place is the same corpus.
        shutil.copy(f"{toy.train}.{language}", tmp_path / f"moved.{language}")
    train(finished, {"micro_batch_tokens": 200}, train=tmp_path / "moved", max_steps=20)
    assert steps_logged(finished) == [*steps_logged(unbroken), 20, 20]
    old, new = (yaml.safe_load((folder / "recipe.yaml").read_text()) for folder in (unbroken, finished))
    assert new == old | {"max_steps": 20, "micro_batch_tokens": 200}


def test_a_change_to_what_the_run_is_is_refused_by_name(train, finished, toy, contents):
    before = contents(finished)
    for change, cause in [
        ({"train": toy.test}, "a different training corpus"),
        ({"valid": None}, "a different validation corpus"),
        ({"source_lang": "de", "target_lang": "en"}, "from the language en"),
        ({"settings": {"width": 64}}, "width = 48, not 64"),
        ({"settings": {"vocab_size": 300}}, "vocab_size = 2048, not 300"),
        ({"init_from": "en-de"}, "started from scratch"),
    ]:
        with pytest.raises(HubmtError, match=cause):
            train(finished, max_steps=500, **change)
    assert contents(finished) == before


def test_a_model_without_checkpoints_is_never_overwritten(train, finished, contents):
    shutil.rmtree(finished / "checkpoints")
    before = contents(finished)
    with pytest.raises(HubmtError, match="holds a model but no checkpoint"):
        train(finished, max_steps=500)
    assert contents(finished) == before


def test_the_users_own_files_are_never_overwritten(train, architecture, tmp_path):
    assert {path.name for path in architecture.folder().iterdir() if path.is_file()} <= set(WRITTEN)
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(HubmtError, match=r"would overwrite .*README\.md"):
        train(tmp_path, max_steps=1)


def test_a_folder_in_use_is_refused(train, finished):
    with RunFolder(finished).claimed(), pytest.raises(HubmtError, match="another run is using"):
        train(finished, max_steps=500)


def test_a_save_that_fails_midway_leaves_the_model_whole(finished, contents):
    def fill_the_disk(folder):
        (folder / "config.json").write_text("{")
        raise OSError("No space left on device")

    before = contents(finished)
    with pytest.raises(OSError, match="No space"):
        RunFolder(finished).save(fill_the_disk)
    assert contents(finished) == before


@pytest.mark.parametrize(("old", "new"), [("heads: 4", "heads: 2"), ("seed: ", "seed: 9"), ("muon", "adamw")])
def test_an_edited_recipe_cannot_change_what_the_run_is(train, finished, contents, old, new):
    path = finished / "recipe.yaml"
    path.write_text(path.read_text().replace(old, new))
    before = contents(finished)
    with pytest.raises(HubmtError, match="but the run was started with"):
        train(finished, max_steps=500)
    assert contents(finished) == before


def test_a_finished_run_leaves_the_users_changes_to_the_model_alone(train, finished, contents):
    model = hubmt.load(finished).model
    model.generation_config.num_beams = 3
    model.decoder.norm.bias.data.add_(1)
    model.save_pretrained(finished)
    before = contents(finished)
    train(finished)
    changed = {path.name for path, content in contents(finished).items() if content != before[path]}
    assert changed == {"README.md", "about.json"}  # They lose the scores of the earlier weights.


@pytest.mark.parametrize("spoil", [os.remove, lambda path: path.write_text("{,}")])
def test_a_spoiled_generation_config_does_not_cost_the_weights(train, finished, contents, spoil):
    spoil(finished / "generation_config.json")
    before = contents(finished)
    with pytest.raises(HubmtError, match="generation_config"):
        train(finished, max_steps=500)
    assert contents(finished) == before


def test_going_back_to_an_older_checkpoint_keeps_the_better_model(train, unbroken, finished):
    os.truncate(finished / "checkpoints/step-000000016.pt", 5000)
    train(finished, max_steps=13)
    assert (finished / "model.safetensors").read_bytes() == (unbroken / "model.safetensors").read_bytes()
    assert json.loads((finished / "run.json").read_text())["best"]["step"] == 16
