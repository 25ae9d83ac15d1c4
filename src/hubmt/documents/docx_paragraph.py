"""Translate one paragraph of a Word document. Its runs are made anew, around the translation's words."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from copy import deepcopy
from itertools import groupby
from typing import Any

from lxml import etree

from hubmt.text.segment import Code, Kind, Part

from .document import Job
from .prose import translate_prose
from .xml import SPACE, append_text, name_of, sibling_name

CODE_STYLE = re.compile(
    r"(?i)(?:html|source|inline|program)?code(?:block|listing|sample|snippet|example|text|inline)?(?:char)?\d*"
    r"|verbatim.*|.*preformatted.*|sourcetext|macrotext"
)
CONTAINERS = ("hyperlink", "ins", "moveTo", "smartTag", "customXml", "dir", "bdo")
VALUE_CONTROLS = {"showingPlcHdr", "dataBinding", "date", "dropDownList", "comboBox", "checkbox", "citation"}
PROPERTIES = ("pPr", "rPr", "smartTagPr", "customXmlPr", "sdtPr", "sdtEndPr")
FORGOTTEN = (*PROPERTIES, "proofErr", "lastRenderedPageBreak", "softHyphen")  # These go with the old words.
UNSEEN = ("lang", "noProof", "spacing", "kern")  # Runs that differ only in these look alike.
WORDED_FIELD = re.compile(r"(?i)\s*(?:HYPERLINK|TOC|REF)\b")  # Any other field shows a value.
KINDS = dict.fromkeys(("br", "cr", "tab", "ptab"), Kind.BREAK) | dict.fromkeys(
    ("drawing", "sym", "oMath", "fldSimple", "sdt", "t"), Kind.PLACEHOLDER
)
Elements = dict[Code, list[Any]]  # What each code stands for.


def translate_paragraph(paragraph: Any, job: Job) -> None:
    if CODE_STYLE.fullmatch(value_at(paragraph, "{*}pPr/{*}pStyle")):
        job.pass_over("code")
        return
    runs = [run for run in paragraph.iterfind("{*}r") if text_of(run)]
    sizes = Counter(look for run in runs for look in [look_of(run)] * len(text_of(run)))
    usual = max(runs, key=lambda run: (not look_of(run), sizes[look_of(run)]), default=None)
    elements: Elements = {}
    if parts := translate_prose(parts_of(paragraph, look_of(usual), elements), job):
        rebuild(paragraph, parts, usual, elements)
    kept = (item for code, item in elements.items() if code.kind not in (Kind.OPENING, Kind.CLOSING))
    texts = (
        "".join(one.findtext(path, "") for one in item for path in ("{*}t", "{*}r/{*}t")) for item in kept
    )
    job.pass_over("values of fields, code and moved text", sum(any(map(str.isalpha, text)) for text in texts))


def parts_of(holder: Any, usual_look: bytes, elements: Elements) -> Iterator[Part]:
    """Neighbouring runs that look alike are one pair of codes. Those with the usual look need none."""

    def code(kind: Kind, item: list[Any]) -> Code:
        elements[new := Code(kind, f"<{name_of(item[0])} {len(elements)}>")] = item
        return new

    def pair(item: list[Any], inside: Iterable[Part]) -> list[Part]:
        return [code(Kind.OPENING, item), *inside, code(Kind.CLOSING, item)]

    for look, group in groupby(items_of(holder), lambda item: look_of(item[0]) if text_of(item[0]) else None):
        items = list(group)
        if look is None:
            for item in items:
                if is_container(item[0]):
                    yield from pair(item, parts_of(item[0], usual_look, elements))
                else:
                    yield code(kind_of(item), item)
        elif look == usual_look:
            yield from (text_of(run) for [run] in items)
        else:
            yield from pair(items[0], (text_of(run) for [run] in items))


def items_of(holder: Any) -> Iterator[list[Any]]:
    """Give each child alone, except that a field's instruction, and any value that it shows, are one item."""
    children = (piece for child in holder if name_of(child) not in FORGOTTEN for piece in divided(child))
    for child in children:
        item, depth = [child], int(field_sign(child) == "begin")
        while depth and (inner := next(children, None)) is not None:
            item.append(inner)
            depth += {"begin": 1, "end": -1}.get(field_sign(inner), 0)
            if depth == 1 and field_sign(inner) == "separate" and WORDED_FIELD.match(instruction(item)):
                break
        yield item


def divided(child: Any) -> list[Any]:
    """One run may hold a text, a tab and a whole field. Give a run for each."""
    contents = [inner for inner in child if name_of(inner) not in FORGOTTEN]
    is_whole = name_of(child) != "r" or len(contents) == 1
    return [child] if is_whole else [new_run(child, child, deepcopy(inner)) for inner in contents]


def kind_of(item: list[Any]) -> Kind:
    first, last = field_sign(item[0]), field_sign(item[-1])
    if first == "end":
        return Kind.CLOSING
    if first == "begin":  # An entry for the index shows nothing.
        shown = Kind.MARKER if re.match(r"\s*(?:XE|TC)\b", instruction(item)) else Kind.PLACEHOLDER
        return {"separate": Kind.OPENING, "end": shown}.get(last, Kind.MARKER)
    content = item[0].iterchildren() if name_of(item[0]) == "r" else item
    return next((KINDS[name_of(one)] for one in content if name_of(one) in KINDS), Kind.MARKER)


def rebuild(paragraph: Any, parts: Iterable[Part], usual: Any, elements: Elements) -> None:
    paragraph[:] = paragraph.findall("{*}pPr")
    parents, models = [paragraph], [usual]
    for part in parts:
        if isinstance(part, str):
            append_text(
                text := paragraph.makeelement(sibling_name(paragraph, "t"), {SPACE: "preserve"}), part
            )
            parents[-1].append(new_run(paragraph, models[-1], text))
        elif not text_of(first := elements[part][0]) and not is_container(first):
            parents[-1].extend(elements[part])
        elif part.kind is Kind.CLOSING:
            (models if text_of(first) else parents).pop()
        elif text_of(first):
            models.append(first)
        else:
            parents.append(etree.SubElement(parents[-1], first.tag, first.attrib))
            parents[-1].extend(child for child in list(first) if name_of(child) in PROPERTIES)


def new_run(neighbour: Any, model: Any, content: Any) -> Any:
    run = neighbour.makeelement(sibling_name(neighbour, "r"), nsmap=neighbour.nsmap)
    run.extend([*map(deepcopy, () if model is None else model.iterfind("{*}rPr")), content])
    return run


def text_of(run: Any) -> str:
    """Give nothing for code, or for any other element than a run of text."""
    if name_of(run) != "r" or CODE_STYLE.fullmatch(value_at(run, "{*}rPr/{*}rStyle")):
        return ""
    return "\u2011" if run.find("{*}noBreakHyphen") is not None else run.findtext("{*}t", "")


def look_of(run: Any) -> bytes:
    settings = [] if run is None else run.iterfind("{*}rPr/*")
    return b"".join(etree.tostring(one, with_tail=False) for one in settings if name_of(one) not in UNSEEN)


def is_container(element: Any) -> bool:
    """A content control is one, unless it shows a value or asks for one."""
    if name_of(element) in ("sdt", "sdtContent"):
        control = element if name_of(element) == "sdt" else element.getparent()
        return not {name_of(setting) for setting in control.iterfind("{*}sdtPr/*")} & VALUE_CONTROLS
    return name_of(element) in CONTAINERS or bool(WORDED_FIELD.match(value_at(element, ".", "instr")))


def instruction(field: list[Any]) -> str:
    """Give its start, which names the field."""
    return "".join(run.findtext("{*}instrText") or "" for run in field[:20])


def field_sign(run: Any) -> str:
    return value_at(run, "{*}fldChar", "fldCharType")


def value_at(element: Any, path: str, attribute: str = "val") -> str:
    found = element.find(path) if name_of(element) else None
    return "" if found is None else found.get(sibling_name(found, attribute), "")
