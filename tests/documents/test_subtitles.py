import pytest

SRT = """\
7
00:00:01,000 --> 00:00:02,500 X1:10 X2:20 Y1:30 Y2:40
<i>ant bee cat
dog eel fox</i>

9
00:00:00,500 --> 00:00:00,500
{\\an8}- <font color="#ff0000">gnu hen</font>
- jay owl

10
00:00:05,000 --> 00:00:06,000

11
01:00:05,000 --> 01:00:06,000
1984
"""
VTT = """\
WEBVTT ant bee
Kind: captions

STYLE
::cue { color: red }

NOTE ant bee

ant bee
00:01.000 --> 00:02.500 align:start line:0
<i>ant bee cat
dog eel fox</i>

00:00:03.000 --> 00:00:04.000
<v Ant Bee>gnu hen
<v Cat>jay owl
"""


def translated(file):
    for old, new in [("<i>ant bee cat\ndog eel fox", "<i>fox eel dog\ncat bee ant"), ("gnu hen", "hen gnu")]:
        file = file.replace(old, new)
    return file.replace("jay owl", "owl jay")


@pytest.mark.parametrize(("name", "file"), [("a.srt", SRT), ("a.VTT", VTT), ("-", SRT), ("-", VTT)])
@pytest.mark.parametrize(
    "save",
    [str.encode, lambda text: text.rstrip().replace("\n", "\r\n").encode("utf-8-sig")],
    ids=["clean", "Windows"],
)
def test_only_the_words_of_the_cues_change(cli, reverser, tmp_path, monkeypatch, name, file, save):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_bytes(save(file))
    result = cli("translate", "--model", reverser, name, stdin=save(file))
    assert result.out == translated(file)
    assert result.err.startswith("Segments: translated 3, reused 0,")


@pytest.mark.parametrize(
    "slip",
    [
        lambda file: file.replace("\n\n9", "\n9"),
        lambda file: file.replace(",", "."),
        lambda file: file.replace("\n\n", "\n \n\n"),
        lambda file: file.replace("\n00:", "\n\u200f00:"),
        lambda file: file.replace("1984", "10:30 -> 1984"),
        lambda file: file.replace("\n- ", "\n>> "),
        lambda file: file.replace("\n- ", "\nJOHN: "),
        lambda file: f"\n\nMy film\n\n{file}",
        lambda file: file.replace("</font>\n", "</font>\n\n"),
    ],
    ids=[
        "no blank line",
        "full stops",
        "extra rows",
        "a direction mark",
        "an arrow in a cue",
        "chevrons",
        "a name",
        "a title",
        "a blank line in a cue",
    ],
)
def test_the_slips_that_players_accept_are_accepted(cli, reverser, tmp_path, slip):
    (tmp_path / "a.srt").write_text(slip(SRT))
    assert cli("translate", "--model", reverser, tmp_path / "a.srt").out == slip(translated(SRT))


@pytest.mark.parametrize(
    ("name", "file", "cause"),
    [
        ("a.srt", "ant bee\n", "holds no subtitles"),
        ("a.srt", SRT.replace("00:00:00,500 -->", "00:00:00,500 ->"), "at line 7"),
        ("a.srt", SRT.replace("00:00:00,500 -->", "00:00:xx,500 -->"), "at line 7"),
        ("a.srt", SRT.replace("00:00:00,500 -->", "00: 00: 00,500 -->"), "at line 7"),
        ("a.srt", SRT.replace("00:00:00,500 -->", "00:00:00,500"), "at line 7"),
        ("a.vtt", VTT.replace("00:01.000", "1.0"), "at line 10"),
    ],
    ids=["text", "a short arrow", "a bad time", "a spaced time", "no arrow", "a bad WebVTT time"],
)
def test_a_broken_file_gets_one_clear_line(cli, reverser, tmp_path, name, file, cause):
    (tmp_path / name).write_text(file)
    assert cause in cli.refusal("translate", "--model", reverser, tmp_path / name)


@pytest.mark.parametrize("file", ["WEBVTT\n", "WEBVTT\n\n00:01.000 --> 00:02.000\n \n<c>gnu hen</c>\n"])
def test_automatic_and_empty_captions_are_read(cli, reverser, file):
    assert cli("translate", "--model", reverser, stdin=file.encode()).out == translated(file)
