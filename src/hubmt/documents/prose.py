"""What the formats for prose share: pages, Word documents and subtitles."""

import html
import re
from collections.abc import Iterable

from hubmt.text.codes import Parts, enclosed, merged, opened, rewritten, view_of
from hubmt.text.markup import LETTER, TAG_SIGN
from hubmt.text.numbers import SEPARATOR
from hubmt.text.segment import Code, Kind, Part, Segment, as_text
from hubmt.text.tags import nesting

from .document import Job

WORD = re.compile(r"""(?<![^\s("“])[^\s("“]\S{0,500}(?<![.,;:!?)"”])""")  # Without the punctuation around it.
ADDRESS = re.compile(r"[#@]\w\S*|(?:\w+://|www\.)\S+|[^\s@]+@[\w-]+\.\S+|[\w-]+(?:\.[\w-]+)+/\S*")
REFERENCE = re.compile(r"&#?\w{1,32};")


def translate_prose(parts: Iterable[Part], job: Job) -> Parts | None:
    """Translate a paragraph, or return None if nothing changes. Space and markers at either end stay."""
    pieces = [
        piece
        for part in merged(parts)
        for piece in (re.findall(r"\s+|\S+", part) if isinstance(part, str) else [part])
    ]
    # A number alone, as in a table's cell, may need the target's notation.
    if not any(isinstance(one, str) and (LETTER.search(one) or SEPARATOR.search(one)) for one in pieces):
        return None
    content = [at for at, piece in enumerate(pieces) if not is_layout(piece)]
    start, end = content[0], content[-1] + 1
    source = merged(on_one_line(piece) if isinstance(piece, str) else piece for piece in pieces[start:end])
    words = [word.span() for word in WORD.finditer(view_of(source)) if TAG_SIGN in word[0]]
    translation = opened(job.translate(Segment(rewritten(source, words, as_address), is_prose=True)).parts)
    return None if translation == source else merged([*pieces[:start], *translation, *pieces[end:]])


def translate_string(text: str, job: Job) -> str:
    return as_text(translate_prose([text], job) or (text,))


def as_address(word: Parts) -> Parts:
    """Make one code of an address that tags divide, as they do in the links that Mastodon shortens."""
    kinds = [part.kind for part in word if isinstance(part, Code)]
    unclosed = kinds.count(Kind.OPENING) - kinds.count(Kind.CLOSING)  # Such tags enclose other words too.
    start, end = max(unclosed, 0), len(word) + min(unclosed, 0)
    text = "".join(part for part in word if isinstance(part, str))
    if ADDRESS.fullmatch(text) and nesting(word[start:end]) is not None:
        return *word[:start], enclosed(word[start:end], Kind.LITERAL), *word[end:]
    return word


def is_layout(piece: Part) -> bool:
    return piece.kind in (Kind.MARKER, Kind.BREAK) if isinstance(piece, Code) else piece.isspace()


def on_one_line(piece: str) -> str:
    """A soft line break is a space. A soft hyphen goes with the word that it was in."""
    return " " if "\n" in piece else piece.replace("\xad", "")


def with_references(parts: Iterable[Part], source: str, reserved: str) -> str:
    """Write the parts as HTML. A sign such as `&nbsp;` or `&#123;` is spelled as the source spelled it."""
    spelled = {html.unescape(reference): reference for reference in REFERENCE.findall(source)}
    table = {ord(sign): reference for sign, reference in spelled.items() if re.fullmatch(r"[^\w ]", sign)}
    table |= {ord(sign): html.escape(sign) for sign in reserved}
    return "".join(part.translate(table) if isinstance(part, str) else part.original for part in parts)
