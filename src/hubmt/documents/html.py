"""Translate HTML in place. The standard library finds the tags, and whatever is not text keeps its bytes."""

import codecs
import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from html.parser import HTMLParser
from itertools import accumulate, groupby

from .document import DocumentError, Job, as_text
from .inline import Code, Part, translate_prose

INLINE = {"a", "abbr", "b", "bdi", "bdo", "big", "br", "cite", "code", "data", "del", "dfn", "em", "font"}
INLINE |= {"i", "img", "input", "ins", "kbd", "mark", "math", "q", "s", "samp", "small", "span", "strike"}
INLINE |= {"strong", "sub", "sup", "svg", "time", "tt", "u", "var", "wbr"}
VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
NOT_TEXT = {"script", "style", "pre", "code", "kbd", "samp", "tt", "var", "textarea", "svg", "math"}
ENDS_A_PARAGRAPH = re.compile("p|div|h[1-6r]|[uod]l|li|d[dt]|t[dhr]|table|pre|blockquote|section|form|figure")
# These need no end tag. Each closes the open ones that it lists.
CLOSED_BY_THE_NEXT = {"li": ["li"], "option": ["option"], "tr": ["tr", "td", "th"]}
CLOSED_BY_THE_NEXT |= {"dt": ["dt", "dd"], "dd": ["dt", "dd"], "td": ["td", "th"], "th": ["td", "th"]}
TEXT_ATTRIBUTES = ("alt", "title", "placeholder", "aria-label")
ATTRIBUTE = re.compile(r"""([^\s"'<>/=]++)(\s*=\s*)("[^"]*"|'[^']*'|[^\s>]+)|[^\s"'<>/=]+""")
CHARSET = re.compile(rb"""(?i)<meta[^>]+charset\s*=\s*["']?([\w-]+)""")
# A template's commands. The tokenizer sees them blanked out, as they may hold anything.
TEMPLATE = re.compile(r"(?s)(<\?(?:php|=).{0,5000}?\?>|<%.{0,5000}?%>|\{%.{0,1000}?%\}|\{\{.{0,1000}?\}\})")
MOST_DEPTH = 512


@dataclass
class Token:
    kind: str  # start, end, text or other.
    start: int
    tag: str = ""
    attributes: dict[str, str | None] = field(default_factory=dict)
    protected: bool = False
    within: int | None = None  # The start of the outermost protected inline element that it is part of.
    source: str = ""
    described: bool = False  # Whether its attributes are to be translated.


class Tokenizer(HTMLParser):
    def __init__(self, text: str, opened: list[Token] | None = None) -> None:
        """`opened` holds the elements that earlier fragments have left open, and is kept up to date."""
        super().__init__()
        self.line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        self.tokens, self.opened = list[Token](), opened or [Token("start", 0)]
        try:
            self.feed(TEMPLATE.sub(lambda one: re.sub("[^\n]", "x", one[0]), text))
            # Whatever is left is a tag or a comment with no end. `close` would take it for text, and slowly.
            if re.search("<[A-Za-z!/]", self.rawdata) or self.cdata_elem:
                raise AssertionError
            self.close()
        except ValueError as error:  # Python refuses to read thousands of digits.
            line = self.getpos()[0]
            raise DocumentError(f"has a character's number that is too long, at line {line:,}.") from error
        except AssertionError as error:
            line = self.getpos()[0]
            raise DocumentError(
                f"has a tag or comment that never ends, at line {line:,}. Close it."
            ) from error
        for token, end in zip(
            self.tokens, [*(one.start for one in self.tokens[1:]), len(text)], strict=False
        ):
            token.source = text[token.start : end]

    def add(self, kind: str, tag: str = "") -> Token:
        (line, column), parent = self.getpos(), self.opened[-1]
        self.tokens.append(
            Token(kind, self.line_starts[line - 1] + column, tag, {}, parent.protected, parent.within)
        )
        return self.tokens[-1]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]], closed: bool = False) -> None:
        closes = [*CLOSED_BY_THE_NEXT.get(tag, ()), *["p"] * bool(ENDS_A_PARAGRAPH.fullmatch(tag))]
        while self.opened[-1].tag in closes:
            self.opened.pop()
        token = self.add("start", tag)
        token.attributes = dict(attrs)
        asked = (token.attributes.get("translate", "inherit") or "yes").lower()
        refused = asked == "no" or "notranslate" in (token.attributes.get("class") or "").split()
        token.described = not refused and (asked == "yes" or not token.protected)
        if tag in NOT_TEXT or refused:
            token.protected = True
            token.within = token.start if token.within is None and tag in INLINE else token.within
        elif asked == "yes" and token.within is None:
            token.protected = False
        if not closed and tag not in VOID and len(self.opened) < MOST_DEPTH * (1 + token.protected):
            self.opened.append(token)

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs, closed=True)

    def handle_endtag(self, tag: str) -> None:
        depth = next((at for at in range(len(self.opened) - 1, 0, -1) if self.opened[at].tag == tag), None)
        del self.opened[len(self.opened) if depth is None else depth + 1 :]
        self.add("end", tag)
        del self.opened[len(self.opened) if depth is None else depth :]

    def handle_data(self, data: str) -> None:
        self.add("text")

    def handle_comment(self, data: str) -> None:
        self.add("other")

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]


def convert(content: bytes, job: Job) -> bytes:
    """A page that declares an encoding is written in it again, with references for what that lacks."""
    try:
        declared = codecs.lookup(CHARSET.findall(content[:2048])[0].decode()).name
        "é".encode(declared, "xmlcharrefreplace")
    except (IndexError, LookupError, UnicodeError):
        declared = "utf-8"
    if declared.startswith("utf-") or content.startswith(codecs.BOM_UTF8):
        return as_text(translate_html)(content, job)
    own = replace(job, options=replace(job.options, encoding=declared))
    return as_text(translate_html)(content, own).decode().encode(declared, "xmlcharrefreplace")


def translate_html(text: str, job: Job, opened: list[Token] | None = None) -> str:
    tokens, output = Tokenizer(text, opened).tokens, []
    for flows, group in groupby(tokens, is_in_a_line):
        run = [replace(token, source=with_attributes(token, job)) for token in group]
        output.append(translate_run(run, job) if flows else "".join(token.source for token in run))
    return text[: tokens[0].start if tokens else None] + "".join(output)


def is_in_a_line(token: Token) -> bool:
    return token.within is not None or (not token.protected and (not token.tag or token.tag in INLINE))


def with_attributes(token: Token, job: Job) -> str:
    if not token.described or TEMPLATE.search(token.source):
        return token.source
    names = {*TEXT_ATTRIBUTES}
    if token.tag == "meta" and (token.attributes.get("name") or "").lower() == "description":
        names.add("content")
    if token.tag == "input" and (token.attributes.get("type") or "").lower() in ("submit", "button", "reset"):
        names.add("value")

    def translated(found: re.Match[str]) -> str:
        text = " ".join((token.attributes.get(name := (found[1] or "").lower()) or "").split())
        if name not in names or not text or (translation := job.translate_text(text)) == text:
            return found[0]
        return f'{found[1]}{found[2]}"{html.escape(translation)}"'

    return ATTRIBUTE.sub(translated, token.source)


def translate_run(tokens: list[Token], job: Job) -> str:
    """The space at either end is the page's layout, and stays."""
    source = "".join(token.source for token in tokens)
    if (parts := translate_prose(list(parts_of(list(with_handles_kept(tokens)))), job)) is None:
        return source
    written = "".join(html.escape(part, False) if isinstance(part, str) else part.value for part in parts)
    body = source.strip(" \t\n")
    return source.replace(
        body, written.strip(" \t\n").replace("\xa0", "&nbsp;" if "&nbsp;" in body else "&#160;"), 1
    )


def with_handles_kept(tokens: list[Token]) -> Iterator[Token]:
    """A link that reads #topic or @name is one word, whatever tags it is made of."""
    link: list[Token] = []
    for token in tokens:
        if token.tag == "a" and token.kind == "start":
            yield from link
            link = []
        elif not link:
            yield token
            continue
        link.append(token)
        if token.tag == "a" and token.kind == "end":
            is_handle = re.fullmatch(r"[#@]\S+", "".join(one.source for one in link if one.kind == "text"))
            yield from (
                replace(one, within=link[0].start) if is_handle and one.within is None else one
                for one in link
            )
            link = []
    yield from link


def parts_of(tokens: list[Token]) -> Iterator[Part]:
    for within, group in groupby(tokens, lambda token: token.within):
        if within is not None:
            yield Code("word", "".join(token.source for token in group))
        else:
            for token in group:
                yield from text_parts(token.source) if token.kind == "text" else [code_for(token)]


def text_parts(source: str) -> Iterator[Part]:
    for at, piece in enumerate(TEMPLATE.split(source)):
        yield Code("word" if piece.startswith("{{") else "mark", piece) if at % 2 else html.unescape(piece)


def code_for(token: Token) -> Code:
    if token.tag in ("br", "img", "input"):
        return Code("break" if token.tag == "br" else "word", token.source)
    if token.kind == "other" or token.tag in VOID or token.source.endswith("/>"):
        return Code("mark", token.source)
    return Code("open" if token.kind == "start" else "close", token.source, token.tag)
