"""What can go wrong under a run: kills, a full disk, too little memory, numbers that overflow."""

import json
import os
import pickle
import resource
import shutil
import signal

import pytest
import torch
from processes import ranks
from safetensors.torch import load_file

import hubmt
from hubmt import HubmtError
from hubmt.publishing.about import gather_about
from hubmt.training.recipe.settings import Recipe
from hubmt.training.run import loop, setup
from hubmt.training.run.schedule import Progress, Schedule
from hubmt.training.step import passes

OFTEN = {"validate_every": 5, "best_by": "loss"}


@pytest.fixture(scope="module")
def short_run(train, tmp_path_factory):
    return train(tmp_path_factory.mktemp("short"), OFTEN, max_steps=10)


@pytest.fixture
def folder(short_run, tmp_path):
    return shutil.copytree(short_run, tmp_path / "run")


def spoil(monkeypatch, steps, how):
    """At those steps, counted from 0, `how` changes the loss."""
    real, calls = passes.batch_loss, iter(range(10**6))

    def spoilt(*arguments):
        loss, likelihood = real(*arguments)
        return (how(loss), likelihood) if next(calls) in steps else (loss, likelihood)

    monkeypatch.setattr(passes, "batch_loss", spoilt)


# The command, in a process that is killed as it is about to rename a file to the name in argv[1].
KILLED_IN_A_SAVE = """
import os, signal, sys
from hubmt.cli import main
from hubmt.publishing import card

card.save_curves = lambda *_: None  # It takes a second.

def die(event, arguments):
    if event == "os.rename" and os.path.basename(arguments[1]) == sys.argv[1]:
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(die)
sys.exit(main(sys.argv[2:]))
"""


def test_two_processes_killed_as_they_save_end_in_the_unbroken_runs_weights(train_flags, tmp_path):
    def attempt(folder, fatal_name=""):
        flags = [*train_flags, "--set=validate_every=3", "--set=augment=0.3", "--set=best_by=loss"]
        flags += ["--set=max_pairs=300", "--max-steps=9", "--output-dir", tmp_path / folder]
        with ranks(2, "-c", KILLED_IN_A_SAVE, fatal_name, "train", *flags) as (first, _):
            assert first.wait() == (-signal.SIGKILL if fatal_name else 0), first.stderr
        return tmp_path / folder / "model.safetensors"

    attempt("broken", "step-000000006.pt")
    attempt("broken", "model.safetensors")
    assert attempt("broken").read_bytes() == attempt("whole").read_bytes()


def test_a_run_that_stops_early_does_so_at_the_same_step_when_resumed(train, worse_after, tmp_path):
    worse_after(5)
    run = train(tmp_path, settings := OFTEN | {"patience": 2}, max_steps=5000)
    last = max(run.glob("checkpoints/*.pt"))
    unbroken = torch.load(last, weights_only=True)
    last.unlink()
    train(run, settings)
    resumed = torch.load(max(run.glob("checkpoints/*.pt")), weights_only=True)
    assert resumed["progress"]["step"] == unbroken["progress"]["step"] == 20
    torch.testing.assert_close(resumed["average"], unbroken["average"], rtol=0, atol=0)


def test_a_full_disk_leaves_the_last_state_usable(train, folder, contents):
    before, usual = contents(folder / "checkpoints"), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (max(map(len, before.values())) // 2, usual[1]))
    try:
        with pytest.raises(HubmtError, match=r"could not write a file.*make room"):
            train(folder, OFTEN, max_steps=20)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert contents(folder / "checkpoints") == before
    train(folder, OFTEN, max_steps=20)
    assert json.loads((folder / "run.json").read_text())["steps"] == 20


def test_a_checkpoint_with_a_flipped_byte_is_passed_over(train, short_run, folder, capsys):
    data = bytearray((path := folder / "checkpoints/step-000000010.pt").read_bytes())
    data[len(data) // 2 : len(data) // 2 + 200] = bytes(200)
    path.write_bytes(data)
    train(folder, OFTEN)
    assert "is damaged, so it is passed over" in capsys.readouterr().err
    assert (folder / "model.safetensors").read_bytes() == (short_run / "model.safetensors").read_bytes()


def test_nothing_is_unpickled(train, folder, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    for path in folder.glob("checkpoints/*.pt"):
        torch.save({"model": Trap()}, path)
    with pytest.raises(HubmtError, match="no checkpoint"):
        train(folder, OFTEN, max_steps=20)
    (folder / "model.safetensors").unlink()
    (folder / "pytorch_model.bin").write_bytes(pickle.dumps(Trap()))
    with pytest.raises(HubmtError, match=r"lacks model\.safetensors"):
        hubmt.load(folder)
    assert not (tmp_path / "sprung").exists()


def test_a_run_uses_no_links(short_run):
    assert all(
        not path.is_symlink() and (path.is_dir() or path.stat().st_nlink == 1)
        for path in short_run.rglob("*")
    )


@pytest.mark.parametrize(("step", "seconds", "due"), [(1, 200, False), (1, 241, True), (99, 40, True)])
def test_it_saves_by_the_clock_and_before_a_validation(step, seconds, due):
    schedule = Schedule(Recipe(validate_every=100), steps_an_epoch=10)
    assert schedule.save_is_due(Progress(step=step, seconds=seconds), saved_at=0) == due


def test_running_out_of_memory_names_the_setting(train, tmp_path, monkeypatch):
    spoil(monkeypatch, {1}, lambda _: torch.empty(2**55))
    with pytest.raises(HubmtError, match=r"out of memory.*micro_batch_tokens"):
        train(tmp_path, max_steps=3)


def test_one_step_that_is_not_finite_is_skipped(train, tmp_path, monkeypatch):
    spoil(monkeypatch, {2, 4}, lambda loss: loss * torch.nan)
    weights = load_file(train(tmp_path, max_steps=5) / "model.safetensors")
    assert all(weight.isfinite().all() for weight in weights.values())


def test_a_loss_that_stays_huge_stops_with_advice(train, tmp_path, monkeypatch):
    real = passes.batch_loss
    monkeypatch.setattr(passes, "batch_loss", lambda *arguments: [100 * one for one in real(*arguments)])
    monkeypatch.setattr(loop, "LOG_EVERY_STEPS", 2)
    with pytest.raises(HubmtError, match=r"far above a blind guess.*lower learning_rate"):
        train(tmp_path, {"validate_every": 1000}, max_steps=20)


@pytest.fixture
def loss_scaling(monkeypatch):
    """The scaler that Accelerate gives a GPU in fp16, on the CPU."""
    real = setup.make_accelerator

    def scaled(*arguments):
        accelerator = real(*arguments)
        accelerator.scaler = torch.amp.GradScaler("cpu")
        accelerator.unscale_gradients = lambda: accelerator.scaler.unscale_(
            accelerator._optimizers[0].optimizer
        )
        return accelerator

    monkeypatch.setattr(setup, "make_accelerator", scaled)


def test_an_overflow_is_skipped_and_the_scale_is_resumed(train, tmp_path, monkeypatch, loss_scaling):
    spoil(monkeypatch, {2}, lambda loss: loss * torch.inf)
    unbroken = (train(tmp_path, OFTEN, max_steps=10) / "model.safetensors").read_bytes()
    for name in ("model.safetensors", "checkpoints/step-000000010.pt"):
        (tmp_path / name).unlink()
    assert (train(tmp_path, OFTEN) / "model.safetensors").read_bytes() == unbroken
    assert (
        torch.load(tmp_path / "checkpoints/step-000000010.pt", weights_only=True)["scaler"]["scale"] == 2**15
    )


def test_overflow_at_every_scale_stops_with_advice(train, tmp_path, monkeypatch, loss_scaling):
    spoil(monkeypatch, range(1000), lambda loss: loss * torch.inf)
    with pytest.raises(HubmtError, match="overflow fp16 at every scale"):
        train(tmp_path, {"validate_every": 1000}, max_steps=1000)


def test_missing_weights_are_replaced_from_the_checkpoint(train, worse_after, tmp_path):
    worse_after(5)
    run = train(tmp_path, settings := OFTEN | {"patience": 1}, max_steps=2000)
    best = (run / "model.safetensors").read_bytes()
    (run / "config.json").unlink()
    assert hubmt.load(train(run, settings)).translate("ant bee")
    assert (run / "model.safetensors").read_bytes() == best
    (run / "model.safetensors").unlink()
    record = json.loads((train(run, settings) / "run.json").read_text())
    assert record["best"]["step"] == record["steps"]
    assert hubmt.load(run).translate("ant bee")


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("config.json", lambda data: data.rstrip()[:-1] + b",}"),
        ("config.json", lambda data: data.replace(b'"format_version": 1', b'"format_version": 2')),
        ("config.json", lambda data: data.replace(b'"width": 48', b'"width": 64')),
        ("config.json", lambda data: data.replace(b"hubmt-transformer", b"hubmt-later")),
        ("model.safetensors", lambda data: data[:10]),
        ("model.safetensors", lambda data: data[:-4] + bytes(4)),
        ("tokenizer.json", lambda data: data[:10]),
        ("about.json", lambda data: data[:10]),
        ("about.json", lambda data: data.replace(b'"steps"', b'"stops"')),
        ("run.json", lambda _: b"{}"),
        ("run.json", lambda data: data.replace(b'"heads": 4', b'"heads": []')),
        ("recipe.yaml", lambda data: data + b"\xf6"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_and_nothing_changes(train, folder, contents, name, spoil):
    (folder / name).write_bytes(spoil((folder / name).read_bytes()))
    before = contents(folder)
    with pytest.raises(HubmtError, match=name):
        train(folder, OFTEN, max_steps=20)
    assert contents(folder) == before


@pytest.mark.parametrize("name", ["run.json", "about.json"])
def test_any_key_of_a_record_that_is_missing_or_of_the_wrong_type_is_named_or_not_needed(
    short_run, tmp_path, name
):
    folder, translator = shutil.copytree(short_run, tmp_path / "run"), hubmt.load(short_run)
    sound, about = json.loads((folder / name).read_text()), gather_about(folder, translator)
    refused = set()
    for key in sound:
        without = {other: value for other, value in sound.items() if other != key}
        for spoiled in (without, sound | {key: [[1]]}):
            (folder / name).write_text(json.dumps(spoiled))
            try:
                found = gather_about(folder, translator)
            except HubmtError as error:
                assert name in str(error) and key in str(error)
                refused.add(key)
            else:
                assert spoiled is without, key
                assert (found.training.best, found.parameters) == (about.training.best, about.parameters), key
    assert refused == sound.keys()


@pytest.mark.parametrize("step", [5, 10])
def test_a_checkpoint_that_cannot_be_read_is_kept(train, folder, step):
    (path := folder / f"checkpoints/step-{step:09d}.pt").write_bytes(b"half")
    shutil.copy(path, own := folder / "checkpoints/step-000000001 copy.pt")
    train(folder, OFTEN, max_steps=20)
    names = ["step-000000001 copy.pt", f"{path.name}.kept-1", "step-000000015.pt", "step-000000020.pt"]
    assert sorted(path.name for path in folder.glob("checkpoints/step-*")) == names
    assert own.read_bytes() == path.with_name(names[1]).read_bytes() == b"half"


def test_a_recipe_that_has_lost_its_budget_does_not_train_without_end(train, folder):
    (folder / "recipe.yaml").write_text((folder / "recipe.yaml").read_text().replace("max_steps: 10", ""))
    with pytest.raises(HubmtError, match=r"recipe\.yaml has none of max_steps"):
        train(folder, OFTEN)


def test_a_run_that_died_between_saving_its_model_and_noting_it_resumes(train, folder):
    record = json.loads((folder / "run.json").read_text())
    (folder / "run.json").write_text(json.dumps(record | {"weights_sha256": "earlier"}))
    assert json.loads((train(folder, OFTEN, max_steps=15) / "run.json").read_text())["steps"] == 15


def test_keys_of_run_json_that_hubmt_does_not_know_are_kept(train, folder):
    record = json.loads((folder / "run.json").read_text())
    record |= {"mine": None, "best": record["best"] | {"note": "good"}}
    (folder / "run.json").write_text(json.dumps(record))
    assert json.loads((train(folder, OFTEN) / "run.json").read_text()) == record


def test_the_users_edits_outlast_further_training(train, folder, capsys):
    edits = {"config.json": {"mine": 1}, "generation_config.json": {"length_penalty": 2, "num_beams": 5}}
    for name, keys in edits.items():
        (folder / name).write_text(json.dumps(json.loads((folder / name).read_text()) | keys))
    for name, old, new in (
        ("recipe.yaml", "seed", "# Mine.\nseed"),
        ("config.json", "an unnamed corpus", "Ours"),
    ):
        (folder / name).write_text((folder / name).read_text().replace(old, new))
    train(folder, OFTEN, max_steps=20)
    assert json.loads((folder / "run.json").read_text())["best"]["step"] == 20
    for name, keys in edits.items():
        assert keys.items() <= json.loads((folder / name).read_text()).items()
    assert "# Mine." in (folder / "recipe.yaml.kept-1").read_text()
    assert "name 'Ours' becomes 'an unnamed corpus'" in capsys.readouterr().err


def test_a_tuned_length_penalty_gives_way_to_the_users_own(train, toy, tmp_path):
    valid = toy.write(tmp_path / "valid", lines := toy.train_sources[:200], map(toy.backwards, lines))
    settings = OFTEN | {"length_penalty": "tuned", "max_output_tokens": 3}
    path = train(tmp_path / "run", settings, valid=valid, max_steps=2) / "generation_config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"length_penalty": 0.7, "num_beams": 5}))
    train(path.parent, settings, valid=valid, max_steps=5)
    assert json.loads(path.read_text())["length_penalty"] == 0.7
