"""A stranger's file is read within limits, whatever its format."""

import io
import zipfile
from functools import partial

import pytest
from document_samples import SAMPLES, SLOW_MARKDOWN, W

from hubmt.documents import DocumentError, Options, isolation, read, read_upload
from hubmt.text.segment import Origin, Result


def upload(name, content, **options):
    return read_upload(name, content, Options("en", "de", **options), check=lambda: None)


def word_file(paragraphs):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        body = "<w:p><w:r><w:t>A dog runs.</w:t></w:r></w:p>" * paragraphs
        archive.writestr("word/document.xml", f"<w:document {W}><w:body>{body}</w:body></w:document>")
    return content.getvalue()


def test_an_upload_is_translated_as_any_file_is():
    document = upload("a.txt", SAMPLES["a.txt"])
    output, tally = document.write(
        {one: Result((one.text.upper(),), Origin.MODEL) for one in document.segments}
    )
    assert (output, tally.translated) == (SAMPLES["a.txt"].upper(), 2)


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.docx", word_file(100)), ("a.txt", b"A dog runs.\n" * 100), ("a.md", b"<p>A dog runs.</p>\n" * 100)],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_repeat_of_a_text_counts_towards_the_limit(name, content):
    assert len(read(name, content, Options(most_characters=1100)).segments) == 1
    with pytest.raises(DocumentError, match="over 1,099 characters"):
        read(name, content, Options(most_characters=1099))


def test_a_small_word_file_that_unpacks_to_much_is_refused_before_it_is_parsed():
    with pytest.raises(DocumentError, match="unpacks to over 20 MB"):
        upload("a.docx", word_file(500_000))


@pytest.mark.parametrize(("limit", "most"), [("MOST_SECONDS", 0.5), ("MOST_MEMORY", 100_000_000)])
def test_a_parser_is_stopped_at_the_limits_of_time_and_memory(monkeypatch, limit, most):
    monkeypatch.setattr(isolation, "MOST_SECONDS", 10**10)
    monkeypatch.setattr(isolation, "MOST_MEMORY", 10**10)
    monkeypatch.setattr(isolation, limit, most)
    with pytest.raises(DocumentError, match="too much markup"):
        upload("a.md", b"a\n\n" * 100_000 if limit == "MOST_MEMORY" else SLOW_MARKDOWN[:300_000])


def test_a_readers_failure_is_logged_without_the_text(capfd):
    with pytest.raises(ChildProcessError):
        isolation.in_a_process(partial(int, "secret"), check=lambda: None)
    log = capfd.readouterr().err
    assert "ValueError" in log and "secret" not in log
