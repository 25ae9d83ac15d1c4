"""Fine-tuning a pretrained model gives an ordinary model of its family."""

import json
import random
import re
import shutil
from unittest.mock import patch

import pytest
import torch
import yaml
from published_models import KINDS, WORDS, sentences
from safetensors.torch import load_file
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, T5ForConditionalGeneration

import hubmt
from hubmt.engines.pretrained_vocabulary import vocabulary_of
from hubmt.families import NewText
from hubmt.loading.pytorch import open_backend, read_family
from hubmt.training.run import setup
from hubmt.training.run.hardware import choose_precision

# A language that no base has, with letters that they lack, a run of such, and one that NFKC folds.
NEW = WORDS | {"hch": ["Ameiseŋ", "Bieneʷ", "Katzeɨ", "HundÄ", "Fuchs+", "EuleᏣᎳ"]}
TRAIN, TEST = sentences(300, 1, NEW), sentences(20, 2, NEW)
each_family = pytest.mark.parametrize("name", KINDS)


@pytest.fixture(scope="module")
def fine_tune(tmp_path_factory, seed):
    folder = tmp_path_factory.mktemp("new")
    for part, text in (("train", TRAIN), ("valid", TEST)):
        for code, lines in text.items():
            (folder / f"{part}.{code}").write_text("\n".join(lines), encoding="utf-8")

    def run(base, output_dir, settings=None, **arguments):
        usual = {
            "train": folder / "train",
            "valid": folder / "valid",
            "source_lang": "en",
            "target_lang": "hch",
        }
        settings = {"precision": "fp32", "max_output_tokens": 24, "seed": seed} | (settings or {})
        with patch("hubmt.publishing.card.save_curves"):
            return hubmt.train(init_from=base, output_dir=output_dir, settings=settings, **usual | arguments)

    run.valid = folder / "valid"
    return run


def adapted(folder, languages, sides, **settings):
    sample = dict(zip(("source", "target"), sides, strict=True))
    text = NewText([languages], lambda side: [sample[side]], sample)
    return read_family(folder).adapt("base", open_backend(folder), text, settings)


@each_family
def test_a_new_language_round_trips_through_the_hub_stock_classes_and_an_export(
    published, fine_tune, hub, cli, capfd, tmp_path, name
):
    hub.publish(base := f"maker/{name}", published(name))
    settings = {
        "optimizer": "adamw",
        "learning_rate": 0.006,
        "dropout": 0,
        "batch_tokens": 384,
        "validate_every": 999,
    }
    folder = fine_tune(
        base, tmp_path / "run", settings, max_steps=120, push_to_hub=(repo := f"me/{name}-hch")
    )
    assert "0.0% of the sources and 100.0% of the targets" in capfd.readouterr().err
    ours = hubmt.load(repo, engine="torch").translate(TEST["en"])
    assert sum(map(str.__eq__, ours, TEST["hch"])) >= 12, ours
    best = json.loads((folder / "run.json").read_bytes())["best"]
    assert hubmt.evaluate(folder, test=fine_tune.valid, beams=1, engine="torch")["chrf"] == best["valid_chrf"]

    files = hub.files(repo)
    assert not any(
        file.endswith(".py") or str(tmp_path.parent).encode() in data for file, data in files.items()
    )
    card = files["README.md"].decode()
    assert (
        yaml.safe_load(card.split("---")[1]).items()
        >= {"base_model": base, "license": "cc-by-nc-4.0"}.items()
    )
    exec(re.search(r"```python\n(.*?)```", card, re.DOTALL)[1], snippet := {})
    model, tokenizer = snippet["model"], snippet["tokenizer"]
    prefix = {"t5": "translate English to Huichol: ", "marian-tagged": ">>hch<< "}.get(name, "")
    output = model.generate(
        **tokenizer([prefix + text for text in TEST["en"]], padding=True, return_tensors="pt")
    )
    assert tokenizer.batch_decode(output, skip_special_tokens=True) == ours
    assert f'["{prefix}' in card

    cli("export", repo, "--format", "ctranslate2", "--output-dir", tmp_path / "export")
    assert hubmt.load(tmp_path / "export").translate(TEST["en"], 1) == hubmt.load(
        repo, engine="torch"
    ).translate(TEST["en"], 1)


@each_family
@pytest.mark.parametrize("size", [{}, {"vocab_size": 40}], ids=["whole", "trimmed"])
def test_any_text_comes_back_from_the_saved_tokenizer(published, tmp_path, name, size):
    rng, letters = random.Random(name), "acdeot\u200cÄŋɨʷ³ᏣᎳᐃᓄ中ب+'<{🙂"
    words = ["".join(rng.choices(letters, k=rng.randint(1, 6))) for _ in range(200)]
    lines = [" ".join(rng.sample(words, 3)) for _ in range(100)]
    adapted(published(name), ("en", "de"), (lines, lines), **size).tokenizer.save_pretrained(tmp_path)
    tokenizer = AutoTokenizer.from_pretrained(tmp_path)
    for ids in tokenizer(lines, text_target=lines).values():
        if ids[0][0] != 1 or len(set(ids[0])) > 1:  # Not the attention mask.
            assert tokenizer.batch_decode(ids, skip_special_tokens=True) == lines


@each_family
def test_a_language_in_crumbs_gains_pieces_that_the_stock_tokenizer_uses(published, tmp_path, name):
    words = ["ŋotaŋ", "kɨfetu", "tɨnotaŋ", "hufeɨb", "ŋuŋu", "boneɨl"]
    text = sentences(300, 1, WORDS | {"hch": words})
    plain, grown = (
        adapted(published(name), ("en", "hch"), (text["en"], text["hch"]), **settings)
        for settings in ({"new_pieces": 0}, {})
    )
    grown.tokenizer.save_pretrained(tmp_path)
    stock, before = AutoTokenizer.from_pretrained(tmp_path), vocabulary_of(plain.tokenizer)
    if name == "m2m-100":  # Its tokenizer needs some target language, and can be set to no new one.
        stock.tgt_lang = "de"
    rows = stock(text_target=words, add_special_tokens=False).input_ids
    assert stock.batch_decode(rows) == words and rows == vocabulary_of(stock).encode(words, "target")
    assert [len(row) for row in rows] == [1] * 6 and min(map(len, before.encode(words, "target"))) > 3
    assert list(map(stock.tokenize, text["en"])) == list(map(plain.tokenizer.tokenize, text["en"]))

    parts = before.encode(words, "target")[0]
    torch.testing.assert_close(
        grown.weights["lm_head.weight"][rows[0][0]], plain.weights["lm_head.weight"][parts].mean(0)
    )
    assert grown.new_ids[1] - grown.new_ids[0] > 6 and all(row[0] in range(*grown.new_ids) for row in rows)


def test_a_language_that_the_model_has_keeps_its_cut_beside_a_new_one(published):
    german, new = ["totefa"] * 50, ["totefa kuhilo"] * 50
    alone = adapted(published("t5"), ("en", "de"), (["cat"] * 50, german)).tokenizer
    assert len(alone.tokenize("totefa")) > 3
    samples = [{"source": ["cat"] * 50, "target": lines} for lines in (german, new)]
    text = NewText(
        [("en", "de"), ("en", "hch")], lambda side: [samples[1][side]], samples[1], by_pair=samples
    )
    both = read_family(published("t5")).adapt("base", open_backend(published("t5")), text, {}).tokenizer
    assert both.tokenize("totefa kuhilo") == [*alone.tokenize("totefa"), "▁kuhilo"]


@each_family
def test_trimming_drops_other_scripts_and_changes_no_translation(published, fine_tune, tmp_path, name):
    whole = hubmt.load(published(name), engine="torch").between("en", "de")
    size = len(whole.backend.vocabulary.tokens) - 1
    settings = {"vocab_size": size, "optimizer": "adamw", "learning_rate": 1e-9}
    trimmed = hubmt.load(
        fine_tune(published(name), tmp_path, settings, target_lang="de", max_steps=1), engine="torch"
    )
    assert not re.search("[а-я]", "".join(trimmed.tokenizer.get_vocab()))
    assert trimmed.model.get_output_embeddings().out_features < size
    assert trimmed.translate(TEST["en"]) == whole.translate(TEST["en"])
    with pytest.raises(hubmt.HubmtError, match="It has only"):
        trimmed.translate("cat", target_lang="fr")


@pytest.mark.parametrize("name", ["m2m-100", "nllb", "mbart", "mbart-50"])
def test_a_new_source_language_has_the_same_tag_in_the_stock_tokenizer(published, fine_tune, tmp_path, name):
    folder = fine_tune(published(name), tmp_path, source_lang="hch", target_lang="de", max_steps=1)
    translator, stock = hubmt.load(folder), AutoTokenizer.from_pretrained(folder)
    assert translator.encode(TEST["hch"]) == stock(TEST["hch"]).input_ids
    assert translator.encode(TEST["hch"]) != translator.between("en").encode(TEST["hch"])
    assert stock.unk_token_id not in stock(TEST["hch"][0]).input_ids


def test_a_trimmed_model_takes_up_its_other_tags_again(published, fine_tune, tmp_path):
    first = fine_tune(
        published("m2m-100"), tmp_path / "a", {"vocab_size": 160}, target_lang="de", max_steps=1
    )
    parent = adapted(first, ("de", "en"), (TEST["de"], TEST["en"]))
    assert (parent.tokenizer.src_lang, parent.tokenizer.tgt_lang) == ("de", "en")


def test_a_tag_that_was_added_as_a_plain_token_stays_out_of_the_text(published, tmp_path):
    base = shutil.copytree(published("nllb"), tmp_path / "base")
    tokenizer, model = AutoTokenizer.from_pretrained(base), AutoModelForSeq2SeqLM.from_pretrained(base)
    tokenizer.add_tokens(["hch_Latn"])
    model.resize_token_embeddings(len(tokenizer))
    for part in (tokenizer, model):
        part.save_pretrained(base)
    assert "hch_Latn" not in hubmt.load(base).translate("cat", source_lang="en", target_lang="hch")
    fitted = adapted(base, ("en", "hch"), (["cat"], ["Katze"])).tokenizer
    assert len(fitted) == len(tokenizer)
    assert fitted.decode(fitted(text_target="Katze").input_ids, skip_special_tokens=True) == "Katze"


def test_the_cache_tells_one_target_language_from_another(published, fine_tune, toy, tmp_path):
    for code in ("en", "de", "fr"):  # The same text under both names.
        (tmp_path / f"same.{code}").write_text("\n".join(TEST["de" if code == "fr" else code]))
    corpora, losses = dict.fromkeys(("train", "valid"), tmp_path / "same"), []
    for code in ("de", "fr"):
        folder = fine_tune(published("t5"), tmp_path / code, **corpora, target_lang=code, max_steps=1)
        losses.append(json.loads((folder / "metrics.jsonl").read_text().partition("\n")[0])["valid_loss"])
    assert losses[1] > losses[0] + 1


@pytest.mark.parametrize("name", ["marian", "t5"])
def test_a_mixed_run_resumes_to_the_same_weights_without_its_base(published, fine_tune, tmp_path, name):
    base = shutil.copytree(published(name), tmp_path / "base")
    settings = {
        "vocab_size": 999,
        "validate_every": 3,
        "best_by": "loss",
        "dropout": 0.1,
        "weight_decay": 0.1,
    }
    others = {
        "mix": fine_tune.valid.with_name("train"),
        "back_translated": fine_tune.valid.with_name("train"),
    }
    folder = fine_tune(base, tmp_path / "run", settings, max_steps=6, **others)
    unbroken = load_file(shutil.move(folder / "model.safetensors", tmp_path))
    shutil.rmtree(base)
    for file in ("checkpoints/step-000000006.pt", "config.json", "hubmt.json"):
        (folder / file).unlink()
    fine_tune(base, folder, settings, **others)
    torch.testing.assert_close(load_file(folder / "model.safetensors"), unbroken, rtol=0, atol=0)
    trained = torch.load(folder / "checkpoints/step-000000006.pt", weights_only=True)["model"]
    torch.testing.assert_close(hubmt.load(folder).model.state_dict(), trained, rtol=0, atol=0)
    assert "an unnamed corpus (mixed-in)" in (folder / "README.md").read_text()


def test_an_untied_output_layer_stays_untied(published, fine_tune, tmp_path):
    base = shutil.copytree(published("t5"), tmp_path / "flan")
    model = T5ForConditionalGeneration.from_pretrained(base)
    model.lm_head.weight = torch.nn.Parameter(model.shared.weight * 32**-0.5)
    model.save_pretrained(base)
    config = json.loads((base / "config.json").read_bytes()) | {"tie_word_embeddings": False}
    del config["scale_decoder_outputs"]
    (base / "config.json").write_text(json.dumps(config))
    folder = fine_tune(base, tmp_path / "run", {"learning_rate": 1e-9}, target_lang="de", max_steps=1)
    inputs = {"input_ids": torch.tensor([[5, 6, 1]]), "labels": torch.tensor([[7, 8, 1]])}
    before, after = (
        AutoModelForSeq2SeqLM.from_pretrained(one)(**inputs).logits for one in (published("t5"), folder)
    )
    torch.testing.assert_close(after, before, atol=1e-4, rtol=1e-4)


def test_a_model_too_large_is_refused_before_its_weights_are_read(
    published, fine_tune, monkeypatch, tmp_path
):
    base = shutil.copytree(published("nllb"), tmp_path / "nllb-600m")
    sides = {
        f"{side}_{key}": n
        for side in ("encoder", "decoder")
        for key, n in (("layers", 12), ("ffn_dim", 4096))
    }
    config = (
        json.loads((base / "config.json").read_bytes()) | sides | {"d_model": 1024, "vocab_size": 256_206}
    )
    (base / "config.json").write_text(json.dumps(config))
    for free, advice in (
        (4.2e9, "With --set vocab_size=32000 it would fit"),
        (2e9, "178 million"),
    ):
        monkeypatch.setattr(setup, "free_memory", lambda free=free: free)
        with pytest.raises(hubmt.HubmtError, match=f"has 615 million parameters.*{advice}"):
            fine_tune(base, tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_users_vocab_json_is_in_the_way_of_marian_alone(published, fine_tune, cli, tmp_path):
    (mine := tmp_path / "vocab.json").write_text("mine")
    with pytest.raises(hubmt.HubmtError, match=r"would overwrite .*vocab\.json"):
        fine_tune(published("marian"), tmp_path, max_steps=1)
    export = "--format", "ctranslate2", "--output-dir", tmp_path
    assert "would overwrite" in cli.refusal("export", published("marian"), *export)
    assert [cli("export", "en-de", *export).code for _ in range(2)] == [0, 0]
    assert "would overwrite" in cli.refusal("export", published("marian"), *export)
    assert mine.read_text() == "mine"


def test_t5_is_kept_out_of_fp16(published, fine_tune, monkeypatch, tmp_path):
    with pytest.raises(hubmt.HubmtError, match="T5 overflows in fp16"):
        fine_tune(published("t5"), tmp_path, {"precision": "fp16"})
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (7, 5))
    assert [choose_precision("auto", torch.device("cuda"), fits) for fits in (True, False)] == [
        "fp16",
        "fp32",
    ]


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ({"width": 64}, "keeps the shape"),
        ({"heads": 2}, "does not apply"),
        ({"max_tokens": 64}, "has 64 positions"),
    ],
)
def test_a_setting_of_our_own_networks_is_refused(published, fine_tune, tmp_path, settings, told):
    with pytest.raises(hubmt.HubmtError, match=told):
        fine_tune(published("marian"), tmp_path, settings)


def test_its_recipe_repeats_the_run_and_a_second_fine_tuning_keeps_the_base(published, fine_tune, tmp_path):
    first = fine_tune(published("marian"), tmp_path / "first", {"data_terms": "Mine"}, max_steps=2)
    again = fine_tune(published("marian"), tmp_path / "again", recipe=first / "recipe.yaml")
    assert (again / "model.safetensors").read_bytes() == (first / "model.safetensors").read_bytes()
    card = (fine_tune(first, tmp_path / "second", max_steps=1) / "README.md").read_text()
    assert "Its base model is marian, whose licence (cc-by-nc-4.0)" in card and "| Mine |" in card
    with pytest.raises(hubmt.HubmtError, match="Name that with --init-from"):
        fine_tune(None, tmp_path / "none", recipe=first / "recipe.yaml")
