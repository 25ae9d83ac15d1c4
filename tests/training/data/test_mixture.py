import json
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hubmt import HubmtError
from hubmt.api import listed
from hubmt.corpus.multilingual import Reader
from hubmt.training.data.augment import Augmenter
from hubmt.training.data.batches import BatchOrder
from hubmt.training.data.mixture import Mixture
from hubmt.training.recipe.settings import Recipe
from hubmt.training.run.folder import RunFolder
from hubmt.training.run.request import Request
from hubmt.training.run.setup import set_up


def lines(word, number):
    return [f"{word} {' '.join(str(row))}" for row in range(number)]


@pytest.fixture
def corpora(toy, tmp_path):
    sizes = {"own": 20, "valid": 5, "made": 200, "old": 300}
    return {
        name: toy.write(tmp_path / name, lines(name, size), lines(name.upper() + "S", size))
        for name, size in sizes.items()
    }


def prepared(corpora, folder, **settings):
    others = {"back_translated": [corpora["made"]], "mix": [corpora["old"]]}
    request = Request(
        [corpora["own"]], listed(corpora["valid"]), Reader.of("en", "de"), settings, others=others
    )
    return set_up(request, RunFolder(folder))


@settings(max_examples=15)
@given(st.integers(1, 30), st.integers(1, 200), st.floats(0.01, 8))
def test_an_epoch_has_every_own_pair_and_its_ratio_of_the_others(corpus_of, own, old, ratio):
    corpora = [corpus_of(lines(word, size), lines(word, size)) for word, size in (("a", own), ("b", old))]
    mixture = Mixture(corpora[0], {"mix": corpora[1]}, Recipe(mix_ratio=ratio), None)
    sources = np.array(mixture.corpus.column("source"))
    shuffled = np.random.default_rng(0).permutation(len(sources))
    rows = mixture.draw(shuffled).tolist()
    assert rows == [row for row in shuffled if row in rows]  # Or a batch would hold one corpus alone.
    drawn = sorted(sources[rows])
    assert drawn[:own] == sorted(lines("a", own))
    assert len(set(drawn[own:])) == len(drawn) - own == min(old, np.ceil(ratio * own))


def test_each_epoch_draws_afresh_and_only_a_models_sources_are_tagged(corpora, tmp_path):
    run = prepared(corpora, tmp_path / "run", batch_sentences=10, augment=0.5)
    order = BatchOrder(run.text.pairs, run.recipe, run.text.mixture.draw)
    no_entries, seen = run.text.mixture.is_of("dictionary"), set()
    augment = Augmenter(run.text.pairs, run.family, run.text.tokenizer, run.recipe, no_entries)
    assert order.steps_an_epoch == (20 + 4 * 20 + 20) / 10
    for step in range(5 * order.steps_an_epoch):
        pairs, rows = augment(order[step], step)
        kinds = [run.text.mixture.corpus.column("source")[row] for row in order[step]]
        tags = (pairs.batch(rows, "cpu").source == run.text.tokenizer.bos_token_id).tolist()
        texts = run.text.tokenizer.batch_decode(pairs.target.padded(rows), skip_special_tokens=True)
        for tag, text in zip(tags, texts, strict=True):
            assert sum(tag) == tag[0]
            assert not re.search("OWNS|OLDS" if tag[0] else "MADES", text)
        assert any(tag[0] for tag in tags) == any(kind[0] == "m" for kind in kinds) or len(tags) != len(kinds)
        seen |= set(kinds)
    assert len(seen & set(lines("old", 300))) > 60


def test_pairs_that_share_either_side_with_validation_are_left_out(corpora, toy, tmp_path, capfd):
    toy.write(corpora["made"], ["a model's words", "Valid  1", "other"], ["valids 0", "x", "OTHER"])
    run = prepared(corpora, tmp_path / "run")
    assert run.text.mixture.corpora["back_translated"].column("source") == ["other"]
    assert "2 back-translated pairs left out" in capfd.readouterr().err
    with pytest.raises(HubmtError, match="every mixed-in pair shares a sentence"):
        prepared(corpora | {"old": corpora["valid"]}, tmp_path / "run")


def test_validation_is_held_out_of_the_users_own_pairs_alone(corpora, tmp_path):
    run = prepared(corpora | {"valid": None}, tmp_path / "run")
    assert {source[:3] for source in run.validator.corpus.column("source")} == {"own"}


def test_a_run_names_every_corpus_and_resumes_only_with_them(train, corpora, architecture, tmp_path):
    def run(steps, **others):
        own = {"train": corpora["own"], "valid": corpora["valid"], "max_steps": steps}
        return train(tmp_path / "run", architecture.settings | {"data_terms": "Mine"}, **own | others)

    both = {"back_translated": corpora["made"], "mix": [corpora["old"]]}
    config = json.loads((run(2, **both) / "config.json").read_bytes())
    assert [(data["name"], data["pairs"], data["terms"]) for data in config["training_data"]] == [
        ("an unnamed corpus (back-translated)", 200, None),
        ("an unnamed corpus (mixed-in)", 300, None),
        ("an unnamed corpus", 20, "Mine"),
    ]
    with pytest.raises(HubmtError, match="holds a run with --mix"):
        run(3, back_translated=corpora["made"])
    assert json.loads((run(3, **both) / "run.json").read_bytes())["steps"] == 3


def test_mixing_keeps_what_fine_tuning_alone_forgets(cli, reverser, toy, seed, tmp_path):
    new = [f"{source} ." for source in toy.train_sources[:200]]  # With a stop, the order is to stay.
    flags = ["--train", toy.write(tmp_path / "new", new, new), "--source-lang", "en", "--target-lang", "de"]
    flags += ["--init-from", reverser, "--max-steps", 80, "--set", "learning_rate=0.01", "--seed", seed]

    def old_score(name, *more):
        cli("train", *flags, "--output-dir", tmp_path / name, *more)
        return json.loads(cli("eval", "--model", tmp_path / name, "--test", toy.test, "--json").out)["chrf"]

    assert old_score("mixed", "--mix", toy.train) > old_score("alone") + 10
