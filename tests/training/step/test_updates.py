"""However a batch is shared out, the update is the same."""

import json

import pytest
import torch
from processes import ranks

# No dropout, whose masks depend on the sharing, and no clipping, which would hide a wrong scale.
EXACT = {"dropout": 0, "clip_norm": 1e6, "learning_rate": 1e-3}


@pytest.fixture(scope="module")
def uneven(toy, tmp_path_factory):
    """Targets of very different lengths, so that no two shares of a batch hold as many tokens."""
    targets = ["ant", "bee " * 14, "cat dog", "eel " * 9, "fox gnu hen"]
    return toy.write(tmp_path_factory.mktemp("uneven") / "c", ["ant bee"] * 5, targets)


def assert_same_run(one, other):
    states = [torch.load(max(run.glob("checkpoints/*.pt")), weights_only=True) for run in (one, other)]
    moments = [state["optimizer"]["state"] for state in states]  # These are the gradients themselves.
    torch.testing.assert_close(*moments, atol=1e-6, rtol=1e-3)
    matrices = [{name: x for name, x in state["model"].items() if x.ndim == 2} for state in states]
    torch.testing.assert_close(*matrices, atol=2e-5, rtol=1e-3)
    logs = [list(map(json.loads, (run / "metrics.jsonl").read_text().splitlines())) for run in (one, other)]
    for key in ("loss", "target_tokens", "valid_loss", "valid_chrf"):
        ours, theirs = ([line[key] for line in log if key in line] for log in logs)
        assert ours == pytest.approx(theirs, rel=1e-4)


def test_gradient_accumulation_gives_the_same_update(train, uneven, tmp_path):
    whole = train(tmp_path / "whole", EXACT, train=uneven, max_steps=3)
    parts = train(tmp_path / "parts", EXACT | {"micro_batch_tokens": 12}, train=uneven, max_steps=3)
    assert_same_run(whole, parts)


@pytest.mark.parametrize(
    "sharing",
    [
        {"micro_batch_tokens": 12},
        {"batch_tokens": 14},
        {"architecture": "rnn", "embedding_width": 16, "tokenizer": "words", "best_by": "free_loss"},
    ],
    ids=["uneven tokens and micro-batches", "a process left with no pair", "an untied RNN"],
)
def test_two_processes_give_the_same_update_as_one(train, toy, uneven, root, tmp_path, sharing):
    # With one sentence to validate on, a process has none of those either.
    valid = toy.write(tmp_path / "v", ["ant bee"], ["bee"]) if "batch_tokens" in sharing else toy.valid
    one = train(tmp_path / "one", EXACT | sharing, train=uneven, valid=valid, max_steps=3)
    flags = ["--train", uneven, "--valid", valid, "--source-lang", "en", "--target-lang", "de"]
    flags += ["--recipe", one / "recipe.yaml", "--output-dir", tmp_path / "two"]
    with ranks(2, root / "train.py", *flags) as (first, second):
        assert first.output() + second.output() == f"{tmp_path / 'two'}\n"
    assert (first.stderr + second.stderr).count("2 processes") == 1
    assert_same_run(one, tmp_path / "two")
