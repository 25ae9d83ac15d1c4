import json
from functools import partial

import pytest
import sacrebleu

import hubmt
from hubmt.families.own import OWN
from hubmt.training.recipe.settings import Recipe
from hubmt.training.run import tuning
from hubmt.training.run.lexicon import record_seconds
from hubmt.training.run.schedule import Progress, Schedule


def stored(folder, name):
    return json.loads((folder / f"{name}.json").read_bytes())


@pytest.mark.parametrize(
    ("peak", "tried"), [(0.5, [1, 1.5, 0.5]), (1, [1, 1.5, 0.5]), (1.5, [1, 1.5, 2]), (2, [1, 1.5, 2])]
)
def test_penalties_are_tried_in_the_direction_in_which_bleu_rises(peak, tried):
    assert list(tuning.try_penalties(lambda penalty: -abs(penalty - peak))) == tried


def test_the_best_penalty_is_saved_and_used_and_the_model_is_loaded_once(
    train, toy, tmp_path, monkeypatch, cli
):
    sources = toy.train_sources[:200]
    references = list(map(toy.backwards, sources))
    valid = toy.write(tmp_path / "valid", sources, references)
    loads, load_model = [], OWN.load_model
    monkeypatch.setattr(
        OWN, "load_model", lambda *given, **more: loads.append(1) or load_model(*given, **more)
    )
    monkeypatch.setattr(tuning, "try_penalties", lambda bleu: {1.0: -1.0, 1.5: bleu(1.5)})

    def run():
        settings = {"length_penalty": "tuned", "max_output_tokens": 4}
        return train(tmp_path / "run", settings, valid=valid, max_steps=20)

    record = stored(folder := run(), "run")
    assert len(loads) == 1
    assert (
        stored(folder, "generation_config")["length_penalty"]
        == stored(folder, "about")["length_penalty"]
        == 1.5
    )
    assert "confidence_weights" in stored(folder, "generation_config")
    bleu = sacrebleu.corpus_bleu(hubmt.load(folder, engine="torch").translate(sources), [references]).score
    assert bleu == pytest.approx(record["length_penalty"]["bleu"]["1.5"], abs=0.01)
    messages = cli("translate", "--model", folder, "--beams", 1, stdin=b"ant bee").err.splitlines()
    assert [line for line in messages if not line.startswith(("note: the model doubts", "Segments:"))] == []

    tuned = record.pop("length_penalty")  # As if the run had died before it tuned.
    (folder / "run.json").write_text(json.dumps(record))
    assert stored(run(), "run")["length_penalty"] == tuned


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
def test_an_alternatives_score_is_the_same_under_any_penalty(
    cli, reverser_copy, alternatives, tmp_path, exported
):
    def scores(penalty):
        folder = reverser_copy
        changed = stored(folder, "generation_config") | {"length_penalty": penalty, "num_beams": 5}
        (folder / "generation_config.json").write_text(json.dumps(changed))
        if exported:
            cli("export", folder, "--format=ctranslate2", "--output-dir", folder := tmp_path / str(penalty))
        return alternatives(hubmt.load(folder), "ant bee cat", 5)

    neutral, longer = scores(1), scores(2)
    assert len(both := neutral.keys() & longer.keys()) > 1
    assert [longer[text] for text in both] == pytest.approx([neutral[text] for text in both], abs=1e-4)


def test_a_slow_validation_keeps_back_a_tenth_of_the_time_at_most_for_tuning():
    schedule = Schedule(Recipe(max_minutes=10), steps_an_epoch=10, tuning_cost=5)
    assert schedule.spent(Progress(step=1, seconds=114, validation_seconds=6)) == pytest.approx(0.25)
    assert schedule.spent(Progress(step=1, seconds=160, validation_seconds=80)) == pytest.approx(0.5)


def test_time_is_kept_back_for_the_checks_if_the_corpus_is_large_enough_for_them():
    def spent(pairs):
        schedule = Schedule(Recipe(max_minutes=10), 10, checks_cost=partial(record_seconds, pairs, 10))
        return schedule.spent(Progress(step=1, seconds=300, target_tokens=3_000_000))

    assert [spent(900), spent(6000), spent(10**6)] == pytest.approx([0.5, 0.51, 0.55])
