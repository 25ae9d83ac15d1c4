from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib import colormaps
from matplotlib.image import imread

import hubmt
from hubmt.scoring.heat_map import attention_of, draw_heat_map


def test_a_caption_aligns_its_words_with_their_translations():
    _, alignment = attention_of(hubmt.load(), "Two dogs are playing in the snow.", beams=5)
    looked_at = dict(
        zip(
            alignment.target,
            (alignment.source[row.index(max(row))] for row in alignment.weights),
            strict=True,
        )
    )
    assert (looked_at["Hunde"], looked_at["Schnee"]) == ("dogs", "snow")
    assert list(map(sum, alignment.weights)) == pytest.approx([1] * len(alignment.target), abs=1e-5)


def cell_colours(path, rows, columns):
    """Return the colour at the middle of each cell. The first long black lines are the map's frame."""
    picture = imread(path)
    black = picture[..., :3].max(-1) < 0.1
    left, right = np.flatnonzero(black.sum(0) > 0.9 * black.sum(0).max())[:2]
    top, *_, bottom = np.flatnonzero(black[:, left:right].all(1))
    down = np.linspace(top, bottom, 2 * rows + 1, dtype=int)[1::2]
    across = np.linspace(left, right, 2 * columns + 1, dtype=int)[1::2]
    return picture[np.ix_(down, across)]


def test_an_rnns_attention_is_drawn_cell_for_cell_and_its_translation_printed(cli, reversers, tmp_path):
    folder, sentence = reversers("lstm-attention-bpe"), "ant bee cat"
    result = cli("align", "--model", folder, sentence, "--output", tmp_path / "a.png")
    assert (result.code, result.out, result.err) == (0, "cat bee ant\n", "")
    weights = np.array(attention_of(hubmt.load(folder), sentence, beams=5)[1].weights)
    drawn = cell_colours(tmp_path / "a.png", *weights.shape)
    assert drawn == pytest.approx(colormaps["Blues"](weights), abs=0.02)


def test_labels_stay_whole_characters_and_plain_text(reverser, tmp_path, capsys):
    alignment = hubmt.load(reverser).align("ant 猫 $<$", "ant")
    draw_heat_map(alignment, tmp_path / "a.svg")
    labels = {node.text for node in ElementTree.parse(tmp_path / "a.svg").iter()}
    assert {"ant", "猫", "$", "<", "</s>"} <= labels
    assert "warning" not in capsys.readouterr().err
    draw_heat_map(alignment, tmp_path / "a.png")
    assert "An .svg shows them" in capsys.readouterr().err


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
    assert attention_of(hubmt.load(), "A snowman ที่犬.", beams=1)[1].source == [
        "A",
        "snowman",
        "①",
        ".",
        "</s>",
    ]
    alignment = hubmt.load().align("A snowman كلب कुत्ता ที่犬.", "Ein Schneemann.")
    assert alignment.source == ["A", "snowman", "كلب", "कुत्ता", "ที่", "犬", ".", "</s>"]
