"""A JSON file of messages, however deeply they are nested."""

import json
import re
from collections.abc import Iterator

from hubmt.text.codes import Parts
from hubmt.text.segment import as_text

from .data_messages import Data
from .document import DocumentError
from .outline import Node

TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[][{}]|[^][{}\s,:]++')


class File(Data):
    def parse(self) -> Node:
        return self.marked(outline_of(self.text))

    def spell(self, parts: Parts, node: Node) -> str:
        return json.dumps(as_text(parts), ensure_ascii=False)


def outline_of(text: str) -> Node:
    """Python's parser checks the text, but cannot say where a value lies."""
    try:
        json.loads(text, parse_int=float)
    except json.JSONDecodeError as error:
        raise DocumentError(
            f"is not valid JSON at line {error.lineno:,}: {error.msg}. Correct it."
        ) from error
    tokens = TOKEN.finditer(text)
    first = next(tokens)
    return node_of(first, first.start(), tokens)


def node_of(token: re.Match[str], start: int, tokens: Iterator[re.Match[str]]) -> Node:
    """`token` is the first of the value, and `start` is where its key is."""
    first = token[0]
    if first not in "[{":
        parts = (string(first),) if first[0] == '"' else () if first == "null" else None
        return Node(start, token.end(), token.span(), parts)
    node = Node(start, start, separator=",", is_list=first == "[")
    while (key := next(tokens))[0] not in "]}":
        name = str(len(node.children)) if node.is_list else string(key[0])
        node.override(name, node_of(key if node.is_list else next(tokens), key.start(), tokens))
    node.end, node.value = key.end(), (token.start(), key.end())
    return node


def string(token: str) -> str:
    return json.loads(token) if "\\" in token else token[1:-1]
