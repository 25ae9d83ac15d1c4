"""The text of a TMX segment, with what its inline codes stand for."""

import html
import re
from itertools import count
from typing import Any

from lxml import etree

PAIRED = {"bpt", "ept", "it"}  # They open or close the original document's formatting.
STANDALONE = {"ph", "ut", "x", "br"}
BREAK_TYPE = re.compile(r"(x-)?(lb|pb|cb|br|tab|line-?break|newline)", re.I)
BREAK = re.compile(
    r"\s+$|(\\[nrt])+$|\{?\\(line|par|tab)\b|</?(w:|text:)?(br|hr|p|div|li|t[dhr]|h\d|tab|line-break)\b", re.I
)
FORMATTING = re.compile(r"</?(a|b|i|u|s|em|strong|span|font|su[bp]|code)(\s|>)|\{\\|\\[a-z]|\}$", re.I)
UNKNOWN = "\0"  # Stands for a code that does not say what it shows. No XML holds it.
OPENERS = "([\"'“„‘«‹「（"


def segment_text(segment: Any) -> str:
    """A break is a line feed. An unknown code is {1} where a word would stand, and a break before a word."""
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
            parts.append(shown(child, kind) if kind in PAIRED | STANDALONE else marked_text(child))
        parts.append(child.tail or "")
    return "".join(parts)


def shown(element: Any, kind: str) -> str:
    code = element.text or ""
    if re.fullmatch(r"&#?\w+;", code):
        code = html.unescape(code)
    if kind == "br" or BREAK_TYPE.fullmatch(element.get("type", "")) or BREAK.match(code):
        return "\n"
    if kind in PAIRED or FORMATTING.match(code):
        return ""
    return UNKNOWN if not code or len(element) or re.match(r"<[^<>\s]*\s", code) else code
