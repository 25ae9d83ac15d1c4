import json
import shutil

import pytest
from huggingface_hub import metadata_load
from toy_weights import SEED

import hubmt

SHAPE = {"decoder_layers": 2}  # That of `reverser`.


def fine_tune(cli, corpus, folder, steps):
    languages = ["--source-lang", "en", "--target-lang", "de", "--seed", SEED]
    flags = ["--train", corpus, "--output-dir", folder, "--max-steps", steps, "--set", "data_terms=New terms"]
    return cli("train", "--init-from", "en-de", *languages, *flags)


def test_fine_tuning_helps_on_the_new_domain_and_carries_the_old_terms(cli, root, tmp_path):
    cooking = root / "examples/cooking"
    result = fine_tune(cli, cooking / "train", tmp_path, steps=20)
    before, after = (
        json.loads(cli("eval", "--model", model, "--test", cooking / "test", "--beams=1", "--json").out)[
            "chrf"
        ]
        for model in ("en-de", tmp_path)
    )
    assert after > before + 10
    assert "badly" not in result.err
    assert hubmt.load(tmp_path).tokenizer.get_vocab() == hubmt.load().tokenizer.get_vocab()
    card = (tmp_path / "README.md").read_text(encoding="utf-8")
    assert card.index("CC BY 2.0") < card.index("New terms")


def test_the_licence_of_the_start_carries_over_until_the_user_changes_it(train, reverser, tmp_path):
    start = shutil.copytree(reverser, tmp_path / "start")
    (start / "README.md").write_text("---\nlicense: cc-by-sa-4.0\n---\n")
    card = train(tmp_path / "run", SHAPE, init_from=start, max_steps=1) / "README.md"
    assert (metadata_load(card)["license"], metadata_load(card)["language"]) == ("cc-by-sa-4.0", ["en", "de"])
    assert "give it the same licence" in card.read_text()
    card.write_text(card.read_text().replace("license: cc-by-sa-4.0", "license: mit"))
    train(tmp_path / "run", SHAPE, init_from=start, max_steps=2)
    assert metadata_load(card)["license"] == "mit"


def test_a_vocabulary_that_fits_badly_draws_a_warning(cli, toy, tmp_path):
    numbers = dict(zip(["one", "two", "three", "four"], ["один", "два", "три", "четыре"], strict=True))
    sources = [f"{a} {b} {c}" for a in numbers for b in numbers for c in numbers]
    targets = [" ".join(map(numbers.get, source.split())) for source in sources]
    err = fine_tune(cli, toy.write(tmp_path / "c", sources, targets), tmp_path / "run", steps=1).err
    assert "fits the target text badly" in err
    assert "fits the source text badly" not in err


def test_a_fine_tuning_that_is_worse_than_its_start_leaves_the_start_as_the_model(
    train, reverser, toy, tmp_path, capfd
):
    wrong = toy.write(tmp_path / "wrong", toy.train_sources[:50], ["ant"] * 50)
    for steps in (10, 12):
        folder = train(tmp_path / "run", SHAPE, init_from=reverser, train=wrong, max_steps=steps)
        assert "never beat the --init-from model" in capfd.readouterr().err
        assert (folder / "model.safetensors").read_bytes() == (reverser / "model.safetensors").read_bytes()
    assert "No step beat the starting model" in (folder / "README.md").read_text()


def test_a_fine_tuning_that_dies_at_once_resumes_to_the_same_weights(train, reverser, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("hubmt.training.step.trainer.Trainer.step", lambda *_: 1 / 0)
        train(tmp_path / "stopped", SHAPE, init_from=reverser, max_steps=3)
    ends = []
    for name in ("stopped", "whole"):
        lines = (train(tmp_path / name, SHAPE, init_from=reverser, max_steps=3) / "metrics.jsonl").read_text()
        ends.append([(line["step"], line.get("valid_loss")) for line in map(json.loads, lines.splitlines())])
    assert ends[0] == ends[1]
