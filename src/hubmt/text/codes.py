"""Search, cut and join the parts of a segment.

A pattern searches the *view* of the parts, which has one sign for each code. What it finds is then cut out of
the parts themselves, so nothing is ever read back from a view.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, groupby, pairwise

from hubmt.text.markup import TAG_SIGN, VALUE_SIGN
from hubmt.text.segment import Code, Kind, Part, as_text

Parts = tuple[Part, ...]
Span = tuple[int, int]
SIGNS = {Kind.OPENING: TAG_SIGN, Kind.CLOSING: TAG_SIGN, Kind.MARKER: TAG_SIGN, Kind.BREAK: "\n"}


def view_of(parts: Iterable[Part]) -> str:
    return "".join(
        part.replace(TAG_SIGN, "\ufffd").replace(VALUE_SIGN, "\ufffd")
        if isinstance(part, str)
        else SIGNS.get(part.kind, VALUE_SIGN)
        for part in parts
    )


def units_of(parts: Iterable[Part]) -> list[Part]:
    """Give the characters and the codes, so that each has the index that it has in the view."""
    return list(chain.from_iterable(part if isinstance(part, str) else [part] for part in parts))


def merged(parts: Iterable[Part]) -> Parts:
    """Join the texts that follow each other, and drop the empty ones."""
    joined: list[Part] = []
    for is_text, run in groupby(filter(None, parts), key=lambda part: isinstance(part, str)):
        own = list(run)
        joined += ["".join(map(str, own))] if is_text else own
    return tuple(joined)


def cut(parts: Parts, borders: Iterable[int]) -> list[Parts]:
    """Cut at these rising places of the view."""
    if len(parts) == 1 and isinstance(text := parts[0], str):  # Most segments, and far quicker.
        pieces = (text[start:end] for start, end in pairwise([0, *borders, len(text)]))
        return [(piece,) if piece else () for piece in pieces]
    units = units_of(parts)
    return [merged(units[start:end]) for start, end in pairwise([0, *borders, len(units)])]


def interleaved(kept: list[Parts], pieces: list[Parts]) -> Parts:
    """Join them in turn. `kept` has one more, so it comes first and last."""
    return merged(chain(kept[0], *(piece + after for piece, after in zip(pieces, kept[1:], strict=True))))


def rewritten(parts: Parts, spans: Sequence[Span], rewrite: Callable[[Parts], Iterable[Part]]) -> Parts:
    """Pass each span through `rewrite`, in turn. The spans are in order, and do not overlap."""
    if not spans:
        return parts
    pieces = cut(parts, chain.from_iterable(spans))
    return merged(chain.from_iterable(rewrite(one) if at % 2 else one for at, one in enumerate(pieces)))


def enclosed(parts: Parts, kind: Kind) -> Code:
    """Make one code of what was found in a text. `opened` undoes it."""
    return Code(kind, as_text(parts), parts=parts)


def opened(parts: Iterable[Part]) -> Parts:
    """Turn each code that was found in the text back into that text. A format's own codes stay."""
    return merged(
        chain.from_iterable(
            opened(part.parts) if isinstance(part, Code) and part.parts else [part] for part in parts
        )
    )


def codes_in(parts: Iterable[Part]) -> Iterator[Code]:
    """Give each code, and after it those that it holds."""
    for part in parts:
        if isinstance(part, Code):
            yield part
            yield from codes_in(part.parts)


def is_kind(part: Part, *kinds: Kind) -> bool:
    return isinstance(part, Code) and part.kind in kinds
