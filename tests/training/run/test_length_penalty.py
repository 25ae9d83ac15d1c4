import json
import random

import pytest
import sacrebleu

import hubmt
from hubmt.training.recipe.settings import Recipe
from hubmt.training.run.schedule import Progress, Schedule
from hubmt.translation.request import Request


def stored(folder, name):
    return json.loads((folder / f"{name}.json").read_bytes())


@pytest.fixture(scope="module")
def breaking_off(train, reverser, toy, tmp_path_factory):
    """It is taught to break off at random, and validated on whole sentences. So longer scores more."""
    folder, sources, chance = tmp_path_factory.mktemp("penalty"), toy.train_sources[:200], random.Random(0)
    references = [toy.backwards(source) for source in sources]
    cut = [" ".join(words[: chance.randint(1, len(words))]) for words in map(str.split, references * 10)]
    arguments = {
        "train": toy.write(folder / "train", sources * 10, cut),
        "valid": toy.write(folder / "valid", sources, references),
        "init_from": reverser,
        "max_steps": 30,
    }

    def run():
        return train(folder / "run", {"length_penalty": "tuned", "decoder_layers": 2}, **arguments)

    return run, sources, references


def test_the_penalty_that_scores_best_on_validation_is_saved_and_used(breaking_off, cli):
    run, sources, references = breaking_off
    tuning = stored(folder := run(), "run")["length_penalty"]
    assert stored(folder, "generation_config")["length_penalty"] == tuning["chosen"] > 1
    bleu = sacrebleu.corpus_bleu(hubmt.load(folder).translate(sources), [references]).score
    assert bleu == pytest.approx(max(tuning["bleu"].values()), abs=0.01)
    assert bleu > tuning["bleu"]["1.0"]
    messages = cli("translate", "--model", folder, "--beams", 1, stdin=b"ant bee").err.splitlines()
    assert [line for line in messages if not line.startswith(("note: the model doubts", "Segments:"))] == []


def test_a_run_that_died_before_tuning_tunes_when_it_is_run_again(breaking_off):
    record = stored(folder := breaking_off[0](), "run")
    tuning = record.pop("length_penalty")
    (folder / "run.json").write_text(json.dumps(record))
    assert stored(breaking_off[0](), "run")["length_penalty"] == tuning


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


@pytest.mark.parametrize("exported", [False, True])
def test_an_alternatives_score_is_the_same_under_any_penalty(cli, reverser_copy, tmp_path, exported):
    def scores(penalty):
        folder = reverser_copy
        changed = stored(folder, "generation_config") | {"length_penalty": penalty, "num_beams": 5}
        (folder / "generation_config.json").write_text(json.dumps(changed))
        if exported:
            cli("export", folder, "--format=ctranslate2", "--output-dir", folder := tmp_path / str(penalty))
        return hubmt.load(folder).alternatives("ant bee cat", Request(5))

    neutral, longer = scores(1), scores(2)
    assert len(both := neutral.keys() & longer.keys()) > 1
    assert [longer[text] for text in both] == pytest.approx([neutral[text] for text in both], abs=1e-4)


def test_a_slow_validation_keeps_back_a_tenth_of_the_time_at_most_for_tuning():
    schedule = Schedule(Recipe(max_minutes=10), steps_an_epoch=10, tuning_cost=5)
    assert schedule.spent(Progress(step=1, seconds=114, validation_seconds=6)) == pytest.approx(0.25)
    assert schedule.spent(Progress(step=1, seconds=160, validation_seconds=80)) == pytest.approx(0.5)
