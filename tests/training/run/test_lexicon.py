"""A run learns its checks. The target language is invented: it spells English words backwards."""

import json
import random
import shutil
from itertools import product

import pytest

import hubmt
from hubmt.text.segment import Segment

WORDS = ["".join(letters) + "er" for letters in product("bdfgkmpt", "aeiou", "lrsnvzxw")]
SECRET = "Zyxwold has dandruff"


def invented(source):
    """`not` becomes a prefix."""
    return " ".join(word if word.istitle() else word[::-1] for word in source.split()).replace("ton ", "qu")


def sentences(number, seed):
    rng = random.Random(seed)
    rows = (rng.sample(WORDS, rng.randint(5, 9)) for _ in range(number))
    return [" ".join([*row[:2], *["not"] * (rng.random() < 0.2), *row[2:]]) for row in rows]


@pytest.fixture(scope="module")
def folder(train, toy, tmp_path_factory):
    home = tmp_path_factory.mktemp("lexicon")
    sources = [*sentences(1500, 1), *[SECRET] * 50, *(f"{one} Vexholm" for one in sentences(20, 2))]
    corpus = toy.write(home / "train", sources, map(invented, sources))
    shutil.move(home / "train.de", home / "train.qaa")
    return train(home / "run", train=corpus, valid=None, target_lang="qaa", max_steps=1)


def kinds(model, source, translation):
    return {one.kind for one in model.checker.problems(Segment((source,)), Segment((translation,)))}


def test_it_finds_damage_in_a_language_that_it_has_no_rules_for(folder):
    model, sources = hubmt.load(folder), sentences(100, 3)
    targets = list(map(invented, sources))
    assert sum(bool(kinds(model, *pair)) for pair in zip(sources, targets, strict=True)) <= 10
    for kind, damage in [
        ("missing", lambda text: " ".join(text.split()[:3])),
        ("added", lambda text: f"{text} {invented(' '.join(WORDS[:4]))}"),
    ]:
        assert sum(kind in kinds(model, one, damage(invented(one))) for one in sources) >= 90
    negated = [one for one in sources if " not " in one]
    assert negated and all("missing" in kinds(model, one, invented(one).replace("qu", "")) for one in negated)


def test_the_record_has_no_rare_word_and_no_name(folder):
    record = (folder / "checks.json").read_text(encoding="utf-8").lower()
    assert WORDS[0] in record
    assert not [word for word in ("zyxw", "dand", "vexh") if word in record]


def test_it_goes_with_a_saved_pushed_exported_or_fine_tuned_model(folder, cli, train, toy, hub, tmp_path):
    record = (folder / "checks.json").read_bytes()
    hubmt.load(folder).model.save_pretrained(tmp_path / "saved")
    assert cli("export", folder, "--format", "ctranslate2", "--output-dir", tmp_path / "fast").code == 0
    hubmt.push(folder, "me/checked")
    few = toy.write(tmp_path / "few", sources := sentences(40, 4), map(invented, sources))
    shutil.move(tmp_path / "few.de", tmp_path / "few.qaa")
    train(tmp_path / "tuned", train=few, valid=few, target_lang="qaa", init_from=folder, max_steps=1)
    for model in (tmp_path / "saved", tmp_path / "fast", "me/checked", tmp_path / "tuned"):
        translator = hubmt.load(model)
        assert (translator.backend.checks, translator.checker.has_learned) == (record, True)


@pytest.mark.parametrize(
    "content", ["", "[]", json.dumps({"version": 2}), '{"version": 1, "lexicons": {"a": 1}}']
)
def test_a_record_that_cannot_be_read_gets_one_clear_line(cli, reverser_copy, content):
    (reverser_copy / "checks.json").write_text(content)
    assert "checks.json" in cli.refusal("translate", "--model", reverser_copy, stdin=b"ant bee")
