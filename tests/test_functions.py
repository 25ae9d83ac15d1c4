"""The commands as functions, as a notebook calls them."""

import asyncio
import inspect
import json
import pickle
from urllib.request import urlopen

import numpy as np
import pandas as pd
import pytest
from datasets import Dataset

import hubmt
from hubmt import HubmtError

LANGUAGES = {"source_lang": "en", "target_lang": "de"}
PAIRS = [("A dog runs.", "Ein Hund rennt."), ("A cat sleeps.", "Eine Katze schläft.")]
# A sound call of each function.
CALLS = {
    "align": {"sentence": "A dog.", "output": "out.svg"},
    "cache": {},
    "check": {"source": "a.po"},
    "compare": {"models": ["en-de", "en-de"], "test": PAIRS},
    "evaluate": {"test": PAIRS},
    "export": {"model": "en-de", "format": "web", "output_dir": "out"},
    "launch_demo": {"background": True},
    "learn": {"model": "en-de", "corpus": PAIRS, "output_dir": "out"},
    "load": {},
    "localize": {"path": "en.json", "target_lang": "de"},
    "prepare": {"corpora": PAIRS, "output_dir": "out", **LANGUAGES},
    "push": {"model": "en-de", "repo_id": "me/functions"},
    "serve": {"port": 0, "background": True},
    "sweep": {"vary": {"dropout": [0]}, "train": PAIRS, "output_dir": "out", **LANGUAGES},
    "train": {"train": PAIRS, "output_dir": "out", **LANGUAGES},
    "translate": {"text": "A dog."},
}


@pytest.fixture(scope="module")
def translator():
    return hubmt.load()


@pytest.fixture
def pairs(toy):
    return [(line, toy.backwards(line)) for line in toy.train_sources[:60]]


@pytest.mark.parametrize("name", sorted(set(hubmt.__all__) - {"HubmtError"}))
def test_every_argument_refuses_a_wrong_type_and_writes_nothing(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    function = getattr(hubmt, name)
    assert pickle.loads(pickle.dumps(function)) is function
    for key in inspect.signature(function).parameters.keys() - {"others", "device"} | {"unheard_of"}:
        for wrong in (object(), [b"text"]):
            with pytest.raises(HubmtError, match=key):
                function(**CALLS[name] | {key: wrong})
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "options",
    [
        *({"beams": wrong} for wrong in (0, -1, 2.5, "5", True, float("nan"))),
        {"beam": 2},
        {"batch_size": None},
        {"glossary": [("dog", "Hund")]},
        {"glossary": {"dog": None}},
        {"glossary": pd.DataFrame(PAIRS)},
        {"memory": [{"dog": 7}]},
        {"keep": "("},
        {"keep": 7},
        {"split_sentences": "no"},
        {"target_lang": "fr"},
    ],
    ids=str,
)
def test_a_bad_option_is_refused_wherever_it_is_passed_on(translator, options, tmp_path):
    (file := tmp_path / "in.txt").write_text("A dog.\n")
    for call in (
        lambda: translator.translate("A dog.", **options),
        lambda: translator.translate_with_confidence(["A dog."], **options),
        lambda: translator.translate_file(file, tmp_path / "out.txt", **options),
    ):
        with pytest.raises(HubmtError) as raised:
            call()
        assert isinstance(raised.value, ValueError | TypeError) and "\n" not in str(raised.value)
    if "target_lang" not in options:
        with pytest.raises(HubmtError):
            hubmt.evaluate(translator, test=PAIRS, **options)


def test_texts_may_come_in_any_list_but_not_in_a_table(translator):
    expected = translator.translate(sources := [source for source, _ in PAIRS], beams=2)
    for texts in (iter(sources), pd.Series(sources), np.array(sources)):
        assert translator.translate(texts, beams=np.int64(2)) == expected
    for wrong in (None, [None], pd.DataFrame({"en": sources}), pd.Series(["A dog.", np.nan]), dict(PAIRS)):
        with pytest.raises(HubmtError, match="text is"):
            translator.translate(wrong)


def test_a_path_that_the_system_refuses_is_bad_input(tmp_path, pairs):
    (tmp_path / "file").touch()
    with pytest.raises(HubmtError, match="Not a directory"):
        hubmt.prepare(pairs, output_dir=tmp_path / "file/below", **LANGUAGES)


def test_prepare_gives_the_commands_report_and_files(cli, pairs, tmp_path):
    (frame := pd.DataFrame(pairs * 2, columns=["en", "de"])).to_csv(tmp_path / "raw.csv", index=False)
    flags = "--source-lang", "en", "--target-lang", "de", "--set", "max_chars=20", "--json"
    printed = json.loads(cli("prepare", tmp_path / "raw.csv", *flags, "--output-dir", tmp_path / "a").out)
    report = hubmt.prepare(frame, settings={"max_chars": 20}, output_dir=tmp_path / "b", **LANGUAGES)
    assert report["dropped"] == printed["dropped"] and report["dropped"]["duplicate"]
    assert (tmp_path / "a/train.de").read_bytes() == (tmp_path / "b/train.de").read_bytes()


def test_a_run_from_memory_resumes_from_any_form_and_publishes_no_text(train, toy, pairs, tmp_path, capfd):
    secret = [(f"{source} zyzzyva", target) for source, target in pairs]
    others = {"valid": secret[:5], "mix": pd.DataFrame(secret[5:20])}
    folder = train(tmp_path / "run", train=secret[20:], max_steps=2, **others)
    dataset = Dataset.from_list([{"translation": {"en": en, "de": de}} for en, de in secret[20:]])
    for steps, same in ((3, dataset), (4, toy.write(tmp_path / "same", *zip(*secret[20:], strict=True)))):
        train(folder, train=same, max_steps=steps, **others)
        assert f"at step {steps - 1}." in capfd.readouterr().err
    with pytest.raises(HubmtError, match="different training corpus"):
        train(folder, train=secret[21:], max_steps=5, **others)
    hubmt.evaluate(folder, test=secret[:3], beams=1)
    card = (folder / "README.md").read_text(encoding="utf-8")
    assert "an unnamed corpus" in card and "**test set " in card
    for name in ("README.md", "about.json", "config.json", "run.json", "recipe.yaml"):
        assert "zyzzyva" not in (folder / name).read_text(encoding="utf-8")


def test_a_loaded_translator_is_scored_as_it_is_and_leaves_its_card(reverser_copy, toy, pairs, contents):
    loaded, before = hubmt.load(reverser_copy), contents(reverser_copy)
    test = [(source, "not a word of this is known") for source, _ in pairs[:2]]
    unlearned = hubmt.evaluate(loaded, test=test)
    for pair in test:
        loaded.learn(*pair)
    assert hubmt.evaluate(loaded, test=test)["chrf"] == 100
    report = hubmt.compare([reverser_copy, loaded], test=test)
    assert [model["chrf"] for model in report["models"]] == [unlearned["chrf"], 100]
    assert contents(reverser_copy) == before
    assert (
        hubmt.evaluate(reverser_copy, test=toy.write(reverser_copy / "t", *zip(*test, strict=True)))
        == unlearned
    )


def test_translate_takes_texts_or_a_file(translator, tmp_path):
    (tmp_path / "in.md").write_text("# A dog runs.\n")
    expected = translator.translate("A dog runs.")
    assert hubmt.translate(["A dog runs."]) == [expected]
    assert hubmt.translate(tmp_path / "in.md", output=tmp_path / "out.md").read_text() == f"# {expected}\n"


def test_the_server_leaves_a_notebook_free_and_stops(reverser):
    async def cell():
        return hubmt.serve(reverser, port=0)

    running = asyncio.run(cell())
    try:
        assert "de" in [one["code"] for one in json.load(urlopen(f"{running.url}/languages"))]
    finally:
        running.stop()
    with pytest.raises(OSError, match="refused"):
        urlopen(running.url)


@pytest.mark.parametrize("device", [object(), ["cpu"], 0.5, "abacus"], ids=lambda one: type(one).__name__)
def test_what_is_no_device_is_refused(device):
    with pytest.raises(HubmtError, match="device"):
        hubmt.load(device=device)
