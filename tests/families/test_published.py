"""Marian, M2M-100, NLLB, mBART and T5 models, used as they are on the Hub."""

import json
import os
import shutil
from functools import partial

import pyarrow as pa
import pytest
import torch
from published_models import KINDS, sentences, stock_inputs
from safetensors.torch import load_file
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

import hubmt
from hubmt.corpus.encode.pairs import Pairs
from hubmt.families import NewText
from hubmt.loading.pytorch import open_backend, read_family
from hubmt.training.recipe.settings import Recipe
from hubmt.training.step.loss import batch_loss

TEXT = sentences(30, seed=1000)
each_family = pytest.mark.parametrize("name", KINDS)


def stock_translations(name, folder, sources, target, beams):
    tokenizer, model = AutoTokenizer.from_pretrained(folder), AutoModelForSeq2SeqLM.from_pretrained(folder)
    batch, options = stock_inputs(name, tokenizer, sources, target)
    output = model.generate(**batch, **options, num_beams=beams, max_new_tokens=40)
    return tokenizer.batch_decode(output, skip_special_tokens=True)


@each_family
def test_translations_equal_stock_generates_in_each_language(published, name):
    translator = hubmt.load(folder := published(name), engine="torch")
    for target in KINDS[name].codes.keys() - {"en"}:
        for beams in (1, 4):
            ours = translator.translate(TEXT["en"], beams, source_lang="en", target_lang=target)
            assert ours == stock_translations(name, folder, TEXT["en"], target, beams)
        assert sum(map(str.__eq__, ours, TEXT[target])) >= 20


@each_family
def test_loss_and_gradients_equal_the_stock_models(published, name):
    sides = {
        "source": TEXT["en"],
        "target": TEXT["de"][::-1],
    }  # Wrong pairs, so that the gradients are large.
    text = NewText([("en", "de")], lambda side: [sides[side]], sides)
    base = read_family(folder := published(name))
    family, tokenizer, weights, *_ = base.adapt(name, open_backend(folder), text, {})
    model = family.new_model(vars(Recipe(dropout=0, max_tokens=60)), tokenizer)
    model.load_state_dict(weights)
    pairs = Pairs(
        [family.encode(pa.array(x), tokenizer, side) for side, x in sides.items()], tokenizer.pad_token_id, 60
    )
    batch = pairs.batch(pairs.rows, "cpu")
    loss = batch_loss(partial(family.decoder_states, model), family.projection(model), batch, 0)[0]
    (loss := loss / len(batch.real)).backward()

    stock = AutoModelForSeq2SeqLM.from_pretrained(folder)
    inputs = stock_inputs(
        name, AutoTokenizer.from_pretrained(folder), sides["source"], "de", sides["target"]
    )[0]
    (expected := stock(**inputs).loss).backward()
    assert loss.item() == pytest.approx(expected.item(), rel=1e-5)
    theirs = dict(stock.named_parameters())
    for key, weight in model.named_parameters():
        if weight.requires_grad:
            torch.testing.assert_close(weight.grad, theirs[key].grad, atol=2e-5, rtol=1e-3)


@each_family
def test_an_export_translates_as_the_model_does(published, name, cli, alternatives, tmp_path):
    assert cli("export", published(name), "--format", "ctranslate2", "--output-dir", tmp_path).code == 0
    target = list(KINDS[name].codes)[-1]
    model, export = (
        one.between("en", target)
        for one in (hubmt.load(published(name), engine="torch"), hubmt.load(tmp_path))
    )
    assert export.translate(TEXT["en"]) == model.translate(TEXT["en"])
    # The search's runner-up is unsure of itself, so its score shows any fault in the weights.
    sources = list(dict.fromkeys(TEXT["en"]))[:5]
    ours, engines = (
        {(text, found): score for text in sources for found, score in alternatives(one, text, 6).items()}
        for one in (model, export)
    )
    assert len(both := ours.keys() & engines.keys()) > len(sources)
    assert [engines[key] for key in both] == pytest.approx([ours[key] for key in both], abs=1e-3)


@pytest.mark.parametrize("name", ["marian", "nllb"])
def test_an_export_runs_without_torch(published, name, cli, tmp_path, without_torch):
    cli("export", published(name), "--format", "ctranslate2", "--output-dir", tmp_path)
    call = "translate('cat dog', source_lang='en', target_lang='de')"
    assert without_torch(f"import hubmt; print(hubmt.load({str(tmp_path)!r}).{call})") == "Katze Hund\n"


@pytest.mark.parametrize("name", ["marian-tagged", "mbart-50", "t5"])
def test_layout_and_items_are_kept_although_the_model_cannot_copy(published, name):
    translator = hubmt.load(published(name))
    output = translator.translate(
        "  cat https://a.example/b dog\n\n🙂\n{n} Öl", source_lang="en", target_lang="de"
    )
    first, blank, emoji, last = output.split("\n")
    assert first.startswith("  ") and first.count("https://a.example/b") == 1
    assert (blank, emoji, last) == ("", "🙂", "{n} Öl")


@pytest.mark.parametrize("name", ["mbart-50", "t5"])
def test_a_typed_special_token_is_text(published, name):
    translator = hubmt.load(published(name)).between("en", "de")
    [ids], [plain] = (translator.encode([text]) for text in ("cat </s> fr_XX <pad> dog", "cat dog"))
    special = set(translator.tokenizer.all_special_ids) - {translator.tokenizer.unk_token_id}
    assert [index for index in ids if index in special] == [index for index in plain if index in special]


@pytest.mark.parametrize(
    ("name", "flags", "told"),
    [
        ("t5", "", "several target languages. Give --target-lang (target_lang in Python) as one of: de, fr."),
        ("t5", "--target-lang hch", "no target language 'hch'"),
        ("t5", "--source-lang de --target-lang fr", "no source language 'de'. It has only: en."),
        ("nllb", "--target-lang de", "several source languages"),
        ("nllb", "--source-lang en --target-lang hch", "deu_Latn"),
        ("mbart-50", "--source-lang en --target-lang zh-Hant", "no target language 'zh-Hant'"),
        ("m2m-100", "--source-lang zh-TW --target-lang en", "no source language 'zh-TW'"),
        ("marian", "--target-lang fr", "It has only: de."),
    ],
)
def test_a_missing_or_unknown_language_gets_a_line_with_those_there_are(published, cli, name, flags, told):
    assert told in cli.refusal("translate", "--model", published(name), *flags.split(), stdin=b"cat\n")


def edited(folder, copy, files, **keys):
    shutil.copytree(folder, copy)
    for path in (copy / name for name in files.split()):
        path.write_text(json.dumps(json.loads(path.read_bytes()) | keys))
    return copy


def test_a_marian_source_may_be_a_group_but_a_little_known_language_is_none(published, tmp_path):
    names = {"source_lang": "gem", "target_lang": "guw"}
    translator = hubmt.load(edited(published("marian"), tmp_path / "m", "tokenizer_config.json", **names))
    assert translator.translate("cat", source_lang="nl", target_lang="guw") == "Katze"
    with pytest.raises(hubmt.HubmtError, match="It has only: guw"):
        translator.translate("cat", target_lang="fr")


def test_a_group_takes_the_glossary_and_the_files_of_whichever_language_is_named(published, tmp_path):
    names = {"source_lang": "mul", "target_lang": "en"}
    translator = hubmt.load(edited(published("marian"), tmp_path / "m", "tokenizer_config.json", **names))
    (terms := tmp_path / "terms.csv").write_text("fr,nl,en\nchat,kat,tomcat\n")
    for code, word in (("fr", "chat"), ("nl", "kat")):
        assert translator.translate(word, source_lang=code, glossary=terms) == "tomcat"
    unit = '<xliff><file source-language="fr"><trans-unit><source>cat</source></trans-unit></file></xliff>'
    (source := tmp_path / "a.xlf").write_text(unit)
    assert "</target>" in translator.translate_file(source, tmp_path / "b.xlf").read_text()
    with pytest.raises(hubmt.HubmtError, match="'fr' where the model reads nl"):
        translator.translate_file(source, tmp_path / "b.xlf", source_lang="nl")


@pytest.mark.parametrize(
    ("target", "own", "other"),
    [("zh-Hans", "zh_CN", "zh_TW"), ("zh-Hant", "zh_TW", "zh"), ("sr", "sr_RS", "sr@latin")],
)
def test_a_catalogue_is_filled_only_in_its_own_script(published, tmp_path, target, own, other):
    def filled(language):
        header = f'msgid ""\nmsgstr "Language: {language}\\n"\n'
        (tmp_path / "a.po").write_text(f'{header}\nmsgid "cat"\nmsgstr ""\n')
        languages = {"source_lang": "en", "target_lang": target}
        return translator.translate_file(tmp_path / "a.po", tmp_path / "b.po", beams=1, **languages)

    translator = hubmt.load(published("nllb"))
    assert "fuzzy" in filled(own).read_text()
    with pytest.raises(hubmt.HubmtError, match=f"names the language '{other}'"):
        filled(other)


def test_a_stored_model_that_taught_a_tag_another_script_still_answers_to_it(published, tmp_path):
    folder = edited(published("mbart-50"), tmp_path / "m", "generation_config.json", max_length=20)
    facts = read_family(folder).facts | {"source_lang": "en", "target_lang": "zh-Hant"}
    facts["languages"]["usual"] = ["en_XX", "zh_CN"]
    (folder / "hubmt.json").write_text(json.dumps(facts))
    translator = hubmt.load(folder).between("en", "zh-Hant")
    assert (translator.pair, translator.usual_codes) == (("en_XX", "zh_CN"), ("en", "zh-Hant"))
    ids, _ = read_family(folder).encode(pa.array(["cat"]), translator.tokenizer, "target", ("en", "zh-Hant"))
    assert ids[0] == translator.tokenizer.convert_tokens_to_ids("zh_CN")


def test_an_mbart_may_name_its_target_as_the_first_token_or_have_none(published, cli, tmp_path):
    configs, base = "config.json generation_config.json", published("mbart")
    french = AutoTokenizer.from_pretrained(base).convert_tokens_to_ids("fr_XX")
    tuned = edited(base, tmp_path / "tuned", configs, decoder_start_token_id=french)
    assert hubmt.load(tuned).translate("cat", source_lang="en") == "chat"
    bare = edited(base, tmp_path / "bare", configs, decoder_start_token_id=None)
    cli("export", bare, "--format", "ctranslate2", "--output-dir", tmp_path / "export")
    assert hubmt.load(tmp_path / "export").translate("cat", source_lang="en", target_lang="de") == "Katze"


def test_one_of_our_own_models_takes_only_its_languages():
    translator = hubmt.load()
    assert translator.translate("A dog.", source_lang="eng", target_lang="de-DE") == translator.translate(
        "A dog."
    )
    with pytest.raises(hubmt.HubmtError, match="It has only: de"):
        translator.translate("A dog.", target_lang="fr")


def test_eval_compare_and_align_take_it_and_leave_its_folder_alone(published, cli, toy, contents, tmp_path):
    test, before = toy.write(tmp_path / "test", TEXT["en"], TEXT["de"]), contents(folder := published("nllb"))
    languages = "--source-lang", "en", "--target-lang", "de"
    report = json.loads(cli("eval", "--model", folder, "--test", test, *languages, "--json").out)
    batch = stock_inputs("nllb", AutoTokenizer.from_pretrained(folder), TEXT["en"], "de", TEXT["de"])[0]
    stock = AutoModelForSeq2SeqLM.from_pretrained(folder)(**batch).loss.item()
    assert report["teacher_forced"]["loss"] == pytest.approx(stock, rel=1e-4)
    both = json.loads(cli("compare", published("marian"), folder, "--test", test, "--json").out)
    assert both["models"][1]["chrf"] == report["chrf"] > 80
    assert cli("align", "cat dog", "--model", folder, *languages, "--output", tmp_path / "a.svg").code == 0
    source, target, weights = hubmt.load(folder).between("en", "de").align("cat dog", "Katze Hund")
    assert (source, target) == (["eng_Latn", "cat", "dog", "</s>"], ["deu_Latn", "Katze", "Hund", "</s>"])
    assert list(map(sum, weights)) == pytest.approx([1] * 4)
    assert contents(folder) == before


@pytest.fixture
def pickled(published, tmp_path):
    folder = shutil.copytree(published("marian"), tmp_path / "pickled")
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    return folder


def test_a_pickle_of_bare_tensors_is_fetched_only_if_there_is_nothing_else(published, pickled, hub):
    hub.publish("maker/only-pickle", pickled)
    assert hubmt.load("maker/only-pickle").translate("cat dog") == "Katze Hund"
    hubmt.push("maker/only-pickle", "me/from-pickle")
    assert "pytorch_model.bin" not in hub.files("me/from-pickle")
    assert hubmt.load("me/from-pickle").translate("cat dog") == "Katze Hund"
    shutil.copy(published("marian") / "model.safetensors", pickled)
    hub.publish("maker/both", pickled)
    assert "pytorch_model.bin" not in os.listdir(hubmt.load("maker/both").config.name_or_path)  # noqa: PTH208


def test_a_pickle_that_would_run_code_is_refused(pickled, cli, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    torch.save({"weights": Trap()}, pickled / "pytorch_model.bin")
    assert "only in a pickle" in cli.refusal("translate", "--model", pickled, stdin=b"cat\n")
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    ("file", "change", "told"),
    [
        ("config.json", {"model_type": "bart"}, "'bart', an architecture that hubmt does not know"),
        ("config.json", {"encoder_layers": 2}, "disagree about"),
        ("config.json", {"d_model": "wide"}, "is damaged"),
        (
            "config.json",
            {"share_encoder_decoder_embeddings": False},
            "a separate vocabulary for each language",
        ),
        ("source.spm", None, "has no tokenizer files"),
        ("vocab.json", None, "tokenizer cannot be read"),
        ("model.safetensors", None, "has no PyTorch weights"),
    ],
)
def test_a_model_that_cannot_be_used_gets_one_line(published, cli, tmp_path, file, change, told):
    path = shutil.copytree(published("marian"), tmp_path / "model") / file
    if change:
        path.write_text(json.dumps(json.loads(path.read_bytes()) | change))
    else:
        path.unlink()
    assert told in cli.refusal("translate", "--model", path.parent, stdin=b"cat\n")


def test_t5_small_translates_as_stock_and_keeps_what_it_cannot_spell(t5_small):
    translator, sources = (
        hubmt.load(t5_small),
        ["The house is small.", "We have sold 20 books to the school."],
    )
    assert translator.translate(sources, 2, target_lang="fr") == stock_translations(
        "t5", t5_small, sources, "fr", 2
    )
    output = translator.translate("Save {count} JPEG files in Österreich.", 1, target_lang="de")
    assert all(part in output for part in ("{count}", "JPEG", "Dateien", "Österreich"))
    assert "Frau" in translator.translate("A wo&shy;man sings.", 1, target_lang="de")
