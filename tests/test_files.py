"""No input is written over, an output keeps what the user set on it, and a stopped command leaves nothing."""

import shutil
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest

import hubmt
from hubmt.files import staged, write_text
from hubmt.loading.folders import find_model

HEADER = 'msgid ""\nmsgstr ""\n"Content-Type: text/plain; charset=UTF-8\\n"\n'
PAIR = "--source-lang en --target-lang de"


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(find_model("en-de"), "model")
    Path("po").mkdir()
    Path("app.pot").write_text(f'{HEADER}\nmsgid "A dog."\nmsgstr ""\n')
    Path("po/de.po").write_text(f'{HEADER}"Language: de\\n"\n\nmsgid "A cat."\nmsgstr "Eine Katze."\n')
    for name in ("test.en", "tm.en"):
        Path(name).write_text("A dog.\n")
    for name in ("test.de", "tm.de", "other.de", "system.de"):
        Path(name).write_text("Ein Hund.\n")
    Path("terms.csv").write_text("en,de\ndog,Hund\n")
    Path("link").symlink_to("po/de.po")
    Path("twin").hardlink_to("terms.csv")
    Path("sweep").mkdir()
    Path("sweep/best.yaml").write_text("max_steps: 1\n")
    Path("linked").mkdir()
    Path("linked/tokenizer.json").symlink_to("../model/tokenizer.json")
    return tmp_path


@pytest.mark.parametrize(
    "line",
    [
        "translate --memory po app.pot --output po/de.po",
        "translate --memory po app.pot --output link",
        "translate --memory tm test.en --output tm.de",
        "translate --glossary tm test.en --output tm.en",
        "translate --glossary terms.csv test.en --output twin",
        "translate --model model test.en --output model/config.json",
        "translate --model model test.en --output model/model.safetensors",
        "align --model model Hello --output model/curves.png",
        "eval --test test --memory po --save-translations po/de.po",
        "eval --test test --glossary terms.csv --report terms.csv",
        "eval --test test --reference other.de --save-translations other.de",
        "eval --test test --model model --save-translations model/tokenizer.json",
        "eval --test test --model model --hypotheses system.de --report model/README.md",
        f"eval --test test {PAIR} --hypotheses system.de --report system.de",
        f"eval --test test {PAIR} --hypotheses system.de --report test.de",
        f"eval --test test {PAIR} --hypotheses system.de --glossary tm --report tm.de",
        f"sweep --train test {PAIR} --vary seed=1 --recipe sweep/best.yaml --output-dir sweep",
        "export model --format ctranslate2 --output-dir linked",
    ],
)
def test_a_command_writes_over_nothing_that_it_reads(cli, project, contents, line):
    before = contents(project)
    assert "which is an input" in cli.refusal(*line.split())
    assert contents(project) == before


def test_a_memory_s_folder_keeps_its_other_languages_too(cli, project):
    (french := Path("po/fr.po")).write_text("# reviewed")
    assert "which is an input" in cli.refusal("translate", "--memory", "po", "app.pot", "--output", french)
    assert french.read_text() == "# reviewed"


def test_nor_does_python(project, contents):
    before, translator = contents(project), hubmt.load("model")
    for output in ("app.pot", "po/de.po", "tm.de", "model/generation_config.json"):
        with pytest.raises(hubmt.HubmtError, match="which is an input"):
            translator.translate_file("app.pot", output, memory="po", glossary="tm")
    with pytest.raises(hubmt.HubmtError, match="which is an input"):
        hubmt.evaluate("model", test="test", memory="po", save_translations="po/de.po")
    assert contents(project) == before


def test_a_run_does_not_replace_the_model_that_it_learns_from(train, reverser_copy, contents):
    before = contents(reverser_copy)
    for role in ("init_from", "teacher"):
        with pytest.raises(hubmt.HubmtError, match="--output-dir"):
            train(reverser_copy, max_steps=700, **{role: reverser_copy})
    assert contents(reverser_copy) == before


def test_a_file_beside_the_inputs_is_written_again_and_may_then_be_an_input(project):
    translator = hubmt.load("model")
    for _ in range(2):
        translator.translate_file("test.en", "model/test.txt", memory="tm")
    assert Path("model/test.txt").read_text() == "Ein Hund.\n"
    assert translator.translate_file("model/test.txt", "back.txt").exists()


@pytest.mark.parametrize(
    "line",
    [
        "translate test.en --output out/lengths.png",
        "translate test.en --json --output out/lengths.png",
        "eval --test test --save-translations out/lengths.png",
        "align Hello --output out/lengths.png",
    ],
)
def test_an_output_keeps_its_permissions_and_its_link(cli, project, line):
    (target := Path("private")).write_text("old")
    target.chmod(0o640)
    Path("out").mkdir()
    (link := Path("out/lengths.png")).symlink_to("../private")
    assert cli(*line.split()).code == 0
    assert link.is_symlink() and target.read_bytes() != b"old"
    assert stat.S_IMODE(target.stat().st_mode) == 0o640
    assert not list(project.rglob(".staging*"))


def test_a_link_that_leads_nowhere_is_refused(cli, project):
    Path("loop").symlink_to("loop")
    Path("astray").symlink_to("missing/file")
    for name in ("loop", "astray"):
        assert "cannot write" in cli.refusal("translate", "test.en", "--output", name)


def stopped_while(writing, folder, how):
    code = f"""
import signal, sys, pathlib
from hubmt.files import staged, whole_file
signal.signal(signal.SIGHUP, signal.SIG_DFL)  # The tests may run under nohup.
signal.signal(signal.SIGINT, signal.default_int_handler)
folder = pathlib.Path(sys.argv[1])
with {writing}:
    signal.raise_signal({how.value})
"""
    assert subprocess.run([sys.executable, "-c", code, folder], capture_output=True).returncode == -how
    return list(folder.iterdir())


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_stopped_command_leaves_nothing(tmp_path, how):
    assert stopped_while("staged(folder)", tmp_path, how) == []


def test_a_killed_translation_leaves_nothing(tmp_path):
    assert stopped_while("whole_file(folder / 'out')", tmp_path, signal.SIGKILL) == []


def test_the_next_command_removes_what_a_killed_one_left_but_not_what_is_in_use(tmp_path):
    with staged(tmp_path) as in_use:
        (in_use / "first").write_text("1")
        assert len(stopped_while("staged(folder)", tmp_path, signal.SIGKILL)) == 2
        write_text(tmp_path / "second", "2")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["first", "second"]
