"""What release 0.1.0 wrote opens, resumes or runs, and gives what it gave then."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import yaml
from huggingface_hub import ModelCard
from transformers import pipeline

import hubmt

# CPUs round differently, and training carries that forward. A lost optimizer state moves a loss far more.
AFTER_TRAINING = 0.002
LONG_AGO = 1_000_000_000
AT_HOME = {
    "changes": {
        "language:\n": "authors: [Zoë]\nlanguage:\n- gsw\n",
        "# English → German translation\n": "# Our animals\n",
        "\n## Limits\n": "\nDie Größe was checked at home.\n\n## Limits\n",
    },
    "ending": "Written at home.",
    "texts": ["Our animals", "Die Größe was checked at home."],
    "metadata": {"authors": ["Zoë"], "language": ["gsw", "en", "de"]},
}
ON_THE_HUB = {
    "changes": {
        "tags:\n": "funders: [Toy Fund]\ntags:\n- fables\n",
        "\n## Use\n": "\n## Use\n\nAsk us before you sell it.\n",
        "\n## Limits\n": "\n## Thanks to the zoo\n\n## Limits\n",
    },
    "ending": "Written on the Hub.",
    "texts": ["Ask us before you sell it.", "Thanks to the zoo"],
    "metadata": {"funders": ["Toy Fund"], "tags": ["fables"]},
}
WITHOUT_HUBMT = """
import json, sys
sys.modules["hubmt"] = None
from transformers import AutoModel, AutoTokenizer, pipeline

name, paragraph, *sources = json.load(sys.stdin)
tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=True)
model = AutoModel.from_pretrained(name, trust_remote_code=True)
inputs = tokenizer(sources, return_tensors="pt", padding=True)
ids = model.generate(**inputs), model.generate(**inputs, custom_generate=model.fast_search)
found = [tokenizer.batch_decode(one, skip_special_tokens=True) for one in ids]
translate = pipeline("translation", model=name, trust_remote_code=True)
print(json.dumps([*found, [one["translation_text"] for one in translate([*sources, paragraph])]]))
"""


def read_json(path):
    return json.loads(Path(path).read_bytes())


def read_yaml(path):
    return yaml.safe_load(Path(path).read_bytes())


def json_lines(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def without(record, *keys):
    return {key: value for key, value in record.items() if key not in keys}


def edit_card(path, edits):
    card = Path(path).read_text(encoding="utf-8")
    for old, new in edits["changes"].items():
        assert card.count(old) == 1
        card = card.replace(old, new)
    Path(path).write_bytes(f"{card}\n{edits['ending']}\n".encode())


def assert_edits_survive(content, note, *all_edits):
    card = ModelCard(content.decode())
    assert card.text.count(note) == 1  # The release itself has already carried this one over.
    for edits in all_edits:
        assert [card.text.count(text) for text in (*edits["texts"], edits["ending"])] == [1, 1, 1]
        for key, values in edits["metadata"].items():
            assert set(values) <= set(card.data.get(key, []))
    return card


@pytest.fixture
def published(released, hub_client, request):
    """Uploads the folder `pushed` as it is, to a repository of this test's own, and returns its name."""
    released.unpack("pushed")

    def upload():
        name = hub_client.api.create_repo("old/" + re.sub(r"\W", "", request.node.name)[-80:]).repo_id
        hub_client.api.upload_folder(repo_id=name, folder_path="pushed")
        return name

    return upload


@pytest.mark.parametrize("name", ["gru", "lstm", "rotary", "transformer"])
def test_a_run_of_each_family_translates_as_it_did_and_can_be_extended(released, name):
    expected, translator = read_json(released.runs / name / "expected.json"), hubmt.load(released.runs / name)
    assert translator.translate(expected["sources"]) == expected["translations"]
    with torch.no_grad():
        pairs = translator.tokenizer(
            expected["sources"], text_target=expected["translations"], padding=True, return_tensors="pt"
        )
        loss = translator.model(**pairs.to(translator.model.device)).loss
    assert loss.item() == pytest.approx(expected["loss"], abs=1e-4)

    corpus, run = released.runs / "corpus", shutil.copytree(released.runs / name, Path("run"))
    hubmt.train(train=corpus, valid=corpus, source_lang="en", target_lang="de", output_dir=run, max_steps=302)
    last = json_lines(run / "metrics.jsonl")[-1]
    assert (last["step"], last["valid_loss"] < 1) == (302, True)


def test_a_pushed_model_runs_on_its_own_code_without_hubmt(released, published):
    given = json.dumps([published(), released.paragraph, *released.sources])
    result = subprocess.run(
        [sys.executable, "-c", WITHOUT_HUBMT], input=given, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    translations = released.run["translations"]
    assert json.loads(result.stdout) == [
        translations,
        translations,
        [*translations, released.run["paragraph"]],
    ]


def test_hubmt_opens_a_pushed_model_without_running_its_code(released, published, command, assert_holds):
    for path in Path("pushed").glob("*.py"):
        path.write_text("raise RuntimeError('downloaded code ran')\n")
    released.unpack("prepared")
    name = published()
    assert hubmt.load(name).translate(released.sources) == released.run["translations"]
    assert hubmt.load("pushed").translate(released.sources) == released.run["translations"]
    report = json.loads(command(f"eval --model {name} --test prepared/test --json"))
    assert_holds(report, released.run["eval"] | {"seen_in_training": None})


def test_pushing_a_pushed_model_onto_itself_renews_its_code_and_keeps_edits(released, published, hub_client):
    edit_card("pushed/README.md", ON_THE_HUB)
    for path in Path("pushed").glob("*.py"):
        path.write_text("raise RuntimeError('the old code ran')\n")
    name = published()
    for _ in range(2):  # The second push starts from the records of the first.
        hubmt.push(name, name)
        files = hub_client.files(name)
        card = assert_edits_survive(files["README.md"], released.note, ON_THE_HUB)
        assert card.data.license == "cc0-1.0"
        scores = {round(result.metric_value, 1) for result in card.data.eval_results}
        assert scores >= {round(released.run["eval"][key], 1) for key in ("bleu", "chrf")}
    assert files["model.safetensors"] == Path("pushed/model.safetensors").read_bytes()
    translate = pipeline("translation", model=name, trust_remote_code=True)
    assert [one["translation_text"] for one in translate(released.sources)] == released.run["translations"]


def test_pushing_a_run_over_its_repository_keeps_edits_from_home_and_hub(released, published, hub_client):
    released.unpack("run")
    edit_card("run/README.md", AT_HOME)
    edit_card("pushed/README.md", ON_THE_HUB)
    name = published()
    for _ in range(2):
        hubmt.push("run", name)
        files = hub_client.files(name)
        card = assert_edits_survive(files["README.md"], released.note, AT_HOME, ON_THE_HUB)
        assert card.data.license == "cc0-1.0"
    assert hubmt.load(name).translate(released.sources) == released.run["translations"]


def test_eval_scores_a_run_as_it_did_and_keeps_its_cards_edits(released, command, assert_holds):
    released.unpack("run", "prepared")
    edit_card("run/README.md", AT_HOME)
    assert_holds(json.loads(command("eval --model run --test prepared/test --json")), released.run["eval"])
    command("eval --model run --test prepared/valid")
    card = assert_edits_survive(Path("run/README.md").read_bytes(), released.note, AT_HOME)
    tests = [result.dataset_name for result in card.data.eval_results if result.metric_type == "bleu"]
    assert sorted(tests) == ["test", "valid"]


@pytest.mark.parametrize("quantization", ["fp32", "int8"])
def test_an_export_translates_and_scores_as_it_did(released, command, assert_holds, quantization):
    released.unpack("export", "prepared")
    folder = f"export/{quantization}"
    assert hubmt.load(folder).translate(released.sources) == released.run["translations"]
    report = json.loads(command(f"eval --model {folder} --test prepared/test --json"))
    assert_holds(report, {key: released.run["eval"][key] for key in ("bleu", "chrf", "samples")})


def test_an_interrupted_run_ends_where_it_would_have(released, command, assert_holds):
    released.unpack("interrupted", "prepared")
    before = json_lines("interrupted/metrics.jsonl")
    command(released.commands["interrupted"])
    after = json_lines("interrupted/metrics.jsonl")
    assert_holds(after[: len(before)], before)  # Their times show that these steps were not run again.
    assert_holds(after[-1], released.interrupted["metrics"][-1], AFTER_TRAINING)
    assert_holds(after[-2], released.interrupted["metrics"][-2], AFTER_TRAINING)
    assert hubmt.load("interrupted").translate(released.sources) == released.interrupted["translations"]


def test_a_sweep_goes_on_and_trains_no_finished_or_diverged_run_again(released, command, assert_holds):
    released.unpack("sweep", "prepared")
    diverged, finished, interrupted, _ = (Path("sweep", run["folder"]) for run in released.sweep["runs"])
    settled = [diverged / "metrics.jsonl", finished / "model.safetensors"]
    for path in settled:
        os.utime(path, (LONG_AGO, LONG_AGO))
    before = json_lines(interrupted / "metrics.jsonl")

    report = json.loads(command(f"{released.commands['sweep']} --json"))
    assert [path.stat().st_mtime for path in settled] == [LONG_AGO, LONG_AGO]
    assert_holds(json_lines(interrupted / "metrics.jsonl")[: len(before)], before)
    # A release may handle a half-trained model's text, and draw a new run's weights, in its own way.
    left_open = [(), (), ("bleu", "chrf"), ("bleu", "chrf", "loss")]
    runs = [without(run, *keys) for run, keys in zip(released.sweep["runs"], left_open, strict=True)]
    assert_holds(report, without(released.sweep, "format_version") | {"runs": runs}, AFTER_TRAINING)
    assert read_json("sweep/sweep.json") == report
    assert read_yaml("sweep/best.yaml")["learning_rate"] == 0.03


@pytest.mark.parametrize("again", [True, False], ids=["in-its-folder", "in-a-new-folder"])
def test_the_same_input_is_prepared_into_the_same_files(released, command, assert_holds, again):
    released.unpack("prepared")
    then = (shutil.copytree if again else shutil.move)("prepared", Path("then"))
    shutil.copy(released.folder / "raw.tsv", ".")
    command(released.commands["prepared"])
    for name in (f"{part}.{side}" for part in ("train", "valid", "test", "all") for side in ("en", "de")):
        assert Path("prepared", name).read_bytes() == (then / name).read_bytes()
    assert_holds(json_lines("prepared/dropped.jsonl"), json_lines(then / "dropped.jsonl"))
    old, new = read_json(then / "report.json"), read_json("prepared/report.json")
    assert set(new["files"]) >= set(old["files"])
    assert_holds(new, without(old, "files", "format_version"))


def test_a_recipe_trains_its_model_on_a_prepared_corpus_whose_counts_reach_the_card(released, assert_holds):
    released.unpack("prepared")
    recipe = released.folder / "recipe.yaml"
    corpus = {"train": "prepared/train", "valid": "prepared/valid", "source_lang": "en", "target_lang": "de"}
    translator = hubmt.load(hubmt.train(**corpus, recipe=recipe, output_dir="run"))
    assert_holds(read_yaml("run/recipe.yaml"), without(read_yaml(recipe), "format_version", "r_drop"))
    assert translator.model.num_parameters() == released.interrupted["parameters"]
    # A release may draw the first weights in its own way, so the loss is only bounded.
    last, then = json_lines("run/metrics.jsonl")[-1], released.interrupted["metrics"][-1]
    assert (last["step"], last["valid_loss"] < 2 * then["valid_loss"]) == (then["step"], True)

    report, card = read_json("prepared/report.json"), ModelCard.load("run/README.md").text
    assert {str(report["read"]), str(report["kept"])} <= set(re.findall(r"(?<![\w.,])\d+\b", card))
    for reason in ("duplicate", "garbled", "untranslated"):
        assert re.search(
            rf"{reason}\W+{report['dropped'][reason]}\b|\b{report['dropped'][reason]}\W+{reason}", card
        )
