"""Read translation memories in TMX, which declares its own encoding."""

import html
import re
from collections.abc import Iterator
from itertools import count
from typing import Any

from lxml import etree

from hubmt.content import refuse_entities
from hubmt.corpus.formats.archives import File
from hubmt.corpus.formats.columns import FLAGS, as_text, listed
from hubmt.corpus.formats.labels import best_matches
from hubmt.corpus.options import MissingLanguageError, ReadOptions
from hubmt.corpus.store import Row
from hubmt.files import reading
from hubmt.messages import HubmtError

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
# A segment may hold inline codes, which stand for the original document's formatting and placeholders.
PAIRED = {"bpt", "ept", "it"}  # They open or close a stretch of formatting.
STANDALONE = {"ph", "ut", "x", "br"}
BREAK_TYPE = re.compile(r"(x-)?(lb|pb|cb|br|tab|line-?break|newline)", re.I)
BREAK = re.compile(
    r"\s+$|(\\[nrt])+$|\{?\\(line|par|tab)\b|</?(w:|text:)?(br|hr|p|div|li|t[dhr]|h\d|tab|line-break)\b", re.I
)
FORMATTING = re.compile(r"</?(a|b|i|u|s|em|strong|span|font|su[bp]|code)(\s|>)|\{\\|\\[a-z]|\}$", re.I)
UNKNOWN = "\0"  # Stands for a code that does not say what it shows. No XML holds it.
OPENERS = "([\"'“„‘«‹「（"


def read_tmx(file: File, options: ReadOptions, notes: list[str]) -> Iterator[Row]:
    seen: dict[str, None] = {}
    has_pair = False
    for unit in translation_units(file):
        variants = unit.findall("{*}tuv")
        languages = [variant.get(XML_LANG) or variant.get("lang") or "" for variant in variants]
        pair: list[str] = []
        used: list[int] = []
        for code, column, flag in zip(options.languages, options.columns, FLAGS, strict=True):
            matches = (best_matches(languages, one, options.languages) for one in (column or code).split(","))
            found = next(filter(None, matches), [])
            if len(found) > 1 or (found and found == used):
                raise HubmtError(
                    f"{file.name}, line {unit.sourceline:,}: it is not clear which of {listed(languages)} is "
                    f"the {code} side. Name its full code with {flag}, and keep one variant of that."
                )
            segment, used = variants[found[0]].find("{*}seg") if found else None, found
            pair.append("" if segment is None else as_text(segment_text(segment), file.name, unit.sourceline))
        if not (has_pair := has_pair or all(pair)):
            seen |= dict.fromkeys(languages)
        if any(pair):
            yield unit.sourceline, pair[0], pair[1]
    if seen and not has_pair:
        wanted = (column or code for column, code in zip(options.columns, options.languages, strict=True))
        advice = " A column flag may list its code after a comma." if any(options.columns) else ""
        raise MissingLanguageError(
            f"{file.name} has no unit in both {' and '.join(wanted)}. It has {listed(list(seen))}.{advice}"
        )


def translation_units(file: File) -> Iterator[Any]:
    with file.open() as stream, reading(file.name):
        events = etree.iterparse(stream, ("start", "end"), tag=("{*}tmx", "{*}tu"), resolve_entities=False)
        try:
            for event, element in events:
                refuse_entities(element)
                if event == "end" and element.getparent() is not None:
                    yield element
                    element.clear()
                    while element.getprevious() is not None:
                        del element.getparent()[0]
        except etree.XMLSyntaxError as error:
            raise HubmtError(
                f"{file.name} is not well-formed XML: {' '.join(error.msg.split())}. Export it again."
            ) from error


def segment_text(segment: Any) -> str:
    """Return the text. An unknown code is {1} where a word would stand, and a line feed before a word."""
    if not len(segment):  # The usual case.
        return segment.text or ""
    text, numbers = marked_text(segment), count(1)

    def replacement(code: re.Match[str]) -> str:
        before, after = text[code.start() - 1 : code.start()].strip(), text[code.end() : code.end() + 1]
        if before in OPENERS:
            return "" if after.isalnum() else f"{{{next(numbers)}}}"
        return "\n" if after.isalnum() else ""

    return re.sub(f"{UNKNOWN}+", replacement, text)


def marked_text(element: Any) -> str:
    parts = [element.text or ""]
    for child in element:
        if isinstance(child.tag, str):  # A comment's is not.
            kind = etree.QName(child).localname
            parts.append(code_text(child, kind) if kind in PAIRED | STANDALONE else marked_text(child))
        parts.append(child.tail or "")
    return "".join(parts)


def code_text(element: Any, kind: str) -> str:
    code = element.text or ""
    if re.fullmatch(r"&#?\w+;", code):
        code = html.unescape(code)
    if kind == "br" or BREAK_TYPE.fullmatch(element.get("type", "")) or BREAK.match(code):
        return "\n"
    if kind in PAIRED or FORMATTING.match(code):
        return ""
    return UNKNOWN if not code or len(element) or re.match(r"<[^<>\s]*\s", code) else code
