"""Read and write gettext's catalogues and templates, and read compiled ones as pairs."""

import re
import struct
from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from translate.storage import base, mo, pypo

from .document import DOUBT, DocumentError, Job
from .plurals import example_counts, plural_rule, translate_form

NO_MESSAGES = ("translator-credits", "translator_credits", "translators-credits")


def parse(content: bytes) -> Any:
    if b"\0" in content:
        raise DocumentError(
            "has NUL bytes, as UTF-16 or a compiled catalogue does. Save it as a PO file in UTF-8."
        )
    try:
        catalogue = pypo.pofile.parsestring(content)
        content.decode(catalogue.encoding)  # The library reads a first line of any bytes.
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, content.find(error.object) + error.start) + 1
        raise DocumentError(
            f"is not {error.encoding.upper()} at line {line:,}. Save it so, or correct its charset."
        ) from error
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
        wanted = [sources[count != 1] for count in counts] if sources[1:] else sources
        for source, target in dict(reversed(list(zip(wanted, targets, strict=False)))).items():
            if source.strip() and target.strip():
                yield getattr(unit, "line_number", None) or number, source, target


def convert(content: bytes, job: Job) -> bytes:
    catalogue = parse(content)
    job.require_target(language(catalogue))
    rule = catalogue.parseheader().get("Plural-Forms", "")
    header = {} if language(catalogue) else {"Language": job.options.target_lang.replace("-", "_")}
    if not example_counts(rule):
        header["Plural_Forms"] = rule = plural_rule(job.options.target_lang)
    counts, filled = example_counts(rule) or [1, 2], False
    for unit in catalogue.unit_iter():
        sources, old = forms(unit.source), forms(unit.target)
        if unit.hasplural() and not all(old):
            old = (old + [""] * len(counts))[: len(counts)]
        if all(old) or not sources[0] or sources[0] in NO_MESSAGES:
            continue
        new = [
            own or translate_form(sources[0], sources[-1], counts if unit.hasplural() else [1], form, job)
            for form, own in enumerate(old)
        ]
        doubted = job.had_doubts()
        if all(new):
            unit.target, filled = new if unit.hasplural() else new[0], True
            unit.markfuzzy()
        if (doubted or not all(new)) and DOUBT not in unit.getnotes():
            unit.addnote(DOUBT, "translator")
            filled = True
    if not filled:
        return content
    if header or "charset=CHARSET" in catalogue.parseheader().get("Content-Type", ""):
        catalogue.updateheader(add=True, **header)
    return bytes(catalogue)
