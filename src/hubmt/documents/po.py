"""Fill in the empty entries of gettext's catalogues and templates, and read the finished ones."""

import re
from collections.abc import Iterator

from .document import DocumentError, Job, spliced
from .messages import Message, Stored
from .plurals import NO_FORM, Form, gettext_forms, plural_rule
from .po_syntax import Entry, header_of, read_po, text_of, written

CREDITS = ("translator-credits", "translator_credits", "translators-credits")


def finished(entries: list[Entry], language: str) -> Iterator[Stored]:
    """Give each form of each finished entry. `language` is the one to take if the file names none."""
    header = header_of(entries)
    stated = header.get("Language") or None
    forms = gettext_forms(completed(header, stated or language)["Plural-Forms"], stated or language)
    for entry in entries:
        if "fuzzy" not in entry.flags and entry.sources[0] not in ("", *CREDITS):
            for form, target in zip(forms if entry.sources[1:] else [NO_FORM], entry.targets, strict=False):
                source = entry.sources[form.choose(entry.sources)]
                yield Stored(entry.line, [source], [target], (None, stated), (entry.context,), form)


def convert(content: bytes, job: Job) -> bytes:
    text = text_of(content)
    entries = read_po(text)
    stated = header_of(entries)
    job.require_languages(None, stated.get("Language"))
    header = completed(stated, job.options.target_lang)
    plural_forms, changes = gettext_forms(header["Plural-Forms"], job.options.target_lang), []
    is_new_rule = header["Plural-Forms"] != stated.get("Plural-Forms")
    for entry in (entry for entry in entries if entry.sources[0]):
        forms = plural_forms if entry.sources[1:] else [NO_FORM]
        if all(entry.targets) and len(entry.targets) != len(forms) and is_new_rule:
            raise DocumentError(f"has a plural at line {entry.line:,}, and no Plural-Forms. Add that header.")
        if all(entry.targets):
            job.pass_over("fuzzy, so waiting for review" if "fuzzy" in entry.flags else "already translated")
        elif entry.sources[0] in CREDITS:
            job.pass_over("the translators' credits")
        else:
            changes.append((*entry.span, filled(entry, forms, job)))
    if not changes:
        return content
    if header != stated:
        changes.append(new_header(entries, header))
    is_windows = 2 * content.count(b"\r\n") > content.count(b"\n")
    return spliced(text, changes).replace("\n", "\r\n" if is_windows else "\n").encode()


def filled(entry: Entry, forms: list[Form], job: Job) -> str:
    """Write the entry with its empty forms translated, or with a note alone if one cannot be."""
    message = Message(job, entry.context, entry.flags)
    old = [*entry.targets, *[""] * len(forms)][: len(forms)]
    new = [
        target or message.translate_text(entry.sources[form.choose(entry.sources)], form) or ""
        for form, target in zip(forms, old, strict=True)
    ]
    return written(entry._replace(targets=new if all(new) else old), message.note, fuzzy=all(new))


def completed(stated: dict[str, str], language: str) -> dict[str, str]:
    """Give the header with what a template leaves open, and with the charset that is written."""
    header = stated | {"Language": stated.get("Language") or language.replace("-", "_")}
    if not re.search("(?i)charset=utf-?8", stated.get("Content-Type", "")):
        header["Content-Type"] = "text/plain; charset=UTF-8"
    if not gettext_forms(stated.get("Plural-Forms", ""), language):
        header["Plural-Forms"] = plural_rule(language)
    return header


def new_header(entries: list[Entry], header: dict[str, str]) -> tuple[int, int, str]:
    old = next((entry for entry in entries if entry.is_header), Entry(0, "", [""], [], head='msgid ""'))
    new = old._replace(targets=["".join(f"{name}: {value}\n" for name, value in header.items())])
    return *old.span, written(new) + ("" if old.targets else "\n\n")
