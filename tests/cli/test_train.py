import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
import torch
from processes import Python


def test_accelerate_launches_train_py_and_eval_py_scores_the_result(root, train_flags, toy, tmp_path):
    launch = [Path(sys.executable).parent / "accelerate", "launch", "--num_processes", "1", root / "train.py"]
    flags = [*train_flags, "--output-dir", tmp_path, "--max-steps", "5"]
    trained = subprocess.run([*launch, *flags], capture_output=True, text=True)
    assert (trained.returncode, trained.stdout) == (0, f"{tmp_path}\n"), trained.stderr
    assert "tokens/s" in trained.stderr
    assert "validating: translating 20 sentences" in trained.stderr
    if sys.platform == "linux" and min(psutil.cpu_count(logical=False), len(os.sched_getaffinity(0))) > 1:
        assert "1 thread," not in trained.stderr  # The launcher's own default is one thread.
    test = toy.write(tmp_path / "test", ["ant"], ["größer"])
    in_ascii = os.environ | {"PYTHONIOENCODING": "ascii"}
    printed = Python(root / "eval.py", "--model", tmp_path, "--test", test, env=in_ascii).output()
    assert "reference  größer" in printed


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--train missing", "missing.en does not exist"),
        ("--train .", "is a folder"),
        ("--vocabulary-from a --vocabulary-from b", "given twice"),
        ("--init-from=", "name is empty"),
        ("--train=", "name is empty"),
        ("--output-dir=", "is empty"),
        ("--recipe=", "there is no recipe"),
        ("--set format_version=2", "recipe format 2"),
        ("--set patience=none", "or null"),
        ("--set validate_every=epochs", "'epoch'"),
        ("--target-lang en", "both languages"),
        ("--set learning_rat=1", "unknown recipe key 'learning_rat'. Did you mean learning_rate?"),
        ("--set dropout=lots", "dropout is 'lots'"),
        ("--set dropout", "KEY=VALUE"),
        ("--set heads=5", "multiple of heads"),
        ("--set size=huge", "tiny, small, base"),
        ("--set trackers=nonsense", "tracker 'nonsense'"),
        ("--max-minutes 0", "max_minutes is 0"),
        ("--recipe nonsense", "there is no recipe nonsense"),
        ("--init-from .", "is no model"),
        ("--init-from en-de", "the --init-from model has"),
    ],
)
def test_bad_input_gets_one_clear_line_and_writes_nothing(
    cli, train_flags, tmp_path, monkeypatch, flags, cause
):
    monkeypatch.chdir(tmp_path)
    assert cause in cli.refusal("train", *train_flags, "--output-dir", "run", *flags.split())
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("flag", "launcher"), [("fp16", "no"), ("auto", "fp16")])
def test_fp16_on_a_cpu_is_refused_however_it_is_asked_for(
    cli, train_flags, tmp_path, monkeypatch, flag, launcher
):
    if torch.accelerator.is_available():
        pytest.skip("this machine has a GPU")
    monkeypatch.setitem(os.environ, "ACCELERATE_MIXED_PRECISION", launcher)
    line = cli.refusal("train", *train_flags, "--output-dir", tmp_path, f"--set=precision={flag}")
    assert "fp16 needs a GPU" in line
