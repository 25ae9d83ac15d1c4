import json
import re
import sys
from pathlib import Path
from subprocess import PIPE, Popen
from threading import Timer
from unittest.mock import Mock

import hubmt


def test_standard_input_is_translated_line_for_line(cli, reverser):
    result = cli("translate", "--model", reverser, stdin=b"\xef\xbb\xbfant bee cat\r\n\r\ndog eel")
    assert (result.code, result.out) == (0, "cat bee ant\n\neel dog\n")


def test_the_command_ends_by_counting_and_each_line_has_its_origin(cli, tmp_path):
    (memory := tmp_path / "memory.csv").write_text("en,de\nThe cat sleeps.,Die Mieze döst.\n")
    lines = "The dog runs.\nThe cat sleeps.\n\nwww.example.org\nThe dog runs.\nEl perro corre por el prado.\n"
    (source := tmp_path / "a.txt").write_text(lines)
    for flags in (["--output", tmp_path / "b.txt"], ["--json"]):
        result = cli("translate", source, "--memory", memory, *flags)
        assert re.fullmatch(
            r"Segments: translated 3.*, reused 1, doubted 1( \(1 with a problem\))?, "
            r"passed over 1: no words to translate \(1\)\.",
            result.err.splitlines()[-1],
        )
    origins = [json.loads(line)["origin"] for line in result.out.splitlines()]
    assert origins == ["model", "memory", "copied", "copied", "model", "model"]


def test_without_a_model_it_says_that_it_uses_the_embedded_one(cli):
    result = cli("translate", stdin=b"Two dogs are playing in the snow.\n")
    assert result.out == "Zwei Hunde spielen im Schnee.\n"
    assert "en-de, the embedded model" in result.err


def test_bad_input_gets_one_clear_line(cli, tmp_path):
    assert "is not UTF-8 at line 2" in cli.refusal("translate", stdin=b"fine\nbad \xff\n")
    assert "does not exist" in cli.refusal("translate", tmp_path / "missing.txt")
    assert "Is a directory" in cli.refusal("translate", tmp_path)
    assert "no text encoding" in cli.refusal("translate", "--encoding", "nope")
    assert "cannot be used here" in cli.refusal("translate", "--device", "cuda:99")


def test_indentation_survives_and_a_flag_keeps_lines_whole(cli):
    line = "  * Do you see the door? Open it.\n"
    split, whole = (cli("translate", *flags, stdin=line.encode()).out for flags in ([], ["--no-split"]))
    assert split == "  * Siehst du die Tür? Öffnen Sie es.\n"
    assert whole == hubmt.load().translate(line, split_sentences=False) != split


def test_whatever_matches_a_keep_pattern_is_copied(cli):
    line = b"A dog and a cat run on the beach.\n"
    assert {"Hund", "Katze"} <= set(cli("translate", stdin=line).out.split())
    kept = cli("translate", "--keep", "d.g", "--keep", "(?i)CAT", stdin=line).out
    assert [word in kept for word in ("dog", "cat", "Strand", "Hund", "Katze")] == [True] * 3 + [False] * 2
    assert "'(dog' is no regular expression" in cli.refusal("translate", "--keep", "(dog", stdin=line)


def test_another_encoding_is_read_when_it_is_named(cli, reverser, tmp_path):
    (tmp_path / "a.txt").write_text("• ant bee", encoding="cp1252")
    assert (
        cli("translate", "--model", reverser, "--encoding", "cp1252", tmp_path / "a.txt").out == "• bee ant\n"
    )


def test_output_that_a_pipe_appends_to_the_input_is_not_read(cli, reverser, tmp_path, monkeypatch):
    (file := tmp_path / "f.txt").write_text("ant bee\n")

    def append(content):  # As `| tee -a f.txt` does.
        with file.open("ab") as end:
            assert end.tell() < 100
            end.write(content)

    monkeypatch.setattr(sys, "stdout", Mock(wraps=sys.stdout, buffer=Mock(write=append)))
    assert cli("translate", "--model", reverser, file).code == 0
    assert file.read_text() == "ant bee\nbee ant\n"


def test_a_pipe_is_answered_line_by_line_and_may_be_closed(reverser):
    command = [Path(sys.executable).parent / "hubmt", "translate", "--model", reverser]
    with Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, bufsize=0) as process:
        watchdog = Timer(120, process.kill)
        watchdog.start()
        for line, answer in [(b"ant bee\n", b"bee ant\n"), (b"\n", b"\n"), (b"cat dog\n", b"dog cat\n")]:
            process.stdin.write(line)
            assert process.stdout.readline() == answer
        process.stdout.close()
        process.stdin.write(b"eel fox\n")
        assert (process.stderr.read(), process.wait()) == (b"", 141)
        watchdog.cancel()
