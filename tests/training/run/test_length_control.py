"""A model that ends too soon is given a minimum length and a repetition penalty, where that gains."""

import json
import shutil

import pytest
import sacrebleu

import hubmt

SETTINGS = {"length_control": True, "decoder_layers": 2, "validate_every": 999}


def stored(folder, name):
    return json.loads((folder / f"{name}.json").read_bytes())


@pytest.fixture(scope="module")
def curt(train, reverser, toy, tmp_path_factory):
    """It is taught to stop after one word, and validated on whole sentences."""
    folder, sources = tmp_path_factory.mktemp("control"), toy.train_sources[:200]
    references = [toy.backwards(source) for source in sources]
    arguments = {
        "train": toy.write(folder / "train", sources, [line.split()[0] for line in references]),
        "valid": toy.write(folder / "valid", sources, references),
        "init_from": reverser,
    }
    return train(folder / "run", SETTINGS, max_steps=25, **arguments), sources, references, arguments


def test_the_settings_that_score_best_are_saved_and_used_and_add_no_padding(curt):
    folder, sources, references, _ = curt
    control = stored(folder, "run")["length_penalty"]["length_control"]
    output = hubmt.load(folder).translate(sources)
    assert sacrebleu.corpus_chrf(output, [references]).score == pytest.approx(control["chrf"])
    assert control["chrf"] > control["chrf_without"] + 5
    assert 0.8 < len("".join(output)) / len("".join(references)) <= 1.05
    assert "may add words of its own" in (folder / "README.md").read_text()


def test_a_translation_does_not_depend_on_its_batch_and_an_export_is_as_long(curt, cli, tmp_path):
    folder, sources = curt[0], curt[1][:20]
    together = (translator := hubmt.load(folder)).translate(sources)
    assert together == translator.translate(sources, batch_size=1)
    cli("export", folder, "--format=ctranslate2", "--output-dir", tmp_path)
    assert len("".join(hubmt.load(tmp_path).translate(sources))) == pytest.approx(
        len("".join(together)), rel=0.2
    )


def test_later_weights_keep_the_users_penalty_and_nothing_that_was_tuned(curt, train, tmp_path, monkeypatch):
    folder = shutil.copytree(curt[0], tmp_path / "run")
    edited = stored(folder, "generation_config") | {"repetition_penalty": 1.1}
    (folder / "generation_config.json").write_text(json.dumps(edited))
    monkeypatch.setattr("hubmt.training.run.schedule.Schedule.is_better", lambda *_: True)
    train(folder, SETTINGS, max_steps=26, **curt[3])
    generation = stored(folder, "generation_config")
    assert generation["repetition_penalty"] == 1.1 and "min_length_ratios" not in generation
    assert "minimum length" not in (folder / "README.md").read_text()


def test_a_good_model_is_left_alone(train, reverser, toy, tmp_path):
    valid = toy.write(
        tmp_path / "valid", toy.train_sources[:200], map(toy.backwards, toy.train_sources[:200])
    )
    folder = train(tmp_path / "run", SETTINGS, init_from=reverser, valid=valid, max_steps=1)
    assert "min_length_ratios" not in stored(folder, "generation_config")
