"""Translate a program's message so that it still works: its placeholders stay, and so does ICU's syntax."""

from collections import Counter
from collections.abc import Iterator

import regex
from pyicumessageformat import Parser

from .document import Job
from .wrapping import unwrapped, wrap_lines

PRINTF = (
    r"%(?:\d+\$|\(\w+\))?[-+#0']*(?:\d+|\*(?:\d+\$)?)?(?:\.(?:\d+|\*(?:\d+\$)?))?"
    r"(?:<PRI\w+>|(?:hh|ll|[hlLqjzt])?[A-Za-z@%])"
)
PLACEHOLDER = regex.compile(
    rf"%[A-Z]{{3,}}\w*%?|{PRINTF}|%\d+|\$\(\w+\)|\$?\{{\{{[^{{}}]*\}}\}}|\$?\{{[^{{}}]*\}}|\$\w+\$?"
)
SPECIAL = "%{}$\\"  # The model may not add one of these.
POSITIONAL = regex.compile(r"%(?![A-Z]{3}|\d+\$|\(|\d+$|%)|\{(?:[:!].*)?\}")
COUNTER = regex.compile(r"%(?:\d\$|\(\w+\))?'?(?:ll|[lzj])?[diu]")
HAS_BRANCHES = regex.compile(r"\{[^{},]+,\s*(?:plural|select|selectordinal)\s*,")
EXAMPLE_COUNTS = {"zero": 0, "one": 1, "two": 2, "few": 3}  # Any other branch is shown 7.
ATOM = regex.compile(r"\{\x02(\d+)\}")


def translate_message(message: str, job: Job, count: int | None = None) -> str | None:
    """Return None if a placeholder would be lost. With a `count`, the model sees that number, and agrees."""
    if HAS_BRANCHES.search(message):
        try:
            Parser({"require_other": False}).parse(message, tokens := list[dict[str, str]]())
        except SyntaxError:
            return None
        return translate_branch(iter(tokens), job, None)
    counters = COUNTER.findall(message)
    return translate_text(message, job, counters[0] if len(counters) == 1 else "", count)


def translate_text(text: str, job: Job, counter: str, count: int | None) -> str | None:
    shown = counter and count is not None and text.count(counter) == 1 and str(count) not in text
    lines = []
    for group in unwrapped((text.replace(counter, str(count)) if shown else text).split("\n")):
        segment = " ".join([group[0], *map(str.strip, group[1:])])
        translation = segment and job.translate(segment)
        if translation != segment:
            indent = regex.findall(r"^\s*", group[-1])[0]
            first, *others = wrap_lines(translation, len(group)) if group[1:] else [translation]
            group = [
                regex.findall(r"^ *", group[0])[0] * bool(group[1:]) + first,
                *(indent + x for x in others),
            ]
        lines += group
    translation = "\n".join(lines)
    if shown:
        translation = regex.sub(rf"(?<!\d){count}(?!\d)", lambda _: counter, translation, count=1)
    return with_placeholders_of(text, translation)


def with_placeholders_of(source: str, translation: str) -> str | None:
    """Drop any placeholder or special sign that the model added, and keep the positional ones in order."""
    wanted = PLACEHOLDER.findall(source)
    left, turns = Counter(wanted), iter(filter(POSITIONAL.match, wanted))
    left.update(sign for sign in PLACEHOLDER.sub("", source) if sign in SPECIAL)

    def checked(found: regex.Match[str]) -> str:
        left[found[0]] -= 1
        if left[found[0]] < 0:
            return regex.sub(f"[{regex.escape(SPECIAL)}]", "", found[0])
        return next(turns) if found[0] in wanted and POSITIONAL.match(found[0]) else found[0]

    repaired = regex.sub(rf"{PLACEHOLDER.pattern}|[{regex.escape(SPECIAL)}]", checked, translation)
    return repaired if Counter(PLACEHOLDER.findall(repaired)) == Counter(wanted) else None


def translate_branch(tokens: Iterator[dict[str, str]], job: Job, count: int | None) -> str:
    """Read ICU's tokens up to a branch's end. Each branch is a segment, with an inner block as a word."""
    text, blocks = "", list[str]()
    for token in tokens:
        if token == {"type": "syntax", "text": "}"}:
            break
        if token["type"] == "syntax":
            block = read_argument(tokens, job)
            simple = block.count("{") == 1
            text += block if simple else f"{{\x02{len(blocks)}}}"
            blocks += [] if simple else [block]
        else:
            text += token["text"]
    translation = translate_text(text, job, "#", count) if regex.search(r"\p{L}", text) else text
    if translation is None or translation.count("#") != text.count("#"):
        translation = text
    if translation != text and not regex.search(r"'[{}#]", text):  # Before these an apostrophe would quote.
        translation = regex.sub(r"(?<!')'(?=[{#]|$)", "''", translation)
    return ATOM.sub(lambda atom: blocks[int(atom[1])], translation)


def read_argument(tokens: Iterator[dict[str, str]], job: Job) -> str:
    text, count = "{", None
    for token in tokens:
        text += token["text"]
        if token["type"] == "selector":
            exact = token["text"].removeprefix("=")
            count = int(exact) if exact.isdecimal() else EXAMPLE_COUNTS.get(exact, 7)
        elif token == {"type": "syntax", "text": "{"}:
            text += translate_branch(tokens, job, count) + "}"
        elif token == {"type": "syntax", "text": "}"}:
            break
    return text
