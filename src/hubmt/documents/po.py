"""gettext's catalogues and templates. A draft is `fuzzy`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Self

from hubmt.languages import may_be_the_same

from .bilingual import Bilingual, with_drafts
from .document import DocumentError, Job, spliced
from .entries import Catalogue, Drafts, Entry
from .outline import Node
from .plurals import NO_FORM, Form, gettext_forms, plural_rule
from .po_syntax import STRINGS, Unit, header_of, read_mo, read_po, text_of, unquoted, written

CREDITS = ("translator-credits", "translator_credits", "translators-credits")
RETIRED = re.compile(
    r'(?m)(?:^#~\|.*\n)*+(?:^#~ *msgctxt.*\n(?:#~ *".*\n)*+)?^#~ *msgid\b.*(?:\n#~ *(?:"|msgid_|msgstr).*)++'
)
OF_THE_TRANSLATION = re.compile(r"(?m)^#(?:[ |].*)?\n|^#, *fuzzy\n|(?<=^#), *fuzzy(?=,)|, *fuzzy\b")


class File(Bilingual):
    is_keyed_by_source = True

    def decode(self, content: bytes) -> str:
        return text_of(content)

    def parse(self) -> Node:
        self.units = read_po(self.text)
        self.header = header_of(self.units)
        self.language = self.header.get("Language") or None
        root = Node(0, len(self.text))
        for unit in self.units:
            root.add(unit.key, Node(*unit.span, skipped="" if unit.key else "the header"))
        return root

    def catalogue(self, job: Job) -> Catalogue:
        """An empty catalogue in the source language serves as a template."""
        language = job.options.target_lang
        is_empty = not any(any(unit.targets) for unit in self.units if unit.key)
        if is_empty and self.language and may_be_the_same(self.language, job.options.source_lang):
            return self.pair(self, None, language)
        job.require_languages(None, self.language)
        return self.pair(None, self, language)

    def plural_forms(self, language: str) -> list[Form]:
        language = self.language or language
        return gettext_forms(completed(self.header, language)["Plural-Forms"], language)

    def entries(self, language: str) -> Iterator[Entry]:
        plural_forms = self.plural_forms(language)
        for unit in (unit for unit in self.units if unit.sources[0]):
            flags, key, forms = unit.flags, unit.key, plural_forms if unit.sources[1:] else [NO_FORM]
            previous = "#|" in unit.comments and re.search(
                f"msgid({STRINGS})", unit.comments.replace("#|", "")
            )
            for at, form in enumerate(forms):
                source, target = unit.sources[form.choose(unit.sources)], "".join(unit.targets[at : at + 1])
                yield Entry(
                    key=f"{key}[{at}]" if unit.sources[1:] else key,
                    line=unit.line,
                    source=(source,),
                    target=(target,) if target else (),
                    form=form,
                    message=key,
                    context=unit.context,
                    has_id=False,
                    menu=unit.context or menu_of(unit) if "_" in source or "&" in source else "",
                    flags=flags,
                    languages=(None, self.language),
                    skipped="the translators' credits" if source in CREDITS else "",
                    is_draft="fuzzy" in flags,
                    made_from=(unquoted(previous[1]) if previous and "fuzzy" in flags else source,),
                    path=(key,),
                )

    def filled(self, drafts: Drafts, language: str) -> str:
        header, size = completed(self.header, language), len(self.plural_forms(language))
        changes = [] if header == self.header else [new_header(self.units, header)]
        is_new_rule = header["Plural-Forms"] != self.header.get("Plural-Forms")
        for unit in (unit for unit in self.units if unit.sources[0]):
            keys = [f"{unit.key}[{at}]" for at in range(size)] if unit.sources[1:] else [unit.key]
            if all(unit.targets) and len(unit.targets) != len(keys) and is_new_rule:
                raise DocumentError(
                    f"has a plural at line {unit.line:,}, and no Plural-Forms. Add that header."
                )
            if not drafts.keys().isdisjoint(keys):
                new, notes = with_drafts(unit.targets, keys, drafts)
                changes.append((*unit.span, written(unit._replace(targets=new), notes, fuzzy=all(new))))
        return spliced(self.text, changes)

    def blank(self, language: str) -> str:
        people = {name: "" for name in ("Last-Translator", "Language-Team") if name in self.header}
        header = completed(self.header | people | {"Language": "", "Plural-Forms": ""}, language)
        size = len(gettext_forms(header["Plural-Forms"], language))
        units = [
            unit._replace(
                targets=[""] * (size if unit.sources[1:] else 1),
                comments=OF_THE_TRANSLATION.sub("", unit.comments),
            )
            for unit in self.units
            if not unit.is_header
        ]
        return "\n\n".join([new_header(self.units, header)[2].strip(), *map(written, units)]) + "\n"

    def revived(self, template: Self) -> str:
        """msgfmt refuses a file that has an entry both live and retired."""

        def live(retired: re.Match[str]) -> str:
            text = re.sub(r"(?m)^#~ *", "", retired[0].replace("#~|", "#|"))
            with suppress(DocumentError):
                if (key := read_po(text)[0].key) in template.root.children and key not in self.root.children:
                    return text
            return retired[0]

        return RETIRED.sub(live, self.text) if "#~" in self.text else self.text


class CompiledFile(File):
    """An MO file is only read."""

    def decode(self, content: bytes) -> str:
        return ""

    def parse(self) -> Node:
        self.units = list(read_mo(self.content))
        self.header = header_of(self.units)
        self.language = self.header.get("Language") or None
        return Node(0, 0)


def menu_of(unit: Unit) -> str:
    """The file that an entry comes from is as near to its menu as a catalogue gets."""
    return "".join(re.findall(r"(?m)^#: *([^\s:]+)", unit.comments)[:1])


def completed(stated: dict[str, str], language: str) -> dict[str, str]:
    """Give the header with what a template leaves open, and with the charset that is written."""
    header = stated | {"Language": stated.get("Language") or language.replace("-", "_")}
    if not re.search("(?i)charset=utf-?8", stated.get("Content-Type", "")):
        header["Content-Type"] = "text/plain; charset=UTF-8"
    if not gettext_forms(stated.get("Plural-Forms", ""), language):
        header["Plural-Forms"] = plural_rule(language)
    return header


def new_header(units: list[Unit], header: dict[str, str]) -> tuple[int, int, str]:
    old = next((unit for unit in units if unit.is_header), Unit(0, "", [""], [], head='msgid ""'))
    new = old._replace(targets=["".join(f"{name}: {value}\n" for name, value in header.items())])
    return *old.span, written(new) + ("" if old.targets else "\n\n")
