"""Tags enclose words. These rules keep them around whole words, and nested."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

import regex

from hubmt.text.codes import Parts, Span, codes_in, enclosed, is_kind, rewritten, units_of, view_of
from hubmt.text.markup import TAG_SIGN, UNSPACED, marked_in
from hubmt.text.segment import Code, Kind, Part, as_text

TAG = regex.compile(r"<(?P<closes>/)?\w[^<>]{0,500}+(?<!/)>")
# In plain text, only these are known to be formatting, which can stand inside a word. `<br>` cannot.
FORMATTING = regex.compile(r"(?i)</?(?:a|b|i|u|s|em|strong|span|font|mark|small|wbr)\b")
LETTERS = rf"(?:(?![{UNSPACED}])[\p{{L}}\p{{M}}]|['’](?={TAG_SIGN}*\p{{L}}))++"
# A capital after a small letter opens another word, as where two links touch.
WORD_WITH_TAGS = regex.compile(
    rf"(?<![\p{{L}}\p{{M}}]){LETTERS}(?:(?!(?<=\p{{Ll}}){TAG_SIGN}++\p{{Lu}}){TAG_SIGN}++{LETTERS})++"
)


def with_markup_as_codes(parts: Parts) -> Parts:
    """Find the tags that are written in the text itself."""

    def as_code(found: Parts) -> Parts:
        tag = TAG.fullmatch(as_text(found))
        return (enclosed(found, Kind.MARKER if not tag else Kind.CLOSING if tag["closes"] else Kind.OPENING),)

    marked = marked_in(view_of(parts))
    return rewritten(parts, [one.span() for one in marked if one["markup"] and one[0] != TAG_SIGN], as_code)


def with_whole_words(parts: Parts, count_pieces: Callable[[list[str]], list[int]]) -> Parts:
    """Move any tag inside a word to the word's edge: `<b>d</b>og` becomes `<b>dog</b>`."""

    def joined(word: Parts) -> Parts:
        if any(tag.parts and not FORMATTING.match(tag.original) for tag in word if isinstance(tag, Code)):
            return word
        texts = [part for part in word if isinstance(part, str)]
        kinds = [part.kind for part in word if isinstance(part, Code)]
        if kinds == [Kind.CLOSING, Kind.OPENING] and len(texts) == 2 and min(map(len, texts)) > 1:
            # Where two elements touch and each holds a word that the model knows, a style sheet parts them.
            # A word of several pieces shows itself by costing more of them when it is joined on.
            first, second, both = count_pieces([*texts, "".join(texts)])
            if first == 1 and both > (1 if second == 1 else 1 + second):
                return word
        return tags_around(word, "".join(texts))

    words = WORD_WITH_TAGS.finditer(view_of(parts)) if parts[1:] else ()
    return rewritten(parts, [word.span() for word in words], joined)


def tags_around(parts: Parts, content: Part) -> Parts:
    """Put `content` in the place of the text, inside of whatever encloses the start of that."""
    tags = [part for part in parts if isinstance(part, Code)]
    closing = next((at for at, tag in enumerate(tags) if tag.kind == Kind.CLOSING), len(tags))
    return *tags[:closing], content, *tags[closing:]


def tightened(parts: Parts) -> Parts:
    """Move any space just inside a pair to its outside, where it cannot undo Markdown's emphasis."""

    def respaced(run: Parts) -> Parts:
        tags = [part for part in run if isinstance(part, Code)]
        opening = next((at for at, tag in enumerate(tags) if tag.kind == Kind.OPENING), len(tags))
        return *tags[:opening], " ", *tags[opening:]

    if not parts[1:]:
        return parts
    signs = {Kind.OPENING: "<", Kind.CLOSING: ">"}
    shape = "".join(
        signs.get(unit.kind, "x") if isinstance(unit, Code) else " " if unit == " " else "x"
        for unit in units_of(parts)
    )
    runs = re.finditer("[ <>]+", shape)
    return rewritten(parts, [run.span() for run in runs if "< " in run[0] or " >" in run[0]], respaced)


def tag_pairs(units: Sequence[Part]) -> Iterator[Span]:
    """Give the place of each opening tag with that of the one that closes it."""
    waiting: list[int] = []
    for at, unit in enumerate(units):
        if is_kind(unit, Kind.OPENING):
            waiting.append(at)
        elif waiting and is_kind(unit, Kind.CLOSING):
            yield waiting.pop(), at


def nesting(parts: Iterable[Part]) -> Counter[tuple[Code, ...]] | None:
    """List each tag and marker after the tags that it is inside of. There is none unless all are paired."""
    found, around = Counter[tuple[Code, ...]](), list[Code]()
    for code in codes_in(parts):
        if code.kind in (Kind.OPENING, Kind.CLOSING, Kind.MARKER):
            found[*around[-1:], code] += 1
        if code.kind == Kind.OPENING:
            around.append(code)
        elif code.kind == Kind.CLOSING and not (around and around.pop()):
            return None
    return None if around else found
