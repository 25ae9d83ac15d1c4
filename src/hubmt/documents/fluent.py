"""Project Fluent's files. A selector is read as ICU's `plural` or `select`, which says the same."""

import re
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote, unquote

from fluent.syntax import FluentParser, ast
from fluent.syntax.serializer import serialize_expression, serialize_placeable

from hubmt.text.codes import Parts, merged
from hubmt.text.segment import Code, Kind, Part, as_text

from . import icu
from .document import DocumentError, line_at
from .entries import Path
from .messages import TERM
from .monolingual import Monolingual
from .outline import Node
from .plurals import CATEGORIES

SETTINGS = re.compile(r"(?i)(?:.*access|command|shortcut)?key(?:code)?|style")  # Attributes that are no text.
WRAP = re.compile(r"(?<=[\w,])\n(?=[a-z])")  # A sentence goes on in the next line.
INDENT = "    "


class File(Monolingual):
    comment = "# {}"

    def parse(self) -> Node:
        text = self.text
        root = Node(0, len(text), inside=len(text.rstrip()))
        for entry in FluentParser().parse(text).body:
            if isinstance(entry, ast.Junk):
                problem = entry.annotations[0]
                line = line_at(text, problem.span.start)  # type: ignore[union-attr]
                raise DocumentError(f"is not valid Fluent at line {line:,}: {problem.message}. Correct it.")
            if isinstance(entry, ast.Message | ast.Term):
                root.add("-" * isinstance(entry, ast.Term) + entry.id.name, self.outline_of(entry))
        return root

    def outline_of(self, entry: Any) -> Node:
        """The value is a child with no name. A term's attributes are facts of grammar."""
        node, is_term = Node(entry.span.start, entry.span.end), isinstance(entry, ast.Term)
        for holder in filter(lambda holder: holder.value, [entry, *entry.attributes]):
            name, value = (
                "" if holder is entry else holder.id.name,
                self.text.index("=", holder.id.span.end) + 1,
            )
            end = value + len(self.text[value : holder.value.span.end].rstrip())
            is_text = not name or not (is_term or SETTINGS.fullmatch(name))
            parts = merged(parts_of(holder.value)) if is_text else None
            child = Node(
                holder.span.start if name else value, end, (value, end), parts, flags=[TERM] * is_term
            )
            node.end = node.add(name, child).end
        return node

    def noted(self, path: Path) -> Path:
        return path[:1]

    def spell(self, parts: Parts, node: Node) -> str:
        text = written(icu.parse(parts) if icu.has_choices(as_text(parts)) else parts)
        indent = INDENT if node.start == node.value[0] else 2 * INDENT
        return re.sub(r"\n(?=.)", f"\n{indent}", f"\n{text}") if "\n" in text else f" {text}"


def parts_of(pattern: Any) -> Iterator[Part]:
    for element in pattern.elements:
        if isinstance(element, ast.TextElement):
            yield WRAP.sub(" ", element.value)
        elif isinstance(choice := element.expression, ast.SelectExpression):
            yield from choice_of(choice)
        else:
            is_literal = isinstance(element.expression, ast.StringLiteral)
            yield Code(Kind.LITERAL if is_literal else Kind.PLACEHOLDER, serialize_placeable(element))


def choice_of(choice: Any) -> Iterator[Part]:
    """A plural's default is its `other`. A selection's default keeps its star."""
    variants = {getattr(one.key, "name", None) or f"={one.key.value}": one for one in choice.variants}
    selector, names = serialize_expression(choice.selector), {name for name in variants if name[0] != "="}
    is_plural = names <= {*CATEGORIES} and not re.match(r"-|PLATFORM", selector)
    kind = "select" if not is_plural else "selectordinal" if '"ordinal"' in selector else "plural"
    if is_plural:
        variants.setdefault("other", next(one for one in choice.variants if one.default))
    yield f"{{{quote(selector, safe='$()')}, {kind},"
    for name, variant in variants.items():
        yield from (f" {'*' * (variant.default and not is_plural)}{name} {{", *parts_of(variant.value), "}")
    yield "}"


def written(nodes: Sequence[Part | icu.Choice]) -> str:
    text = ""
    for node in nodes:
        if isinstance(node, icu.Choice):
            text += f"{{ {unquote(node.name)} ->"
            for name, branch in node.branches.items():
                star = "*" if name[0] == "*" or (name == "other" and node.type != "select") else " "
                value = re.sub(r"\n(?=.)", f"\n{2 * INDENT}", written(branch))
                text += f"\n   {star}[{name.lstrip('*=')}] {value}"
            text += "\n}"
        elif isinstance(node, Code):
            text += node.original
        else:  # At the start of a line, these signs would open a variant or an attribute.
            text += re.sub(("(?<=\n)" if text else "(?m)^") + r"( *)([*.[])", r'\1{ "\2" }', node)
    return text
