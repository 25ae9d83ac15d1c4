"""Parse XML safely, and rebuild an element's content from text and codes."""

import codecs
import re
from html import escape
from typing import Any, NamedTuple, Self

from lxml import etree

from hubmt.content import decoded, refuse_entities

from .document import DocumentError, as_saved
from .outline import Node
from .resource import Resource

NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
TAG = r"""<(?:[^<>"']++|"[^"]*+"|'[^']*+')*+>"""
NO_TAG = r"<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?.*?\?>|<![^>\[]*+(?:\[.*?\]\s*+)?>"
MARKUP = re.compile(rf"(?s){NO_TAG}|({TAG})")
DECLARED = re.compile(rb"""(?:\xef\xbb\xbf)?<\?xml[^>]*?encoding\s*=\s*["']([\w.-]+)""")
SPACE = "{http://www.w3.org/XML/1998/namespace}space"


def parse(content: bytes, part: str = "", encoding: str | None = None) -> Any:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, strip_cdata=False, encoding=encoding)
    try:
        root = etree.fromstring(content, parser)
    except etree.XMLSyntaxError as error:
        cause = " ".join(error.msg.split())
        raise DocumentError(
            f"is not well-formed XML{part}: {cause}. Correct it, or export it again."
        ) from error
    refuse_entities(root)
    return root


def serialise(root: Any) -> bytes:
    tree = root.getroottree()
    standalone = tree.docinfo.standalone or None
    return etree.tostring(tree, xml_declaration=True, encoding="UTF-8", standalone=standalone) + b"\n"


def name_of(element: Any) -> str:
    """Give its name without the namespace. A comment has none."""
    return etree.QName(element).localname if isinstance(element.tag, str) else ""


def sibling_name(element: Any, name: str) -> Any:
    return etree.QName(etree.QName(element).namespace, name)


def inherited(element: Any, attribute: str) -> str | None:
    return next(
        (one.get(attribute) for one in (element, *element.iterancestors()) if one.get(attribute)), None
    )


def append_text(parent: Any, text: str) -> None:
    holder, place = (parent[-1], "tail") if next(iter(parent), None) is not None else (parent, "text")
    setattr(holder, place, (getattr(holder, place) or "") + NOT_IN_XML.sub("", text))


def escaped(text: str) -> str:
    return escape(NOT_IN_XML.sub("", text), quote=False).replace("\r", "&#13;")


def with_attribute(tag: str, name: str, value: str) -> str:
    """Set an attribute in the text of a start tag."""
    others = re.sub(rf"""\s+{name}\s*=\s*("[^"]*"|'[^']*')""", "", tag)
    return re.sub(r"\s*/?>$", lambda end: f' {name}="{escape(value)}"{end[0]}', others)


def encoding_by_mark(content: bytes) -> str | None:
    return {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}.get(content[:2])


class Span(NamedTuple):
    """Where an element lies. The content of `<a/>` is at its end."""

    start: int
    content_start: int
    content_end: int
    end: int


class Xml(Resource):
    """lxml checks the file and gives its elements. It cannot say where they lie, so the tags are counted."""

    title: str  # Of the format.
    root_name: str

    def decode(self, content: bytes) -> str:
        declared = DECLARED.match(content)
        self.encoding = encoding_by_mark(content) or (declared[1].decode() if declared else "utf-8")
        return decoded(content, self.encoding, "Correct the encoding that its first line declares.")

    def encode(self, text: str) -> bytes:
        return as_saved(text, self.saved).encode(self.encoding, "xmlcharrefreplace")

    def parse_elements(self) -> Any:
        root = parse(self.text.encode(), encoding="utf-8")
        if name_of(root) != self.root_name:
            raise DocumentError(
                f"is XML, but not {self.title}: it opens with <{name_of(root)}>. "
                "Check the file, or convert it to XLIFF."
            )
        self.spans: dict[Any, Span] = {}
        elements = root.iter(etree.Element)
        opened: list[tuple[Any, tuple[int, int]]] = []
        for found in MARKUP.finditer(self.text):
            if not (tag := found[1]):
                continue
            if tag[1] == "/":
                element, start = opened.pop()
                self.spans[element] = Span(*start, *found.span())
            elif tag[-2] == "/":
                self.spans[next(elements)] = Span(found.start(), found.end(), found.end(), found.end())
            else:
                opened.append((next(elements), found.span()))
        self.top = root
        return root

    def extended(self, text: str, template: Self) -> Self:
        """A part may need a namespace that only the template declares, as `xliff:g` does."""
        for prefix, name in template.top.nsmap.items():
            if prefix and f"xmlns:{prefix}" not in text and re.search(rf"<(?:[^<>]*\s)?{prefix}:\w", text):
                start, end, tag = self.attribute_change(self.top, f"xmlns:{prefix}", name)
                text = text[:start] + tag + text[end:]
                return self.edited(self.text[:start] + tag + self.text[end:]).extended(text, template)
        return self.edited(text)

    def node_of(self, element: Any) -> Node:
        """Its value starts with the end of the start tag, so that `<a/>` can be given one."""
        span = self.spans[element]
        is_closed = span.content_end == span.end
        value = span.content_start - 1 - is_closed, span.end
        return Node(span.start, span.end, value, inside=None if is_closed else span.content_start)

    def content_of(self, element: Any) -> str:
        return self.text[self.spans[element].content_start : self.spans[element].content_end]

    def attribute_change(self, element: Any, name: str, value: str) -> tuple[int, int, str]:
        start, end, *_ = self.spans[element]
        return start, end, with_attribute(self.text[start:end], name, value)
