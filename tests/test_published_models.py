import re

import pytest
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES

import hubmt
from hubmt.languages import plain_name
from hubmt.published_models import NLLB, listing, suggestion


@pytest.mark.parametrize(
    ("source", "target", "models"),
    [
        ("en", "fr", ["Helsinki-NLP/opus-mt-en-fr", NLLB]),
        ("deu_Latn", "nb-NO", ["Helsinki-NLP/opus-mt-de-no", NLLB]),
        ("en", "pt-BR", ["Helsinki-NLP/opus-mt-tc-big-en-pt", NLLB]),
        ("es", "tzo", ["Helsinki-NLP/opus-mt-es-tzo"]),
        ("yo", "en", ["Helsinki-NLP/opus-mt-yo-en", NLLB]),
        ("en", "yo", [NLLB]),
        ("en", "ja", [NLLB]),
        ("es", "aym", [NLLB]),
        ("en", "zh-TW", [NLLB]),
    ],
)
def test_a_pair_gets_the_models_that_have_it_with_their_terms(source, target, models):
    advice = suggestion(source, target, "--model")
    assert advice.startswith("For ") and re.findall(r"\S+/\S+", advice) == models
    assert ("forbids commercial use" in advice) == (NLLB in models)
    assert ("allow commercial use" in advice) == (models != [NLLB])


@pytest.mark.parametrize(
    ("target", "name"), [("dsb", "Lower Sorbian"), ("sr-Latn", "Serbian (Latin)"), ("qaa", "qaa")]
)
def test_a_language_that_no_model_has_is_not_promised(target, name):
    advice = suggestion("de", target, "--model")
    assert f"but not {name}." in advice and "--model" not in advice and "opus" not in advice


def test_the_listing_has_nllbs_own_languages_and_no_code_that_names_none():
    assert set(listing()["nllb"]) == set(FAIRSEQ_LANGUAGE_CODES)
    codes = {
        code for name, own in listing().items() if name != "nllb" for code in (name.split("-")[-1], *own)
    }
    assert [code for code in codes if plain_name(code) == code] == []


def test_whoever_asks_for_another_language_is_told(cli, tmp_path):
    (tmp_path / "en.json").write_text('{"save": "Save the file."}')
    for command in (["translate"], ["localize", tmp_path]):
        assert "--model Helsinki-NLP/opus-mt-en-fr " in cli.refusal(*command, "--target-lang", "fr")
    with pytest.raises(hubmt.HubmtError, match="opus-mt-de-en"):
        hubmt.load().translate("Ein Hund.", source_lang="de", target_lang="en")


def test_a_new_run_on_few_pairs_is_told_once(train, tmp_path, capfd):
    for steps in (1, 2):
        train(tmp_path, max_steps=steps)
    assert capfd.readouterr().err.count("--init-from Helsinki-NLP/opus-mt-en-de ") == 1
