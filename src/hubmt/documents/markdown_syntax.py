"""The parser: CommonMark, with what GitHub and the usual site generators add to it."""

from collections.abc import Callable
from typing import Any

import regex
from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin

MOST_DEPTH = 100  # The parser drops whatever is nested more deeply.
# Code between two of Liquid's or Hugo's commands. Over several paragraphs, `raw` encloses prose.
VERBATIM = r"""(?s:
    \{%-?\ *(?P<name>highlight|codeblock|comment)\b .{0,20000}? \{%-?\ *end(?P=name)\ *-?%\}
  | \{%-?\ *raw\b (?:(?!\n\n|\{%-?\ *raw).){0,20000}? \{%-?\ *endraw\ *-?%\}
  | \{\{[<%]\ *(?P<name>highlight|code|mermaid|math|katex)\b .{0,20000}? \{\{[<%]\ */(?P=name)\ *[>%]\}\}
)"""
ADMONITION = (
    "(?:note|tip|info|warning|danger|caution|important|details|admonition|attention|error|hint|seealso"
    "|success|dropdown|tab-item|card|topic|sidebar|margin)"
)
# MyST writes an admonition between backticks or between colons.
FENCED_PROSE = regex.compile(
    rf"(?m)(?<=^[ \t]*)(`{{3,}}+)(\{{{ADMONITION}\}}.*+(?:\n(?![ \t]*\1).*+){{0,500}}+\n[ \t]*)\1$"
)
# Lines that are a site generator's commands. Only a `title` is text.
DIRECTIVE = regex.compile(
    rf"""(?mx)(?:
    {VERBATIM}
  | \{{%(?s:(?!%\}}).){{0,1000}}%\}} | \{{\{{[<%](?s:(?!\}}\}}).){{0,1000}}\}}\}}      # Liquid and Hugo.
  | (?P<indents>(?:!!!|\?\?\?\+?)[\w\ -]+|===[+!]*\ +(?=")) (?:["'](?P<title>.*)["'])? # MkDocs.
  | -+8<-+ (?:\ .+|\n(?s:.){{0,5000}}?8<-+) | \{{[:!].*\}} | <<<\ .+ | \[TOC\]          # Included files.
  | /{{3,}} (?:\ *html\b.*|\ *[\w-]+(?:\ *\|\ *(?P<title>.+))?)?                       # PyMdown's blocks.
  | :{{2,}}\ *[\w-]+\[(?P<title>.+)\].* | import\ (?:.+\ from\ )?["'][^\s"']+["'];?    # Docusaurus.
  | :{{3,}}\ *\{{(?:{ADMONITION}\}}\ +(?P<title>.+)|[\w:-]+\}}.*) (?:\n[\ \t]*:[\w-]+:.*)*  # MyST.
  | \([\w:.-]+\)=
  | \[!(?i:div|include|video|code)\b.*\]                                               # DocFX.
  | \\begin\{{(?P<name>\w+\*?)\}} (?s:(?!\\begin\{{(?P=name)).){{0,5000}}? \\end\{{(?P=name)\}}  # LaTeX.
  | :{{3,}}\ *{ADMONITION}\ +(?P<title>[^{{\n]+)
  | :{{3,}} (?:\ *[\w{{].*)?
  | \[![\w-]+\][-+]? (?:\ (?P<title>.+))?                                              # GitHub's alerts.
  | \*\[[^\]\n]+\]:\ *(?P<title>.+)                                                    # An abbreviation.
  | \[[^\]\n^]+\]:\ *\S*\{{[{{%].*                                                     # A template's address.
)[\ \t]*$"""
)
# The end of a link that CommonMark does not see: its address has a template's command or a space, or another
# file defines it.
LINK_END = (
    r"\](?:\([^()\n]{0,200}(?:\{[{%]|\w\.[a-z]{2,4}(?=[)#?]|\ [^\w]))[^()\n]{0,200}\)|\[[^\[\]\n^]{1,100}\])"
)
MATHS = r"(?:[=^+_]|\\[A-Za-z])"  # Without one of these, `\(` is an escaped bracket.
# By the type of their tokens.
INLINE_COMMANDS = regex.compile(
    rf"""(?x)
    (?P<literal>{VERBATIM} | !?\[\[[^\[\]\n]{{1,300}}\]\]                              # A wiki's link.
      | \\\( (?:\w|(?=(?:[^\\]|\\[^()]){{0,300}}?{MATHS})(?:[^\\]|\\[^()]){{1,300}}+) \\\)  # LaTeX.
      | \\\[ (?=(?:[^\\]|\\[^][]){{0,1000}}?{MATHS}) (?:[^\\]|\\[^][]){{1,1000}}+ \\\]
      | <[A-Za-z][\w+.-]{{1,31}}:[^\s<>]*> | <[^\s<>@]{{1,100}}@[^\s<>]+>)             # An address.
  | (?P<command>(?s:\{{\{{.{{0,1000}}?\}}\}}|\{{%.{{0,1000}}?%\}}))
  | (?P<marker>^\[[\ xX]\](?=\ ) | \{{\ ?(?:[\#:.]|\w+=)[^{{}}]{{1,200}}\}}            # A task; attributes.
      | (?<!\S)%%[^%]{{1,1000}}%%)                                                     # Obsidian's comment.
  | (?P<link_start>!?\[(?=[^\[\]]{{1,300}}{LINK_END}) | (?<!\S)==(?=\w[^=]{{0,300}}+(?<!\s)==))
  | (?P<link_end>{LINK_END} | ==(?<=(?<!\S)==\w[^=]{{0,300}}(?<!\s)==))"""  # `==` highlights.
)


def directive(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    found = DIRECTIVE.match(state.src, state.bMarks[line] + state.tShift[line])
    if silent or not found:
        return bool(found)
    state.push("directive", "", 0).content = "" if found["title"] else found[0]
    title = state.push("inline", "", 0)
    title.content, title.map, title.children = (found["title"] or "").strip(), [line, line + 1], []
    state.line = min(end, line + 1 + found[0].count("\n"))
    if found["indents"]:  # What it holds would otherwise be taken for code.
        outer = state.blkIndent, state.lineMax
        state.blkIndent = state.sCount[line] + 4
        outside = (row for row in range(line + 1, end) if state.sCount[row] < state.blkIndent)
        state.lineMax = next((row for row in outside if not state.isEmpty(row)), end)
        state.md.block.tokenize(state, line + 1, state.lineMax)
        state.blkIndent, state.lineMax = outer
    return True


def inline_command(state: StateInline, silent: bool) -> bool:
    found = INLINE_COMMANDS.match(state.src, state.pos, state.posMax)
    if not found or (silent and found[0].startswith("[")):  # In a link's text it would be taken for a link.
        return False
    if not silent:
        state.push(str(found.lastgroup), "", 0).meta["source"] = found[0]
    state.pos = found.end()
    return True


def keeping_source(rule: Callable[[Any, bool], bool]) -> Callable[[Any, bool], bool]:
    """The parser's tokens do not say how they were written, so the rule notes what it has read."""

    def noting(state: Any, silent: bool) -> bool:
        start, known = state.pos, len(state.tokens)
        if (matched := rule(state, silent)) and len(state.tokens) > known:
            source = state.src[start : state.pos]
            if rule is not rules_inline.backtick:  # Of a link or an image, only what follows its text.
                opening = start + (rule is rules_inline.image)
                end = state.md.helpers.parseLinkLabel(state, opening, False)
                label, source = state.src[opening + 1 : end], state.src[end : state.pos]
                # A link such as [guide] is found by its text, which is about to change.
                source = f"][{label}]" if source in ("]", "][]") else source
            state.tokens[-1].meta["source"] = source
        return matched

    return noting


def new_parser() -> MarkdownIt:
    # Without `text_join`, an escaped sign stays a token of its own, with its source.
    parser = MarkdownIt("commonmark", {"maxNesting": MOST_DEPTH}).enable(["table", "strikethrough"])
    parser.disable(["text_join", "autolink"]).use(deflist_plugin)
    parser.use(dollarmath_plugin, allow_space=False, allow_digits=False, double_inline=True)
    parser.use(footnote_plugin, inline=False, move_to_end=False, always_match_refs=True)
    parser.block.ruler.before("fence", "directive", directive, {"alt": ["paragraph", "blockquote", "list"]})
    parser.inline.ruler.before(
        "escape",
        "formula",
        lambda state, silent: state.src[state.pos] == "\\" and inline_command(state, silent),
    )
    parser.inline.ruler.after("image", "command", inline_command)
    for name, rule in (
        ("link", rules_inline.link),
        ("image", rules_inline.image),
        ("backticks", rules_inline.backtick),
    ):
        parser.inline.ruler.at(name, keeping_source(rule))
    return parser


PARSER = new_parser()
