"""What holds for every format."""

import io
import zipfile

import pytest
from document_samples import SAMPLES, TEXTS, XLIFF_1, counted, translated
from hypothesis import given, settings
from hypothesis import strategies as st

import hubmt
from hubmt.documents import SUFFIXES, DocumentError, Options, read
from hubmt.documents.unreadable import CONVERSIONS

HOSTILE = [
    "a",
    " b ",
    "&amp;",
    "](x)",
    "# ",
    "<script>",
    "</b>",
    "1. ",
    "- ",
    "]]>",
    "~~",
    *"<>&*_`[\\\"%{}|'!$",
]
IN_PLACE = ["a.html", "a.md", "a.json", "a.srt", "a.vtt", "a.txt"]


@pytest.mark.parametrize("name", [*IN_PLACE, "a.docx"])
def test_an_identity_translation_gives_the_same_bytes(name):
    output, tally = counted(name, model=str, language="en")
    assert output == SAMPLES[name]
    assert tally.unchanged == tally.translated > 0
    assert counted(name, language="en")[0] != output


@pytest.mark.parametrize("name", ["a.html", "a.md"])
@settings(derandomize=True)
@given(st.data())
def test_any_mixture_of_a_samples_parts_survives_an_identity_translation(name, data):
    parts = [*TEXTS[name].splitlines(True)[4:], *HOSTILE, "\n", "\t", "<b>", "é"]
    text = "<p>dog</p>\n\n" + "".join(data.draw(st.lists(st.sampled_from(parts), max_size=12)))
    try:
        assert translated(name, text, str) == text
    except DocumentError as error:
        assert "never ends" in str(error)
    else:
        assert translated(name, text).startswith("<p>DOG</p>")


@pytest.mark.parametrize("name", [*IN_PLACE, "a.po"])
def test_a_windows_file_stays_one(name):
    bom = "\ufeff" * (name != "a.po")  # gettext refuses one.
    windows = translated(name, "\ufeff" + TEXTS[name].replace("\n", "\r\n"))
    assert windows == bom + translated(name).replace("\n", "\r\n")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.po", b'msgid "a"\nmsgstr ""\n\nmsgid "b\nmsgstr ""\n', "line 4"),
        ("a.po", b'msgid "a"\nmsgstr ""\n\nmsgid "b"\n', "line 4"),
        ("a.po", b'msgid "a"\nmsgstr ""\n\nmsgid "\xe9"\nmsgstr ""\n', "line 4"),
        (
            "a.po",
            SAMPLES["a.po"].replace(b"Language: de", b"Language: fr"),
            "language 'fr' where the model writes de",
        ),
        ("a.po", b"", "no entry"),
        ("a.xlf", XLIFF_1.replace("</g>", "").encode(), "line 6"),
        ("a.xlf", b"<html/>", "not XLIFF"),
        ("a.xlf", b'<!DOCTYPE x [<!ENTITY e SYSTEM "secret.txt">]><xliff>&e;</xliff>', "entities"),
        ("a.json", b'{\n"a": "b",\n}', "line 3"),
        ("a.json", b'[\n"{n, plural, one {a}"]', "ICU message at line 2"),
        ("a.xlf", XLIFF_1.replace('"en"', '"fr"').encode(), "where the model reads en"),
        ("a.json", b"[" * 100_000, "nested too deeply"),
        ("a.html", b"<p>a\n<!-- b", "line 2"),
        ("a.html", b"<p>a\n\xe9", "line 2"),
        ("a.md", b"---\ntitle: a\nb: [\n---\n", "line 4"),
        ("a.md", "a".encode("utf-16"), "not UTF-8"),
        ("a.docx", b"text", "not a Word document"),
        ("a.docx", SAMPLES["a.docx"][:-50], "not a Word document"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_file_is_refused_with_its_line_and_nothing_is_written(
    cli, reverser, tmp_path, name, content, cause
):
    (tmp_path / name).write_bytes(content)
    assert cause in cli.refusal(
        "translate", "--model", reverser, tmp_path / name, "--output", tmp_path / "out"
    )
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize(
    "name",
    ["a.RESX", "a.rst", "a.sdlxliff", "a.csv"],
)
def test_a_format_with_no_reader_is_refused_unless_it_is_called_text(cli, reverser, tmp_path, name):
    (source := tmp_path / name).write_text("ant bee\n")
    command = "translate", "--model", reverser, source
    for flags in ([], ["--json"], ["--output", tmp_path / "out"]):
        assert f"{name} is a {source.suffix.lower()} file" in cli.refusal(*command, *flags)
    with pytest.raises(hubmt.HubmtError, match="structure hubmt cannot keep"):
        hubmt.load(reverser).translate_file(source, tmp_path / "out")
    assert list(tmp_path.iterdir()) == [source]
    assert cli(*command, "--format", "text").out == "bee ant\n"


def test_a_template_or_a_backup_has_the_format_that_the_rest_of_its_name_shows():
    for name in ("app.desktop.in", "app.ui.in.in", "en.toml.example", "a.rst~"):
        with pytest.raises(DocumentError, match="structure hubmt cannot keep"):
            read(name, b"a = b", Options("en", "de"))
    assert read("en.json.bak", b'{"key": "A dog"}', Options("en", "de")).segments[0].text == "A dog"
    assert read("test.in", b"a = b", Options("en", "de")).segments[0].text == "a = b"


def test_a_file_that_is_named_by_its_language_is_plain_text():
    for name in ("train.en", "train.pl", "test.src", "news.sgm.en", "README", "notes.2024"):
        assert read(name, b"a = b", Options("en", "de")).segments[0].text == "a = b"
    for name, language in (("train.ts", "tso_Latn"), ("train.mdx", "mdx"), ("train.hbs", "sr")):
        assert read(name, b"a = b", Options(language, "de")).segments[0].text == "a = b"
    assert not read("app.ts", b'<?xml version="1.0"?>\n<TS/>', Options("ts", "de")).segments  # It is Qt's.
    assert not {f".{suffix}" for suffix in CONVERSIONS} & SUFFIXES.keys()


def test_an_archive_that_unpacks_to_too_much_is_refused():
    with zipfile.ZipFile(content := io.BytesIO(SAMPLES["a.docx"]), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("filler", bytes(10**6))
    with pytest.raises(DocumentError, match="unpacks to over 1 MB"):
        read("a.docx", content.getvalue(), Options(most_unpacked=10**6))


def test_a_file_is_translated_by_the_command_and_by_python_but_never_over_itself(cli, reverser, tmp_path):
    (source := tmp_path / "page.txt").write_bytes(b"<p>ant\r\nbee cat</p>\r\n")
    (tmp_path / "link").symlink_to(source)
    translator, flags = hubmt.load(reverser), ("translate", "--model", reverser, source)
    assert cli(*flags, "--format", "html", "--output", tmp_path / "one").out == ""
    assert translator.translate_file(source, tmp_path / "two", format="html", beams=1) == tmp_path / "two"
    assert (tmp_path / "one").read_bytes() == (tmp_path / "two").read_bytes() == b"<p>cat bee ant</p>\r\n"
    assert "would overwrite" in cli.refusal(*flags, "--output", tmp_path / "link")
    assert "needs --output" in cli.refusal(*flags, "--format", "docx")
    assert "folder that exists" in cli.refusal(*flags, "--output", tmp_path / "no/such")
    with pytest.raises(hubmt.HubmtError, match="would overwrite"):
        translator.translate_file(source, source)
