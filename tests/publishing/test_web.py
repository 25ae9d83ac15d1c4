"""The static page's files, in a folder and in a Space. tests/demo/web runs them in a browser."""

import json
import shutil
import subprocess

import pytest
from huggingface_hub import SpaceCard

import hubmt
from hubmt.publishing.web import model, runtimes

WEB = "--format", "web", "--output-dir"


def relative(files, folder):
    return {path.relative_to(folder).as_posix(): content for path, content in files.items()}


def test_exporting_again_keeps_the_labels_and_other_files_and_drops_the_old_model(
    npm, cli, reverser, root, tmp_path, contents
):
    folder = tmp_path / "a"
    assert cli("export", root / "tests/stored/format-1/rotary", *WEB, folder).out == f"{folder}\n"
    (folder / "CNAME").write_text("mine")
    labels = json.loads((folder / "labels.json").read_bytes()) | {"copy": "Kopieren", "German": "Deutsch"}
    (folder / "labels.json").write_text(json.dumps(labels), encoding="utf-8-sig")
    again, fresh = (
        relative(contents(hubmt.export(reverser, format="web", output_dir=place)), place)
        for place in (folder, tmp_path / "b")
    )
    assert {name for name in again if again[name] != fresh.get(name)} == {
        "CNAME",
        "index.html",
        "labels.json",
        "manifest.json",
    }
    assert json.loads(again["labels.json"]) == json.loads(fresh["labels.json"]) | {
        "copy": "Kopieren",
        "German": "Deutsch",
    }
    assert json.loads(again["manifest.json"])["name"] == "English → Deutsch"
    assert str(reverser.parent).encode() not in b"".join(fresh.values())


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"index.html": "mine"}, "would overwrite"),
        ({"hubmt-web.json": '{"format_version": 2}'}, "format 2"),
        ({"labels.json": '{"copy": "Kopieren",}'}, "not valid JSON"),
        ({"labels.json": '{"copy": ["Kopieren"]}'}, "a text in quotes"),
    ],
)
def test_what_cannot_be_read_as_an_export_is_left_alone(cli, reverser, tmp_path, contents, files, cause):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    before = contents(tmp_path)
    assert cause in cli.refusal("export", reverser, *WEB, tmp_path)
    assert contents(tmp_path) == before


def test_a_model_that_the_page_cannot_run_is_refused_before_anything_is_written(
    cli, reversers, reverser_copy, published, hub, tmp_path, monkeypatch
):
    rnn, out = reversers("gru-reversed-words"), tmp_path / "out"
    assert "is an RNN" in cli.refusal("export", rnn, *WEB, out)
    assert "is an RNN" in cli.refusal("push", rnn, "me/rnn-page", "--static-space", "me/rnn-page")
    assert "is a pretrained model" in cli.refusal("export", published("marian"), *WEB, out)
    assert "has no fp32" in cli.refusal("export", reverser_copy, *WEB, out, "--quantization", "fp32")
    settings = json.loads((path := reverser_copy / "generation_config.json").read_bytes())
    path.write_text(json.dumps(settings | {"no_repeat_ngram_size": 2}))
    assert "does not follow no_repeat_ngram_size" in cli.refusal("export", reverser_copy, *WEB, out)
    monkeypatch.setattr(model, "MOST_PARAMETERS", 1000)
    assert "a phone has room for 1,000" in cli.refusal("export", reverser_copy, *WEB, out)
    assert not out.exists()
    assert ("model", "me/rnn-page") not in hub.repos


def test_the_runtimes_need_npm_once_and_must_have_their_hashes(npm, cli, reverser, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "which", lambda name: None)
        assert cli("export", reverser, *WEB, tmp_path / "cached").code == 0
        monkeypatch.setattr(runtimes, "PACKAGES", [runtimes.PACKAGES[2]._replace(sha256="0" * 64)])
        assert "Install Node.js" in cli.refusal("export", reverser, *WEB, tmp_path / "out")
    assert "is not the one that hubmt was tested with" in cli.refusal(
        "export", reverser, *WEB, tmp_path / "out"
    )
    monkeypatch.setattr(
        subprocess, "run", lambda *_, **__: subprocess.CompletedProcess([], 1, "", "npm error code X\n")
    )
    assert "npm error code X" in cli.refusal("export", reverser, *WEB, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_free_account_gets_the_export_as_a_space_and_a_link_on_the_card(
    npm, cli, reverser, root, hub, tmp_path, contents, monkeypatch
):
    monkeypatch.setattr(hub, "free_account", True)
    name = "me/static"
    result = cli("push", root / "tests/stored/format-1/rotary", name, "--static-space", "static", "--private")
    assert result.out == f"{hub.url}/{name}\n{hub.url}/spaces/{name}\n"
    space, files = hub.repos["space", name], hub.files(name, "space")
    settings = SpaceCard(files["README.md"].decode()).data
    assert (space.sdk, space.private, settings.sdk, settings.models) == ("static", True, "static", [name])

    edits = {"README.md": files["README.md"] + b"My words.\n", "labels.json": b'{"copy": "Kopieren"}'}
    hub.add_commit(space, files | edits)
    hubmt.push(reverser, name, static_space=name)
    (tmp_path / "labels.json").write_bytes(edits["labels.json"])
    exported = relative(contents(hubmt.export(reverser, format="web", output_dir=tmp_path)), tmp_path)
    assert hub.files(name, "space") == exported | {"README.md": edits["README.md"]}

    hubmt.push(reverser, name)
    assert hub.files(name)["README.md"].decode().count(f"]({hub.url}/spaces/{name})") == 1


def test_a_gradio_space_is_not_turned_into_a_static_one(npm, cli, reverser, hub):
    name = "me/both-kinds"
    assert "its own name" in cli.refusal("push", reverser, name, "--space", name, "--static-space", name)
    hubmt.push(reverser, name, space=name)
    before = hub.files(name, "space")
    assert "is a gradio Space" in cli.refusal("push", reverser, name, "--static-space", name)
    assert hub.files(name, "space") == before
