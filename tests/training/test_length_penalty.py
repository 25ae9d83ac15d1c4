import json

import pytest
import sacrebleu

import hubmt


def stored(folder, name):
    return json.loads((folder / f"{name}.json").read_bytes())


@pytest.fixture(scope="module")
def half_trained(train, toy, tmp_path_factory):
    """Its references are longer than what it was taught, so that a longer translation scores more."""
    folder, sources = tmp_path_factory.mktemp("penalty"), toy.train_sources[:200]
    references = [f"{toy.backwards(source)} {source}" for source in sources]
    arguments = {"valid": toy.write(folder / "valid", sources, references), "max_steps": 25}

    def run():
        return train(folder / "run", {"length_penalty": "tuned"}, **arguments)

    return run, sources, references


def test_the_penalty_that_scores_best_on_validation_is_saved_and_used(half_trained, cli):
    run, sources, references = half_trained
    tuning = stored(folder := run(), "run")["length_penalty"]
    assert stored(folder, "generation_config")["length_penalty"] == tuning["chosen"] > 1
    bleu = sacrebleu.corpus_bleu(hubmt.load(folder).translate(sources), [references]).score
    assert bleu == pytest.approx(max(tuning["bleu"].values()), abs=0.01)
    assert bleu > tuning["bleu"]["1.0"]
    assert cli("translate", "--model", folder, "--beams", 1, stdin=b"ant bee").err == ""


def test_a_run_that_died_before_tuning_tunes_when_it_is_run_again(half_trained):
    record = stored(folder := half_trained[0](), "run")
    tuning = record.pop("length_penalty")
    (folder / "run.json").write_text(json.dumps(record))
    assert stored(half_trained[0](), "run")["length_penalty"] == tuning


def test_a_given_penalty_is_saved_and_a_few_pairs_tune_none(train, tmp_path):
    given, few = (train(tmp_path / str(one), {"length_penalty": one}, max_steps=1) for one in (0.6, "tuned"))
    assert stored(given, "generation_config")["length_penalty"] == 0.6
    assert "length_penalty" not in stored(few, "generation_config")


def test_the_card_drops_a_score_that_was_taken_under_another_penalty(cli, reverser_copy, toy):
    cli("eval", "--model", reverser_copy, "--test", toy.test, "--beams", 2)
    changed = stored(reverser_copy, "generation_config") | {"length_penalty": 2, "num_beams": 5}
    (reverser_copy / "generation_config.json").write_text(json.dumps(changed))
    cli("eval", "--model", reverser_copy, "--test", toy.test, "--beams", 3)
    assert [score["beams"] for score in stored(reverser_copy, "about")["scores"]] == [3]
