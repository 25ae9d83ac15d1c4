import json

import pytest
from huggingface_hub import ModelCard

from hubmt.publishing.card import write_card


def test_the_card_gives_what_was_measured_and_no_local_path(reverser, toy):
    card, best = (
        ModelCard.load(reverser / "README.md"),
        json.loads((reverser / "run.json").read_text())["best"],
    )
    assert (card.data.language, card.data.pipeline_tag, card.data.license) == (
        ["en", "de"],
        "translation",
        None,
    )
    assert f"chrF {best['valid_chrf']:.2f} (`{best['signatures']['chrf']}`)" in card.text
    assert "| train | 3,000 | not stated | Toy terms |" in card.text
    for name in ("README.md", "config.json", "run.json", "recipe.yaml", "tokenizer_config.json"):
        assert str(toy.train.parent.parent) not in (reverser / name).read_text(encoding="utf-8")


def test_the_users_text_stays_text(train, tmp_path):
    train(tmp_path, {"data_terms": "<script>a|b\n# [x](y)"}, max_steps=1)
    assert r"| \<script\>a\|b \# \[x\](y) |" in (tmp_path / "README.md").read_text(encoding="utf-8")


def test_terms_can_be_added_to_a_finished_run(train, tmp_path):
    train(tmp_path, max_steps=1)
    train(tmp_path, {"data_terms": "CC BY 4.0"})
    assert "| CC BY 4.0 |" in (tmp_path / "README.md").read_text(encoding="utf-8")


def test_text_added_below_the_card_survives_rewriting(reverser_copy):
    path = reverser_copy / "README.md"
    path.write_bytes(edited := path.read_bytes() + b"\n## Thanks\n")
    write_card(reverser_copy)
    assert path.read_bytes() == edited


@pytest.mark.parametrize(
    "edit",
    [
        lambda card: card.replace("- hubmt\n", "- hubmt\n- mine\nlicense: mit\n"),
        lambda card: card.replace("- hubmt\n", "- hubmt\nlicense: [\n"),
        lambda card: "# All my own\n",
    ],
    ids=["metadata", "metadata with a slip", "the whole card"],
)
def test_the_users_own_card_survives_rewriting(reverser_copy, edit):
    path = reverser_copy / "README.md"
    path.write_bytes(edited := edit(path.read_bytes().decode()).encode())
    write_card(reverser_copy)
    assert path.read_bytes() == edited
