"""Translate a Word document's paragraphs, tables, headers, footers and notes."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from copy import deepcopy
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from lxml import etree

from hubmt.content import opened_zip

from .document import DocumentError, Job
from .inline import Code, Part, translate_prose
from .xml import NOT_IN_XML, SPACE, name_of, parse, serialise, sibling_name

TEXT_PARTS = re.compile(r"word/(document|header|footer|footnotes|endnotes)\d*\.xml")
CODE_STYLE = re.compile(r"(?i)(?:^|html|source|inline)code|verbatim|preformatted|sourcetext")
CONTAINERS = ("hyperlink", "ins", "moveTo", "smartTag", "customXml")
PROPERTIES = ("pPr", "rPr", "smartTagPr", "customXmlPr")
FORGOTTEN = (*PROPERTIES, "proofErr", "lastRenderedPageBreak", "softHyphen")  # These go with the old words.
WORDED_FIELD = re.compile(r"\s*(?:HYPERLINK|TOC|REF)\b")  # Any other field shows a value.
KINDS: dict[str, Any] = {
    "br": "break",
    "cr": "break",
    "tab": "break",
    "drawing": "word",
    "sym": "word",
    "oMath": "word",
}


def convert(content: bytes, job: Job) -> bytes:
    output, changed = io.BytesIO(), False
    try:
        with (
            opened_zip(io.BytesIO(content), "a Word document", job.options.most_unpacked) as archive,
            ZipFile(output, "w", ZIP_DEFLATED) as copy,
        ):
            if not any(map(TEXT_PARTS.fullmatch, archive.namelist())):
                raise ValueError
            for member in archive.infolist():
                data = archive.read(member)
                if TEXT_PARTS.fullmatch(member.filename):
                    root = parse(data, f" in {member.filename}")
                    # Last first, so that a text box is done before the paragraph that holds it is rebuilt.
                    holders = reversed(
                        list(root.iter(sibling_name(root, "p"), sibling_name(root, "sdtContent")))
                    )
                    if sum(translate_paragraph(one, job) for one in holders):
                        data, changed = serialise(root), True
                copy.writestr(member, data)
    except DocumentError:
        raise
    except ValueError as error:
        raise DocumentError("is not a Word document. Save it again as .docx.") from error
    return output.getvalue() if changed else content


def value_at(element: Any, path: str, attribute: str = "val") -> str:
    found = element.find(path) if name_of(element) else None
    return "" if found is None else found.get(sibling_name(found, attribute), "")


def look_of(run: Any) -> bytes:
    """Runs that differ only in their language or their proofing look alike."""
    own = (one for one in run.iterfind("{*}rPr/*") if name_of(one) not in ("lang", "noProof"))
    return b"".join(map(etree.tostring, own))


def translate_paragraph(paragraph: Any, job: Job) -> bool:
    if CODE_STYLE.search(value_at(paragraph, "{*}pPr/{*}pStyle")):
        return False
    runs = [run for run in paragraph.iterfind("{*}r") if run.find("{*}t") is not None]
    sizes = Counter[bytes]()
    for run in runs:
        sizes[look_of(run)] += len(run.findtext("{*}t"))
    usual = max(runs, key=lambda run: (not look_of(run), sizes[look_of(run)]), default=None)
    if (parts := translate_prose(list(parts_of(paragraph, usual)), job, keep_space=True)) is None:
        return False
    paragraph[:] = paragraph.findall("{*}pPr")
    parents, models = [paragraph], [usual]
    for part in parts:
        if isinstance(part, str):
            text = etree.SubElement(new_run(parents[-1], models[-1]), sibling_name(paragraph, "t"))
            text.text = NOT_IN_XML.sub("", part)
            text.set(SPACE, "preserve")
        elif part.kind == "close":
            (models if name_of(part.value) == "r" else parents).pop()
        elif part.kind == "open" and name_of(part.value) == "r":
            models.append(part.value)
        elif part.kind == "open":
            parents.append(etree.SubElement(parents[-1], part.value.tag, part.value.attrib))
            parents[-1].extend(child for child in list(part.value) if name_of(child) in PROPERTIES)
        else:
            (parents[-1] if part.name is None else new_run(parents[-1], part.name)).append(part.value)
    return True


def parts_of(holder: Any, usual: Any) -> Iterator[Part]:
    """Neighbouring runs that look alike are one pair of codes. Those that look as `usual` does need none."""
    opened, plain, field = None, b"" if usual is None else look_of(usual), ""
    for child in (child for child in holder if name_of(child) not in FORGOTTEN):
        ends_field = value_at(child, "{*}fldChar", "fldCharType") == "end"
        field = "" if ends_field else field + (child.findtext("{*}instrText") or "")
        is_run = name_of(child) == "r" and not CODE_STYLE.search(value_at(child, "{*}rPr/{*}rStyle"))
        if field and not WORDED_FIELD.match(field) and is_run and child.find("{*}t") is not None:
            yield Code("mark", child)
            continue
        look = look_of(child) if is_run and child.find("{*}t") is not None else plain
        if opened is not None and look != look_of(opened):
            yield Code("close", opened, opened)
            opened = None
        if opened is None and look != plain:
            yield Code("open", opened := child, child)
        if is_run:
            for inner in (inner for inner in child if name_of(inner) not in FORGOTTEN):
                text = {"t": inner.text or "", "noBreakHyphen": "\u2011"}.get(name_of(inner))
                yield Code(KINDS.get(name_of(inner), "mark"), inner, child) if text is None else text
        elif name_of(child) in CONTAINERS or WORDED_FIELD.match(value_at(child, ".", "instr")):
            yield from (Code("open", child, child), *parts_of(child, usual), Code("close", child, child))
        else:
            yield Code("word" if name_of(child) in ("r", "fldSimple", "oMath", "sdt") else "mark", child)
    if opened is not None:
        yield Code("close", opened, opened)


def new_run(parent: Any, model: Any) -> Any:
    run = etree.SubElement(parent, sibling_name(parent, "r"))
    run.extend([] if model is None else map(deepcopy, model.iterfind("{*}rPr")))
    return run
