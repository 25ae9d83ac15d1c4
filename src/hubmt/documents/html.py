"""Translate HTML in place. Whatever is not text keeps its bytes."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import groupby, pairwise

import webencodings

from hubmt.text.segment import Code, Kind, Part

from .document import LANGUAGE, Job, as_text, spliced
from .front_matter import translate_front_matter
from .html_tokens import (
    FOREIGN,
    ICONS,
    MARKED,
    Token,
    find_elements,
    text_tokens,
    tokenize,
    without_templates,
)
from .prose import translate_prose, with_references

ATTRIBUTE = re.compile(r"""([^\s"'<>/=]++)(?:\s*=\s*("[^"]*"|'[^']*'|[^\s>]+))?""")
# It is matched against "name=value". With no capital or space, a `data-` attribute is rather a setting.
TEXT_ATTRIBUTES = re.compile(
    r"(?:alt|title|abbr|summary|(?:aria-)?(?:label|placeholder)|aria-(?:(?:role)?description|valuetext))="
    r"|data-(?:(?:bs-|original-)?title|label|placeholder|tooltip|confirm|caption)=.*[\sA-Z]"
)
TEXT_METADATA = re.compile(r"(?:og:|twitter:)?(?:description|title|keywords|image:alt)")
UTF_16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
XML_ENCODING = re.compile(rb"""<\?xml[^>]+encoding\s*=\s*["']([\w-]+)""")
META_CHARSET = re.compile(rb"""(?is)<!--.*?-->|<meta[^>]+charset\s*=\s*["']?([\w-]+)""")


def convert(content: bytes, job: Job) -> bytes:
    """A page that declares an encoding is written in it again, with references for what that lacks."""
    if declared := declared_encoding(content):
        options = replace(job.options, encoding=declared, encoding_advice="Correct its charset.")
        job = replace(job, options=options)
    return translate_page(content, job).decode().encode(declared or "utf-8", "xmlcharrefreplace")


def declared_encoding(content: bytes) -> str | None:
    """Give Python's name for any encoding but UTF-8. A BOM outranks a declaration."""
    if content.startswith((codecs.BOM_UTF8, *UTF_16)):
        return UTF_16.get(content[:2])
    xml = XML_ENCODING.match(content)
    label = (xml[1] if xml else next(filter(None, META_CHARSET.findall(content[:4096])), b"")).decode()
    standard = webencodings.lookup(label)
    if not standard or standard.name.startswith(("utf", "replacement", "x-user")):
        return None
    # A browser reads Latin-1 and ASCII as Windows-1252. A page that needs none of that stays within them.
    with suppress(LookupError, UnicodeError):
        if xml or content.decode(label) == content.decode(standard.codec_info.name):
            return codecs.lookup(label).name
    return standard.codec_info.name


@as_text
def translate_page(text: str, job: Job) -> str:
    front, body = translate_front_matter(text, job)
    tokens = list(tokenize(body, text.removesuffix(body).count("\n")))
    find_elements(tokens, job)
    return front + translate_tokens(tokens, job)


def translate_tokens(tokens: list[Token], job: Job) -> str:
    for token in tokens:
        translate_attributes(token, job)
    runs = groupby(tokens, lambda token: (token.keeper or token).is_inline)
    return "".join(translate_to_html(list(run), job) for _, run in runs)


def translate_to_html(tokens: list[Token], job: Job, quote: str = "") -> str:
    if parts := translate_run(tokens, job):
        return with_references(parts, "".join(token.source for token in tokens), f"&<>{quote}")
    return written(tokens)


def written(tokens: list[Token]) -> str:
    return "".join(token.rewritten or token.source for token in tokens)


def translate_run(tokens: list[Token], job: Job) -> list[Part]:
    """Return nothing if the text does not change. Each code comes back with its attributes translated."""
    found = list(parts_of(tokens))
    translation = translate_prose([part for part, _ in found], job)
    codes = {part: replace(part, original=new) for part, new in found if isinstance(part, Code)}
    return [part if isinstance(part, str) else codes[part] for part in translation or ()]


def parts_of(tokens: list[Token]) -> Iterator[tuple[Part, str]]:
    """Give each part with how it is to be written. An element that is kept is one code."""
    replaced = {
        one for one, following in pairwise(tokens) if (one.source, following.tag) == ("</del>", "ins")
    }
    for first, group in groupby(tokens, lambda token: token.keeper or token):
        own, kind = list(group), first.kind
        if first.reason:  # Only a whole element may move.
            is_whole = own[0] is first and (kind is not Kind.OPENING or own[-1] is first.partner)
            kind = Kind.LITERAL if is_whole and first.reason != ICONS else Kind.MARKER
        elif kind in (Kind.OPENING, Kind.CLOSING) and not first.partner:
            kind = Kind.MARKER
        yield Code(kind, "".join(token.source for token in own)) if kind else first.text, written(own)
        if first in replaced:  # It would make one word with the text that replaces it.
            yield " ", " "


def translate_attributes(token: Token, job: Job) -> None:
    """Set `token.rewritten`. A `textarea` is kept, say, but its own `placeholder` is text."""
    if not token.attributes or token.keeper not in (None, token) or token.reason in (MARKED, FOREIGN):
        return
    changes = []
    for found in ATTRIBUTE.finditer(without_templates(token.source)):
        name, (start, end) = found[1].lower(), found.span(2)
        quote = token.source[start] if token.source[start] in "\"'" else ""
        value = new = token.source[start:end].strip(quote)
        if holds_text(token, name):
            new = translate_to_html(text_tokens(value), job, quote or '"')
        elif holds_language(token, name) and LANGUAGE.fullmatch(value):
            new = job.options.language_tag.replace("-", "_" if "_" in value else "-") or value
        if new != value:
            changes.append((start, end, f"{quote}{new}{quote}" if quote else f'"{new}"'))
    token.rewritten = spliced(token.source, changes)


def holds_text(token: Token, name: str) -> bool:
    attributes = token.attributes
    if (token.tag, name) == ("meta", "content"):
        return bool(TEXT_METADATA.fullmatch(attributes.get("name", attributes.get("property", "")).lower()))
    if (token.tag, name) == ("input", "value"):
        return attributes.get("type", "").lower() in ("submit", "button", "reset")
    return bool(TEXT_ATTRIBUTES.match(f"{name}={attributes.get(name)}"))


def holds_language(token: Token, name: str) -> bool:
    about = token.attributes.get("http-equiv", token.attributes.get("property", "")).lower()
    return (name == "content" and about in ("content-language", "og:locale")) or (
        name in ("lang", "xml:lang") and not token.keeper
    )
