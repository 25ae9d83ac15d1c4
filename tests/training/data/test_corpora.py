import json
import subprocess
import sys
import zipfile
from dataclasses import asdict

import pytest

import hubmt
from hubmt.families.own import count_parameters
from hubmt.training.recipe.settings import read_settings, recipe_of


def test_train_and_eval_count_the_sources_that_training_saw(cli, train, toy, tmp_path, capfd):
    seen = toy.write(tmp_path / "seen", [toy.train_sources[0].upper(), "new", "newer"], ["a", "b", "c"])
    first = train(tmp_path / "first", valid=seen, max_steps=1)
    assert "1 of the 3 validation sources also occur" in capfd.readouterr().err
    assert "also occur in the training data: 1." in (first / "README.md").read_text(encoding="utf-8")
    tuned = train(
        tmp_path / "tuned", train=toy.write(tmp_path / "more", ["new"], ["b"]), init_from=first, max_steps=1
    )

    def count(model):
        return json.loads(cli("eval", "--model", model, "--test", seen, "--beams=1", "--json").out)[
            "seen_in_training"
        ]

    assert (count(first), count(tuned)) == (1, 2)
    (first / "training_sources.npy").unlink()
    assert count(first) is None


def test_the_vocabulary_can_come_from_a_larger_corpus_and_then_belongs_to_the_run(train, toy, tmp_path):
    larger = toy.write(tmp_path / "all", ["zebra zebra"], ["yak yak"])
    folder = train(tmp_path / "run", vocabulary_from=larger, max_steps=1)
    assert len(hubmt.load(folder).tokenizer.tokenize("zebra yak")) == 2
    train(folder, max_steps=2)
    with pytest.raises(hubmt.HubmtError, match="vocabulary learned on another corpus"):
        train(folder, vocabulary_from=toy.test, max_steps=3)


def test_the_english_malay_recipe_has_its_size_and_trains_from_an_opus_zip(toy, seed, tmp_path):
    assert round(count_parameters(asdict(recipe_of(read_settings("opensubtitles-en-ms")))), -5) == 35_500_000
    with zipfile.ZipFile(tmp_path / "en-ms.txt.zip", "w") as archive:
        archive.write(f"{toy.test}.en", "OpenSubtitles.en-ms.en")
        archive.write(f"{toy.test}.de", "OpenSubtitles.en-ms.ms")
    folder = hubmt.train(
        train=tmp_path / "en-ms.txt.zip",
        source_lang="en",
        target_lang="ms",
        output_dir=tmp_path / "run",
        recipe="opensubtitles-en-ms",
        settings={"width": 32, "feed_forward": 64, "learning_rate": 0.01, "max_output_tokens": 9},
        max_steps=30,
        seed=seed,
    )
    translator = hubmt.load(folder)
    assert translator.translate("ANT BEE CAT") == translator.translate("ant bee cat").upper()
    assert translator.translate("ant bee cat")[0].isupper()


def test_of_two_processes_one_builds_a_cache_entry_and_both_get_it_whole(tmp_path):
    script = (
        "import time; from hubmt.caching import cached\n"
        "def build(folder): print('built'); time.sleep(1); (folder / 'a').write_text('whole')\n"
        f"print((cached('test', {str(tmp_path)!r}, build) / 'a').read_text())"
    )
    both = [subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) for _ in "12"]
    assert sorted(process.communicate()[0] for process in both) == ["built\nwhole\n", "whole\n"]
