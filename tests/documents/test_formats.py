"""What holds for every format."""

import io
import json
import re
import zipfile

import docx
import pytest
from babel.messages import pofile
from document_samples import CODES, SAMPLES, TEXTS, XLIFF_1, translated
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree, html
from markdown_it import MarkdownIt

import hubmt
from hubmt.cli import translate as command
from hubmt.documents import FORMATS, SUFFIXES, DocumentError, Options, read
from hubmt.documents.unreadable import CONVERSIONS

HOSTILE = [
    "a",
    " b ",
    "<",
    ">",
    "&",
    "&amp;",
    "*",
    "_",
    "`",
    "[",
    "](x)",
    "\\",
    '"',
    "%",
    "%s",
    "{",
    "}",
    "|",
    "# ",
]
HOSTILE += ["<script>", "</b>", "1. ", "- ", "]]>", "'", "!", "~~", "$"]
IN_PLACE = ["a.html", "a.md", "a.json", "a.srt", "a.vtt", "a.txt"]


def test_the_command_offers_every_format():
    assert set(command.FORMATS) == set(FORMATS)


@pytest.mark.parametrize("name", [*IN_PLACE, "a.docx"])
def test_an_identity_translation_gives_the_same_bytes(name):
    output = translated(name, model=str)
    assert output == TEXTS.get(name, SAMPLES[name])


@pytest.mark.parametrize("name", ["a.html", "a.md"])
@given(st.data())
def test_any_mixture_of_a_samples_parts_survives_an_identity_translation(name, data):
    parts = [*TEXTS[name].splitlines(True)[4:], *HOSTILE, "\n", "\t", "<b>", "é"]
    text = "".join(data.draw(st.lists(st.sampled_from(parts), max_size=12)))
    try:
        assert translated(name, text, str) == text
    except DocumentError as error:
        assert "never ends" in str(error)
    else:
        translated(name, text)


@pytest.mark.parametrize("name", [*IN_PLACE, "a.po"])
def test_a_windows_file_stays_one(name):
    bom = "\ufeff" * (name != "a.po")  # gettext refuses one.
    windows = translated(name, "\ufeff" + TEXTS[name].replace("\n", "\r\n"))
    assert windows == bom + translated(name).replace("\n", "\r\n")


def structure(name, output):
    """Whatever is not text, as a parser other than ours sees it."""
    if name == "a.docx":
        root = docx.Document(io.BytesIO(output)).element
        return sorted(one.tag for one in root.iter("{*}p", "{*}hyperlink", "{*}tab", "{*}tc"))
    if name == "a.json":
        tree = json.loads(output)
        return tree["@menu"], [
            text.count(sign) for text in (tree["count"], tree["menu"]["open"]) for sign in "{}"
        ]
    if name == "a.po":  # An entry may be left empty. Otherwise it takes its source's values.
        for message in (catalogue := pofile.read_po(io.StringIO(output))):
            if message.id[0:6] == "Cannot" and message.string:
                assert sorted(re.findall(r"%(?:\d\$)?(.)", message.string.replace("%%", ""))) == ["d", "s"]
        return [message.id for message in catalogue]
    if name == "a.md":
        output = MarkdownIt().enable(["table", "strikethrough"]).render(output.split("---\n", 2)[2])
    root = etree.fromstring(output.encode()) if name.endswith(".xlf") else html.fromstring(output)
    return sorted((str(one.tag), one.get("href", ""), one.get("id", "")) for one in root.iter())


@pytest.mark.parametrize("name", ["a.html", "a.md", "a.xlf", "b.xlf", "a.docx", "a.json", "a.po"])
@settings(max_examples=40)
@given(st.randoms(use_true_random=True))
def test_whatever_a_model_writes_stays_text_and_the_codes_nest(name, rng):
    def model(segment):
        codes = CODES.findall(segment)
        tags = [code for code in codes if code.startswith("<")]  # Any of these may be lost, or come twice.
        codes = [code for code in codes if code not in tags] + rng.choices(tags, k=len(tags))
        parts = [*codes, *rng.choices(HOSTILE, k=3), "word"]
        return " ".join(rng.sample(parts, len(parts))).strip()

    assert structure(name, translated(name, model=model)) == structure(name, translated(name))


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
    ["strings.xml", "a.STRINGS", "app.ts", "en.yml", "a.properties", "a.rst", "a.mdx", "a.sdlxliff", "a.csv"],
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


def test_a_file_that_is_named_by_its_language_is_plain_text():
    for name in ("train.en", "train.pl", "test.src", "news.sgm.en", "README", "notes.2024"):
        assert read(name, b"a = b", Options("en", "de")).texts == ["a = b"]
    for name, language in (("train.ts", "tso_Latn"), ("train.mdx", "mdx"), ("train.hbs", "sr")):
        assert read(name, b"a = b", Options(language, "de")).texts == ["a = b"]
    with pytest.raises(DocumentError, match=r"is a \.ts file"):  # Qt's, for all that the model reads Tsonga.
        read("app.ts", b'<?xml version="1.0"?>\n<TS/>', Options("ts", "de"))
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
