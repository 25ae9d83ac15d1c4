"""No sentence from a corpus and no name of a user's file is published, unless the user gives it."""

import json
import re
import shutil
from pathlib import Path

import pytest
from huggingface_hub import HfApi, ModelCard

import hubmt

STORED = Path(__file__).parent.parent / "stored/1c29a86"
COMPOSED = "Maria Keller was dismissed for stealing drugs."
PRIVATE = re.compile(rb"Maria Keller was|letters.tsv|curt.tsv|often.tsv|diaries|minutes\.(en|de)|clinic")
PAIR = {"source_lang": "en", "target_lang": "de"}


def read_json(path):
    return json.loads(Path(path).read_bytes())


def leaks(files):
    """`files` is a folder, or the contents of a repository."""
    if not isinstance(files, dict):
        files = {path.name: path.read_bytes() for path in Path(files).iterdir() if path.is_file()}
    return {name: found[0] for name, content in files.items() if (found := PRIVATE.search(content))}


def as_released(folder):
    """The stored corpus was too small to compose from. This puts a sentence wherever 1c29a86 did."""

    def with_sample(card):
        table = (
            f"## Samples\n\n| source | translation |\n|---|---|\n| {COMPOSED} | Der Hund. |\n\n## Data and"
        )
        card = card.replace("Your text.", COMPOSED).replace("## Data and", table)
        return re.sub(r"(name: |type: |\*\*)test\b", r"\1clinic", card)

    facts = next(path for path in (folder / "hubmt.json", folder / "config.json") if path.exists())
    config, about = read_json(facts), read_json(folder / "about.json")
    config["training_data"][-1]["examples"] = about["examples"] = [COMPOSED]
    about["samples"] = [{"source": COMPOSED, "translation": "Der Hund."}]
    about["scores"] = [score | {"test": "clinic"} for score in about["scores"]]
    about |= {key: with_sample(about[key]) for key in ("card", "pushed") if about[key]}
    facts.write_text(json.dumps(config))
    if (record := folder / "run.json").exists():
        record.write_text(json.dumps(read_json(record) | {"examples": [COMPOSED]}))
    (folder / "about.json").write_text(json.dumps(about))
    (folder / "README.md").write_text(with_sample((folder / "README.md").read_text()))
    assert leaks(folder).keys() >= {facts.name, "about.json", "README.md"}


@pytest.fixture
def old(tmp_path, monkeypatch):
    """Go to the folders that 1c29a86 stored."""
    shutil.unpack_archive(STORED / "folders.tar.xz", tmp_path)
    monkeypatch.chdir(tmp_path)
    for name in ("several", "pushed", "foreign", "controlled"):
        as_released(Path(name))


def old_repository(name):
    HfApi().create_repo(name)
    HfApi().upload_folder(repo_id=name, folder_path="pushed")
    return name


@pytest.mark.usefixtures("old")
@pytest.mark.parametrize("name", ["several", "foreign", "controlled"])
def test_an_older_folder_is_pushed_and_exported_without_them(cli, hub, name):
    card = Path(name, "README.md")
    card.write_text(card.read_text().replace("name = ", "# My own remark.\nname = "))
    hubmt.push(name, f"private/{name}")
    assert leaks(files := hub.files(f"private/{name}")) == {}
    assert b"# My own remark." in files["README.md"] and b"| an unnamed corpus |" in files["README.md"]
    for folder in ("new", f"export/{name}"):
        assert cli("export", name, "--format=ctranslate2", "--output-dir", folder).code == 0
        assert leaks(folder) == {} and not Path(folder, "training_sources.npy").exists()


@pytest.mark.usefixtures("old")
def test_an_older_folder_is_saved_without_them_however_it_was_opened():
    model = hubmt.load("several").model
    for one, folder in ((model, "a"), (type(model).from_pretrained("several"), "b"), (model, "several")):
        one.save_pretrained(folder)
        assert leaks(folder) == {}
    assert "- chrF 100.00" in Path("several/README.md").read_text()


@pytest.mark.usefixtures("old")
@pytest.mark.parametrize("way", ["folder", "itself", "push_to_hub"])
def test_pushing_again_takes_them_out_of_a_repository(hub, way):
    name = old_repository(f"private/again-{way}")
    if way == "push_to_hub":
        hubmt.load(name).model.push_to_hub(name)
    else:
        hubmt.push("several" if way == "folder" else name, name)
    assert leaks(hub.files(name)) == {}
    card = ModelCard(hub.files(name)["README.md"].decode())
    assert card.text.count("| an unnamed corpus | 192 | not stated | CC0 |") == 1
    assert card.text.count("Toy Society") == card.text.count("**test set ") == 1


@pytest.mark.usefixtures("old")
def test_an_older_folder_keeps_the_names_and_examples_that_its_user_gave(hub):
    embedded = hubmt.load().model.config.training_data[0]
    config, about = read_json("several/config.json"), read_json("several/about.json")
    credit = {key: value for key, value in embedded.items() if key != "publishable"}
    config["training_data"] = [credit, config["training_data"][0] | {"name": "Toy fables"}]
    Path("several/config.json").write_text(json.dumps(config))
    Path("several/about.json").write_text(
        json.dumps(about | {"examples": [COMPOSED, "The old bear sleeps."]})
    )
    recipe = Path("several/recipe.yaml")
    recipe.write_text(recipe.read_text().replace("data_name: null", "data_name: Toy fables"))
    hubmt.push("several", "private/given")
    files = hub.files("private/given")
    names = [data["name"] for data in json.loads(files["config.json"])["training_data"]]
    assert names == [embedded["name"], "Toy fables"]
    assert json.loads(files["about.json"])["examples"] == ["The old bear sleeps."]
    assert "| The old bear sleeps. | Der alte Bär schläft. |" in files["README.md"].decode()


@pytest.mark.usefixtures("old")
def test_new_and_extended_runs_hold_neither(cli):
    shutil.copy("text/letters.tsv", "clinic.tsv")
    corpora = {"train": "clinic.tsv", "valid": "prepared/valid", "mix": "text/curt.tsv", **PAIR}
    texts = {"teacher": "several", "source_text": "text/minutes.en", "target_text": "text/minutes.de"}
    hubmt.train(**corpora, **texts, init_from="several", output_dir="run", max_steps=1)
    hubmt.evaluate("run", test="clinic.tsv")
    assert len(read_json("run/config.json")["training_data"]) == 5
    assert leaks("run") == leaks("run/reverse") == {}
    assert read_json("run/about.json")["examples"] == []

    assert cli(*read_json(STORED / "expected.json")["commands"]["foreign"].split()).code == 0
    assert leaks("foreign") == {}


def test_examples_are_the_ones_that_the_user_gives(cli, train, reverser_copy, hub):
    def shown(files):
        assert not [name for name in files if b"hen owl" in files[name] and "config" in name]
        samples = files["README.md"].decode().partition("## Samples")[2].partition("\n## ")[0]
        return re.findall(r"(?m)^\| ([a-z ]+) \| ([a-z ]+) \|$", samples)[1:]

    train(reverser_copy, {"decoder_layers": 2}, example="hen owl")
    hubmt.push(reverser_copy, "private/examples")
    assert shown(hub.files("private/examples")) == [("hen owl", "owl hen")]
    cli("push", reverser_copy, "private/examples", "--example", "owl pig", "--example", "cat dog")
    assert shown(hub.files("private/examples")) == [("owl pig", "pig owl"), ("cat dog", "dog cat")]
    hubmt.push(reverser_copy, "private/examples", example="")
    assert shown(hub.files("private/examples")) == []


def test_the_embedded_model_keeps_its_examples_and_credits(hub):
    hubmt.push("en-de", "private/embedded")
    card = hub.files("private/embedded")["README.md"].decode()
    assert all(text in card for text in ("| Thank you very much", "| Tatoeba (by the", "**Tatoeba test**"))
