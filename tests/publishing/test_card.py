import json
import re

import pytest
from huggingface_hub import ModelCard
from hypothesis import given
from hypothesis import strategies as st

import hubmt
from hubmt.hub.card import updated
from hubmt.publishing.card import update_card, write_card
from hubmt.publishing.metadata import updated_card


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
    assert "| an unnamed corpus | 3,000 | not stated | Toy terms |" in card.text
    for name in ("README.md", "config.json", "run.json", "recipe.yaml", "tokenizer_config.json"):
        assert str(toy.train.parent.parent) not in (reverser / name).read_text(encoding="utf-8")


def test_the_users_text_stays_text(train, tmp_path):
    train(tmp_path, {"data_terms": "<script>a|b\n# [x](y)"}, max_steps=1)
    assert r"| \<script\>a\|b \# \[x\](y) |" in (tmp_path / "README.md").read_text(encoding="utf-8")


def test_terms_can_be_added_to_a_finished_run(train, tmp_path):
    train(tmp_path, max_steps=1)
    train(tmp_path, {"data_terms": "CC BY 4.0"})
    assert "| CC BY 4.0 |" in (tmp_path / "README.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "edit",
    [
        lambda card: card.replace("- hubmt\n", "- hubmt\n- mine\nlicense: mit\n"),
        lambda card: card.replace("- hubmt\n", "- hubmt\nlicense: [\n"),
        lambda card: "# All my own\n",
        lambda card: f"{card}\n## Thanks\n\n    Indented.  \n\n\n---\n\n---\n",
    ],
    ids=["metadata", "metadata with a slip", "the whole card", "text below"],
)
def test_the_users_own_card_survives_rewriting(reverser_copy, edit):
    path = reverser_copy / "README.md"
    path.write_bytes(edited := edit(path.read_bytes().decode()).encode())
    write_card(reverser_copy)
    assert path.read_bytes() == edited


def test_eval_adds_its_scores_and_further_training_drops_them(cli, train, toy, tmp_path):
    path = train(tmp_path, max_steps=10, example="ant bee") / "README.md"
    path.write_text(path.read_text().replace("## Samples\n", "My remark.\n\n## Samples\n") + "\nMy thanks.\n")
    reports = [
        json.loads(cli("eval", "--model", tmp_path, "--test", toy.test, "--beams", n, "--json").out)
        for n in (1, 2, 1)
    ]
    card = ModelCard.load(path)
    expected = [round(report[key], 2) for report in reports[1:] for key in ("bleu", "chrf")]
    assert [result.metric_value for result in card.data.eval_results] == expected
    assert f"chrF {reports[1]['chrf']:.2f} (`{reports[1]['signatures']['chrf']}`)" in card.text

    train(tmp_path, max_steps=20)
    card = ModelCard.load(path)
    assert card.data.eval_results is None
    assert "**test**" not in card.text
    assert "My remark.\n\n## Samples" in card.text
    assert card.text.endswith("\n\nMy thanks.\n")


def test_weights_changed_by_another_tool_keep_no_score_or_training_claim(reverser_copy):
    path = reverser_copy / "README.md"
    path.write_text(re.sub(r"- (BLEU \S+)", r"- Our **\1**", path.read_text()))
    model = hubmt.load(reverser_copy).model
    model.decoder.norm.bias.data.add_(1)
    model.save_pretrained(reverser_copy)
    write_card(reverser_copy)
    card = (reverser_copy / "README.md").read_text()
    assert "None were measured" in card
    assert re.findall(r"(?:BLEU|chrF) [\d…]", card) == ["BLEU …"]
    assert "- Our **BLEU …**" in card
    assert "no record of these exact weights" in card


def test_the_card_tells_what_prepare_dropped(cli, train, toy, tmp_path):
    languages = ["--source-lang", "en", "--target-lang", "de"]
    report = json.loads(cli("prepare", toy.train, *languages, "--output-dir", tmp_path, "--json").out)
    card = (train(tmp_path / "run", train=tmp_path / "train", max_steps=1) / "README.md").read_text()
    assert f"kept {report['kept']:,} of 3,000 pairs" in card
    assert f"duplicate {report['dropped']['duplicate']}" in card


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_card_that_is_not_utf_8_is_named_and_left_alone(cli, train, reverser_copy, toy, contents, encoding):
    path = reverser_copy / "README.md"
    path.write_bytes(f"{path.read_text()}Größe\n".encode(encoding, "replace"))
    before, cause = contents(reverser_copy), f"{path} is not UTF-8"
    scored = cli("eval", "--model", reverser_copy, "--test", toy.test)
    assert "BLEU" in scored.out
    assert cause in scored.err
    assert cause in cli.refusal("push", reverser_copy, "me/never")
    with pytest.raises(hubmt.HubmtError, match=cause):
        train(reverser_copy, max_steps=500)
    with pytest.raises(ValueError, match=cause):
        hubmt.load().model.save_pretrained(reverser_copy)
    history = list(map(json.loads, (reverser_copy / "metrics.jsonl").read_text().splitlines()))
    update_card(reverser_copy, history, None)
    assert contents(reverser_copy) == before


def test_a_comment_in_the_metadata_and_a_key_in_about_json_survive(cli, reverser_copy, toy):
    card, about = reverser_copy / "README.md", reverser_copy / "about.json"
    card.write_text(card.read_text().replace("tags:", "license: mit  # Ask Ann.\ntags:"))
    cli("eval", "--model", reverser_copy, "--test", toy.test, "--beams", 1)
    stored = json.loads(about.read_text()) | {"mine": 1}
    stored["scores"][0]["note"] = "mine"
    about.write_text(json.dumps(stored))
    cli("eval", "--model", reverser_copy, "--test", toy.test, "--beams", 2)
    assert (card.read_text().count("# Ask Ann."), len(ModelCard.load(card).data.eval_results)) == (1, 4)
    written = json.loads(about.read_text())
    assert (written["mine"], written["scores"][0]) == (1, stored["scores"][0])
    assert "torch" in written["training"]["versions"]


ITEMS = st.lists(st.sampled_from("abcdef"), unique=True)


@given(ITEMS, ITEMS, st.permutations("abcdxy"), st.integers(0, 6))
def test_what_the_user_added_deleted_or_moved_stays_so(last, new, shuffled, size):
    found = [item for item in shuffled[:size] if item in last or item in "xy"]
    result = updated(found, last, new)
    added, deleted = set(found) - set(last), set(last) - set(found)
    assert sorted(result) == sorted(set(new) - deleted | added)
    assert [item for item in result if item in found] == [item for item in found if item in result]


def small_card(*tests, row="a"):
    scores = "".join(f"**{name}**: 6.\n\n- BLEU {bleu:.2f} (`x`)\n\n" for name, bleu in tests)
    samples = f"## Samples\n\n| source |\n|---|\n| {row} |\n"
    return f"---\ntags:\n- hubmt\n---\n\n# Title\n\n## Scores\n\n{scores}{samples}"


def test_equal_scores_each_stay_under_their_own_test():
    last, new = small_card(("valid", 100)), small_card(("test", 100), ("valid", 100))
    assert updated_card(last, last, new) == new
    assert updated_card(new, new, last) == last


@pytest.mark.parametrize(
    ("old", "edited"),
    [
        ("## Scores\n", "## Results\n"),
        ("## Scores\n", "## Scores\n\nA rival has BLEU 30.00.\n"),
        ("# Title\n", "# Title\n\n| mine |\n|---|\n| 1 |\n\n```sh\nls\n\nls\n```\n"),
        ("- hubmt\n", "- mine  # Ask Ann.\n"),
    ],
)
def test_an_edit_keeps_its_place_while_the_lines_around_it_change(old, edited):
    last, new = small_card(("valid", 41.06)), small_card(("test", 50), ("other", 7), row="b")
    assert updated_card(last.replace(old, edited), last, new) == new.replace(old, edited)


def test_a_deleted_section_does_not_come_back_with_new_lines():
    last, new = small_card(("valid", 1)), small_card(("valid", 2), row="b")
    shortened = updated_card(last.partition("\n## Samples")[0], last, new)
    assert shortened == new.partition("\n## Samples")[0]


def test_a_card_that_is_all_the_users_gets_only_the_metadata():
    last, new = small_card(("valid", 1)), small_card(("valid", 2))
    assert updated_card("# Mine\n", last, new) == "---\ntags:\n- hubmt\n---\n\n# Mine\n"


def test_an_outdated_score_in_the_users_words_loses_only_its_figure():
    last, new = small_card(("valid", 41.06)), small_card(("valid", 50))
    remark = "\nWe reach **BLEU**: {}, and a rival BLEU 41.\n"
    assert updated_card(last + remark.format(41.1), last, last) == last + remark.format(41.1)
    assert updated_card(last + remark.format(41.1), last, new) == new + remark.format("…")
