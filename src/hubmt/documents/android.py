"""Android's string resources: strings, plurals and arrays."""

import re
from collections.abc import Iterator
from html import unescape
from typing import Any

from hubmt.text.codes import Parts, merged
from hubmt.text.segment import Code, Kind, Part

from .document import DocumentError
from .message_syntax import printf_flags
from .monolingual import Monolingual
from .outline import Node
from .plurals import CATEGORIES
from .xml import NOT_IN_XML, TAG, Xml, escaped

PIECE = re.compile(
    r"(?s)<!--.*?-->|<!\[CDATA\[(?P<cdata>.*?)\]\]>|(?P<kept><(?P<g>\w+:g)\b[^>]*+(?<!/)>.*?</(?P=g)\s*+>)"
    rf"|(?P<tag>{TAG})|(?P<text>[^<]++)"
)
SYNTAX = re.compile(r'(?s)((?:\\u[\da-fA-F]{4})++)|\\(.)|"|[ \t\n\r]{2,}+|[\t\n\r]')
# aapt would drop a space at an end or after another, and take `@` or `?` at the start for a reference.
NEEDS_ESCAPE = re.compile(r"""[\\'"\n\t]|\A[@?]|\A | \Z|(?<= ) """)
ESCAPES = {"\n": r"\n", "\t": r"\t", " ": r"\u0020"}
IGNORE = "{http://schemas.android.com/tools}ignore"
LOCALE = re.compile(r'\stools:locale="([^"]*)"')
SETTINGS = re.compile(r"(?i)values?$")  # The array of what a list of preferences stores.


class File(Xml, Monolingual):
    title, root_name = "Android's resources", "resources"
    comment, is_partial, shares_keys = "<!-- {} -->", True, True

    def parse(self) -> Node:
        top = self.parse_elements()
        root = self.node_of(top)
        self.language_spans = [one.span(1) for one in LOCALE.finditer(self.text, *self.spans[top][:2])]
        for element in top.iterchildren("*"):
            name, kind = element.get("name", ""), element.get("type") or element.tag
            name += f"@{product}" if (product := element.get("product", "default")) != "default" else ""
            is_array = kind in ("string-array", "array")
            is_fixed = "false" in (top.get("translatable"), element.get("translatable"))
            is_fixed |= "MissingTranslation" in element.get(IGNORE, "") or (
                is_array and bool(SETTINGS.search(name))
            )
            skipped = "not translatable" if is_fixed or kind == "array" else ""
            if kind == "string":
                root.add(name, self.message(element, skipped))
                continue
            parent = root.add(f"{'array' if is_array else kind}/{name}", self.node_of(element))
            parent.is_list = is_array
            for at, item in enumerate(element.iterchildren("item") if is_array or kind == "plurals" else ()):
                node = parent.add(str(at) if is_array else item.get("quantity"), self.message(item, skipped))
                node.plural = "" if is_array else item.get("quantity")
                if not is_array and node.plural not in CATEGORIES:
                    raise DocumentError(f"has no known quantity at line {item.sourceline:,}. Correct it.")
        return root

    def message(self, element: Any, skipped: str) -> Node:
        node, content = self.node_of(element), self.content_of(element).strip(" \t\n")
        if not re.fullmatch(r"[@?][\w.:*+]+(?:/[\w.]+)?", content):
            node.parts, node.skipped = merged(parts_of(content)), skipped
            node.flags = () if element.get("formatted") == "false" else printf_flags(node.parts)
        return node

    def spell(self, parts: Parts, node: Node) -> str:
        old, content = self.text[slice(*node.value)], ""
        for at, part in enumerate(parts):
            if isinstance(part, Code):
                content += part.original
                continue
            before, after = "." * bool(at), "." * (at + 1 < len(parts))
            text = NEEDS_ESCAPE.sub(lambda one: ESCAPES.get(one[0], f"\\{one[0]}"), before + part + after)
            text = text.removeprefix(before).removesuffix(after)
            text = NOT_IN_XML.sub(lambda one: f"\\u{ord(one[0]):04x}", text)
            content += f"<![CDATA[{text}]]>" if "<![CDATA[" in old and "]]>" not in text else escaped(text)
        return f">{content}</{self.text[node.start + 1 : node.value[0]].split()[0]}>"


def parts_of(content: str) -> Iterator[Part]:
    """Read the content as aapt does. Outside of quotation marks, a run of white space is one space."""
    is_quoted = False

    def read(found: re.Match[str]) -> str:
        nonlocal is_quoted
        if found[1]:
            return bytes.fromhex(found[1].replace("\\u", "")).decode("utf-16-be", "replace")
        if found[2]:
            return {"n": "\n", "t": "\t"}.get(found[2], found[2])
        is_quoted ^= found[0] == '"'
        return "" if found[0] == '"' else found[0] if is_quoted else " "

    for piece in PIECE.finditer(content):
        if piece["kept"]:
            yield Code(Kind.PLACEHOLDER, piece[0])
        elif tag := piece["tag"]:
            yield Code(
                Kind.CLOSING if tag[1] == "/" else Kind.MARKER if tag[-2] == "/" else Kind.OPENING, tag
            )
        else:
            yield SYNTAX.sub(read, piece["cdata"] or unescape(piece["text"] or ""))
