"""One model for several pairs of languages, and a model that is taken on to another pair."""

import json
import re
import shutil

import numpy as np
import pytest
import torch
from published_models import sentences
from safetensors.torch import load_file
from toy_weights import own_toy

import hubmt
from hubmt import documents
from hubmt.corpus.multilingual import Reader
from hubmt.corpus.store import Corpus
from hubmt.demo.app import build_app
from hubmt.families import NewText
from hubmt.families.own import OWN
from hubmt.loading.pytorch import open_backend
from hubmt.publishing.about import gather_about
from hubmt.training.data.mixture import Mixture
from hubmt.training.recipe.settings import Recipe
from hubmt.training.run.folder import RunFolder
from hubmt.training.run.request import Request
from hubmt.training.run.setup import set_up

SOURCE = "ant bee cat"
# Each language is the English words, written its own way.
SPELL = {"en": str, "aym": lambda text: text.replace("a", "aa").replace("e", "i"), "gn": str.title}
SPELL["hch"] = lambda text: " ".join(f"k+{word}+t" for word in text.split())


def write(prefix, sources, *codes):
    for code in codes:
        prefix.with_suffix(f".{code}").write_text("".join(f"{SPELL[code](line)}\n" for line in sources))
    return prefix


def stored(folder, name):
    return json.loads((folder / f"{name}.json").read_bytes())


@pytest.fixture(scope="module")
def several(train, toy, once):
    def build(parent):
        short = [line for line in toy.train_sources if line.count(" ") < 4]
        corpora = [write(parent / "a", short, "en", "aym"), write(parent / "b", short[:300], "en", "gn")]
        valid = write(parent / "valid", toy.test_sources[:10], "en", "aym")
        languages = {"target_lang": "aym,gn", "both_directions": True, "valid": valid}
        settings = {"dropout": 0, "validate_every": 999, "max_valid_pairs": 10}
        own_toy(train, parent / "several", settings, train=corpora, max_steps=450, **languages)

    return once("several", build)


def test_the_command_and_python_choose_the_languages(cli, several):
    translator = hubmt.load(several)
    for code in ("aym", "gn"):
        result = cli("translate", "--model", several, "--target-lang", code, stdin=SOURCE.encode())
        assert result.out == f"{SPELL[code](SOURCE)}\n"
    assert translator.translate("aant bii caat", source_lang="ay") == SOURCE


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "several source languages. Give --source-lang (source_lang in Python) as one of: aym, en, gn."),
        (["--source-lang=en"], "several target languages. Give --target-lang"),
        (
            ["--target-lang=fr"],
            "no target language 'fr'. Give --target-lang (target_lang in Python) as one of",
        ),
        (
            ["--source-lang=aym", "--target-lang=gn"],
            "not translate aym to gn. It has: en to aym, en to gn, aym",
        ),
    ],
)
def test_a_missing_or_unknown_language_gets_the_list(cli, several, flags, message):
    assert message in cli.refusal("translate", "--model", several, *flags, stdin=b"ant")
    assert message in cli.refusal("eval", "--model", several, "--test", several.parent / "valid", *flags)


def test_the_pipeline_and_stock_generate_choose_them_without_hubmt(several, without_hubmt, tmp_path):
    printed = without_hubmt(f"""
from transformers import AutoModel, AutoTokenizer, pipeline
folder, trust = {str(several)!r}, dict(trust_remote_code=True)
translate = pipeline("translation", model=folder, **trust)
print(translate({SOURCE!r}, src_lang="en", tgt_lang="gn")[0]["translation_text"])
model, tokenizer = AutoModel.from_pretrained(folder, **trust), AutoTokenizer.from_pretrained(folder, **trust)
def show(tokenizer, **languages):
    ids = model.generate(**tokenizer([{SOURCE!r}], return_tensors="pt", **languages))
    print(tokenizer.batch_decode(ids, skip_special_tokens=True)[0])
for languages in ({{}}, dict(tgt_lang="fr")):
    try:
        show(tokenizer, **languages)
    except ValueError as error:
        print(error)
tokenizer.src_lang, tokenizer.tgt_lang = "en", "aym"
show(tokenizer)
show(tokenizer, tgt_lang="gn")
show(AutoTokenizer.from_pretrained(folder, src_lang="en", tgt_lang="gn", **trust))
both = tokenizer("ant", text_target="ant")
print(both.input_ids[1:] == both.labels, tokenizer.encode("ant") == both.input_ids)
tokenizer.save_pretrained({str(tmp_path)!r})
show(AutoTokenizer.from_pretrained({str(tmp_path)!r}, **trust))
""")
    pipeline, missing, unknown, *others = printed.splitlines()
    assert "needs a `tgt_lang`. It has: en to aym, en to gn" in missing and "'fr'. It has: en to" in unknown
    aym, gn = SPELL["aym"](SOURCE), SPELL["gn"](SOURCE)
    assert [pipeline, *others] == [gn, aym, gn, gn, "True True", aym]


def test_the_export_the_demo_and_the_heat_map_choose_them(cli, several, tmp_path):
    for _ in range(2):
        assert cli("export", several, "--format=ctranslate2", "--output-dir", tmp_path / "fast").code == 0
    assert hubmt.load(tmp_path / "fast").translate(SOURCE, target_lang="gn") == "Ant Bee Cat"
    app = build_app(translator := hubmt.load(several), documents, gather_about(several))
    menus = [block for block in app.blocks.values() if getattr(block, "elem_id", None) in ("from", "to")]
    assert [menu.value for menu in menus] == ["en", "aym"] and ("Guarani (gn)", "gn") in menus[1].choices
    alignment = translator.between("en", "gn").align(SOURCE, "Ant Bee Cat")
    assert (alignment.source, len(alignment.weights[0])) == (["<2gn>", *SOURCE.split(), "</s>"], 5)


def test_each_pair_has_its_own_validation_score_and_place_on_the_card(cli, several, toy, tmp_path):
    folder = shutil.copytree(several, tmp_path / "copy")
    best = stored(folder, "run")["best"]
    assert list(best["pairs"]) == ["en aym", "en gn", "aym en", "gn en"]
    assert best["valid_chrf"] == pytest.approx(np.mean([one["valid_chrf"] for one in best["pairs"].values()]))
    report = hubmt.evaluate(folder, test=several.parent / "valid", source_lang="aym", beams=1, engine="torch")
    assert report["chrf"] == pytest.approx(best["pairs"]["aym en"]["valid_chrf"])
    hubmt.evaluate(folder, test=several.parent / "valid", target_lang="aym", beams=1)
    card = (folder / "README.md").read_text()
    assert "language:\n- en\n- aym\n- gn\n" in card and "config: aym-en" in card and "config: en-aym" in card
    assert "**valid, Aymara → English**" in card and re.search(r"\| Guarani → English \| \d", card)
    assert 'src_lang="en", tgt_lang="aym"' in card


@pytest.mark.parametrize(("temperature", "sizes"), [(1, [800, 100]), (3, [600, 300]), (1e6, [450, 450])])
def test_a_small_pair_is_repeated_and_a_large_one_sampled(corpus_of, temperature, sizes):
    parts = [corpus_of(["a"] * size, ["b"] * size).labelled(("es", str(size))) for size in (800, 100)]
    mixture = Mixture(Corpus.joined(parts), {}, Recipe(sampling_temperature=temperature), None)
    times = np.bincount(mixture.draw(np.random.default_rng(0).permutation(900)), minlength=900)
    assert [times[:800].sum(), times[800:].sum()] == sizes
    assert np.ptp(times[:800]) <= 1 and np.ptp(times[800:]) <= 1
    assert list(map(len, mixture.typical_epoch().by_languages().values())) == sizes


def test_a_run_of_several_resumes_to_the_same_weights_and_only_as_it_began(train, several, tmp_path):
    def run(name, steps, **changes):
        usual = {"train": [several.parent / "a", several.parent / "b"], "target_lang": ["aym", "gn"]}
        settings = {"schedule": "constant", "warmup_steps": 0, "max_valid_pairs": 3, "augment": 0.5}
        settings |= {"weight_decay": 0.1, "dropout": 0.1, "validate_every": 4, "best_by": "loss"}
        return train(tmp_path / name, settings, max_steps=steps, valid=None, **usual | changes)

    run("parts", 4)
    with pytest.raises(hubmt.HubmtError, match="holds a run without --both-directions"):
        run("parts", 8, both_directions=True)
    weights = [(run(name, 8) / "model.safetensors").read_bytes() for name in ("parts", "whole")]
    assert weights[0] == weights[1]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--target-lang=aym,hch"], "no --train corpus has pairs with hch"),
        (["--target-lang=aym,gn", "--target-column=2"], "fit one pair of languages"),
        (["--target-lang=aym", "--both-directions", "--set=tokenizer=lowercase-bpe"], "has no tags"),
        (["--target-lang=aym,g n"], "'g n' is no language code"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(cli, several, tmp_path, flags, message):
    usual = ["--train", several.parent / "a", "--source-lang=en", "--output-dir", tmp_path / "run"]
    assert message in cli.refusal("train", *usual, *flags)
    assert not (tmp_path / "run").exists()


def test_a_new_piece_starts_from_the_old_ones_that_spell_it(architecture, toy):
    backend = open_backend(architecture.folder())
    model, old = backend.model, backend.tokenizer
    torch.manual_seed(0)
    torch.nn.init.normal_(model.get_input_embeddings().weight)  # Trained, the unused pieces are all alike.
    sample = {"source": toy.train_sources, "target": list(map(SPELL["hch"], toy.train_sources))}
    parent = OWN.adapt("parent", backend, NewText([("en", "hch")], None, sample, "+"), {})
    if architecture.settings.get("tokenizer") == "words":
        assert parent.tokenizer is old
        return
    assert old.get_vocab().items() < parent.tokenizer.get_vocab().items()
    [new], parts = (one("k+ant+t", add_special_tokens=False).input_ids for one in (parent.tokenizer, old))
    table, before = parent.weights["encoder.embedding.weight"], model.get_input_embeddings().weight
    assert torch.equal(table[: len(old)], before)
    assert torch.cosine_similarity(table, before[parts].mean(0)[None]).argmax() == new


def test_a_model_of_several_pairs_gains_another_which_becomes_its_usual_one(train, several, toy, tmp_path):
    corpus = write(tmp_path / "c", [one for one in toy.train_sources if one.count(" ") < 4], "en", "hch")
    settings = {"dropout": 0, "validate_every": 999, "max_valid_pairs": 5}
    arguments = {"train": corpus, "valid": None, "target_lang": "hch", "init_from": several}
    folder = train(tmp_path / "run", settings, max_steps=60, **arguments)
    translator = hubmt.load(folder)
    assert translator.translate(SOURCE) == SPELL["hch"](SOURCE)
    assert translator.languages.pairs == ["en hch", "en aym", "en gn", "aym en", "gn en"]
    assert translator.tokenizer.convert_ids_to_tokens(translator.tokenizer("ant").input_ids[0]) == "<2hch>"
    assert translator.tokenizer.decode(translator.tokenizer("Ant", src_lang="gn").input_ids[0]) == "<2en>"
    assert stored(train(folder, settings, max_steps=61, **arguments), "run")["steps"] == 61


def test_a_model_of_one_pair_gains_tags_for_two(train, reverser, toy, tmp_path):
    folder = train(
        tmp_path / "run", {"decoder_layers": 2}, init_from=reverser, both_directions=True, max_steps=1
    )
    assert (
        len(load_file(folder / "model.safetensors")["encoder.embedding.weight"])
        == len(hubmt.load(reverser).tokenizer) + 2
    )
    assert hubmt.load(folder).languages.pairs == ["en de", "de en"]


@pytest.mark.parametrize("name", ["nllb", "mbart", "t5"])
def test_a_pretrained_model_trains_each_direction_as_it_will_translate_it(published, tmp_path, name):
    corpus = write(tmp_path / "c", sentences(30, seed=1)["en"], "en", "gn")
    settings = {"max_steps": 1, "dropout": 0, "max_output_tokens": 4, "precision": "fp32"}
    request = Request(
        [corpus], [corpus], Reader.of("en", "gn", both_directions=True), settings, published(name)
    )
    run = set_up(request, RunFolder(tmp_path / "run"))
    batch = run.text.pairs.batch(np.array([0, 30]), "cpu")
    states = run.family.decoder_states(run.model.eval(), batch.source, batch.target)
    logits = torch.nn.functional.linear(states, *run.family.projection(run.model))
    for row, (pair, part) in enumerate(run.text.mixture.corpus.by_languages().items()):
        translator = run.validator.translator(run.model).between(*pair)
        [source], [target] = (translator.encode(part.column(side)[:1], side) for side in ("source", "target"))
        fed = torch.tensor([[translator.direction.start[0], *target[:-1]]])
        expected = run.model(torch.tensor([source]), decoder_input_ids=fed).logits[0]
        assert torch.allclose(logits[row, : len(target)], expected, atol=1e-3)
    folder = hubmt.train(
        train=corpus,
        valid=corpus,
        source_lang="en",
        target_lang="gn",
        both_directions=True,
        settings=settings,
        init_from=published(name),
        output_dir=tmp_path / "run",
    )
    with pytest.raises(hubmt.HubmtError, match="several source languages"):
        hubmt.load(folder).translate("ant")
    assert "| Guarani → English |" in (folder / "README.md").read_text()


def test_a_marian_model_without_tags_cannot_have_two_targets(published, toy, train, tmp_path):
    languages = {"source_lang": "en", "target_lang": "de", "both_directions": True}
    with pytest.raises(hubmt.HubmtError, match="no tags for target languages"):
        hubmt.train(train=toy.train, init_from=published("marian"), output_dir=tmp_path / "run", **languages)
