"""Fill in the empty entries of gettext's catalogues and templates, and read the finished ones as pairs."""

import re
from collections.abc import Iterator
from typing import Any

from .document import DOUBT, DocumentError, Job, spliced
from .icu import translate_if_sound
from .plurals import example_counts, plural_rule, translate_form
from .po_syntax import Entry, header_of, read_po, text_of, written

NO_MESSAGES = ("", "translator-credits", "translator_credits", "translators-credits")
CONTROL = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f]")


def pairs(entries: list[Entry]) -> Iterator[tuple[int, str, str]]:
    """Give each form of each finished entry, with its line."""
    counts = example_counts(header_of(entries).get("Plural-Forms", "")) or [1, 2]
    for entry in entries:
        if "fuzzy" in entry.flags or entry.sources[0] in NO_MESSAGES or CONTROL.search(entry.sources[0]):
            continue
        for count, target in zip(counts, entry.targets, strict=False):
            if target.strip():
                yield entry.line, entry.sources[0 if count in (1, 21, 101) else -1], target


def convert(content: bytes, job: Job) -> bytes:
    text = text_of(content)
    entries = read_po(text)
    stated = header_of(entries)
    job.require_languages(None, stated.get("Language"))
    header = completed(stated, job.options.target_lang)
    counts, changes = example_counts(header["Plural-Forms"]) or [1, 2], []
    for entry in entries:
        sources, old = entry.sources, entry.targets
        own_counts = counts if sources[1:] else [1]
        if all(old) and len(old) != len(own_counts) and header["Plural-Forms"] != stated.get("Plural-Forms"):
            raise DocumentError(f"has a plural at line {entry.line:,}, and no Plural-Forms. Add that header.")
        if all(old) or sources[0] in NO_MESSAGES:
            continue
        old, is_c = (old + [""] * len(counts))[: len(own_counts)], "c-format" in entry.flags
        if CONTROL.search(sources[0]):
            new: list[Any] = [None]
        elif sources[1:] or is_c:
            new = [
                own or translate_form(sources, own_counts, form, job, is_c) for form, own in enumerate(old)
            ]
        else:
            new = [translate_if_sound(sources[0], job)]
        note = DOUBT if job.had_doubts() or not all(new) else ""
        filled = entry._replace(targets=new) if all(new) else entry
        changes.append((*entry.span, written(filled, note, fuzzy=all(new))))
    if not changes:
        return content
    if header != stated:
        changes.append(new_header(entries, header))
    is_windows = 2 * content.count(b"\r\n") > content.count(b"\n")
    return spliced(text, changes).replace("\n", "\r\n" if is_windows else "\n").encode()


def completed(stated: dict[str, str], language: str) -> dict[str, str]:
    """Give the header with what a template leaves open, and with the charset that is written."""
    header = stated | {"Language": stated.get("Language") or language.replace("-", "_")}
    if not re.search("(?i)charset=utf-?8", stated.get("Content-Type", "")):
        header["Content-Type"] = "text/plain; charset=UTF-8"
    if not example_counts(stated.get("Plural-Forms", "")):
        header["Plural-Forms"] = plural_rule(language)
    return header


def new_header(entries: list[Entry], header: dict[str, str]) -> tuple[int, int, str]:
    old = next((entry for entry in entries if entry.is_header), Entry(0, "", [""], [], head='msgid ""'))
    new = old._replace(targets=["".join(f"{name}: {value}\n" for name, value in header.items())])
    return *old.span, written(new) + ("" if old.targets else "\n\n")
