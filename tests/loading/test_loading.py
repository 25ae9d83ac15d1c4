import json
import os
import shutil
import sys

import psutil
import pytest
from loopback_hub import Handler
from transformers import AutoModel, PegasusConfig

import hubmt

GENERATION = "generation_config.json"


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_load_runs_no_code_from_the_folder(reverser_copy):
    code = list(reverser_copy.glob("*.py"))
    assert code
    for path in code:
        path.write_text("raise SystemExit('the code in the folder ran')")
    assert hubmt.load(reverser_copy).translate("ant bee cat") == "cat bee ant"


def test_someone_elses_architecture_is_refused_by_name(cli, tmp_path):
    PegasusConfig().save_pretrained(tmp_path)
    assert "'pegasus'" in cli.refusal("translate", "--model", tmp_path)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda folder: (folder / "config.json").unlink(), "is no model"),
        (lambda folder: (folder / "config.json").write_text("{"), "config.json is damaged"),
        (lambda folder: (folder / GENERATION).write_text('{"max_length": 9,}'), f"{GENERATION} is damaged"),
        (lambda folder: (folder / GENERATION).write_text("{}"), "lacks the key max_length"),
        (
            lambda folder: (folder / GENERATION).write_text('{"max_length": 9, "length_penalty": "2"}'),
            'length_penalty is "2"',
        ),
        (lambda folder: (folder / "tokenizer.json").unlink(), "lacks tokenizer.json"),
        (lambda folder: os.truncate(folder / "tokenizer.json", 99), "tokenizer.json is damaged"),
        (lambda folder: os.truncate(folder / "model.safetensors", 9999), "model.safetensors is damaged"),
        (lambda folder: edit_config(folder, max_tokens="128"), 'config.json: max_tokens is "128"'),
        (lambda folder: edit_config(folder, feed_forward=8), "disagree about decoder.layers.0.feed_forward"),
        (lambda folder: edit_config(folder, training_data=[{}]), "lacks the key training_data.0.name"),
        (lambda folder: (folder / "config.json").write_text("[]"), "config.json is damaged"),
        (lambda folder: edit_config(folder, encoder_layers=3), "disagree about encoder.layers.2"),
        (lambda folder: edit_config(folder, format_version=99), "format 99"),
    ],
)
def test_a_spoiled_folder_is_refused_with_the_cause(cli, reverser_copy, spoil, cause):
    spoil(reverser_copy)
    assert cause in cli.refusal("translate", "--model", reverser_copy)


@pytest.mark.parametrize("name", ["runs/typo", "./a/b", "typo", "/no/such/folder"])
def test_a_mistyped_path_is_not_looked_up_on_the_hub(cli, tmp_path, monkeypatch, name):
    requests = []
    (tmp_path / "runs").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Handler, "log_request", lambda handler, *_: requests.append(handler.path))
    assert f"there is no folder {name}. Give" in cli.refusal("translate", "--model", name)
    assert not requests


def test_a_hub_id_that_cannot_be_had_gets_one_line(cli):
    assert "the Hub gave no such model" in cli.refusal("translate", "--model", "nobody/nothing")


def test_another_models_tokenizer_is_refused(cli, reverser_copy):
    hubmt.load().tokenizer.save_pretrained(reverser_copy)
    assert "tokenizer is another model's" in cli.refusal("translate", "--model", reverser_copy)


@pytest.mark.parametrize("name", ["config.json", GENERATION, "tokenizer_config.json"])
@pytest.mark.parametrize("exported", [False, True])
def test_any_key_that_is_missing_or_of_the_wrong_type_is_named_or_not_needed(
    cli, reverser_copy, tmp_path, name, exported
):
    folder = reverser_copy
    if exported:
        cli("export", folder, "--format=ctranslate2", "--output-dir", folder := tmp_path / "fast")
    sound = json.loads((folder / name).read_text())
    for key in sorted(sound.keys() - {"positions"}):  # Early models lack it, and there it means sinusoids.
        without = {other: value for other, value in sound.items() if other != key}
        for spoiled in (without, sound | {key: [[1]] if isinstance(sound[key], str) else "1"}):
            (folder / name).write_text(json.dumps(spoiled))
            result = cli("translate", "--model", folder, stdin=b"ant bee cat")
            assert result.out == "cat bee ant\n" or (name in result.err and key in result.err), key


def test_keys_that_hubmt_does_not_know_are_accepted(reverser_copy):
    edit_config(reverser_copy, later={"key": 1})
    assert hubmt.load(reverser_copy).translate("ant bee") == "bee ant"


def test_a_byte_order_mark_does_not_cost_the_generation_settings(reverser_copy):
    path = reverser_copy / GENERATION
    path.write_text(json.dumps(json.loads(path.read_text()) | {"max_length": 9}), encoding="utf-8-sig")
    assert hubmt.load(reverser_copy).model.generation_config.max_length == 9


@pytest.mark.skipif(sys.platform == "darwin", reason="psutil cannot list mapped files there")
def test_a_loaded_model_does_not_keep_its_weights_mapped(architecture, tmp_path):
    folder = shutil.copytree(architecture.folder(), tmp_path / "model")
    models = hubmt.load(folder).model, AutoModel.from_pretrained(folder, trust_remote_code=True)
    assert not [one.path for one in psutil.Process().memory_maps() if str(folder) in one.path]
    assert all(model.num_parameters() == models[0].num_parameters() for model in models)


@pytest.mark.filterwarnings("ignore:.*another model")
def test_saving_over_another_model_gives_a_whole_model_and_keeps_what_its_checkpoints_need(
    architecture, tmp_path
):
    folder = shutil.copytree(architecture.folder(), tmp_path / "model")
    tokenizer = (folder / "tokenizer.json").read_bytes()
    hubmt.load().model.save_pretrained(folder)
    assert hubmt.load(folder).translate("A dog runs.") == "Ein Hund läuft."
    assert (folder / "checkpoints/tokenizer.json").read_bytes() == tokenizer
    assert not [name for name in ("README.md", "training_sources.npy") if (folder / name).exists()]
    hubmt.load(architecture.folder()).model.save_pretrained(folder)
    assert hubmt.load(folder).translate("ant bee") == hubmt.load(architecture.folder()).translate("ant bee")


def test_saving_keeps_the_users_settings_of_the_models_own_tokenizer(reverser_copy):
    translator = hubmt.load(reverser_copy)
    translator.tokenizer.model_max_length = 12
    translator.tokenizer.save_pretrained(reverser_copy)
    translator.model.save_pretrained(reverser_copy)
    assert hubmt.load(reverser_copy).tokenizer.model_max_length == 12


def test_a_model_with_no_tokenizer_is_not_saved_beside_anothers(reverser_copy, contents):
    before, model = contents(reverser_copy), hubmt.load().model
    with pytest.raises(ValueError, match=r"tokenizer\.json is another model's"):
        type(model)(model.config).save_pretrained(reverser_copy)
    assert contents(reverser_copy) == before


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("config.json", "{,}"),
        ("config.json", '{"format_version": 2}'),
        ("config.json", '{"model_type": "pegasus"}'),
        (GENERATION, "{,}"),
        ("tokenizer.json", "{"),
        ("about.json", "[]"),
        ("about.json", '{"card": 1}'),
    ],
)
def test_saving_overwrites_nothing_that_it_cannot_read(reverser_copy, contents, name, text):
    (reverser_copy / name).write_text(text)
    before = contents(reverser_copy)
    with pytest.raises(ValueError, match=name):
        hubmt.load().model.save_pretrained(reverser_copy)
    assert contents(reverser_copy) == before


def test_exporting_again_keeps_edited_settings_and_overwrites_nothing_unreadable(
    cli, reverser, tmp_path, contents
):
    cli(*(command := ["export", reverser, "--format=ctranslate2", "--output-dir", tmp_path]))
    path = tmp_path / GENERATION
    path.write_text(edited := json.dumps(json.loads(path.read_text()) | {"length_penalty": 2}))
    assert f"kept as {GENERATION}.kept-1" in cli(*command).err
    assert (tmp_path / f"{GENERATION}.kept-1").read_text() == edited
    path.write_text("{,}")
    before = contents(tmp_path)
    assert GENERATION in cli.refusal(*command)
    edit_config(tmp_path, format_version=2)
    assert "config.json is in format 2" in cli.refusal(*command)
    assert contents(tmp_path) | {tmp_path / "config.json": None} == before | {tmp_path / "config.json": None}
