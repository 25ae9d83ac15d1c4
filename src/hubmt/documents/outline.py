"""Where a file's members lie in its text, so that one can be added or removed and no other byte changes."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from hubmt.text.codes import Parts

from .document import spliced
from .entries import Path

Change = tuple[int, int, str]
TRAILING_COMMENT = re.compile(r"(?m)[ \t]*+(?:<!--.*?-->|/\*.*?\*/|//.*|#.*)[ \t]*+$")
REPEATED = "\0"  # It follows a name that its parent has already.


@dataclass(slots=True)
class Node:
    """A member of a file, with its name and its value."""

    start: int
    end: int
    value: tuple[int, int] = (0, 0)  # What a translation replaces.
    parts: Parts | None = None  # A message has them.
    skipped: str = ""
    flags: Collection[str] = ()
    plural: str = ""  # The CLDR category that its name ends in, or `plural`.
    children: dict[str, "Node"] = field(default_factory=dict)
    inside: int | None = None  # Where a first child would go, if its spelling has room for one.
    separator: str = ""  # Between two children.
    is_list: bool = False  # Its children are known by their places.
    inherited: Collection[str] = ()  # The names that YAML's `<<` gives it.

    def add(self, name: str, child: "Node") -> "Node":
        self.children[f"{name}{REPEATED}{len(self.children)}" if name in self.children else name] = child
        return child

    def override(self, name: str, child: "Node") -> "Node":
        """Of two messages with one name, a program takes the later."""
        if name in self.children:
            self.children[f"{name}{REPEATED}{len(self.children)}"] = self.children.pop(name)
        return self.add(name, child)

    def at(self, path: Path) -> "Node":
        return self.children[path[0]].at(path[1:]) if path else self

    def walk(self, path: Path = ()) -> Iterator[tuple[Path, "Node"]]:
        yield path, self
        for name, child in self.children.items():
            yield from child.walk((*path, name))


def indent_at(text: str, place: int) -> str | None:
    """Give None if something else comes before it in its line."""
    before = space_before(text, place)
    return before.rpartition("\n")[2] if "\n" in before or len(before) == place else None


def space_before(text: str, place: int) -> str:
    start = place
    while start and text[start - 1] in " \t\n":
        start -= 1
    return text[start:place]


def grafted(
    text: str, root: Node, template: str, model: Node, paths: Collection[Path], reindent: bool = True
) -> str:
    """Copy the template's nodes at these paths that the text lacks, each after the one that it follows there.

    A missing parent is copied with all that it holds.
    """
    wanted = {path[:depth] for path in paths for depth in range(1, len(path) + 1)}

    def copy(node: Node, neighbour: Node | None) -> tuple[str, str]:
        """Give the space that parts it from a sibling, and its text."""
        space, own = space_before(template, node.start), template[node.start : node.end]
        old, new = indent_at(template, node.start), indent_at(text, neighbour.start) if neighbour else None
        if old is None:
            return space if new is None else f"\n{new}", own
        if new is None:
            return space or "\n", own
        own = re.sub(rf"\n{old}(?=.)", f"\n{new}", own) if reindent else own
        return "\n" * min(2, space.count("\n") or 1) + new, own

    def changes(node: Node, other: Node, path: Path) -> Iterator[Change]:
        runs: dict[str | None, list[Node]] = {}  # By the child that they follow.
        previous = None
        for name, child in other.children.items():
            if name in node.children:
                previous = name
                if child.children and (*path, name) in wanted:
                    yield from changes(node.children[name], child, (*path, name))
            elif (*path, name) in wanted or other.is_list:
                runs.setdefault(previous, []).append(child)
        first = next(iter(node.children.values()), None)
        for previous, run in runs.items():
            anchor = first if previous is None else node.children[previous]
            copies = [copy(child, anchor) for child in run]
            if anchor and node.is_list and node.separator != other.separator:  # YAML has two kinds of list.
                indent = indent_at(text, anchor.start)
                copies = [
                    (" ", own[1:].lstrip()) if node.separator else (f"\n{indent}", f"- {own}")
                    for _, own in copies
                ]
            added = "".join(node.separator + space + own for space, own in copies)
            if anchor and previous is not None:
                comment = not node.separator and "\n" in added and TRAILING_COMMENT.match(text, anchor.end)
                yield (end := comment.end() if comment else anchor.end), end, added
            elif anchor:
                moved = "".join(own + node.separator + space for space, own in copies)
                yield anchor.start, anchor.start, moved
            else:
                yield filled(node, other, "".join(other.separator + space + own for space, own in copies))

    def filled(node: Node, other: Node, added: str) -> Change:
        """An empty node such as `<resources/>` takes the template's spelling of its start and its end."""
        added, children = added.removeprefix(other.separator), list(other.children.values())
        if node.inside is not None:
            return node.inside, node.inside, added if node.inside else added.lstrip("\n")
        opening = template[other.start : children[0].start].rstrip()
        return node.start, node.end, opening + added + template[children[-1].end : other.end]

    return spliced(text, list(changes(root, model, ())))


def removals(text: str, parent: Node, names: Collection[str]) -> Iterator[Change]:
    """Each child goes with the separator before it, or with the one after it if no child stays before it."""
    is_first, after = True, re.compile(rf"\s*+{parent.separator or '(?!)'}\s*+|\s*+")
    for name, child in parent.children.items():
        if name not in names:
            is_first = False
        elif is_first:
            yield child.start, child.end + len(after.match(text, child.end)[0]), ""  # type: ignore[index]
        else:
            start = child.start - len(space_before(text, child.start)) - len(parent.separator)
            yield start, child.end, ""


def comments_before(text: str, node: Node, comments: Sequence[str], old: re.Pattern[str]) -> Iterator[Change]:
    """Write the comments on lines above the node, in place of any there that `old` matches."""
    if (indent := indent_at(text, node.start)) is not None:
        start = end = node.start - len(indent)
        while start and old.fullmatch(text, above := text.rfind("\n", 0, start - 1) + 1, start - 1):
            start = above
        yield start, end, "".join(f"{indent}{comment}\n" for comment in comments)
