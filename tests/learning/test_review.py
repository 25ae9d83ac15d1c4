"""A sheet goes to a reviewer, and what comes back makes a new model."""

import json
import re

import pytest
from openpyxl import load_workbook

import hubmt
from hubmt.corpus.formats.review_sheet import review_sheet
from hubmt.corpus.lookups import read_memory, read_pairs
from hubmt.corpus.options import ReadOptions
from hubmt.text.segment import Origin, Problem, ProblemKind, Result, Segment

LINES = ["=ant bee", "+ cat dog", "eel _x0041_ \x07fox", "gnu hen", "gnu hen", "12", ""]


@pytest.fixture
def sheet(cli, reverser, tmp_path):
    path = tmp_path / "review.xlsx"
    assert cli("translate", "--model", reverser, "--output", path, stdin="\n".join(LINES).encode()).code == 0
    return path


def correct(path, corrections):
    workbook = load_workbook(path)
    for row, correction in corrections.items():
        workbook.active.cell(row, 4).value = correction
    workbook.save(path)


def test_a_sheet_has_each_text_once_and_its_cells_stay_text(sheet):
    header, *rows = load_workbook(sheet).active.rows
    assert [cell.value for cell in header] == ["source", "draft", "problems", "correction", "context"]
    assert {cell.data_type for row in rows for cell in row if cell.value} == {"s"}
    assert {(row[3].value, row[3].number_format) for row in rows} == {(None, "@")}
    assert len(rows) == 4


def test_the_most_doubtful_come_first(tmp_path):
    wrong = (Problem(ProblemKind.NUMBER, "7"),)
    results = {
        Segment((name,), key=name): Result(("draft",), Origin.MODEL, confidence, problems)
        for name, confidence, problems in (("sure", 0.9, ()), ("unsure", 0.1, ()), ("wrong", 0.3, wrong))
    }
    (path := tmp_path / "review.xlsx").write_bytes(review_sheet(results, ("en", "de")))
    assert [row[::2] for row in load_workbook(path).active.values][1:] == [
        ("wrong", "number: 7", "wrong"),
        ("unsure", "the model doubts it", "unsure"),
        ("sure", None, "sure"),
    ]


def test_only_corrected_rows_come_back_with_their_sources_as_they_were(sheet, reverser):
    translator = hubmt.load(reverser)
    with pytest.raises(hubmt.HubmtError, match="has no corrections"):
        translator.translate("ant", memory=sheet)
    correct(sheet, {2: "eins", 3: "zwei", 4: "drei"})
    assert len({"eins", "zwei", "drei"} & set(translator.translate(LINES, memory=sheet))) == 3
    correct(sheet, {5: "vier"})
    assert sorted(translator.translate(LINES[:4], memory=sheet)) == ["drei", "eins", "vier", "zwei"]


def test_a_correction_is_for_its_own_key_and_plural_form(tmp_path):
    places = [("verb", ""), ("state", ""), ("other", ""), ("", "few"), ("", "other"), ("a, b", "many")]
    segments = [Segment(("Open",), key, plural) for key, plural in [*places, ("uncorrected", "")]]
    results = dict.fromkeys(segments, Result(("draft",), Origin.MODEL, 0.9))
    (path := tmp_path / "review.xlsx").write_bytes(review_sheet(results, ("en", "pl")))
    correct(path, dict(enumerate(corrections := ["a", "b", "c", "d", "c", "e"], start=2)))
    memory = read_memory([path], ReadOptions("en", "pl"))
    assert list(map(memory.stored_for, segments)) == [*corrections, None]


@pytest.mark.parametrize(("draft", "correction"), [("German", "correction"), ("Translation", "CORRECTION:")])
def test_drafts_are_not_taken_for_corrections_under_any_name(tmp_path, capsys, draft, correction):
    rows = "My review;;;", "", f"{correction};Source;{draft};Problems", "Hund;dog;Katze;", ";;;", ";cat;Maus;"
    (path := tmp_path / "review.csv").write_text("\r\n".join(rows), "utf-8-sig")
    assert list(read_pairs(path, ReadOptions("en", "de"))) == [(4, "dog", "Hund")]
    assert "passed over 1 row with no correction" in capsys.readouterr().err


def test_a_correction_of_markdown_keeps_its_emphasis(reverser, tmp_path):
    (source := tmp_path / "manual.md").write_text("**ant** bee *cat* **dog**\n")
    translator = hubmt.load(reverser)
    correct(sheet := translator.translate_file(source, tmp_path / "review.xlsx"), {2: "*a* **b** c **d**"})
    output = translator.translate_file(source, tmp_path / "de.md", memory=sheet)
    assert output.read_text() == "*a* **b** c **d**\n"


def test_a_folder_with_no_corrections_for_the_languages_is_named(cli, reverser, tmp_path):
    (tmp_path / "eng-deu.jsonl").write_text('{"eng": "ant", "deu": "Ameise"}')
    result = cli("translate", "--model", reverser, "--learn", tmp_path, stdin=b"ant")
    assert "en-de.jsonl, so no corrections are used" in result.err


def test_a_reviewers_work_is_not_written_over_or_read_as_another_language(cli, sheet, reverser, tmp_path):
    correct(sheet, {2: "eins"})
    reviewed = sheet.read_bytes()
    assert "reviewer's work" in cli.refusal("translate", "--model", reverser, "--output", sheet, stdin=b"ant")
    assert sheet.read_bytes() == reviewed
    flags = "--source-lang=de", "--target-lang=en", "--output-dir", tmp_path / "data"
    assert "is not from de to en" in cli.refusal("prepare", sheet, *flags)
    assert "has 1 correction," in cli.refusal("learn", reverser, sheet, "--output-dir", tmp_path / "new")


def test_learn_writes_a_model_and_reports_on_held_out_corrections_and_old_text(
    cli, reverser, toy, tmp_path, contents
):
    pairs = [("ant<br>", "broken"), *((source, "wrong") for source in toy.test_sources)]
    pairs += [(source, f"{toy.backwards(source)} owl") for source in toy.test_sources]
    (tmp_path / "kept").mkdir()
    lines = (json.dumps({"en": source, "de": target}) + "\n" for source, target in pairs)
    (tmp_path / "kept/en-de.jsonl").write_text("".join(lines))
    before = contents(reverser)
    result = cli("learn", reverser, tmp_path / "kept", "--mix", toy.valid, "--output-dir", tmp_path / "new")
    assert result.code == 0, result.err
    assert "left out 1 pair. In 'ant<br>'" in result.err
    assert re.search(r"\ncorrections +5 .*\nold text +2 .*\nchrF: nrefs:1", result.out)
    assert json.loads((tmp_path / "new/run.json").read_bytes())["train_pairs"] == 45
    assert contents(reverser) == before
    assert isinstance(hubmt.load(tmp_path / "new").translate("ant bee"), str)
    written = b"".join(contents(tmp_path / "new").values())
    assert not any(source.encode() in written for source in toy.test_sources if len(source) > 20)
    assert "is the model itself" in cli.refusal("learn", reverser, toy.test, "--output-dir", reverser)
