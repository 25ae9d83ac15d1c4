"""Read a program's message as text and codes, and write text so that its syntax takes it as text."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from hubmt.text.segment import Code, Kind, Part, as_text
from hubmt.text.variables import DIRECTIVE, DIRECTIVES, PRINTF, VARIABLE, numbered

# gettext's flags, which other formats borrow to name a syntax.
NUMBERABLE = {"c-format", "objc-format", "php-format", "java-printf-format"}
PRINTF_FLAGS = NUMBERABLE | {
    f"{name}-format" for name in ("python", "ruby", "perl", "javascript", "lua", "awk")
}
BRACE_FLAGS = {"python-brace-format", "csharp-format", "rust-format", "c++-format"}

QUOTED = r"'\{'\w*+'\}'|'[{}#](?:[^']++|'')*+'"  # ICU and Java take this as text.
# Any of these shows that a message follows their rules.
SIGN_OF_QUOTING = r"''|'[{}]'|\{[^{},]++,\s*+(?:plural|select|selectordinal)\s*+,"
COUNT_RANGE = r"(?:\{\d+\}|[\[\]]-?\w+, ?[\w*+]+[\[\]])(?= )"  # Laravel and Symfony put one before a form.
# It parts plural forms, unless it is inside of `[y|n]` or `--color=always|never`.
PIPE = r"\|(?<!(?:[\[(<]|(?<!\S)-)[^\s\])>]{1,80})\|*+"
GRAMMAR = {
    # Code, and a name between bars, as in reST and Mailchimp.
    Kind.LITERAL: (
        r"<(?P<tag>code|kbd|tt|samp)>[^<>%{}$]++</(?P=tag)>",
        r"\*\|[\w:]++\|\*|(?<![^\s(])\|[\w-]++\|(?![\w|])",
        r"\^\[(?=.*\]\(inflect)|\]\(inflect(?:ion\w*)?:[^()]*+\)",  # Apple's `^[%lld dog](inflect: true)`.
    ),
    Kind.BREAK: (rf"^{COUNT_RANGE}(?=.*\|)|(?<=\| ?){COUNT_RANGE}", PIPE),
    Kind.POSITIONAL: (
        rf"(?!%(?:\(|[-\d.]*<(?!PRI))){DIRECTIVE}",
        r"\{(?:[:!][^{}]*+)?\}",
        r"(?<!\w)~[ADS]\b",
    ),
    Kind.PLACEHOLDER: (VARIABLE, r"%\d++|\$\d++(?![.,]\d)"),
}
CODES = "|".join(f"(?P<{kind}>{'|'.join(forms)})" for kind, forms in GRAMMAR.items())


class Syntax(NamedTuple):
    pattern: regex.Pattern[str]
    doubled: str  # The signs that are written twice to stand for themselves.
    quoting: str  # It finds an apostrophe that might start a quotation.
    is_movable: bool  # Whether numbered directives may change places.

    def parse(self, parts: Sequence[Part]) -> Iterator[Part]:
        for part in parts:
            done = 0
            for found in self.pattern.finditer(part) if isinstance(part, str) else ():
                is_free = self.is_movable and re.match(r"%\d+\$", found[0])
                kind = Kind.PLACEHOLDER if is_free else str(found.lastgroup)
                yield from (found.string[done : found.start()], found["escape"] or Code(Kind(kind), found[0]))
                done = found.end()
            yield part[done:] if isinstance(part, str) else part

    def write(self, parts: Sequence[Part], own: Collection[str], end: str, is_stored: bool) -> Iterator[Part]:
        """Only the file's `own` codes remain codes. `end` is what follows the last part."""
        for part, following in pairwise([*parts, end]):
            if isinstance(part, Code):
                yield part if part.original in own else part.original
                continue
            for sign in map(re.escape, self.doubled):  # A stored translation may have its escapes already.
                part = re.sub(f"({sign}){sign}?" if is_stored else f"({sign})", r"\1\1", part)
            # A typographic apostrophe is text in every syntax, so it serves where the syntax is not known.
            quoted = re.sub(self.quoting, "’", part + as_text((following,))[:1])
            yield part if is_stored else quoted[: len(part)]


def syntax_of(parts: Sequence[Part], flags: Collection[str]) -> Syntax:
    """Where no flag names the syntax, the message's own escapes do."""
    message = "".join(part for part in parts if isinstance(part, str))
    has_lone_percent = "%" in regex.sub(rf"%%|{VARIABLE}", "", message)
    is_printf = PRINTF_FLAGS & {*flags} or (not has_lone_percent and regex.search(f"%%|{DIRECTIVE}", message))
    doubles_braces, is_java = BRACE_FLAGS & {*flags}, "java-format" in flags
    may_quote = "{" in message and not doubles_braces
    quotes = may_quote and (is_java or regex.search(SIGN_OF_QUOTING, message))
    doubled = "%" if is_printf else ""
    doubled += "{}" if doubles_braces else "'" if quotes and (is_java or "''" in message) else ""
    first = [f"(?P<escape>{re.escape(sign)}){re.escape(sign)}" for sign in doubled] or ["(?P<escape>(?!))"]
    if quotes:
        first.append(f"(?P<literal>{QUOTED})")
    if "c-format" in flags:  # Only here is a space a flag, and not as in "100 % of".
        first.append(rf"(?P<positional>(?!%[A-Z]{{3}}){PRINTF}|% [\d.]*l*[diefg])")
    elif not PRINTF_FLAGS & {*flags}:  # Drupal's `%title` and Symfony's `%name%` start as directives do.
        first.append(
            rf"(?P<positional>(?!%[(<]|%[\d$]*s.{{1,200}}%[\d$]*s\b)"  # But not `%slinks%s`.
            rf"{DIRECTIVE}(?<=[a-z])[a-z_]{{2,}}+%?)"
        )
    if not may_quote or "'" in doubled or (not quotes and "'{" in message):
        quoting = "(?!)"
    else:  # Java, which numbers its arguments, takes any apostrophe as a quotation mark.
        quoting = "'" if re.search(r"(?<!\{)\{\d", message) and "'" not in message else "'(?=[{}#'])"
    is_movable = bool(NUMBERABLE & {*flags} and not has_lone_percent) or numbered(message) == message
    return Syntax(regex.compile("|".join([*first, CODES])), doubled, quoting, is_movable)


def printf_flags(parts: Sequence[Part]) -> tuple[str, ...]:
    """On Android and Apple's systems, a message with a directive may have its directives numbered."""
    return ("objc-format",) if "%" in (text := as_text(parts)) and DIRECTIVES.search(text) else ()


def without_numbers(message: str) -> str:
    """Undo `numbered`, unless the directives have changed places."""
    numbers = [
        int(number) for found in DIRECTIVES.findall(message) for number in re.findall(r"(\d+)\$", found)
    ]
    if numbers != sorted(numbers):
        return message
    return DIRECTIVES.sub(lambda found: re.sub(r"\d+\$", "", found[0]), message)
