"""Apple's `.strings` files, in UTF-8 or UTF-16."""

import re

from hubmt.content import decoded
from hubmt.text.codes import Parts
from hubmt.text.segment import as_text

from .document import DocumentError, line_at
from .message_syntax import printf_flags
from .monolingual import Monolingual
from .outline import Node
from .xml import encoding_by_mark

COMMENT = r"/\*(?s:.*?)\*/|//.*+"
GAP = rf"(?:\s++|{COMMENT})*+"
STRING = r'"(?:[^"\\]++|\\(?s:.))*+"|[\w$/:.-]++'
# The comment on the line above a key is about that key, and is copied with it.
ENTRY = re.compile(
    rf"(?:\s++|/\* hubmt: .*?\*/|(?>{COMMENT})(?!\n[ \t]*+\"))*+"
    rf"(?P<entry>{GAP}(?P<key>{STRING}){GAP}(?:={GAP}(?P<value>{STRING}){GAP})?;)"
)
ESCAPE = re.compile(r"(?s)((?:\\[uU][\da-fA-F]{4})++)|\\([0-7]{1,3})|\\(.)")
LETTERS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
SPELLINGS = str.maketrans(
    {sign: f"\\{letter}" for letter, sign in (LETTERS | {'"': '"', "\\": "\\"}).items()}
)


class File(Monolingual):
    comment = "/* {} */"

    def decode(self, content: bytes) -> str:
        if encoding := encoding_by_mark(content):
            self.encoding = encoding
            return decoded(content, encoding)
        return super().decode(content)

    def parse(self) -> Node:
        text, end = self.text, 0
        root = Node(0, len(text), inside=len(text.rstrip()))
        while found := ENTRY.match(text, end):
            end = found.end()
            parts = (unquoted(found["value"]),) if found["value"] else None
            node = Node(*found.span("entry"), found.span("value"), parts, flags=printf_flags(parts or ()))
            root.override(unquoted(found["key"]), node)
        if (end := re.compile(GAP).match(text, end).end()) < len(text):  # type: ignore[union-attr]
            raise DocumentError(
                f'has a broken entry at line {line_at(text, end):,}. Write each as "key" = "value";'
            )
        return root

    def spell(self, parts: Parts, node: Node) -> str:
        return f'"{as_text(parts).translate(SPELLINGS)}"'


def unquoted(string: str) -> str:
    def read(found: re.Match[str]) -> str:
        if found[1]:
            return bytes.fromhex(re.sub(r"\\.", "", found[1])).decode("utf-16-be", "replace")
        return chr(int(found[2], 8)) if found[2] else LETTERS.get(found[3], found[3])

    return ESCAPE.sub(read, string[1:-1]) if string[0] == '"' else string
