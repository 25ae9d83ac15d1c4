import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hubmt.content import ContentError, decoded, decoded_chunks


@settings(max_examples=50)
@given(st.text("aü猫😀\n\r"), st.sampled_from(["utf-8", "utf-16", "gb18030"]), st.integers(1, 5))
def test_text_is_the_same_wherever_its_bytes_are_cut(text, encoding, size):
    content = text.encode(encoding)
    chunks = [content[start : start + size] for start in range(0, len(content), size)]
    assert "".join(decoded_chunks(chunks, encoding)) == decoded(content, encoding) == text


@pytest.mark.parametrize(
    ("content", "encoding", "cause"),
    [
        (b"a\nb\n\xfc\nc", "utf-8", "is not UTF-8 at line 3"),
        ("a\nü".encode()[:-1], "utf-8", "is not UTF-8 at line 2"),
        (b"a\nb\0\nc", "cp1252", "NUL bytes at line 2"),
        (b"a", "zlib", "unknown encoding 'zlib'"),
        (b"a", "no-such", "unknown encoding 'no-such'"),
    ],
)
def test_bytes_that_are_no_text_are_refused_with_their_line(content, encoding, cause):
    with pytest.raises(ContentError, match=cause):
        decoded(content, encoding)
