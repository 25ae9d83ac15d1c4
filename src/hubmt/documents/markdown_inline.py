"""Translate the content of one Markdown paragraph, and write it so that it parses as it is meant to."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise, product
from typing import Any

from markdown_it import MarkdownIt, rules_inline
from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin

from .document import Job
from .html import Tokenizer, code_for, with_attributes
from .inline import Code, Part, translate_prose

EMPHASIS = ("em", "strong", "s")
# GitHub links a bare address, and a template's or a site generator's commands are no text either.
UNESCAPED = r"(?:https?://|www\.)[^\s<>]+|\{[{%].{0,200}?[}%]\}"
OWN_LINE = r"^\[!\w+\]$|^:::+(?: ?[\w{].*)?$|^\{%.{0,200}%\}$"  # An alert's, a fence's or a template's.
COMMAND = re.compile(rf"({OWN_LINE}|\[[ xX]\](?= )|\{{[#:.][^{{}}]{{1,100}}\}}|\$\$[^$]{{1,2000}}\$\$)")


def keeping_source(rule: Callable[[Any, bool], bool]) -> Callable[[Any, bool], bool]:
    """The parser's tokens do not say how they were written, so each rule notes what it has read."""

    def noting(state: Any, silent: bool) -> bool:
        start, known = state.pos, len(state.tokens)
        if (matched := rule(state, silent)) and not silent and len(state.tokens) > known:
            meta = state.tokens[-1].meta
            meta["source"] = state.src[start : state.pos]
            if rule in (rules_inline.link, rules_inline.image):
                opening = start + (rule is rules_inline.image)
                end = state.md.helpers.parseLinkLabel(state, opening, False)
                label, tail = state.src[opening + 1 : end], state.src[end : state.pos]
                # A link such as [guide] is found by its text, which is about to change.
                meta["tail"] = f"][{label}]" if tail in ("]", "][]") else tail
        return matched

    return noting


PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PARSER.use(admon_plugin).use(deflist_plugin).use(dollarmath_plugin, allow_space=False, allow_digits=False)
PARSER.use(footnote_plugin, inline=False, move_to_end=False, always_match_refs=True)
for name, own in (("link", "link"), ("image", "image"), ("backticks", "backtick"), ("autolink", "autolink")):
    PARSER.inline.ruler.at(name, keeping_source(getattr(rules_inline, own)))


def translate_inline(token: Token, references: dict[str, Any], job: Job, in_cell: bool) -> str | None:
    """Return None where nothing changes. Text is escaped, or emphasis made HTML, only if it has to be."""
    parts = list(parts_of(token.children or [], job))
    described = any(isinstance(part, Code) and part.name == "changed" for part in parts)
    if (translated := translate_prose(parts, job)) is None and not described:
        return None
    for as_html, escaping in product((False, True), repeat=2):
        written = "".join(
            (escaped(part) if escaping else part) if isinstance(part, str) else spelt(part, as_html)
            for part in translated or parts
        ).strip(" ")
        blocks = PARSER.parse(written, references | {"footnotes": {"refs": {}, "list": {}}})
        is_paragraph = len(blocks) == 3 and blocks[0].type == "paragraph_open"
        if is_paragraph and outline(parts_of(blocks[1].children or [], None)) == outline(translated or parts):
            break
    return written.replace("|", "\\|") if in_cell else written


def parts_of(tokens: list[Token], job: Job | None) -> Iterator[Part]:
    remaining, alone = iter(tokens), set[int]()
    for pair in pairwise(tokens):
        if any(one.type == "text" and re.search(OWN_LINE, one.content) for one in pair):
            alone.update(map(id, pair))
    for token in remaining:
        if token.type == "softbreak":
            yield Code("break", "\n") if id(token) in alone else " "
        elif token.type == "text":
            pieces = COMMAND.split(token.content)
            yield from (Code("mark", piece) if at % 2 else piece for at, piece in enumerate(pieces) if piece)
        elif token.type.startswith("math"):
            yield Code("word", token.markup + token.content + token.markup)
        elif token.type == "hardbreak":
            yield Code("break", "\\\n")
        elif token.tag in EMPHASIS:
            yield Code("open" if token.nesting > 0 else "close", token.markup, token.tag)
        elif token.markup == "autolink":
            yield Code("word", [next(remaining), next(remaining)][-1].meta["source"])
        elif token.tag == "a":
            yield Code("open", "[", "a") if token.nesting > 0 else Code("close", token.meta["tail"], "a")
        elif token.type == "image":
            yield image(token, job)
        elif token.type == "html_inline":
            yield tag(token, remaining, job)
        elif token.type == "footnote_ref":
            yield Code("mark", f"[^{token.meta['label']}]")
        else:
            yield Code("word", token.meta["source"].replace("\n", " "))


def image(token: Token, job: Job | None) -> Code:
    text = " ".join("".join(child.content or " " for child in token.children or []).split())
    if job and text and (translation := job.translate_text(text)) != text:
        return Code("word", f"![{escaped(translation)}{token.meta['tail']}", "changed")
    return Code("word", token.meta["source"])


def tag(token: Token, remaining: Iterator[Token], job: Job | None) -> Code:
    """An element such as <kbd> is a word, up to its end tag."""
    if not (name := re.match(r"</?(\w+)", token.content)):  # A comment or the like.
        return Code("mark", token.content)
    first = Tokenizer(f"{token.content}</{name[1]}>").tokens[0]
    if first.protected and first.kind == "start" and not token.content.endswith("/>") and first.tag != "img":
        source = token.content
        for inner in remaining:
            text = inner.meta.get("source", inner.content)
            text = escaped(text) if inner.type == "text" and first.tag not in ("script", "style") else text
            source += inner.meta.get("tail") or text or inner.markup or ("[" if inner.tag == "a" else " ")
            if inner.content.lower().replace(" ", "") == f"</{first.tag}>":
                break
        return Code("word", source)
    source = with_attributes(first, job) if job else token.content
    code = code_for(first)._replace(value=source)
    return code._replace(name="changed") if source != token.content and code.kind == "word" else code


def spelt(code: Code, as_html: bool) -> str:
    if as_html and code.name in EMPHASIS and not code.value.startswith("<"):
        return f"<{'/' * (code.kind == 'close')}{code.name}>"
    return code.value


def escaped(text: str) -> str:
    text = re.sub(
        rf"({UNESCAPED})|[\\`*_\[\]<&~]|!$|^ ?[-+#>=]",
        lambda one: one[1] or f"{one[0][:-1]}\\{one[0][-1]}",
        text,
    )
    return re.sub(r"^( ?\d+)([.)])(?= |$)", r"\1\\\2", text)


def outline(parts: Any) -> str:
    """Two paragraphs with one outline have the same text, and codes at the same places."""
    return "".join("".join(part.split()) if isinstance(part, str) else f"\0{part.kind}" for part in parts)
