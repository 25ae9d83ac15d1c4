"""`train --teacher` distils any model into one of ours."""

import json

import pytest
from published_models import sentences

import hubmt
from hubmt.loading import LoadedTranslator
from hubmt.training.data import teacher

TEXT = sentences(400, seed=5)
VALID = [pair for pair in dict(zip(TEXT["en"], TEXT["de"], strict=True)).items() if pair[0].count(" ") == 2][
    :10
]


@pytest.fixture
def corpora(toy, tmp_path, monkeypatch):
    """The pairs have only one of the words. The others are in the source text."""
    monkeypatch.setenv("HF_DATASETS_CACHE", str(tmp_path / "cache"))
    (tmp_path / "more.txt").write_text("\ufeff" + "\r\n\r\n".join(TEXT["en"]), encoding="utf-8")
    return {
        "train": toy.write(tmp_path / "own", ["ant", "ant ant"], ["Ameise", "Ameise Ameise"]),
        "valid": toy.write(tmp_path / "valid", *zip(*VALID, strict=True)),
        "source_text": tmp_path / "more.txt",
    }


def test_the_student_learns_what_only_the_teacher_knew(train, published, corpora, hub, tmp_path):
    hub.publish("maker/teacher", published("nllb"))
    settings = {"dropout": 0, "augment": 0, "validate_every": 999}
    folder = train(tmp_path / "run", settings, teacher="maker/teacher", max_steps=120, **corpora)
    assert hubmt.load(folder).model.config.model_type == "hubmt-transformer"
    record = json.loads((folder / "run.json").read_bytes())
    assert record["best"]["valid_chrf"] > 70 and record["valid_seen"] == 0
    card = (folder / "README.md").read_text()
    assert "an unnamed corpus, translated by maker/teacher" in card and "licence: cc-by-nc-4.0" in card


def test_a_stopped_teacher_goes_on_where_it_was(train, published, corpora, monkeypatch, tmp_path):
    real, asked = LoadedTranslator.translate, []

    def translate(self, texts, *options, **more):
        if self.config.languages:
            if len(asked) == 2 and asked.append(None) is None:
                raise KeyboardInterrupt
            asked.append(texts)
        return real(self, texts, *options, **more)

    monkeypatch.setattr(LoadedTranslator, "translate", translate)
    monkeypatch.setattr(teacher, "BLOCK", 10)
    arguments = corpora | {"teacher": published("marian"), "output_dir": tmp_path / "run"}
    with pytest.raises(KeyboardInterrupt):
        train(**arguments, max_steps=1)
    train(**arguments, max_steps=1)
    train(**arguments, max_steps=2)
    assert sorted(text for block in filter(None, asked) for text in block) == sorted({*TEXT["en"], "ant ant"})
    for change, told in [
        ({"teacher": published("t5")}, "a different --teacher model"),
        ({"source_text": f"{corpora['valid']}.en"}, "a different --source-text file"),
        ({"teacher": None, "source_text": None}, "with --teacher"),
    ]:
        with pytest.raises(hubmt.HubmtError, match=told):
            train(**arguments | change)


def test_source_text_alone_is_enough(cli, published, corpora, tmp_path):
    flags = "--source-lang", "en", "--target-lang", "fr", "--max-steps", "1", "--output-dir", tmp_path / "run"
    result = cli("train", "--teacher", published("t5"), "--source-text", corpora["source_text"], *flags)
    assert "how like its teacher" in result.err
    config = hubmt.load(tmp_path / "run").model.config
    assert (config.encoder_layers, config.decoder_layers) == (2, 2)
    assert [data["name"] for data in config.training_data] == ["an unnamed corpus, translated by t5"]


@pytest.mark.parametrize(
    ("flags", "told"),
    [
        ("--source-text more.txt", "Give a --teacher"),
        ("--teacher en-de", "nothing to train on"),
        ("--teacher en-de --source-text none.txt", "none.txt is no file"),
        ("--teacher en-de --source-text blank.txt", "holds no text"),
        ("--teacher en-de --source-text table.csv", "is not plain text"),
        (
            "--teacher en-de --source-text more.txt --target-lang fr",
            "--teacher: this model has no target language",
        ),
    ],
)
def test_bad_input_gets_one_clear_line(cli, corpora, monkeypatch, tmp_path, flags, told):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "blank.txt").write_text("\n \n")
    (tmp_path / "table.csv").write_text("en,de\nant,Ameise\n")
    assert told in cli.refusal(
        "train", "--source-lang=en", "--target-lang=de", "--output-dir=run", *flags.split()
    )
    assert not (tmp_path / "run").exists()
