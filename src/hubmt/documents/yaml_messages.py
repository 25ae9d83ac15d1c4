"""A YAML file of messages, with or without the language for its one key, as in Rails."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any, Self

import yaml

from hubmt.languages import base_language, is_locale
from hubmt.text.codes import Parts
from hubmt.text.segment import as_text

from .data_messages import Data
from .document import DocumentError
from .outline import Node

LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
PROPERTIES = re.compile(r"(?:[&!]\S*+\s*+)*+")  # An anchor, and a tag.
NULL = ("", "~", "null")
# A number, a switch or one of Ruby's symbols. YAML 1.1 has `Yes` and `No` for switches too, but here they
# are far more often labels.
NO_TEXT = re.compile(r"true|false|[-+]?[\d._]+|:\w+")


class File(Data):
    comment = "# {}"

    def parse(self) -> Node:
        self.anchors: dict[str, Collection[str]] = {}  # With the names inside of each.
        try:
            events: Iterator[Any] = iter(list(yaml.parse(self.text, LOADER))[2:])
        except yaml.YAMLError as error:
            mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", "a control sign")
            line = mark.line + 1 if mark else self.text.count("\n", 0, getattr(error, "position", 0)) + 1
            raise DocumentError(f"is not valid YAML at line {line:,}: {problem}. Correct it.") from error
        if (first := next(events, None)) is None:
            return Node(end := len(self.text), end)
        top = self.node_of(first, first.start_mark.index, events)
        if top.parts:
            raise DocumentError("holds one text, and no keys. Give --format text if it is only sentences.")
        for event in events:
            if getattr(event, "value", ""):
                raise DocumentError(f"has a second document at line {event.start_mark.line + 1:,}. Move it.")
        root = self.marked(top)
        self.shares_keys = root is not top
        return root

    def is_language(self, key: str) -> bool:
        """Any other language is noticed too, unless its code could be a word such as `nav`."""
        return super().is_language(key) or (is_locale(key) and len(base_language(key)) == 2)

    def spell_language(self, language: str, start: int, end: int) -> str:
        """YAML 1.1 reads a bare `no` as false."""
        code = super().spell_language(language, start, end)
        return '"no"' if code == "no" and self.text[end : end + 1] not in ("'", '"') else code

    def node_of(self, event: Any, start: int, events: Iterator[Any]) -> Node:
        """`event` is the first of the value, and `start` is where its key or its dash is."""
        text, end, line = self.text, event.end_mark.index, event.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise DocumentError(f"lacks the anchor &{event.anchor} that line {line:,} uses. Add it.")
            return Node(start, end, inherited=self.anchors[event.anchor])
        self.anchors[event.anchor] = ()
        value = event.start_mark.index
        value = min(end, PROPERTIES.match(text, value).end())  # type: ignore[union-attr]
        if isinstance(event, yaml.ScalarEvent):
            own, is_plain = text[value:end], not event.style
            if event.style in ("|", ">"):  # A line's last spaces are text, and with `+` so are empty lines.
                kept = own.removesuffix("\n") if "+" in own[:3] else own.rstrip()
                end = value + len(kept) + len(own[len(kept) :].partition("\n")[0])
            else:
                end = value + len(own.rstrip())
            is_text = not (is_plain and NO_TEXT.fullmatch(event.value)) and "ruby" not in (event.tag or "")
            parts = () if is_plain and event.value in NULL else (event.value,) if is_text else None
            return Node(start, end, (value, end), parts)
        is_list = isinstance(event, yaml.SequenceStartEvent)
        node = Node(start, end, separator="," if event.flow_style else "", is_list=is_list)
        while type(key := next(events)) not in (yaml.SequenceEndEvent, yaml.MappingEndEvent):
            place = key.start_mark.index
            if is_list:
                place = place if event.flow_style else text.rindex("-", 0, place)
                child = node.add(str(len(node.children)), self.node_of(key, place, events))
            else:
                self.node_of(key, place, events)
                child = node.override(getattr(key, "value", ""), self.node_of(next(events), place, events))
            node.end = child.end
        node.end = key.end_mark.index if event.flow_style else node.end
        if merged := node.children.get("<<"):
            node.inherited = {name for one in (merged, *merged.children.values()) for name in one.inherited}
        self.anchors[event.anchor] = {*node.children, *node.inherited} if event.anchor else ()
        return node

    def extended(self, text: str, template: Self) -> Self:
        """An alias cannot be copied into a translation that lacks its anchor."""
        for name in map(re.escape, filter(None, template.anchors.keys() - self.anchors.keys())):
            if not re.search(rf"&{name}\s", text):
                text = re.sub(rf"(?m)\n *\S+: +\*{name}(?: +#.*| *)$", "", text)
        return self.edited(text)

    def spell(self, parts: Parts, node: Node) -> str:
        """Keep the old style if that can hold the text. Double quotation marks can hold any."""
        text, old = as_text(parts), self.text[slice(*node.value)]
        space = " " * (self.text[node.value[0] - 1] in ":-")
        if block := re.match(r"([|>])[-+]?.*\n+( *)", old):
            lines = text.rstrip("\n")
            lines = re.sub(r"\n+", "\\g<0>\n", lines) if block[1] == ">" else lines
            styled = block[0] + re.sub(r"\n(?=.)", f"\n{block[2]}", lines)
        else:
            styled = "'" + text.replace("'", "''") + "'" if old[:1] == "'" else text
        is_flow_safe = old[:1] in "'|>" or not re.search(r"[][{},]", text) or re.search(r"[][{},]", old)
        with suppress(yaml.YAMLError, ValueError):
            if old[:1] not in '"' and is_flow_safe and yaml.load(f"a: {styled}\n", LOADER) == {"a": text}:
                return space + styled
        quoted = json.dumps(text, ensure_ascii=False)
        return space + re.sub("[\x7f-\x9f\u2028\u2029]", lambda sign: f"\\u{ord(sign[0]):04x}", quoted)
