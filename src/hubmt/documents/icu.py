"""Translate a message that may have ICU's `plural` or `select`. Each branch is a segment."""

from collections.abc import Iterator

import regex
from pyicumessageformat import Parser

from hubmt.text.segment import Segment

from .document import Job
from .messages import translate_counted, translate_message

HAS_BRANCHES = regex.compile(r"\{[^{},]+,\s*(?:plural|select|selectordinal)\s*,")
EXAMPLE_COUNTS = {"zero": 0, "one": 1, "two": 2, "few": 3}  # Any other branch is shown 7.
BLOCK = regex.compile(r"\{\x04(\d+)\}")
OPEN, CLOSE = ({"type": "syntax", "text": sign} for sign in "{}")
Tokens = Iterator[dict[str, str]]


def translate_icu(message: str, job: Job) -> str | None:
    """Broken syntax raises `SyntaxError`."""
    if not HAS_BRANCHES.search(message) or (
        job.options.memory and job.options.memory.exact(Segment((message,)))
    ):
        return translate_message(message, job)
    Parser({"require_other": False}).parse(message.replace("\x04", ""), tokens := list[dict[str, str]]())
    return translate_branch(iter(tokens), job, None)


def translate_if_sound(message: str, job: Job) -> str | None:
    """A catalogue can leave one entry empty, with a note."""
    try:
        return translate_icu(message, job)
    except SyntaxError:
        return None


def translate_branch(tokens: Tokens, job: Job, count: int | None) -> str:
    """Read up to the branch's end. A block inside it is one word to the model."""
    text, blocks = "", list[str]()
    for token in tokens:
        if token == CLOSE:
            break
        part = read_argument(tokens, job, count) if token == OPEN else token["text"]
        if token == OPEN and part.count("{") > 1:
            blocks.append(part)
            part = f"{{\x04{len(blocks) - 1}}}"
        text += part
    translation = translate_counted(text, job, "#", count) if regex.search(r"\p{L}", text) else text
    if translation is None or translation.count("#") != text.count("#"):
        translation = text
        job.doubt()
    if translation != text and not regex.search(r"'[{}#]", text):  # Before these an apostrophe would quote.
        translation = regex.sub(r"(?<!')'(?=[{#]|$)", "''", translation)
    return BLOCK.sub(lambda block: blocks[int(block[1])], translation)


def read_argument(tokens: Tokens, job: Job, count: int | None) -> str:
    """A `select` inside a `plural` has the count of the branch that it is in."""
    text, counts = "{", False
    for token in tokens:
        text += token["text"]
        if token["type"] == "type":
            counts = token["text"] != "select"
        elif token["type"] == "selector" and counts:
            exact = token["text"].removeprefix("=")
            count = int(exact) if exact.isdecimal() and len(exact) < 5 else EXAMPLE_COUNTS.get(exact, 7)
        elif token == OPEN:
            text += translate_branch(tokens, job, count) + "}"
        elif token == CLOSE:
            break
    return text
