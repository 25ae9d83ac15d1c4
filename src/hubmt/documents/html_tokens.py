"""Cut HTML into tokens that keep their source, and find the elements whose content is not to be translated.

No tree is built: the standard's algorithm adds, drops and moves tags, and so cannot give the same bytes back.
"""

import html
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from html.parser import HTMLParser
from itertools import accumulate, pairwise

import regex

from hubmt.languages import may_be_the_same
from hubmt.text.markup import LETTER
from hubmt.text.segment import Kind

from .document import LANGUAGE, DocumentError, Job

INLINE = re.compile(
    "a|abbr|acronym|b|bd[io]|big|br|cite|code|data|del|dfn|em|font|i|img|input|ins|kbd|mark|math|nobr|picture"
    "|q|r[pt]|ruby|s|samp|small|source|span|strike|strong|su[bp]|svg|time|tt|u|var|wbr|o:p|st\\d:.+"
)
CONTROL = re.compile(r"button|label|meter|output|progress|\w+[-:].+")  # It is inline if it is in a sentence.
VOID = {"br": Kind.BREAK, "img": Kind.PLACEHOLDER, "input": Kind.PLACEHOLDER} | dict.fromkeys(
    ("area", "base", "col", "embed", "hr", "link", "meta", "source", "track", "wbr"), Kind.MARKER
)
# These need no end tag, as the start of the next ends them.
ENDED_BY = {"li": "li", "option": "option", "tr": "tr", "dt": "dt dd", "dd": "dt dd"} | dict.fromkeys(
    ("td", "th"), "td th tr"
)
# The end of one label and the start of the next, as in a menu. A style sheet shows them apart.
LABELS = regex.compile(r"[^<]*(?:\p{Ll}</(\w+)><\1\b[^>]*>|</a>\s*<a\b[^>]*>\s*)\p{Lu}")
# The reasons to keep an element's content.
MARKED, FOREIGN, ICONS = "marked as not to be translated", "in another language", "names of icons"
NOT_PROSE = {
    "svg": "drawings",
    "math": "formulas",
    "textarea": "values of fields",
    "rt": "ruby readings",
} | dict.fromkeys(("script", "style", "pre", "code", "kbd", "samp", "tt", "var"), "code")
# It is matched against "tag classes>text". A font draws the name, or a style fills the empty element.
ICON = re.compile(r"\bmaterial-(?:icons|symbols)|(?:icon|symbols)[^>]{0,200}>\s*[a-z\d_]+\s*$|^[^>]*>$")
TEMPLATE = regex.compile(
    r"""(?sx)(
    <\?(?:php|=).{0,5000}?\?> | <%(?:(?!<%).){0,5000}?%> | </?[\#@]\w[^<>]{0,1000}>  # PHP, ERB, FreeMarker.
  | \{%-?\ *comment\b (?:(?!\{%-?\ *comment).){0,5000}? endcomment\ *-?%\}             # Comments.
  | \{\#[\s-](?:(?!\{\#).){0,1000}?\#\} | \{\{!?--(?:(?!\{\{!?--).){0,1000}?--\}\}
  | \{%\ if[^%]{1,200}%\}[a-z]{1,3}\{%\ endif\ %\}(?<=\w\{%.{1,230})                   # A word's ending.
  | \{%(?:(?!\{%).){0,1000}?%\} | \{\{(?:(?!\{\{).){0,1000}?\}\}\}? | \{!!(?:(?!\{!!).){0,1000}?!!\}
  | (?:\}\s*+)? (?<![\w@.])@ (?:                                                     # Blade, Razor, Angular.
      (?:(?:else\ ?)?if|unless|for\w*+|while|switch|case|defer|[\w.]++(?=\()) \ ?
      \((?:[^()]|\((?:[^()]|\([^()]{0,200}+\)){0,200}+\)){0,500}+\)
    | (?:end[a-z]++|else|empty|default|auth|guest|csrf)(?![\w@.])
    ) (?:\s*+\{(?![{!%]))?
  | \{[^{},]{1,80},\s*+(?:plural|select)\s*+,                                        # Angular's ICU.
    (?:[^{}]|\{(?:[^{}]|\{\{?[^{}]{0,200}+\}\}?){0,500}+\}){1,500}+\}
  | \}(?=\n)(?<=\n[\ \t]*\})
)"""
)
# No word may cross a command that decides what is shown. A comment, say, is neither that nor a value.
COMMANDS = regex.compile(
    r"""(?x)
    (?P<placeholder>\{%[^%]*%\}[a-z]{1,3}\{% | \{\w)
  | (?P<break>\} | \{\{[\#/^] | (?:\{[{%]|<%|<\?php|</?\#|@) [-~\s]* (?:\}|(?:end)?(?:
      if|unless|else\w*|elsif|elif|when|case|switch|default|empty|plural|for(?:each|else)?|while|range|list
    | with|block\w*|trans(?=\ *-?%)|section|capture|macro|auth|guest|end)\b
      (?!\.|\ *[|}](?<!(?:else|end)\ *.))))                          # `{{ list }}` is a variable.
  | (?P<placeholder><[?%]= | <\?php\s+(?:echo|print|_e|esc_html_e)\b | \{!! | @[\w.]+\(
    | \{%-?\ *(?:trans|translate|t)\  | \{\{(?!--|-?\ *[<%!>]))
  | (?P<marker>)"""
)
# CDATA, a wiki's link or a command that holds what looks like prose.
WORDED = regex.compile(
    r"""(?sx) <!\[CDATA\[\P{L}*+\p{L} | !?\[\[[^|]*+\| | \{%[^%]*%\}[a-z]{1,3}\{% | \{\w
  | (?!<!|\{\#|\{\{!) [<{@] .*? ["'](?:\p{Lu}\p{Ll}|\p{L}++\ \p{L})"""
)
FAULTS = {
    AssertionError: "a tag or comment that never ends",
    ValueError: "a character's number that is too long",  # Python refuses to read thousands of digits.
}


@dataclass(eq=False)
class Token:
    kind: Kind | None  # Text has none.
    source: str
    text: str = ""  # With its references resolved.
    tag: str = ""
    attributes: dict[str, str] = field(default_factory=dict)
    rewritten: str = ""  # The source, once any attributes of it are translated.
    # `find_elements` sets the rest.
    index: int = 0
    is_inline: bool = True
    partner: "Token | None" = None  # The other tag of its element.
    reason: str = ""  # Why the element that it starts is not translated.
    keeper: "Token | None" = None  # The start of the outermost such element that it is in.


class Tokenizer(HTMLParser):
    tokens: list[tuple[tuple[int, int], Token]]  # Each with its line and column.

    def add(self, kind: Kind | None, tag: str = "", attrs: Iterable[tuple[str, str | None]] = ()) -> None:
        attributes = {name: value or "" for name, value in attrs}
        self.tokens.append((self.getpos(), Token(kind, "", tag=tag, attributes=attributes)))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.add(VOID.get(tag, Kind.OPENING), tag, attrs)

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.add(VOID.get(tag, Kind.MARKER), tag, attrs)

    def handle_endtag(self, tag: str) -> None:
        self.add(Kind.CLOSING, tag)

    def handle_data(self, data: str) -> None:
        self.add(None)

    def handle_comment(self, data: str) -> None:
        self.add(Kind.MARKER)

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]


def tokenize(source: str, lines_before: int = 0) -> Iterator[Token]:
    tokenizer = Tokenizer()
    tokenizer.tokens = [((1, 0), Token(None, ""))]  # For whatever the parser skips at the start.
    try:
        tokenizer.feed(without_templates(source))
        # Whatever is left is a tag or a comment with no end. `close` would take it for text, and slowly.
        if re.search("." if tokenizer.cdata_elem else "<[A-Za-z!/]", tokenizer.rawdata):
            raise AssertionError
        tokenizer.close()
    except (AssertionError, ValueError) as error:
        fault, line = FAULTS[type(error)], lines_before + tokenizer.getpos()[0]
        raise DocumentError(f"has {fault}, at line {line:,}. Correct it.") from error
    line_starts = [0, *accumulate(len(line) + 1 for line in source.split("\n"))]
    starts = [line_starts[line - 1] + column for (line, column), _ in tokenizer.tokens]
    for (_, token), (start, end) in zip(tokenizer.tokens, pairwise([*starts, len(source)]), strict=True):
        token.source = source[start:end]
        yield from [token] if token.kind else text_tokens(token.source)


def without_templates(source: str) -> str:
    """Blank out a template's commands, which may hold any sign. All else keeps its place."""
    return TEMPLATE.sub(lambda command: re.sub(".", "x", command[0]), source)


def text_tokens(source: str) -> list[Token]:
    return [
        command_token(piece) if at % 2 else Token(None, piece, html.unescape(piece))
        for at, piece in enumerate(TEMPLATE.split(source))
        if piece
    ]


def command_token(source: str) -> Token:
    return Token(Kind(str(next(COMMANDS.finditer(source)).lastgroup)), source)


def find_elements(tokens: list[Token], job: Job) -> None:
    """Pair the tags, and tell each token whether it is in an element that is kept as it is."""
    pair_tags(tokens)
    opened: list[Token] = []
    for token in tokens:
        while opened and ends_before(opened[-1], token):
            opened.pop()
        classes = token.attributes.get("class", "").split()
        is_wanted = token.attributes.get("translate", "no").lower() in ("yes", "") or "translate" in classes
        outer = opened[-1].keeper if opened and not is_wanted else None
        token.reason = reason_to_keep(token, tokens, "und" if is_wanted else job.options.source_lang)
        token.keeper = outer or (token if token.reason else None)
        if token.kind is Kind.OPENING:
            opened.append(token)
        elif token.kind and not (token.tag or token.keeper) and WORDED.match(token.source):
            job.pass_over("text inside a command")
    for keeper in dict.fromkeys(
        token.keeper for token in tokens if token.keeper and LETTER.search(token.text)
    ):
        job.pass_over(keeper.reason)


def pair_tags(tokens: list[Token]) -> None:
    unpaired = defaultdict[str, list[Token]](list)
    for index, token in enumerate(tokens):
        token.index, token.is_inline = (
            index,
            bool(INLINE.fullmatch(token.tag) if token.tag else token.kind is not Kind.BREAK),
        )
        if token.kind is Kind.OPENING:
            unpaired[token.tag].append(token)
        elif token.kind is Kind.CLOSING and unpaired[token.tag]:
            start = unpaired[token.tag].pop()
            start.partner, token.partner = token, start
            start.is_inline = token.is_inline = is_in_sentence(start, token, tokens)


def is_in_sentence(start: Token, end: Token, tokens: list[Token]) -> bool:
    """A control is, if the texts beside it have words, and none that touches it."""
    if start.is_inline or not CONTROL.fullmatch(start.tag):
        following = "".join(token.source for token in tokens[end.index - 1 : end.index + 4])
        return start.is_inline and not LABELS.match(following)
    before = tokens[max(start.index - 1, 0)].text
    after = tokens[min(end.index + 1, len(tokens) - 1)].text
    return bool(LETTER.search(before + after) and not LETTER.search(before[-1:] + after[:1]))


def ends_before(start: Token, token: Token) -> bool:
    """An element with no end tag ends with its parent, its sibling or its paragraph."""
    if start.partner:
        return start.partner.index < token.index
    if token.kind is Kind.CLOSING and token.partner:
        return token.partner.index < start.index
    if start.is_inline or start.tag == "p" or start.tag in NOT_PROSE:
        return not token.is_inline
    return token.tag in ENDED_BY.get(start.tag, "").split()


def reason_to_keep(token: Token, tokens: list[Token], source_lang: str) -> str:
    classes, language = token.attributes.get("class", ""), token.attributes.get("lang", "")
    # The page's own language is often a template's default, whatever its text is in.
    names_language = token.tag not in ("html", "body") and LANGUAGE.fullmatch(language)
    size = token.partner.index - token.index - 1 if token.partner else None
    content = "" if size == 0 else (size == 1 and tokens[token.index + 1].text) or "?"
    reasons = {
        ICONS: ICON.search(f"{token.tag} {classes}>{content}"),
        MARKED: token.attributes.get("translate", "").lower() == "no" or "notranslate" in classes.split(),
        NOT_PROSE.get(token.tag, ""): token.tag in NOT_PROSE and token.kind is not Kind.CLOSING,
        FOREIGN: names_language and not may_be_the_same(language, source_lang),
    }
    return next((reason for reason, holds in reasons.items() if holds), "")
