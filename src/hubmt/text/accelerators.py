"""A label's accelerator is the sign that marks its shortcut letter: `&Save`, `_Open` or `~File`."""

from collections.abc import Callable, Collection
from typing import NamedTuple

import regex

from hubmt.text.codes import Parts, cut, merged, view_of
from hubmt.text.markup import without_marked
from hubmt.text.segment import Segment

# It is the label's only such sign. The start of an entity is none, nor is the "and" of "Find && Replace".
PLAIN = r"(?:[^_~&]|&&|& )*+"
LABEL = regex.compile(
    rf"(?=.{{2,100}}$)(?P<before>{PLAIN})(?!&\w{{2,8}};)(?P<sign>[_~&])(?P<after>\p{{L}}{PLAIN})"
)
# A word of prose around the sign, as opposed to `MAX_SIZE`, `R&D`, `_exit()` or `my_file.txt`.
MARKED_WORD = regex.compile(
    r"""(?<![^\s("'“„-])(?:(?P<head>\p{L}\p{Ll}*)[_~&](?P<tail>\p{Ll}+)|[_~&](?P<tail>\p{L}+))"""
    r"""(?![\w(=]|\.\w)"""
)
SENTENCE = regex.compile(r"[^.]\.(?:\s|$)")
CODE = regex.compile(r"\S*[%$\\{}=/]\S*")
# Outside a catalogue, a word in lower case after `_` is mostly a name if it stands like this.
NAME = regex.compile(
    r"(?:^|\b(?:the|your|in|into|inside|under|from|called|named) )_\p{Ll}|_\p{Ll}+ (?:folder|director|file\b)"
)
MOST_PIECES = 3  # Of a word in lower case after the sign. A rarer one is a name, as `_init` is.


class Accelerator(NamedTuple):
    label: Parts  # Without the sign.
    sign: str
    letter: str

    def put_back(self, translation: Parts, taken: Collection[str] = ()) -> Parts:
        """Prefer the same letter, best at a word's start. A script without case gets it in brackets."""
        words = without_marked(view := view_of(translation), lambda one: " " * len(one[0]))
        words, same = CODE.sub(lambda one: " " * len(one[0]), words), regex.escape(self.letter)
        for wanted in (rf"(?i)\b{same}", rf"(?i){same}", r"\b[A-Za-z]", r"[A-Za-z]", r"\p{LC}"):
            for found in regex.finditer(wanted, words):
                if found[0].lower() not in taken:
                    return inserted(translation, found.start(), self.sign)
        return inserted(translation, len(view.rstrip(" .…:：")), f"({self.sign}{self.letter.upper()})")


def inserted(parts: Parts, place: int, text: str) -> Parts:
    before, after = cut(parts, [place])
    return merged([*before, text, *after])


def accelerator_in(label: Parts) -> Accelerator | None:
    """Go by the sign alone, for a text that is known to be a label."""
    if not (found := LABEL.fullmatch(view := view_of(label))) or not MARKED_WORD.search(without_marked(view)):
        return None
    before, _, after = cut(label, found.span("sign"))
    return Accelerator(merged(before + after), found["sign"], found["after"][0])


def with_free_accelerator(label: Parts, taken: Collection[str]) -> Parts:
    """Move the sign off a letter that is taken, if the label has one that is not."""
    own = accelerator_in(label)
    if not own or own.letter.lower() not in taken or f"({own.sign}" in view_of(label):
        return label
    moved = own.put_back(own.label, taken)
    return moved if len(view_of(moved)) == len(view_of(label)) else label


def find_accelerator(segment: Segment, count_pieces: Callable[[list[str]], list[int]]) -> Accelerator | None:
    """The vocabulary tells `Mar_k` from `user_id`: a word has fewer pieces than its two parts have."""
    line = view_of(segment.parts)
    if segment.is_prose or (segment.is_prose is None and "_" in line and NAME.search(line)):
        return None
    if not (label := LABEL.fullmatch(line)) or not (word := MARKED_WORD.search(without_marked(line))):
        return None
    head, tail = word["head"] or "", word["tail"]
    whole, head_pieces, tail_pieces = count_pieces([head + tail, head, tail])
    two_words = (
        len(head) > 2
        and head_pieces == 1
        and whole > 1
        and (head.islower() or (len(tail) > 2 and tail_pieces == 1))
    )
    is_rare = (head + tail).islower() and (
        SENTENCE.search(line) or whole > MOST_PIECES or len(head + tail) < 2 + bool(head)
    )
    if two_words or is_rare or (head and whole >= head_pieces + tail_pieces + head[0].isupper()):
        return None
    before, _, after = cut(segment.parts, label.span("sign"))
    return Accelerator(merged(before + after), label["sign"], tail[0])


def pair_without_accelerators(source: str, target: str) -> tuple[str, str]:
    """A name such as `file_name` is the same on both sides, or has two long parts, and stays."""
    one, other = LABEL.fullmatch(source), LABEL.fullmatch(target)
    if not (one and other and one["sign"] == other["sign"]):
        return source, target
    parts = [
        regex.findall(r"\w*$", x["before"].lower())[:1] + regex.findall(r"^\w*", x["after"].lower())
        for x in (one, other)
    ]
    shortest = min(map(len, parts[0] + parts[1]))
    if shortest and (parts[0] == parts[1] or shortest > 3):
        return source, target
    return one["before"] + one["after"], other["before"] + other["after"]
