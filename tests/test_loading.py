import json
import os

import pytest
import torch
from transformers import MarianConfig

import hubmt
from hubmt.loading.folders import find_model

GENERATION = "generation_config.json"


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_load_runs_no_code_from_the_folder(reverser_copy):
    for path in reverser_copy.glob("*.py"):
        path.write_text("raise SystemExit('the code in the folder ran')")
    assert hubmt.load(reverser_copy).translate("ant bee cat") == "cat bee ant"


def test_the_embedded_model_translates_a_caption_in_fp32():
    translator = hubmt.load(device="cpu")
    assert translator.translate("Two dogs are playing in the snow.") == "Zwei Hunde spielen im Schnee."
    assert {weight.dtype for weight in translator.model.parameters()} == {torch.float32}


def test_the_embedded_model_is_small_and_its_card_gives_its_limits(root):
    folder = find_model("en-de")
    card = (folder / "README.md").read_text(encoding="utf-8")
    assert sum(path.stat().st_size for path in folder.iterdir()) <= 8_000_000
    assert "knows image captions only" in card
    assert "non-commercial" in card
    from_the_root = card.replace("(curves.png)", "(src/hubmt/pretrained/en-de/curves.png)")
    assert (root / "model_card.md").read_text(encoding="utf-8") == from_the_root


def test_the_embedded_model_keeps_its_score(cli, multi30k):
    assert json.loads(cli("eval", "--test", multi30k / "test", "--json").out)["bleu"] >= 39


def test_someone_elses_architecture_is_refused_by_name(cli, tmp_path):
    MarianConfig().save_pretrained(tmp_path)
    assert "'marian'" in cli.refusal("translate", "--model", tmp_path)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda folder: (folder / "config.json").unlink(), "is no model"),
        (lambda folder: (folder / "config.json").write_text("{"), "config.json is damaged"),
        (lambda folder: (folder / GENERATION).write_text('{"max_length": 9,}'), f"{GENERATION} is damaged"),
        (lambda folder: (folder / GENERATION).write_text("{}"), "max_length is null"),
        (
            lambda folder: (folder / GENERATION).write_text('{"max_length": 9, "length_penalty": "2"}'),
            'length_penalty is "2"',
        ),
        (lambda folder: (folder / "tokenizer.json").unlink(), "lacks tokenizer.json"),
        (lambda folder: os.truncate(folder / "tokenizer.json", 99), "tokenizer.json is damaged"),
        (lambda folder: os.truncate(folder / "model.safetensors", 9999), "is damaged"),
        (lambda folder: edit_config(folder, encoder_layers=3), "disagree about encoder.layers.2"),
        (lambda folder: edit_config(folder, format_version=99), "format 99"),
    ],
)
def test_a_spoiled_folder_is_refused_with_the_cause(cli, reverser_copy, spoil, cause):
    spoil(reverser_copy)
    assert cause in cli.refusal("translate", "--model", reverser_copy)


@pytest.mark.parametrize("name", ["runs/typo", "./a/b", "typo", "/no/such/folder"])
def test_a_mistyped_path_is_not_looked_up_on_the_hub(cli, tmp_path, monkeypatch, name):
    (tmp_path / "runs").mkdir()
    monkeypatch.chdir(tmp_path)
    assert f"there is no folder {name}. Give" in cli.refusal("translate", "--model", name)


def test_a_hub_id_that_cannot_be_had_gets_one_line(cli):
    assert "the Hub gave no such model" in cli.refusal("translate", "--model", "nobody/nothing")


def test_another_models_tokenizer_is_refused(cli, reverser_copy):
    hubmt.load().tokenizer.save_pretrained(reverser_copy)
    assert "tokenizer is another model's" in cli.refusal("translate", "--model", reverser_copy)
