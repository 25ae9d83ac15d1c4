from xml.etree import ElementTree

import pytest
from matplotlib.image import imread

import hubmt
from hubmt.scoring.heat_map import align


def test_a_caption_aligns_its_words_with_their_translations():
    _, alignment = align(hubmt.load(), "Two dogs are playing in the snow.", beams=5)
    looked_at = dict(
        zip(
            alignment.target,
            (alignment.source[row.index(max(row))] for row in alignment.weights),
            strict=True,
        )
    )
    assert (looked_at["Hunde"], looked_at["Schnee"]) == ("dogs", "snow")
    assert list(map(sum, alignment.weights)) == pytest.approx([1] * len(alignment.target), abs=1e-5)


def test_an_rnn_draws_a_png_and_prints_its_translation(cli, reversers, tmp_path):
    result = cli(
        "align", "--model", reversers("lstm-attention-bpe"), "ant bee cat", "--output", tmp_path / "a.png"
    )
    assert (result.code, result.out, result.err) == (0, "cat bee ant\n", "")
    assert imread(tmp_path / "a.png").std() > 0


def test_labels_stay_whole_characters_and_plain_text(cli, reverser, tmp_path):
    assert cli("align", "--model", reverser, "ant 猫 $<$", "--output", tmp_path / "a.svg").err == ""
    labels = {node.text for node in ElementTree.parse(tmp_path / "a.svg").iter()}
    assert {"ant", "猫", "$", "<", "</s>"} <= labels
    assert "An .svg shows them" in cli("align", "--model", reverser, "猫", "--output", tmp_path / "a.png").err


@pytest.mark.parametrize(
    ("model", "sentence", "output", "cause"),
    [
        ("gru-reversed-words", "ant", "a.png", "no attention"),
        ("transformer", "ant " * 30, "a.png", "at most 16 tokens"),
        ("transformer", " ", "a.png", "one sentence"),
        ("transformer", "\udcff", "a.png", "not UTF-8"),
        ("transformer", "ant", "a.txt", ".png or .svg"),
        ("transformer", "ant", "missing/a.png", "cannot write"),
    ],
)
def test_bad_input_gets_one_clear_line(cli, reversers, tmp_path, model, sentence, output, cause):
    assert cause in cli.refusal("align", "--model", reversers(model), sentence, "--output", tmp_path / output)
    assert not list(tmp_path.iterdir())


def test_a_word_stays_whole_so_that_its_script_is_shaped():
    _, alignment = align(hubmt.load(), "A snowman كلب कुत्ता ที่犬.", beams=1)
    assert alignment.source == ["A", "snowman", "كلب", "कुत्ता", "ที่", "犬", ".", "</s>"]
