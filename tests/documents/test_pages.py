"""HTML, Markdown and Word: what is translated, and where the markup lands."""

import io
import re

import docx
import pytest
from document_samples import HTML, MARKDOWN, SAMPLES, W, translated, written

from hubmt.documents import Options, read


def capitalised(text, *phrases):
    for phrase in phrases:
        assert phrase in text
        text = text.replace(phrase, phrase.upper(), 1)
    return text


def test_in_html_only_the_text_changes():
    expected = HTML.replace("the\n     key", "the key").replace("'Go on'", '"GO ON"')
    expected = capitalised(
        expected, "My page", "Press", "the key", "wait", " for ", "next line", "An ", "old dog"
    )
    assert translated("a.html") == capitalised(expected, " image", "one ", "two")


def test_in_markdown_only_the_text_changes():
    expected = (
        MARKDOWN.replace("the\nkey", "the key").replace("\n>   more", " MORE").replace("My page", '"MY PAGE"')
    )
    expected = expected.replace("[guide] and", "[GUIDE][guide] AND").replace("| name |", "| NAME |")
    phrases = (
        "A heading",
        "Press",
        "the key",
        " and ",
        "wait",
        " for ",
        "one ",
        "old dog",
        "see ",
        "use ",
        "more",
    )
    assert translated("a.md") == capitalised(expected, *phrases, "in html")


@pytest.mark.parametrize(
    ("name", "source", "expected"),
    [
        ("a.html", "<b>one</b> <a href=x>two</a>", "<a href=x>two</a> <b>one</b>"),
        ("a.md", "**one** [two](x)", "[two](x) **one**"),
    ],
)
def test_pairs_of_tags_may_change_places(name, source, expected):
    assert translated(name, source, lambda segment: " ".join(segment.split()[::-1])) == expected


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("x <g1\x02> y </g2\x02> z", "x **y** z"),
        ("x<g1\x02>(y)</g2\x02>z", "x<strong>(y)</strong>z"),
        ("1. <g1\x02>y</g2\x02> my_name", "1\\. **y** my\\_name"),
        ("<g1\x02>y</g2\x02> my_name * 2", "**y** my_name * 2"),
    ],
)
def test_markdown_is_escaped_only_where_it_would_parse_otherwise(answer, expected):
    def model(segment):
        opening, closing = re.findall("<.*?>", segment)
        return answer.replace("<g1\x02>", opening).replace("</g2\x02>", closing)

    assert translated("a.md", "a **b** c", model) == expected


def test_a_page_keeps_the_encoding_that_it_declares():
    document = read("a.html", b'<meta charset="iso-8859-1"><p>caf\xe9</p>', Options())
    assert document.texts == ["café"]
    assert written(document, ["Café €"]) == b'<meta charset="iso-8859-1"><p>Caf\xe9 &#8364;</p>'


def test_a_word_paragraph_is_one_segment_whose_formatting_follows_its_words():
    segments = read("a.docx", SAMPLES["a.docx"], Options()).texts
    assert {re.sub("<.*?>", "", one) for one in segments} == {"Press the key and\nwait", "a cell", "a header"}
    document = docx.Document(io.BytesIO(translated("a.docx")))
    [paragraph] = document.paragraphs
    assert paragraph.text == "PRESS THE KEY AND\tWAIT"
    assert [run.text for run in paragraph.runs if run.bold] == ["THE KEY"]
    assert [(link.text, link.fragment) for link in paragraph.hyperlinks] == [("WAIT", "top")]
    assert document.tables[0].cell(0, 0).text == "A CELL"
    assert document.sections[0].header.paragraphs[0].text == "A HEADER"


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.md", "> [!NOTE]\n> dog"),
        ("a.md", "::: warning\ndog\n:::"),
        ("a.md", "!!! note\n    dog"),
        ("a.md", "dog\n: dog"),
        ("a.md", "$$\nx = a \\\\ b\n$$\n\ndog $x_a$ dog"),
        ("a.md", "dog <script>var a_b = c[1]</script> dog <!-->"),
        ("a.md", '<div translate="no">\n\nbrand\n\n</div>\n\ndog'),
        ("a.md", "<div>\n<pre>\na\n\nb\n</pre>\n</div>\n\n> <p>dog</p>"),
        ("a.md", "---\n\nlayout: post\n---\ndog _posts dog"),
        ("a.html", "{% if n > m %}dog {{ a < b }} dog{% endif %}"),
        ("a.html", "<p><?php echo $a->name; ?> dog"),
        ("a.html", "<p translate=no>brand<div>dog</div>"),
        ("a.html", "<li translate=no><p>brand<li>dog"),
        ("a.html", '<textarea placeholder="dog">text</textarea>'),
        ("a.html", "<meta charset=undefined>dog"),
    ],
)
def test_only_the_dog_is_text(name, source):
    assert translated(name, source) == source.replace("dog", "DOG")


def test_the_value_of_a_word_field_stays():
    document = docx.Document()
    paragraph = document.add_paragraph("Dear ")
    signs = [f'<w:fldChar w:fldCharType="{kind}"/>' for kind in ("begin", "separate", "end")]
    for inner in (
        signs[0],
        "<w:instrText> MERGEFIELD Name</w:instrText>",
        signs[1],
        "<w:t>«Name»</w:t>",
        signs[2],
    ):
        paragraph._p.append(docx.oxml.parse_xml(f"<w:r {W}>{inner}</w:r>"))
    paragraph.add_run(", hello")
    document.save(content := io.BytesIO())
    assert (
        docx.Document(io.BytesIO(translated("a.docx", content.getvalue()))).paragraphs[0].text
        == "DEAR «Name», HELLO"
    )
