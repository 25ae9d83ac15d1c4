"""Word documents: what is one segment, and what stays."""

import io
import zipfile

import docx
import pytest
from document_samples import SAMPLES, W, counted, shown, translated
from docx.oxml import parse_xml

from hubmt.documents import Options, read

BEGIN, SEPARATE, END = (f'<w:fldChar w:fldCharType="{kind}"/>' for kind in ("begin", "separate", "end"))


def word_file(paragraph):
    document = docx.Document()
    document.element.body.insert(0, parse_xml(f"<w:p {W}>{paragraph}</w:p>"))
    document.save(content := io.BytesIO())
    return content.getvalue()


def run(content, look=""):
    content = content if "<" in content else f'<w:t xml:space="preserve">{content}</w:t>'
    return f"<w:r><w:rPr>{look}</w:rPr>{content}</w:r>"


def opened(content):
    return docx.Document(io.BytesIO(content))


def test_formatting_follows_its_words():
    assert sorted(shown("a.docx")) == ["Press (the key) and/(wait)", "a cell", "a header"]
    document = opened(translated("a.docx"))
    [paragraph] = document.paragraphs
    assert paragraph.text == "PRESS THE KEY AND\tWAIT"
    assert [run.text for run in paragraph.runs if run.bold] == ["THE KEY"]
    assert [(link.text, link.fragment) for link in paragraph.hyperlinks] == [("WAIT", "top")]
    assert document.tables[0].cell(0, 0).text == "A CELL"
    assert document.sections[0].header.paragraphs[0].text == "A HEADER"


@pytest.mark.parametrize(
    ("paragraph", "segment", "text"),
    [
        (run("chil") + run("dren", '<w:spacing w:val="-1"/><w:noProof/>'), "children", "CHILDREN"),
        (run("chil") + '<w:bookmarkStart w:id="0" w:name="a"/>' + run("dren"), "chil|dren", "CHILDREN"),
        (
            run(f"<w:t>page </w:t>{BEGIN}<w:instrText>PAGE</w:instrText>{END}<w:t>of</w:t>"),
            "page *of",
            "PAGE OF",
        ),
        (
            "".join(
                map(run, ["Dear ", BEGIN, "<w:instrText>MERGEFIELD a</w:instrText>", SEPARATE, "«a»", END])
            ),
            "Dear *",
            "DEAR «a»",
        ),
        (
            run("see ") + run(f"{BEGIN}<w:instrText>HYPERLINK a</w:instrText>{SEPARATE}<w:t>this</w:t>{END}"),
            "see (this)",
            "SEE THIS",
        ),
        (
            run("see ") + f"<w:hyperlink>{run('www.big-')}{run('cat.org', '<w:b/>')}</w:hyperlink>",
            "see *",
            "SEE www.big-cat.org",
        ),
        (run("use ") + run("make", '<w:rStyle w:val="VerbatimChar"/>'), "use *", "USE make"),
        ('<w:pPr><w:pStyle w:val="CodeofConduct"/></w:pPr>' + run("be kind"), "be kind", "BE KIND"),
    ],
)
def test_a_paragraph_is_one_segment_whatever_its_runs_are(paragraph, segment, text):
    assert shown("a.docx", content := word_file(paragraph)) == [segment]
    assert opened(translated("a.docx", content)).paragraphs[0].text == text


@pytest.mark.parametrize(
    ("setting", "segments"),
    [("<w:text/>", ["the ((red)) dog"]), ("<w:showingPlcHdr/>", ["red", "the * dog"])],
)
def test_a_content_control_is_part_of_its_sentence_unless_it_asks_for_a_value(setting, segments):
    control = f"<w:sdt><w:sdtPr>{setting}</w:sdtPr><w:sdtContent>{run('red')}</w:sdtContent></w:sdt>"
    content = word_file(run("the ") + control + run(" dog"))
    assert shown("a.docx", content) == segments
    [control] = opened(translated("a.docx", content)).element.xpath("//w:sdt")
    assert (len(control[0]), control[1].findtext(".//{*}t")) == (1, "RED")


def test_a_fields_words_are_counted_and_a_links_tip_is_translated():
    field = "".join(map(run, [BEGIN, "<w:instrText>FORMTEXT</w:instrText>", SEPARATE, "a cat", END]))
    link = f'<w:hyperlink w:tooltip="a tip">{run("dog")}</w:hyperlink>'
    output, tally = counted("a.docx", word_file(field + link))
    assert opened(output).element.xpath("//@w:tooltip") == ["A TIP"]
    assert tally.passed_over == {"values of fields, code and moved text": 1}


def test_code_and_comments_stay_and_are_counted():
    document = opened(word_file('<w:pPr><w:pStyle w:val="SourceCode"/></w:pPr>' + run("make all")))
    document.add_comment(document.add_paragraph("a dog").runs, "a remark")
    document.save(content := io.BytesIO())
    output, tally = counted("a.docx", content.getvalue())
    assert [paragraph.text for paragraph in opened(output).paragraphs] == ["make all", "A DOG"]
    assert tally.passed_over == {"code": 1, "comments, charts and diagrams": 1}


def test_a_pictures_description_is_translated_and_the_file_names_its_new_language():
    picture = '<w:drawing><docPr xmlns="urn:a" name="cat.png" descr="a dog" title="a cat"/></w:drawing>'
    output = translated("a.docx", word_file(run("dog", '<w:lang w:val="en-GB"/>') + run(picture)))
    document = opened(output)
    assert dict(document.element.find(".//{*}docPr").attrib) == {
        "name": "cat.png",
        "descr": "A DOG",
        "title": "A CAT",
    }
    for root in (document.element, document.styles.element):
        assert set(root.xpath("//w:lang/@w:val")) == {"de-DE"}


def test_reading_packs_nothing_and_leaves_the_pictures_packed(monkeypatch):
    names, real = [], zipfile.ZipFile.open
    monkeypatch.setattr(
        zipfile.ZipFile,
        "open",
        lambda self, name, *more, **keys: names.append(name) or real(self, name, *more, **keys),
    )
    assert read("a.docx", SAMPLES["a.docx"], Options("en", "de")).segments
    assert names and all(isinstance(name, str) and name.endswith(".xml") for name in names)
