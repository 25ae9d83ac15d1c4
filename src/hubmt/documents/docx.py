"""Translate a Word document's paragraphs, tables, headers, footers, notes and descriptions of pictures."""

import io
import re
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from langcodes import Language, tag_is_valid

from hubmt.content import opened_zip

from .document import DocumentError, Job
from .docx_paragraph import is_container, translate_paragraph
from .prose import translate_string
from .xml import NOT_IN_XML, name_of, parse, serialise, sibling_name

TEXT_PARTS = re.compile(r"word/(document|header|footer|footnotes|endnotes)\d*\.xml")
LANGUAGE_PARTS = re.compile(r"word/(styles\w*|settings)\.xml|docProps/core\.xml")
KEPT_PARTS = re.compile(r"word/(comments|charts/chart\d*|diagrams/data\d*)\.xml")
DESCRIPTIONS = {
    "docPr": ("descr", "title"),
    "cNvPr": ("descr", "title"),
    "shape": ("alt", "title"),
    "textpath": ("string",),
    "hyperlink": ("tooltip",),
}


def convert(content: bytes, job: Job) -> bytes:
    with opened_zip(io.BytesIO(content), "a Word document", job.options.most_unpacked) as archive:
        if not (texts := parsed(archive, TEXT_PARTS)):
            raise DocumentError("is not a Word document. Save it again as .docx.")
        for root in parsed(archive, KEPT_PARTS).values():
            job.pass_over(
                "comments, charts and diagrams", len(root.xpath("//*[local-name() = 'p'][normalize-space()]"))
            )
        for root in texts.values():
            translate_part(root, job)
        has_changed = job.results and (
            job.tally.reused or any(job.results[one].text != one.text for one in job.segments)
        )
        return rewritten(archive, texts | parsed(archive, LANGUAGE_PARTS), job) if has_changed else content


def parsed(archive: ZipFile, names: re.Pattern[str]) -> dict[str, Any]:
    return {
        name: parse(archive.read(name), f" in {name}") for name in filter(names.fullmatch, archive.namelist())
    }


def translate_part(root: Any, job: Job) -> None:
    for element in root.iter(*(f"{{*}}{name}" for name in DESCRIPTIONS)):
        for name, text in element.items():
            if name.rpartition("}")[2] in DESCRIPTIONS[name_of(element)]:
                element.set(name, NOT_IN_XML.sub("", translate_string(text, job)))
    # Last first, so that a text box is done before the paragraph that holds it is rebuilt.
    holders = root.iter(sibling_name(root, "p"), sibling_name(root, "sdtContent"))
    for holder in reversed([holder for holder in holders if not is_container(holder)]):
        translate_paragraph(holder, job)


def rewritten(archive: ZipFile, parts: dict[str, Any], job: Job) -> bytes:
    if tag := job.options.language_tag:
        for root in parts.values():
            name_language(root, tag)
    with ZipFile(output := io.BytesIO(), "w", ZIP_DEFLATED) as copy:
        for member in archive.infolist():
            name = member.filename
            copy.writestr(member, serialise(parts[name]) if name in parts else archive.read(member))
    return output.getvalue()


def name_language(root: Any, tag: str) -> None:
    """Word chooses its spelling checker by a language with a region, such as de-DE."""
    if tag_is_valid(tag) and not Language.get(tag).territory:
        tag = "-".join(filter(None, (tag, Language.get(tag).maximize().territory)))
    for element in root.iter("{*}lang", "{*}themeFontLang"):
        element.set(sibling_name(element, "val"), tag)
    for element in root.iter("{http://purl.org/dc/elements/1.1/}language"):
        element.text = tag
