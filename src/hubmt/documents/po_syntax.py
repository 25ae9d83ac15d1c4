"""Read gettext's PO and MO files, and write one entry of a PO file.

Babel and polib write every entry anew and misread escapes such as `\\033`, and Babel refuses some real files.
"""

import codecs
import re
import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from hubmt.content import decoded

from .document import DocumentError, line_at

CHARSET = re.compile(rb'(?i)Content-Type:[^"\n]*charset=\s*(?!CHARSET)([\w-]+)')
STRING = r'"((?:[^"\\\n]++|\\.)*+)"'
STRINGS = rf"(?:\s*+{STRING})++"
OBSOLETE = r"(?:(?:\s*+#(?!~).*+)*+\s*+#~.*+)*+"  # Such an entry has comments and flags of its own.
ENTRY = regex.compile(
    rf"{OBSOLETE}\s*+(?P<comments>(?:#.*+\s*+)*+)"
    rf"(?:(?P<head>(?:msgctxt(?P<context>{STRINGS})\s*+)?msgid(?P<source>{STRINGS})"
    rf"(?:\s*+msgid_plural(?P<source>{STRINGS}))?)(?:\s*+msgstr(?:\[\d+\])?(?P<target>{STRINGS}))++)?"
)
ESCAPES = re.compile(r"""(?:\\(?:[abfnrtv\\"']|[0-3][0-7]{2}|[0-7]{1,2}|x[\da-fA-F]{2}))+""")
SPELLINGS = {number: f"\\{number:03o}" for number in range(32)} | {
    ord(character): f"\\{letter}" for character, letter in zip('\a\b\f\n\r\t\v\\"', 'abfnrtv\\"', strict=True)
}
BYTE_ORDERS = {b"\xde\x12\x04\x95": "<", b"\x95\x04\x12\xde": ">"}


class Unit(NamedTuple):
    line: int
    context: str
    sources: list[str]  # The msgid, and any msgid_plural.
    targets: list[str]
    comments: str = ""  # This and the next are as the file has them.
    head: str = ""  # From msgctxt up to the first msgstr.
    span: tuple[int, int] = (0, 0)

    @property
    def flags(self) -> list[str]:
        lines = re.findall(r"(?m)^\s*#,(.*)", self.comments) if "#," in self.comments else ()
        return " ".join(lines).replace(",", " ").split()

    @property
    def key(self) -> str:
        return f"{self.context}|{self.sources[0]}" if self.context else self.sources[0]

    @property
    def is_header(self) -> bool:
        return self.sources == [""] and not self.context


def charset_of(content: bytes) -> str:
    declared = CHARSET.search(content)
    return declared[1].decode() if declared else "UTF-8"


def text_of(content: bytes) -> str:
    """Decode a PO file as its header says. gettext allows no BOM."""
    text = decoded(content, charset_of(content), "Correct the charset in its Content-Type.")
    return (text if "\n" in text else text.replace("\r", "\n")).removeprefix("\ufeff")


def read_po(text: str) -> list[Unit]:
    entries: list[Unit] = []
    line, counted, end = 1, 0, 0
    while (found := ENTRY.match(text, end)) and found["head"]:
        line += text.count("\n", counted, found.start("head"))
        counted, end = found.start("head"), found.end()
        entries.append(
            Unit(
                line=line,
                context=unquoted(found["context"] or ""),
                sources=list(map(unquoted, found.captures("source"))),
                targets=list(map(unquoted, found.captures("target"))),
                comments=found["comments"],
                head=found["head"],
                span=(found.start("comments"), end),
            )
        )
    if found and found.end() < len(text):
        raise DocumentError(
            f"has a broken entry at line {line_at(text, found.end()):,}. "
            "Each needs a msgid and a msgstr, in quotation marks."
        )
    if not entries:
        raise DocumentError("holds no entry with a msgid. Check the file.")
    return entries


def read_mo(content: bytes) -> Iterator[Unit]:
    """A compiled entry has no line, so it is given its number."""

    def string(table: int, number: int) -> str:
        length, start = struct.unpack_from(f"{order}2I", content, table + 8 * number)
        return struct.unpack_from(f"{length}s", content, start)[0].decode(charset)

    try:
        order, charset = BYTE_ORDERS[content[:4]], charset_of(content)
        count, sources, targets = struct.unpack_from(f"{order}3I", content, 8)
        for number in range(count):
            context, _, source = string(sources, number).rpartition("\x04")
            yield Unit(number + 1, context, source.split("\0"), string(targets, number).split("\0"))
    except (ValueError, LookupError, struct.error) as error:
        raise DocumentError("is not a sound MO file. Compile it again with msgfmt.") from error


def header_of(entries: list[Unit]) -> dict[str, str]:
    header = next((entry.targets[0] for entry in entries if entry.is_header), "")
    return {name: value.strip() for name, value in re.findall(r"(?m)^([^:\n]+):(.*)", header)}


def unquoted(strings: str) -> str:
    """A run of numbered escapes spells the bytes of one character."""
    if "\\" not in strings:  # Most have no escapes, and this is far quicker.
        return "".join(strings.split('"')[1::2])
    joined = "".join(re.findall(STRING, strings))
    return ESCAPES.sub(lambda run: codecs.escape_decode(run[0])[0].decode(errors="replace"), joined)


def quoted(text: str) -> str:
    """As in gettext, a text of several lines starts with an empty string."""
    lines = re.findall(r".*\n|.+", text)
    return "\n".join(
        f'"{line.translate(SPELLINGS)}"' for line in (lines if len(lines) == 1 else ["", *lines])
    )


def written(entry: Unit, notes: Sequence[str] = (), fuzzy: bool = False) -> str:
    """A translator's `notes` go before the other comments, and flags go before any previous msgid."""
    lines = (f"# {' '.join(note.split())}\n" for note in notes)
    comments = "".join(line for line in lines if line not in entry.comments) + entry.comments
    if fuzzy and "fuzzy" not in entry.flags:
        place, flag = (r"(?m)^\s*#,", "#, fuzzy,") if entry.flags else (r"(?m)^(?=#\|)|\Z", "#, fuzzy\n")
        comments = re.sub(place, flag, comments, count=1)
    keyword = "\nmsgstr[{}] " if entry.sources[1:] else "\nmsgstr "
    targets = (keyword.format(form) + quoted(target) for form, target in enumerate(entry.targets))
    return comments + entry.head + "".join(targets)
