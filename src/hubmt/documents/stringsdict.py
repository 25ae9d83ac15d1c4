"""Apple's `.stringsdict` files: a property list of messages, with the plural forms of their variables."""

from typing import Any

from hubmt.text.codes import Parts
from hubmt.text.segment import as_text

from .document import DocumentError
from .message_syntax import printf_flags
from .monolingual import Monolingual
from .outline import Node
from .plurals import CATEGORIES
from .xml import Xml, escaped

SETTINGS = ("NSStringFormatSpecTypeKey", "NSStringFormatValueTypeKey")


class File(Xml, Monolingual):
    title, root_name, comment = "a property list", "plist", "<!-- {} -->"

    def parse(self) -> Node:
        if (top := self.parse_elements().find("dict")) is None:
            raise DocumentError("has no <dict> of messages. Check the file.")
        return self.outline_of(top)

    def outline_of(self, element: Any) -> Node:
        node, members = self.node_of(element), element.iterchildren("*")
        for key in members if element.tag == "dict" else ():
            if key.tag != "key" or (value := next(members, key)).tag == "key":
                raise DocumentError(f"has a key or a value alone at line {key.sourceline:,}. Correct it.")
            child = node.override(key.text or "", self.outline_of(value))
            child.start = self.spans[key].start
            if value.tag == "string" and key.text not in SETTINGS:
                child.parts = ("".join(value.itertext()),)
                child.plural, child.flags = key.text * (key.text in CATEGORIES), printf_flags(child.parts)
        return node

    def spell(self, parts: Parts, node: Node) -> str:
        return f">{escaped(as_text(parts))}</string>"
