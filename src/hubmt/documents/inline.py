"""Translate a text with inline codes as one segment, and get back text and codes that nest properly.

The translator sees a tag or a variable for each code, with a control character in it that no model writes.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

TOKEN = re.compile(r"(</?g\d+\x02>|<x\d+\x02/>\n?|\{\x02\d+\})")


class Code(NamedTuple):
    """A `word` may go anywhere. A `mark` keeps its turn among the codes, and a `break` also ends a line."""

    kind: Literal["open", "close", "word", "mark", "break"]
    value: Any  # Whatever the format needs to write it again.
    name: Any = None  # It is the same for the two codes of a pair.


Part = str | Code


def translate_parts(
    parts: Sequence[Part], translate: Callable[[str], str], keep_space: bool = False
) -> list[Part] | None:
    """Return each code once, among the translation's text. Where nothing changes, return None."""
    if not any(isinstance(part, str) and any(map(str.isalpha, part)) for part in parts):
        return None
    names = tokens_for(parts)
    codes = {names[at]: part for at, part in enumerate(parts) if isinstance(part, Code)}
    texts = [
        part.replace("\x02", "") if isinstance(part, str) else names[at] for at, part in enumerate(parts)
    ]
    segment = "".join(texts)
    if not keep_space:
        segment = re.sub(r"(?:[ \t\r\f]|(?<!\x02/>)\n)+", " ", segment)
    if (translation := translate(segment)) == segment:
        return None
    pieces = with_every_token(TOKEN.split(translation), list(codes))
    return [codes[piece] if at % 2 else piece for at, piece in enumerate(tightened(pieces)) if piece]


def tokens_for(parts: Sequence[Part]) -> dict[int, str]:
    """Name each code by its place. One that opens or closes, and has no partner, becomes a mark."""
    names, opened = {}, list[int]()
    for number, (at, code) in enumerate(
        ((at, one) for at, one in enumerate(parts) if isinstance(one, Code)), 1
    ):
        names[at] = (
            f"{{\x02{number}}}"
            if code.kind == "word"
            else f"<x{number}\x02/>" + "\n" * (code.kind == "break")
        )
        if code.kind == "open":
            opened.append(at)
        elif code.kind == "close" and opened and parts[opened[-1]][2] == code.name:
            names[opened.pop()], names[at] = f"<g{number}\x02>", f"</g{number}\x02>"
    return names


def with_every_token(pieces: list[str], wanted: list[str]) -> list[str]:
    """Take text and tokens in turn, and repair the tokens: none lost, none twice, and all nested."""
    known, repaired = {token.strip(): token for token in wanted}, pieces[:1]
    for token, text in zip(pieces[1::2], pieces[2::2], strict=True):
        if own := known.pop(token.strip(), None):
            repaired += [own, text]
        else:
            repaired[-1] += text
    repaired += [piece for token in known.values() for piece in (token, "")]
    given, written = ([token for token in tokens if token[0] == "<"] for tokens in (wanted, repaired[1::2]))
    if any(token[1] == "x" for token in given) or parents(written) != parents(given):
        turns = iter(given)
        repaired[1::2] = [next(turns) if token[0] == "<" else token for token in repaired[1::2]]
    return repaired


def parents(tags: list[str]) -> dict[str, str] | None:
    """Say which pair each pair is inside of, if they nest."""
    found, opened = {}, [""]
    for tag in tags:
        if tag[1] != "/":
            found[tag] = opened[-1]
            opened.append(tag)
        elif opened.pop() != tag.replace("/", ""):
            return None
    return found


def tightened(pieces: list[str]) -> list[str]:
    """Move any space just inside a pair to its outside, where it cannot undo Markdown's emphasis."""
    for at in reversed(range(1, len(pieces), 2)):
        if pieces[at][1] == "g" and pieces[at + 1].startswith(" "):
            pieces[at - 1], pieces[at + 1] = (
                pieces[at - 1].rstrip(" ") + " " * (at > 1 or bool(pieces[0])),
                pieces[at + 1].lstrip(" "),
            )
    for at in range(1, len(pieces), 2):
        if pieces[at][1] == "/" and pieces[at - 1].endswith(" "):
            pieces[at - 1], pieces[at + 1] = pieces[at - 1].rstrip(" "), " " + pieces[at + 1].lstrip(" ")
    return pieces
