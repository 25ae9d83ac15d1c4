"""Spell out a message with ICU's `plural` or `select` as whole sentences, one for each branch.

`Delete {n, plural, one {it} other {them}}?` becomes `{n, plural, one {Delete it?} other {Delete them?}}`.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import regex

from hubmt.text.segment import Code, Kind, Part, as_text

from .message_syntax import QUOTED
from .plurals import Form, cldr_forms, ordinal_form

HEAD = r"\{\s*+([^\s{},]++)\s*+,\s*+(plural|selectordinal|select)\s*+,(?:\s*+offset:\s*+\d++)?"
IN_A_BRANCH = regex.compile(
    rf"(?P<choice>{HEAD})|(?P<end>\}})|(?P<count>#)|(?:''|{QUOTED}|\{{[^{{}}]*+\}}|[^{{}}#])++"
)
BETWEEN_BRANCHES = regex.compile(r"\s*+(?:(?P<selector>[^\s{}]++)\s*+\{|(?P<end>\}))")
OTHER_CHOICES = r"\{\d++,\s*+choice\s*+,|\{\{(?i:plural|gender):"
COUNT = Code(Kind.PLACEHOLDER, "#")
BROKEN = "a broken ICU message"
MOST_PIECES = 1000  # Each choice multiplies them.


class UntranslatableError(Exception):
    """A message has to be left to a person. The reason is a few words."""


class Choice(NamedTuple):
    name: str
    type: str
    head: str  # Up to its first selector.
    branches: dict[str, list["Part | Choice"]]


class Branch(NamedTuple):
    choice: Choice
    selector: str
    form: Form


class Sentence(NamedTuple):
    parts: Sequence[Part]  # Its text has its escapes still.
    path: tuple[Branch, ...]  # What leads to it.

    @property
    def key(self) -> str:
        return " ".join(sorted(f"{branch.choice.name}={branch.selector}" for branch in self.path))

    @property
    def forms(self) -> list[Form]:
        return [branch.form for branch in self.path if branch.choice.type != "select"]


def has_choices(message: str) -> bool:
    return bool(regex.search(HEAD, message))


def is_broken(parts: Sequence[Part]) -> bool:
    try:
        return has_choices(as_text(parts)) and not parse(parts)
    except UntranslatableError:
        return True


def spelled_out(parts: Sequence[Part], language: str) -> list[str | Sentence]:
    """Give the sentences, and the syntax between them. The codes among the parts are the file's own."""
    if regex.search(OTHER_CHOICES, as_text(parts)):
        raise UntranslatableError("a choice in Java's or MediaWiki's syntax")
    nodes = parse(parts) if has_choices(as_text(parts)) else list(parts)
    pieces = list(islice(expanded(nodes, language, ()), MOST_PIECES))
    if len(pieces) == MOST_PIECES:
        raise UntranslatableError("too many ICU branches")
    return pieces


def parse(parts: Sequence[Part]) -> list[Part | Choice]:
    stack: list[Any] = [[]]  # Branches and choices, in turn.
    for part in parts:
        at = 0
        if isinstance(part, Code) and isinstance(stack[-1], list):
            stack[-1].append(part)
        while isinstance(part, str) and at < len(part):
            top = stack[-1]
            found = (IN_A_BRANCH if isinstance(top, list) else BETWEEN_BRANCHES).match(part, at)
            if not found or (found["end"] and len(stack) == 1):
                raise UntranslatableError(BROKEN)
            at = found.end()
            if found.lastgroup == "choice":
                stack.append(Choice(found[2], found[3], found[0], {}))
                top.append(stack[-1])
            elif found.lastgroup == "selector":
                stack.append(top.branches.setdefault(found["selector"], []))
            elif found.lastgroup == "end":
                stack.pop()
            else:
                is_count = found["count"] and any(choice.type != "select" for choice in stack[1::2])
                top.append(COUNT if is_count else found[0])
    if stack[1:]:
        raise UntranslatableError(BROKEN)
    return stack[0]


def expanded(nodes: list[Any], language: str, path: tuple[Branch, ...]) -> Iterator[str | Sentence]:
    choice = next((node for node in nodes if isinstance(node, Choice)), None)
    if choice is None:
        is_counting = path and path[-1].choice.type != "select"
        yield Sentence(["'#'" if is_counting and node == "#" else node for node in nodes], path)
        return
    nodes = [named_count(path) if node == COUNT else node for node in nodes]
    forms = cldr_forms(language) if choice.type == "plural" else {}
    # The target language may have forms that the source lacks.
    is_lacking = "other" in choice.branches and any(form.sample for form in forms.values())
    selectors = {**choice.branches, **forms} if is_lacking else choice.branches
    yield choice.head
    for selector in sorted(selectors, key=lambda name: name == "other"):
        is_ordinal = choice.type == "selectordinal"
        form = ordinal_form(selector, language) if is_ordinal else forms.get(selector, Form(selector))
        branch = list(chosen(nodes, choice, form.category))
        yield f" {selector} {{"
        yield from expanded(branch, language, (*path, Branch(choice, selector, form)))
        yield "}"
    yield "}"


def chosen(nodes: list[Any], choice: Choice, selector: str) -> Iterator[Any]:
    """Put in the branch. A later choice on the same value, as for a verb that agrees, goes the same way."""
    for node in nodes:
        if isinstance(node, Choice) and node.head == choice.head and {*node.branches} == {*choice.branches}:
            yield from node.branches.get(selector, node.branches.get("other", []))
        else:
            yield node


def named_count(path: tuple[Branch, ...]) -> str:
    """Inside a further choice, `#` would no longer stand for its own count."""
    plural = next(branch.choice for branch in reversed(path) if branch.choice.type != "select")
    if "offset:" in plural.head:
        raise UntranslatableError("an ICU offset beside another choice")
    return f"{{{plural.name}, number}}"
