"""Translate the content of one Markdown paragraph, and write it so that it parses as it is meant to."""

import re
from collections.abc import Iterable
from itertools import product
from typing import Any

from markdown_it.common.utils import unescapeAll
from markdown_it.token import Token as Node

from hubmt.text.segment import Code, Kind, Part, as_text

from .document import Job
from .html import parts_of, translate_attributes, translate_run, written
from .html_tokens import Token, command_token, find_elements, tokenize
from .markdown_syntax import PARSER
from .prose import translate_string

EMPHASIS = {"*": "em", "_": "em", "**": "strong", "__": "strong", "~~": "s"}
AS_HTML: dict[Part, Part] = {
    Code(kind, signs): Code(kind, f"<{slash}{tag}>")
    for signs, tag in EMPHASIS.items()
    for kind, slash in ((Kind.OPENING, ""), (Kind.CLOSING, "/"))
}
# By a node's nesting, or by its type.
KINDS = {
    1: Kind.OPENING,
    0: Kind.MARKER,
    -1: Kind.CLOSING,
    "link_start": Kind.OPENING,
    "link_end": Kind.CLOSING,
    "component_start": Kind.OPENING,
    "component_end": Kind.CLOSING,
    "literal": Kind.LITERAL,
}
TITLE = re.compile(r"""(?s)(?<=\s)(["'])(.+)\1(?=\s*\)$)""")
# These would start a tag, a reference or a template's command. Not every renderer takes a backslash there.
REFERENCES = {"<": "&lt;", "&": "&amp;", "{": "&#123;"}
ALWAYS_ESCAPED = re.compile(r"<(?=[A-Za-z/!?])|&(?=#?\w+;)|\{(?=[{%])")
ESCAPED_IN_MDX = re.compile(r"[<{]|&(?=#?\w+;)")
# GitHub links a bare address, which a backslash would break.
SYNTAX = re.compile(
    r"((?:https?://|www\.)[\w./?=&;#%~:+-]+)|[\\`*_\[\]~${]|[!<]$|^ ?(?:[-+#>=:/!?]|\d+[.)](?!\S))"
)


def token_of(node: Node) -> Token:
    """Markdown's inline syntax is short for HTML, and may be mixed with it, so it gets the same tokens."""
    source = node.meta.get("source", "")
    match node.type:
        case "text" | "text_special":
            return Token(None, node.markup or node.content, node.content)
        case "softbreak":
            return Token(None, "\n", " ")
        case "hardbreak":
            return Token(Kind.BREAK, "  \n")
        case "code_inline":
            return Token(Kind.LITERAL, source.replace("\n", " "), node.content, "code")
        case "math_inline" | "math_inline_double":
            return Token(Kind.LITERAL, node.markup + node.content + node.markup, node.content, "math")
        case "image":
            return Token(Kind.PLACEHOLDER, f"![{node.content}{source}")
        case "link_open" | "link_close" | "link_start" | "link_end":
            return Token(KINDS[node.nesting or node.type], source or "[", tag="a")
        case "footnote_ref":
            return Token(Kind.MARKER, f"[^{node.meta['label']}]")
        case "html_inline" if re.match(r"</?\w", node.content):
            return next(tokenize(node.content))
        case "command":
            return command_token(source)
    return Token(
        KINDS.get(node.type) or KINDS[node.nesting], source or node.markup or node.content, tag=node.tag
    )


def translate_inline(
    nodes: list[Node], tokens: list[Token], references: dict[str, Any], job: Job, opening: str
) -> str | None:
    """Return None if nothing changes. `opening` makes a block of the kind that the text is in."""
    for node, token in zip(nodes, tokens, strict=True):
        translate_attributes(token, job)
        if node.type in ("image", "link_close") and not token.keeper:
            token.rewritten = with_descriptions(node, job)
    if parts := translate_run(tokens, job):
        return as_markdown(parts, references, job, opening)
    return written(tokens) if any(token.rewritten not in ("", token.source) for token in tokens) else None


def with_descriptions(node: Node, job: Job) -> str:
    """Write an image, or the end of a link, with its title and its description translated."""

    def translated(source: str, text: str, quote: str = '"') -> str:
        translation = translate_string(text, job)
        return source if translation == text else escaped(translation, True).replace(quote, f"\\{quote}")

    end = TITLE.sub(
        lambda title: title[1] + translated(title[2], unescapeAll(title[2]), title[1]) + title[1],
        node.meta["source"],
    )
    if node.type != "image":
        return end
    description = "".join(token_of(child).text for child in node.children or [])
    return f"![{translated(node.content, description)}{end}"


def as_markdown(parts: list[Part], references: dict[str, Any], job: Job, opening: str) -> str:
    """Text gets backslashes, and emphasis becomes HTML, only where it would otherwise parse differently."""
    signs = ALWAYS_ESCAPED if (parser := references["parser"]) is PARSER else ESCAPED_IN_MDX
    for in_html, with_backslashes in product((False, True), repeat=2):
        spelled = [AS_HTML.get(part, part) if in_html else part for part in parts]
        text = as_text(
            escaped(part, with_backslashes, signs) if isinstance(part, str) else part for part in spelled
        ).strip(" ")
        blocks = parser.parse(
            opening + text, references | {"footnotes": {"refs": {}, "list": {}}, "tags": []}
        )
        if len(blocks) == 3 and blocks[0].type == ("heading_open" if opening else "paragraph_open"):
            tokens = list(map(token_of, blocks[1].children or []))
            find_elements(tokens, Job(job.options))  # What it keeps has been counted already.
            if outline(part for part, _ in parts_of(tokens)) == outline(spelled):
                break
    return text


def escaped(text: str, with_backslashes: bool, signs: re.Pattern[str] = ALWAYS_ESCAPED) -> str:
    text = signs.sub(lambda sign: REFERENCES[sign[0]], text)
    return (
        SYNTAX.sub(lambda one: one[1] or f"{one[0][:-1]}\\{one[0][-1]}", text) if with_backslashes else text
    )


def outline(parts: Iterable[Part]) -> list[Part]:
    """Two paragraphs with one outline have the same letters, and the same codes at the same places."""
    return [
        piece
        for part in parts
        for piece in ("".join(part.split()) if isinstance(part, str) else [f"<{part.original}>"])
    ]
