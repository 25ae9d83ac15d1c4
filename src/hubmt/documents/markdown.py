"""Translate Markdown in place: each paragraph, heading and table cell, and the texts in its front matter."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from typing import Any
from urllib.parse import unquote

from markdown_it.token import Token as Node

from hubmt.text.segment import Kind

from .document import DocumentError, Job, as_text, spliced
from .front_matter import translate_front_matter
from .html import translate_tokens
from .html_tokens import Token, find_elements, tokenize
from .markdown_inline import token_of, translate_inline
from .markdown_syntax import FENCED_PROSE, MOST_DEPTH, PARSER

FRAGMENT = re.compile(r"""(?:[(<"']|\]: *|\.md|\.html|/)#([\w-]+)""")


@as_text
def convert(text: str, job: Job) -> str:
    front, text = translate_front_matter(text, job)
    return front + spliced(text, translate_body(text, {"parser": PARSER}, job))


def translate_body(text: str, references: dict[str, Any], job: Job) -> list[tuple[int, int, str]]:
    """Give the changes. `references` names the parser, and gains what that learns of the whole file."""
    references["references"] = {}
    # All keeps its place in what the parser sees. It would end a line at a lone CR.
    seen = FENCED_PROSE.sub(lambda one: one[2].join([":" * len(one[1])] * 2), text.replace("\r", " "))
    blocks = references["parser"].parse(seen, references)
    if any(block.level >= MOST_DEPTH - 1 for block in blocks):
        raise RecursionError
    contents = [tokens_of(block, job) for block in blocks]
    # An HTML element may stay open over several blocks. A rule between them ends one that has no end tag.
    find_elements([token for own in contents for token in (Token(Kind.MARKER, "", tag="hr"), *own)], job)
    anchors, changes = dict(old_anchors(blocks, text)), []
    for at, line_start, start, end in places(blocks, seen, job):
        block, tokens, holder = blocks[at], contents[at], blocks[at - 1]
        indent = re.sub(r"[^>\s]", " ", text[line_start:start])
        if block.type == "html_block":
            new = translate_tokens(tokens, job)
            if new != block.content.strip():
                own_indent = block.content.removesuffix(block.content.lstrip())
                changes.append((start, end, new.replace("\n", "\n" + indent.removesuffix(own_indent))))
            continue
        opening = "" if holder.type == "paragraph_open" else "# "
        if written := translate_inline(block.children or [], tokens, references, job, opening):
            written = written.replace("|", "\\|") if holder.tag in ("td", "th") else written
            changes.append((start, end, anchors.get(at, "") + written.replace("\n", f"\n{indent}")))
    job.pass_over(
        "titles in definitions of links",
        sum(bool(link["title"]) for link in references["references"].values()),
    )
    return changes


def tokens_of(block: Node, job: Job) -> list[Token]:
    if block.type == "inline":
        return list(map(token_of, block.children or []))
    if block.type != "html_block":
        return [Token(Kind.LITERAL, "", block.content, "math" if block.tag == "math" else "pre")]
    try:
        return list(tokenize(block.content.strip()))
    except DocumentError:  # A comment or a tag goes on in the next block.
        job.pass_over("HTML that is cut by a blank line")
        return [Token(Kind.MARKER, block.content.strip())]


def places(blocks: list[Node], text: str, job: Job) -> Iterator[tuple[int, int, int, int]]:
    """For each block with text, give its index, where its first line starts, and where the text lies."""
    line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    end = 0
    for at, block in enumerate(blocks):
        if block.map is None or not block.content or block.type not in ("inline", "html_block"):
            continue
        in_cell = block.type == "inline" and blocks[at - 1].tag in ("td", "th")
        lines = (block.content.replace("|", "\\|") if in_cell else block.content).strip().split("\n")
        # The content has lost what opens each of its lines, such as a list's indentation or a quote's `>`.
        find = text.find if in_cell else text.rfind
        starts = [
            find(line.strip(), max(end, line_starts[row]), line_starts[row + 1])
            for row, line in enumerate(lines, block.map[0])
        ]
        if min(starts) < 0:
            job.pass_over("Markdown that cannot be rewritten")
        else:
            end = starts[-1] + len(lines[-1].strip())
            yield at, line_starts[block.map[0]], starts[0], end


def old_anchors(blocks: list[Node], text: str) -> Iterator[tuple[int, str]]:
    """A heading's anchor is made from its words, so one that the file links to keeps its old one as HTML."""
    explicit = set(re.findall(r"""(?:\b(?:id|name)=["']?|\{:? ?#)([\w-]+)""", text))
    linked = {slug(name): name for name in FRAGMENT.findall(unquote(text)) if name not in explicit}
    seen = Counter[str]()
    for at, block in enumerate(blocks):
        if blocks[at - 1].type == "heading_open":
            words = slug("".join(token_of(node).text for node in block.children or []))
            if name := linked.get(f"{words}{seen[words] or ''}"):  # One that comes again is numbered.
                yield at, f'<a id="{name}"></a>'
            seen[words] += 1


def slug(text: str) -> str:
    """Keep only what all site generators agree on. They differ in accents and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).lower()))
