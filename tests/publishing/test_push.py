import json
import re
import socket
from itertools import count

import pytest
from huggingface_hub import HfApi, ModelCard, SpaceCard, constants
from loopback_hub import READ_TOKEN, WRITE_TOKEN

import hubmt
from hubmt.flattening import flat_files

NUMBERS = count()
DOCUMENT = "1. ant bee cat www.example.org\n\n  DOG EEL"


@pytest.fixture
def name():
    return f"me/model-{next(NUMBERS)}"


@pytest.fixture(autouse=True)
def no_waiting(hub, monkeypatch):
    monkeypatch.setattr("huggingface_hub.utils._http.time", type("Clock", (), {"sleep": float}))
    yield
    hub.failing.clear()
    hub.free_account = False


def card_of(hub, name):
    return ModelCard(hub.files(name)["README.md"].decode())


def test_every_family_loads_by_id_without_hubmt_and_the_cards_snippets_run(
    reversers, hub, toy, without_hubmt
):
    sources, expected, code = toy.test_sources[:10], [], []
    for family in ("transformer", "lstm-attention-bpe", "gru-reversed-words"):
        assert hubmt.push(reversers(family), f"me/{family}") == [f"{hub.url}/me/{family}"]
        code += re.findall(r"```python\n(.*?)```", card_of(hub, f"me/{family}").text, re.DOTALL)
        code += [
            f"inputs = tokenizer({sources}, return_tensors='pt', padding=True)",
            "ids = model.generate(**inputs, num_beams=5)",
            "print(*tokenizer.batch_decode(ids, skip_special_tokens=True), sep='\\n')",
            f"for one in translate({[*sources, DOCUMENT]}): print(one['translation_text'])",
            "model.save_pretrained(name)",
            "saved = pipeline('translation', './' + name, trust_remote_code=True)",
            f"print(saved({DOCUMENT!r})[0]['translation_text'])",
        ]
        example = json.loads(hub.files(f"me/{family}")["about.json"])["examples"][0]
        texts = [example, example, *sources, *sources, DOCUMENT, DOCUMENT]
        expected += hubmt.load(reversers(family)).translate(texts)
    assert without_hubmt("\n".join(code)) == "".join(f"{text}\n" for text in expected)
    assert hubmt.load("me/transformer").translate("ant bee") == "bee ant"


def test_one_commit_holds_the_model_and_nothing_private(cli, reverser_copy, hub, toy, name, contents):
    cli("eval", "--model", reverser_copy, "--test", toy.test)
    (reverser_copy / "notes.py").write_text("mine")
    before = contents(reverser_copy)
    for _ in range(2):
        assert cli("push", reverser_copy, name).out == f"{hub.url}/{name}\n"
    assert len(hub.repos["model", name].commits) == 2  # The empty first one, and ours.
    files = hub.files(name)
    assert {path for path in files if not path.endswith(".py")} == {
        *("README.md", "about.json", "curves.png", "recipe.yaml", "config.json", "generation_config.json"),
        *("model.safetensors", "tokenizer.json", "tokenizer_config.json"),
    }
    assert "notes.py" not in files
    everything = b"".join(files.values())
    assert str(reverser_copy.parent.parent).encode() not in everything
    assert WRITE_TOKEN.encode() not in everything
    assert not [line for line in toy.test_sources if line.encode() in everything and len(line) > 22]
    assert card_of(hub, name).data.eval_results[0].dataset_name == "test"
    assert contents(reverser_copy) == before


def test_pushing_an_older_folder_refreshes_its_code(reverser_copy, hub, name):
    (reverser_copy / "modeling_transformer.py").write_text("raise ImportError")
    (reverser_copy / "pipeline_translation.py").unlink()
    config = json.loads((reverser_copy / "config.json").read_text())
    del config["custom_pipelines"]
    (reverser_copy / "config.json").write_text(json.dumps(config))
    hubmt.push(reverser_copy, name)
    for file in ("modeling_transformer.py", "pipeline_translation.py"):
        assert hub.files(name)[file] == flat_files()[file]
    assert b"custom_pipelines" in hub.files(name)["config.json"]


def test_a_published_model_is_mended_from_the_hub_alone(reverser_copy, hub, name):
    path = reverser_copy / "README.md"
    path.write_text(path.read_text().replace("tags:", "license: mit\ntags:") + "\nFrom home.\n")
    hubmt.push(reverser_copy, name)
    sound = hub.files(name) | {"README.md": hub.files(name)["README.md"] + b"\nFrom the Hub.\n"}
    hub.add_commit(hub.repos["model", name], sound | {"layers_transformer.py": b"raise ImportError"})
    for source in (name, reverser_copy):
        hubmt.push(source, name)
        assert hub.files(name) == sound
    hubmt.push(name, f"{name}-copy")
    assert card_of(hub, f"{name}-copy").content == sound["README.md"].decode().replace(name, f"{name}-copy")


def test_edits_on_the_hub_and_at_home_both_survive(reverser_copy, hub, name):
    path = reverser_copy / "README.md"
    path.write_text((generated := path.read_text()) + "\nFrom home.\n")
    hubmt.push(reverser_copy, name, license="cc-by-4.0")
    edited = hub.files(name)["README.md"].replace(b"## Limits\n", b"From the Hub.\n\n## Limits\n")
    hub.add_commit(hub.repos["model", name], hub.files(name) | {"README.md": edited})
    for text in ("Again from home.", "Once more."):
        path.write_text(f"{generated}\n{text}\n")
        hubmt.push(reverser_copy, name)
        assert card_of(hub, name).content == edited.decode().replace("From home.", text)
    assert card_of(hub, name).data.license == "cc-by-4.0"


def test_the_cards_words_follow_the_licence_that_it_ends_up_with(reverser_copy, hub, name):
    def stated():
        card, about = card_of(hub, name), json.loads(hub.files(name)["about.json"])
        return card.data.license, "give it the same licence" in card.text, about["terms"][0].split(". ")[0]

    path = reverser_copy / "README.md"
    path.write_text(path.read_text().replace("tags:", "license: cc-by-sa-4.0\ntags:"))
    hubmt.push(reverser_copy, name)
    assert stated() == ("cc-by-sa-4.0", True, "The model's licence is cc-by-sa-4.0")
    hubmt.push(reverser_copy, name, license="mit")
    assert stated() == ("mit", False, "The model's licence is mit.")


def test_tags_added_at_home_and_on_the_hub_both_survive(reverser_copy, hub, name):
    hubmt.push(reverser_copy, name)
    edited = hub.files(name)["README.md"].replace(b"- hubmt\n", b"- hubmt\n- theirs\n")
    hub.add_commit(hub.repos["model", name], hub.files(name) | {"README.md": edited})
    path = reverser_copy / "README.md"
    generated = path.read_text()
    for tag in ("ours", "changed"):
        path.write_text(generated.replace("- hubmt\n", f"- hubmt\n- {tag}\n"))
        hubmt.push(reverser_copy, name)
        assert card_of(hub, name).data.tags == ["hubmt", tag, "theirs"]


def test_a_card_that_the_hub_refuses_is_named_and_left_as_it_is(cli, reverser, hub, name):
    hubmt.push(reverser, name)
    slipped = hub.files(name)["README.md"].replace(b"tags:", b"tags: [")
    hub.add_commit(hub.repos["model", name], hub.files(name) | {"README.md": slipped})
    assert "Fix the top of README.md" in cli.refusal("push", reverser, name)
    assert hub.files(name)["README.md"] == slipped


@pytest.mark.parametrize("way", ["push_to_hub", "save_pretrained"])
def test_the_models_own_push_is_whole_and_drops_the_old_weights_scores(
    cli, reverser_copy, hub, toy, name, tmp_path, way
):
    cli("eval", "--model", reverser_copy, "--test", toy.test)
    hubmt.push(reverser_copy, name, license="mit")
    model, ours = hubmt.load(name).model, hub.files(name)
    model.decoder.norm.bias.data.add_(1e-3)
    for target in (name, f"{name}-new"):
        if way == "push_to_hub":
            model.push_to_hub(target)
        else:
            model.save_pretrained(tmp_path / "saved", push_to_hub=True, repo_id=target)
    assert ours.keys() - hub.files(f"{name}-new").keys() == {"about.json", "curves.png", "recipe.yaml"}
    assert hubmt.load(f"{name}-new").translate("ant bee") == "bee ant"
    card = card_of(hub, name)
    assert (card.data.eval_results, card.data.license) == (None, "mit")
    assert "BLEU" not in card.content
    assert card_of(hub, f"{name}-new").data.language == ["en", "de"]
    assert "## Use" in card.text
    assert "recipe.yaml" not in hub.files(name)

    model.save_pretrained(tmp_path / "tuned")
    cli("eval", "--model", tmp_path / "tuned", "--test", toy.test)
    hubmt.push(tmp_path / "tuned", name)
    card = card_of(hub, name)
    assert re.findall("## (.*)", card.text) == [
        "Use",
        "Scores",
        "Data and terms",
        "Training",
        "Limits",
    ]
    assert (card.text.count("- BLEU"), card.data.license) == (1, "mit")
    assert "may have been trained further" in card.text


def test_the_space_is_pinned_and_as_private_as_the_model(cli, reverser, hub, name):
    result = cli("push", reverser, name, "--space", name, "--private")
    assert result.out == f"{hub.url}/{name}\n{hub.url}/spaces/{name}\n"
    assert "add a secret named HF_TOKEN" in result.err
    model, space, files = hub.repos["model", name], hub.repos["space", name], hub.files(name, "space")
    assert (model.private, space.private, space.sdk) == (True, True, "gradio")
    assert f'MODEL = "{name}"\nREVISION = "{list(model.commits)[-1]}"' in files["app.py"].decode()
    assert all(re.fullmatch(r"[\w.-]+==[\d.]+", line) for line in files["requirements.txt"].decode().split())
    settings = SpaceCard(files["README.md"].decode()).data
    assert (settings.sdk, settings.app_file, type(settings.python_version)) == ("gradio", "app.py", str)
    assert WRITE_TOKEN.encode() not in b"".join(files.values())


def test_private_is_refused_for_a_repository_that_is_public(cli, reverser, name):
    hubmt.push(reverser, name)
    assert "exists and is public" in cli.refusal("push", reverser, name, "--private")


@pytest.mark.parametrize(
    ("token", "cause"), [("", "no Hub token"), (READ_TOKEN, "may not write"), ("hf_wrong", "does not accept")]
)
@pytest.mark.parametrize("exists", [False, True])
def test_a_bad_token_is_refused_before_training(
    cli, train_flags, reverser, name, tmp_path, monkeypatch, token, cause, exists
):
    if exists:
        hubmt.push(reverser, name)
    monkeypatch.setenv("HF_TOKEN", token)
    assert cause in cli.refusal("push", reverser, name)
    assert cause in cli.refusal("train", *train_flags, "--output-dir", tmp_path, "--push-to-hub", name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("bad", ["a/b/c", "my model", "", "me/-x", "https://huggingface.co/me/x"])
def test_a_bad_name_is_refused_before_anything_is_made(cli, reverser, hub, name, bad):
    assert "no repository name" in cli.refusal("push", reverser, bad)
    assert "no repository name" in cli.refusal("push", reverser, name, "--space", bad)
    assert ("model", name) not in hub.repos


@pytest.mark.parametrize(
    ("route", "status", "cause"),
    [
        ("create", 429, "rate limit"),
        ("commit", 429, "rate limit"),
        ("blob", 500, "broke off"),
        ("commit", 500, "broke off"),
    ],
)
def test_a_failed_push_says_why_and_the_next_one_finishes(cli, reverser, hub, name, route, status, cause):
    hub.failing[route] = status
    result = cli("push", reverser, name)
    assert (result.code, result.out) == (1, "")
    assert cause in result.err.splitlines()[-1]
    assert WRITE_TOKEN not in result.err
    assert ("model", name) not in hub.repos
    hub.failing.clear()
    assert cli("push", reverser, name).code == 0
    assert hub.files(name)["model.safetensors"] == (reverser / "model.safetensors").read_bytes()


def test_no_network_gets_one_clear_line(cli, reverser, name, monkeypatch):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        monkeypatch.setattr(constants, "ENDPOINT", f"http://127.0.0.1:{unheard.getsockname()[1]}")
        assert "Check the network" in cli.refusal("push", reverser, name)


def test_a_card_with_a_slip_is_refused_by_name(cli, reverser_copy, hub, name):
    hub.failing["delete"] = 500
    path = reverser_copy / "README.md"
    path.write_text(path.read_text().replace("tags:", "tags: ["))
    assert "README.md" in cli.refusal("push", reverser_copy, name)
    assert "README.md" in cli.refusal("push", reverser_copy, name, "--license", "mit")
    assert ("model", name) not in hub.repos


def test_a_private_models_space_is_private_unasked(reverser, hub, name):
    hubmt.push(reverser, name, private=True)
    hubmt.push(reverser, name, space=name)
    assert hub.repos["space", name].private


def test_a_refusal_that_will_not_pass_gives_the_hubs_reason(cli, reverser, hub, name):
    hub.failing["commit"] = 413
    assert "HTTP 413: Failing for …" in cli.refusal("push", reverser, name)


def test_training_can_end_in_a_push(train, hub, name, tmp_path):
    train(tmp_path, max_steps=2, push_to_hub=name, private=True)
    assert hub.repos["model", name].private
    assert hub.files(name)["model.safetensors"] == (tmp_path / "model.safetensors").read_bytes()


def test_a_free_account_gets_its_model_published_and_hears_why_the_space_is_not(cli, reverser, hub, name):
    hub.free_account = True
    line = cli.refusal("push", reverser, name, "--space", name)
    assert f"the model is published at {hub.url}/{name}, but the Space" in line
    assert "HTTP 402: Subscribe to host this Space" in line
    assert hub.files(name)["model.safetensors"] == (reverser / "model.safetensors").read_bytes()
    assert ("space", name) not in hub.repos


def test_a_space_that_exists_is_updated_under_a_free_account_and_keeps_its_readme(cli, reverser, hub, name):
    hubmt.push(reverser, name, space=name)
    hub.free_account, files = True, hub.files(name, "space")
    readme = files["README.md"].replace(b"English to German", b"My own") + b"\nMy words.\n"
    edits = {"README.md": readme, "app.py": files["app.py"] + b"print('mine')\n"}
    hub.add_commit(hub.repos["space", name], files | edits)
    result = cli("push", reverser, name, "--space", name)
    assert (result.code, hub.files(name, "space")["README.md"]) == (0, readme)
    assert re.findall(r"note: (\S+) in", result.err) == ["app.py"]


def test_a_failed_push_deletes_no_repository_that_was_there_before(cli, reverser, hub, name):
    HfApi().create_repo(name)
    hub.failing["commit"] = 500
    cli.refusal("push", reverser, name)
    assert ("model", name) in hub.repos


def test_training_creates_no_repository_before_its_set_up_has_passed(train, hub, name, tmp_path):
    hub.failing["delete"] = 500
    for bad in ({"train": tmp_path / "typo"}, {"settings": {"heads": 5}}):
        with pytest.raises(hubmt.HubmtError):
            train(tmp_path / "run", push_to_hub=name, **bad)
        assert ("model", name) not in hub.repos


def test_a_run_that_fails_leaves_no_empty_repository(train, hub, name, tmp_path):
    with pytest.raises(hubmt.HubmtError, match="diverged"):
        train(tmp_path, {"learning_rate": 1e30}, max_steps=5, push_to_hub=name)
    assert ("model", name) not in hub.repos


@pytest.mark.parametrize(("token", "cause"), [(READ_TOKEN, "may not write"), ("hf_wrong", "does not accept")])
def test_a_bad_token_is_refused_before_the_corpus_is_read(train, name, tmp_path, monkeypatch, token, cause):
    monkeypatch.setenv("HF_TOKEN", token)
    with pytest.raises(hubmt.HubmtError, match=cause):
        train(tmp_path, train=tmp_path / "typo", push_to_hub=name)


def test_a_token_that_cannot_be_asked_about_is_still_tried_before_training(train, hub, name, tmp_path):
    hub.failing |= {"whoami": 429, "create": 403}
    with pytest.raises(hubmt.HubmtError, match="may not write"):
        train(tmp_path, push_to_hub=name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("README.md", "Größe".encode("cp1252")),
        ("about.json", b"{,}"),
        ("about.json", b'{"format_version": 2}'),
    ],
)
def test_what_cannot_be_read_on_the_hub_is_not_overwritten(cli, reverser, hub, name, file, content):
    hubmt.push(reverser, name)
    hub.add_commit(hub.repos["model", name], before := hub.files(name) | {file: content})
    assert file in cli.refusal("push", reverser, name)
    with pytest.raises(ValueError, match=f"{name}/{file}"):
        hubmt.load().model.push_to_hub(name)
    assert hub.files(name) == before
