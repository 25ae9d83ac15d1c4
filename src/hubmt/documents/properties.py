"""Java's `.properties` files."""

import re

import javaproperties

from hubmt.content import ContentError
from hubmt.text.codes import Parts
from hubmt.text.segment import as_text

from .document import DocumentError, line_at
from .monolingual import Monolingual
from .outline import Node

KEY = re.compile(r"(?s)[ \t\f]*+((?:[^\\\s=:]++|\\\n[ \t\f]*+|\\.)*+)[ \t\f]*+[=:]?[ \t\f]*+")


class File(Monolingual):
    comment = "# {}"

    def decode(self, content: bytes) -> str:
        """Java reads a bundle as UTF-8 if it can, and otherwise as Latin-1."""
        try:
            return super().decode(content)
        except ContentError:
            if b"\0" in content:
                raise
            self.encoding = "latin-1"
            return content.decode(self.encoding)

    def encode(self, text: str) -> bytes:
        """A comment must not be what makes the file UTF-8."""
        if self.saved.isascii():
            text = re.sub(r"[^\0-\x7f]+", lambda run: javaproperties.escape(run[0]), text)
        return super().encode(text)

    def parse(self) -> Node:
        text, start = self.text, 0
        root = Node(0, len(text), inside=len(text.rstrip()))
        # Escapes are read alike by every version of Java, so only a file that is UTF-8 already gets none.
        self.needs_escapes = self.encoding != "utf-8" or self.saved.isascii()
        try:
            for line in javaproperties.parse(text):
                if isinstance(line, javaproperties.KeyValue):
                    key, end = KEY.match(text, start), start + len(line.source.rstrip("\n"))
                    assert key
                    if (end - start - len(line.source.rstrip("\n").rstrip("\\"))) % 2:
                        end += 1 if end < len(text) else -1  # No new entry may continue this line.
                    node = root.override(line.key, Node(key.start(1), end, (key.end(), end), (line.value,)))
                    # Where a message has a lone apostrophe, its program does not follow MessageFormat.
                    is_formatted = re.search(r"(?<![{$])\{\d", line.value)
                    node.flags = ["java-format"] if is_formatted and "'" not in line.value else []
                start += len(line.source)
        except javaproperties.InvalidUEscapeError as error:
            raise DocumentError(
                rf"has a broken escape at line {line_at(text, start):,}. Write \u with four hex digits."
            ) from error
        return root

    def spell(self, parts: Parts, node: Node) -> str:
        line = javaproperties.join_key_value("", as_text(parts), ensure_ascii=self.needs_escapes)
        value = re.sub(r"\\(?:([#!=:])|.)", lambda one: one[1] or one[0], line.removeprefix("="))
        is_parted = self.text[node.start : node.value[0]].rstrip(" \t").endswith(("=", ":"))
        is_bare = not is_parted and (value[0] in "=:" or not self.text[node.value[0] - 1].isspace())
        return f"={value}" if is_bare else value
