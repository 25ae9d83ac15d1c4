"""Read and write gettext's catalogues and templates, and read compiled ones as pairs."""

import re
import struct
from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from translate.storage import base, mo, pypo

from .document import DOUBT, DocumentError, Job
from .icu import translate_if_sound
from .plurals import example_counts, plural_rule, translate_form

NO_MESSAGES = ("translator-credits", "translator_credits", "translators-credits")
CHARSET = re.compile(rb'(?mi)^"Content-Type:[^"]*charset=\s*([\w-]+)')


def in_utf8(content: bytes) -> bytes:
    """The library reads the entries as UTF-8 or Latin-1, whatever the header says."""
    declared = CHARSET.search(content)
    charset = declared[1].decode() if declared and declared[1] != b"CHARSET" else "UTF-8"
    try:
        converted = content.decode(charset).encode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise DocumentError(
            f"is not {charset} at line {line:,}. Save it so, or correct its charset."
        ) from error
    except (LookupError, UnicodeError) as error:
        raise DocumentError(f"names the unknown charset {charset:.40}. Correct its Content-Type.") from error
    is_utf8 = charset.upper() in ("UTF-8", "UTF8")
    return (
        converted if is_utf8 else CHARSET.sub(b'"Content-Type: text/plain; charset=UTF-8', converted, count=1)
    )


def has_rare_escapes(unit: Any) -> bool:
    """The library drops the backslash of a bell, a form feed or a character's number."""
    texts = [*getattr(unit, "msgid", ()), *getattr(unit, "msgid_plural", ())]
    return bool(re.search(r"\\[abfv0-7x]", "".join(texts).replace("\\\\", "")))


def parse(content: bytes) -> Any:
    if b"\0" in content:
        raise DocumentError(
            "has NUL bytes, as UTF-16 or a compiled catalogue does. Save it as a PO file in UTF-8."
        )
    content = in_utf8(content).replace(b"\r\n", b"\n")
    try:
        catalogue = pypo.pofile.parsestring(content)
    except (ValueError, IndexError) as error:
        raise DocumentError(f"is not a sound PO file: {error!s:.120}. Correct that line.") from error
    # The library drops an entry that the file's end cuts short, and keeps one that the next entry does.
    whole = [bool(unit.msgstr) for unit in catalogue.units if unit.msgid and not unit.obsolete]
    for found, is_whole in zip_longest(
        re.finditer(rb'(?m)^[ \t]*msgid[ \t]*"', content.removeprefix(BOM_UTF8)), whole
    ):
        if found and not is_whole:
            line = found.string.count(b"\n", 0, found.start()) + 1
            raise DocumentError(f"has an entry with no msgstr at line {line:,}. Add one.")
    if not any(unit.msgid for unit in catalogue.units):
        raise DocumentError("holds no entry with a msgid. Check the file.")
    return catalogue


def parse_compiled(content: bytes) -> Any:
    try:
        return mo.mofile.parsestring(content)
    except (ValueError, LookupError, struct.error, base.ParseError) as error:
        raise DocumentError(
            f"is not a sound MO file ({error!s:.80}). Compile it again with msgfmt."
        ) from error


def forms(text: Any) -> list[str]:
    return list(map(str, getattr(text, "strings", [text or ""])))


def language(catalogue: Any) -> str | None:
    return catalogue.parseheader().get("Language", "").strip() or None


def pairs(catalogue: Any) -> Iterator[tuple[int, str, str]]:
    """Give each finished entry with its line. A plural is paired with its first plural form."""
    counts = example_counts(catalogue.parseheader().get("Plural-Forms", "")) or [1, 2]
    for number, unit in enumerate(catalogue.units, 1):
        sources, targets = forms(unit.source), forms(unit.target)
        if unit.isheader() or unit.isfuzzy() or unit.isobsolete() or sources[0] in NO_MESSAGES:
            continue
        if has_rare_escapes(unit):
            continue
        wanted = [sources[count not in (1, 21, 101)] for count in counts] if sources[1:] else sources
        for source, target in dict(reversed(list(zip(wanted, targets, strict=False)))).items():
            if source.strip() and target.strip():
                yield getattr(unit, "line_number", None) or number, source, target


def convert(content: bytes, job: Job) -> bytes:
    catalogue = parse(content)
    job.require_languages(None, language(catalogue))
    stated = catalogue.parseheader()
    header = {} if language(catalogue) else {"Language": job.options.target_lang.replace("-", "_")}
    if not re.search("(?i)charset=utf-?8", stated.get("Content-Type", "")):
        header["Content_Type"] = "text/plain; charset=UTF-8"
    if not example_counts(rule := stated.get("Plural-Forms", "")):
        header["Plural_Forms"] = rule = plural_rule(job.options.target_lang)
    counts, filled = example_counts(rule) or [1, 2], False
    for unit in catalogue.unit_iter():
        sources, old, own_counts = forms(unit.source), forms(unit.target), counts if unit.hasplural() else [1]
        if all(old) and len(old) != len(own_counts) and "Plural_Forms" in header:
            raise DocumentError(
                f"has a plural at line {unit.line_number:,}, and no Plural-Forms. Add that header."
            )
        if all(old) or not sources[0] or sources[0] in NO_MESSAGES:
            continue
        old, is_c = (old + [""] * len(counts))[: len(own_counts)], unit.hastypecomment("c-format")
        if has_rare_escapes(unit):
            new: list[Any] = [None]
        elif unit.hasplural() or is_c:
            new = [
                own or translate_form(sources, own_counts, form, job, is_c) for form, own in enumerate(old)
            ]
        else:
            new = [translate_if_sound(sources[0], job)]
        doubted = job.had_doubts()
        if all(new):
            unit.target, filled = new if unit.hasplural() else new[0], True
            unit.markfuzzy()
        if (doubted or not all(new)) and DOUBT not in unit.getnotes():
            unit.addnote(DOUBT, "translator")
            filled = True
    if not filled:
        return content
    if header:
        catalogue.updateheader(add=True, **header)
    windows = 2 * content.count(b"\r\n") > content.count(b"\n")
    return bytes(catalogue).replace(b"\n", b"\r\n" if windows else b"\n")
