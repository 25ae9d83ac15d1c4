"""MDX is Markdown with JavaScript's imports, components and expressions, and with no indented code."""

import re
from html import unescape
from typing import Any

import regex
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from .document import Job, as_text, spliced
from .front_matter import translate_front_matter
from .markdown import translate_body
from .markdown_syntax import new_parser
from .prose import translate_string

SCRIPT = r"""(?(DEFINE)(?P<braces>\{(?:
    /\*(?s:.*?)\*/ | "(?:[^"\\\n]|\\.)*+" | (?<!\w)'(?:[^'\\\n]|\\.)*+' | `(?:[^`\\]|\\(?s:.))*+`
  | (?&braces) | [^{}])*+\}))"""
TAG = r"""<(?P<end>/?)(?P<name>[A-Za-z_$][\w.:$-]*+|(?=>))(?:"[^"]*+"|'[^']*+'|(?&braces)|[^<>{}"'])*+>"""
INLINE = regex.compile(rf"(?x){SCRIPT}(?:{TAG}|(?&braces))")
# An import or an export runs to an empty line outside of any bracket.
MODULE = r"""(?<![^\n])(?:import|export)\ (?:
    (?&braces) | (?P<round>[(\[](?:(?&round)|[^][()])*+[)\]]) | . | \n(?!\s*\n|\Z))*+"""
CODE = r"<(?P<code>pre|code|style|script|Code|CodeBlock)\b[^<>]*+(?<!/)>(?s:.*?)</(?P=code)>"
BLOCK = regex.compile(rf"(?xm){SCRIPT}(?:{MODULE}|(?P<tags>(?:(?:{CODE}|{TAG}|(?&braces))[\ \t]*+)++)$)")
ATTRIBUTE = regex.compile(
    rf"""(?x){SCRIPT}(?:(?:(?&braces)|{CODE})(*SKIP)(*FAIL)
    | \s(?:alt|title|label|description|caption|summary|placeholder|aria-label)=
      (?:"(?P<text>[^"]*+)"|'(?P<text>[^']*+)'))"""
)


def block(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Read an import, an export, or lines that hold only tags and expressions."""
    found = BLOCK.match(state.src, state.bMarks[line] + state.tShift[line])
    if silent or not found:
        return bool(found and found["tags"])
    state.push("directive", "", 0)
    state.env["tags"] += found.spans("tags")
    state.line = min(end, line + 1 + found[0].count("\n"))
    return True


def inline(state: StateInline, silent: bool) -> bool:
    """A tag that HTML could have is left to Markdown's own rule."""
    found = state.src[state.pos] in "<{" and INLINE.match(state.src, state.pos, state.posMax)
    if not found or found[0].startswith("{#") or regex.fullmatch(r"</?[a-z]+\b[^{]*", found[0]):
        return False
    if not silent:
        kind = "literal" if found["name"] is None or (found[0].endswith("/>") and not found["end"]) else ""
        kind = kind or ("component_end" if found["end"] else "component_start")
        state.push(kind, (found["name"] or "span").lower(), 0).meta["source"] = found[0]
    state.pos = found.end()
    return True


PARSER = new_parser().disable(["code", "html_block"])
PARSER.block.ruler.before("directive", "script", block, {"alt": ["paragraph", "blockquote", "list"]})
PARSER.inline.ruler.before("command", "script", inline)


@as_text
def convert(text: str, job: Job) -> str:
    front, text = translate_front_matter(text, job)
    found: dict[str, Any] = {"parser": PARSER, "tags": []}
    changes = translate_body(text, found, job)
    for attribute in (one for span in sorted({*found["tags"]}) for one in ATTRIBUTE.finditer(text, *span)):
        if (new := translate_string(old := unescape(attribute["text"]), job)) != old:
            new = re.sub(f"[&{attribute[0][-1]}]", lambda sign: f"&#{ord(sign[0])};", new)
            changes.append((*attribute.span("text"), new))
    return front + spliced(text, changes)
