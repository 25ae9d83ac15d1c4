"""Translate Markdown in place: each paragraph, heading and table cell, and the title in its front matter."""

import json
import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import yaml

from .document import DocumentError, Job, as_text, spliced
from .html import Token, translate_html
from .markdown_inline import PARSER, translate_inline

FRONT_MATTER = re.compile(
    r"(?s)(---|\+\+\+)[ \t]*\n(?=\s*+(?:[^\n]*[:=]|#))(.*?\n)(?:\1|\.\.\.)[ \t]*(?:\n|$)"
)
FRONT_TEXTS = ("title", "subtitle", "description", "summary")
Change = tuple[int, int, str]


@as_text
def convert(text: str, job: Job) -> str:
    if not (front := FRONT_MATTER.match(text)):
        return translate_body(text, job)
    changes = list(front_matter_changes(front[2], front.start(2), job)) if front[1] == "---" else []
    return spliced(front[0], changes) + translate_body(text[front.end() :], job)


def front_matter_changes(source: str, offset: int, job: Job) -> Iterator[Change]:
    try:
        tree = yaml.compose(source, yaml.SafeLoader)
    except yaml.YAMLError as error:
        line = getattr(getattr(error, "problem_mark", None), "line", 0) + 2
        raise DocumentError(
            f"has front matter that is not valid YAML, at line {line:,}. Correct it."
        ) from error
    for key, value in tree.value if isinstance(tree, yaml.MappingNode) else ():
        start, end = value.start_mark.index, len(source[: value.end_mark.index].rstrip())
        if key.value in FRONT_TEXTS and value.tag.endswith(":str") and start > key.start_mark.index:
            text = value.value.strip()
            if source[start] not in "&!" and (translation := job.translate_text(text)) != text:
                yield offset + start, offset + end, json.dumps(translation, ensure_ascii=False)


def translate_body(text: str, job: Job) -> str:
    references: dict[str, Any] = {}
    text_seen = text.replace("\r", " ")  # The parser would end a line at a lone CR.
    tokens, starts = (
        PARSER.parse(text_seen, references),
        [0, *accumulate(len(x) + 1 for x in text.split("\n"))],
    )
    changes: list[Change] = []
    reached, opened = 0, [Token("start", 0)]  # An HTML element may stay open over several blocks.
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.map is None or not token.content or token.type not in ("inline", "html_block"):
            continue
        in_cell = before is not None and before.type in ("td_open", "th_open")
        lines = (
            token.content.replace("|", "\\|").split("\n")
            if in_cell
            else token.content.rstrip("\n").split("\n")
        )
        # The content has lost what opens each of its lines, such as a list's indentation or a quote's `>`.
        places = [
            (text_seen.find if in_cell else text_seen.rfind)(
                line.strip(), max(reached, starts[row]), starts[row + 1]
            )
            for row, line in enumerate(lines, token.map[0])
        ]
        if min(places) < 0 or (token.type == "inline" and opened[-1].protected):
            continue
        start, reached = places[0], places[-1] + len(lines[-1].strip())
        if token.type == "inline":
            indent = re.sub(r"[^>\s]", " ", text[starts[token.map[0]] : start])
            is_title = before is not None and "admonition-title" in str(before.attrGet("class"))
            if not is_title and (new := translate_inline(token, references, job, in_cell)):
                changes.append((start, reached, new.replace("\n", f"\n{indent}")))
        elif not lines[1:] or ">" not in text[starts[token.map[0]] : start]:
            changes.append((start, reached, translate_fragment(text[start:reached], job, opened)))
    return spliced(text, changes)


def translate_fragment(source: str, job: Job, opened: list[Token]) -> str:
    """A block may hold a part of a comment or a tag, which then goes on in the next."""
    try:
        return translate_html(source, job, opened)
    except DocumentError:
        return source
