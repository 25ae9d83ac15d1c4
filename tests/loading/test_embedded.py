import json

import pytest
import torch

import hubmt
from hubmt.loading.folders import find_model
from hubmt.text.segment import DOUBTFUL
from hubmt.training.recipe.settings import read_settings


@pytest.fixture(scope="module")
def translator():
    return hubmt.load(device="cpu")


def test_it_translates_a_greeting_a_caption_and_a_label_in_fp32(translator):
    pairs = {
        "Hello.": "Hallo.",
        "Thank you very much!": "Vielen Dank!",
        "Two dogs are playing in the snow.": "Zwei Hunde spielen im Schnee.",
        "The file could not be opened.": "Die Datei konnte nicht geöffnet werden.",
    }
    assert translator.translate(list(pairs)) == list(pairs.values())
    assert {weight.dtype for weight in translator.model.parameters()} == {torch.float32}


def test_it_doubts_other_languages_and_invented_words_and_not_plain_english(translator):
    plain = ["Thank you very much!", "Where is my book?", "Two dogs are playing in the snow."]
    unknown = ["¿Dónde está mi libro?", "Saya tidak tahu di mana buku itu.", "The florp snergled a wibbet."]
    found = translator.translate_with_confidence(plain + unknown)
    assert [one.source for one in found if one.confidence < DOUBTFUL] == unknown


def test_it_is_small_and_its_card_gives_its_limits(root):
    folder = find_model("en-de")
    card = (folder / "README.md").read_text(encoding="utf-8")
    assert sum(path.stat().st_size for path in folder.iterdir()) <= 16_000_000
    assert "knows everyday sentences, software text and some general prose only" in card
    from_the_root = card.replace("(curves.png)", "(src/hubmt/pretrained/en-de/curves.png)")
    assert (root / "model_card.md").read_text(encoding="utf-8") == from_the_root


@pytest.mark.parametrize("file", ["model_card.md", "NOTICE"])
def test_each_corpus_is_credited_with_its_terms(root, file):
    text = " ".join((root / file).read_text(encoding="utf-8").split())
    credits = "tatoeba.org", "CC BY 2.0", "LibreOffice", "MPL-2.0", "Wiktionary", "FrameNet", "t5-small"
    assert [credit for credit in (*credits, "in a business too") if credit not in text] == []
    assert "Multi30k" not in text


def test_it_was_trained_by_the_shipped_recipes():
    first, stored = read_settings("en-de"), read_settings(find_model("en-de") / "recipe.yaml")
    assert (first | read_settings("en-de-finish")).items() <= stored.items()


def test_it_keeps_its_score(cli, everyday):
    assert json.loads(cli("eval", "--test", everyday / "test", "--json").out)["bleu"] >= 45
