"""Fill in the empty targets of XLIFF 1.2 and 2.0, and read the finished ones."""

import re
from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import cycle, groupby
from typing import Any, NamedTuple

from lxml import etree

from hubmt.text.codes import merged
from hubmt.text.segment import Code, Kind, Part, as_text

from .document import DocumentError, Job
from .message_syntax import syntax_of
from .messages import FROM_MEMORY, Message, Stored
from .plurals import NO_FORM, Form, gettext_forms, plural_rule
from .xml import SPACE, append_text, inherited, name_of, parse, serialise, sibling_name

CONTAINERS = ("g", "mrk", "pc")
KINDS = {
    **dict.fromkeys(("bpt", "bx", "sc", "sm"), Kind.OPENING),
    **dict.fromkeys(("ept", "ex", "ec", "em"), Kind.CLOSING),
    **dict.fromkeys(("x", "ph", "cp", *CONTAINERS), Kind.PLACEHOLDER),
}
# Angular writes every tag as an `x`, with an id such as START_BOLD_TEXT.
STATED_KINDS = {"lb": Kind.BREAK, "START": Kind.OPENING, "CLOSE": Kind.CLOSING}
COPIED = 'the target is a copy of the source, but its state is not "new"'
SEGMENTS = "{*}mrk[@mtype='seg']"
HEADER = "x-gettext-domain-header"
WRAP = re.compile(r"(?<=[\w,]) ?\n[ \t]++(?=\w)")  # An editor has wrapped and indented the XML.
UNTOUCHED = ("new", "needs-translation", "initial")


class Unit(NamedTuple):
    element: Any  # A trans-unit of 1.2, or a segment of 2.0.
    source: Any
    target: Any  # Or None.
    form: Form

    @property
    def is_version_2(self) -> bool:
        return name_of(self.element) == "segment"

    @property
    def key(self) -> str:
        return inherited(self.element.getparent() if self.is_version_2 else self.element, "id") or ""

    @property
    def languages(self) -> tuple[str | None, str | None]:
        names = ("srcLang", "trgLang") if self.is_version_2 else ("source-language", "target-language")
        return inherited(self.element, names[0]), inherited(self.element, names[1])

    @property
    def is_wanted(self) -> bool:
        return inherited(self.element, "translate") != "no"

    @property
    def state(self) -> str:
        holder = self.element if self.is_version_2 else self.target
        return holder.get("subState", "").partition("hubmt:")[2] or holder.get("state", "")


def units(content: bytes, language: str) -> tuple[Any, list[Unit]]:
    """Give the root, and its units. `language` is the one to take if the file names none."""
    root, found = parse(content), []
    if name_of(root) != "xliff":
        raise DocumentError(f"is XML, but not XLIFF: it opens with <{name_of(root)}>. Check the file.")
    plurals = {unit: rest for file in root.iter("{*}file") for unit, *rest in fit_plurals(file, language)}
    for element in root.iter("{*}trans-unit", "{*}segment"):
        is_foreign = name_of(element) == "segment" and name_of(element.getparent()) != "unit"
        if is_foreign or element.get("restype") == HEADER:
            continue
        sources = element.findall("{*}seg-source") or element.findall("{*}source")
        if not sources:
            raise DocumentError(f"has a unit with no source at line {element.sourceline:,}. Add one.")
        source, form = plurals.get(element, (sources[0], NO_FORM))
        found.append(Unit(element, source, element.find("{*}target"), form))
    return root, found


def fit_plurals(file: Any, language: str) -> Iterator[tuple[Any, Any, Form]]:
    """Give each group from a gettext plural a unit for each form, as OASIS's guide for PO files says."""
    language = file.get("target-language") or language
    headers = file.findall(f".//{{*}}trans-unit[@restype='{HEADER}']/*")[::-1] + file.findall("{*}header")
    stated = "\n".join(text for header in headers for text in header.itertext())
    forms = gettext_forms(stated, language) or gettext_forms(plural_rule(language), language)
    for group in file.iterfind(".//{*}group[@restype='x-gettext-plurals']"):
        members, sources = group.findall("{*}trans-unit"), group.findall("{*}trans-unit/{*}source")[:2]
        if sources[1:] and not any(map(has_content, group.iter("{*}target"))):
            while len(members) < len(forms):
                members[-1].addnext(copy := deepcopy(members[-1]))
                copy.set("id", f"{members[0].get('id', '').removesuffix('[0]')}[{len(members)}]")
                members.append(copy)
            for unit in members[len(forms) :]:
                unit.set("translate", "no")
        for unit, form in zip(members, forms, strict=False) if sources else ():
            yield unit, sources[form.choose([as_text(parts_of(one)) for one in sources])], form


def spelling(element: Any) -> str:
    """Name an inline element so that the source, the target and a memory agree on it."""
    name = element.get("id") or element.get("mid") or element.get("startRef")
    return f'<{name_of(element)} id="{name}">' if name else etree.tostring(element, with_tail=False).decode()


def is_container(element: Any) -> bool:
    is_protected = element.get("mtype") == "protected" or element.get("translate") == "no"
    return name_of(element) in CONTAINERS and not is_protected


def kind_of(element: Any) -> Kind:
    if element.get("canReorder", "yes") != "yes" and name_of(element) == "ph":
        return Kind.POSITIONAL
    stated = element.get("ctype") if element.get("ctype") == "lb" else (element.get("id") or "").split("_")[0]
    return STATED_KINDS.get(stated) or KINDS.get(name_of(element), Kind.MARKER)


def parts_of(element: Any) -> Iterator[Part]:
    yield element.text or ""
    for child in element:
        if is_container(child):
            yield Code(Kind.OPENING, spelling(child))
            yield from parts_of(child)
            yield Code(Kind.CLOSING, f"</{name_of(child)}>")
        else:
            yield Code(kind_of(child), spelling(child))
        yield child.tail or ""


def has_content(element: Any) -> bool:
    parts = () if element is None else parts_of(element)
    return any(part.strip() if isinstance(part, str) else part.kind is Kind.PLACEHOLDER for part in parts)


def finished(content: bytes, language: str) -> Iterator[Stored]:
    """An id is often no more than a number, so an entry also holds for any other."""
    for unit in units(content, language)[1]:
        is_reviewed = has_content(unit.target) and not unit.state.startswith(("needs-", *UNTOUCHED))
        for source, target in segments(unit.source, unit.target) if is_reviewed and unit.is_wanted else ():
            parts = merged(parts_of(source)), merged(parts_of(target))
            yield Stored(unit.element.sourceline, *parts, unit.languages, (unit.key, ""), unit.form)


def segments(source: Any, target: Any) -> Iterator[tuple[Any, Any]]:
    """Pair the segments that a tool has marked, adding any that the target lacks, or else the whole two."""
    marked = {one.get("mid"): one for one in target.findall(SEGMENTS)}
    if not marked or source.find(SEGMENTS) is None:
        yield source, target
    for at, one in enumerate(source.findall(SEGMENTS) if marked else ()):
        if one.get("mid") not in marked:
            marked[one.get("mid")] = added = one.makeelement(one.tag, one.attrib)
            added.tail = one.tail
            target.insert(at, added)
        yield one, marked[one.get("mid")]


def convert(content: bytes, job: Job) -> bytes:
    root, found = units(content, job.options.target_lang)
    changes = [translate_unit(unit, job) for unit in found if has_content(unit.source)]
    return serialise(root) if any(changes) else content


def translate_unit(unit: Unit, job: Job) -> bool:
    """Work on a draft, so that a unit is filled whole or not at all. Tell whether the file has changed."""
    is_copy = unit.target is not None and [*parts_of(unit.target)] == [*parts_of(unit.source)]
    # Some tools fill a new unit's target with a copy of its source.
    is_new = not has_content(unit.target) or (is_copy and unit.state in UNTOUCHED)
    draft = deepcopy(unit.source if is_new else unit.target)
    pairs = segments(unit.source, draft)
    empty = [(one, other) for one, other in pairs if has_content(one) and (is_new or not has_content(other))]
    if not empty or not unit.is_wanted:
        reason = COPIED if is_copy else "already translated"
        job.pass_over(reason if unit.is_wanted else 'marked translate="no"')
        return False
    job.require_languages(*unit.languages)
    message = Message(job, unit.key, flags_of(unit.element))
    translations = [translated(source, unit.form, message) for source, _ in empty]
    if None not in translations:
        for (source, target), parts in zip(empty, translations, strict=True):
            fill(target, parts or [], source)
        set_target(unit, draft, message)
    if message.note:
        add_note(unit, message.note)
    return True


def flags_of(element: Any) -> list[str]:
    """A unit that came from a PO file has its flags in a note or a context."""
    is_java = re.match("java(?!script)", inherited(element, "datatype") or "")
    remarks = " ".join(one.text or "" for one in element.iter("{*}context", "{*}note"))
    return ["java-format"] if is_java else re.findall(r"[^\s,]+", remarks)


def translated(source: Any, form: Form, message: Message) -> Sequence[Part] | None:
    is_preserved = inherited(source, SPACE) == "preserve"
    if not len(source):
        text = message.translate_text(source.text if is_preserved else WRAP.sub(" ", source.text), form)
        return None if text is None else [text]
    if source.find(".//{*}sm[@translate='no']") is not None:
        message.pass_over('partly marked translate="no"')
        return None
    message.job.pass_over("text inside an inline code", len(source.findall(".//{*}sub")))
    spaces = "(?!)" if is_preserved else r"[ \t\r\n]+"
    parts = [re.sub(spaces, " ", part) if isinstance(part, str) else part for part in parts_of(source)]
    return message.translate(parts, form, syntax_of(parts, message.flags))


def fill(target: Any, parts: Sequence[Part], source: Any) -> None:
    """Elements that share an id, as Angular's may, are taken in turn."""
    elements = {
        name: cycle(list(same))
        for name, same in groupby(sorted(source.iterdescendants(), key=spelling), spelling)
    }
    target[:], target.text, parents = [], None, [target]
    for part in parts:
        if isinstance(part, str):
            append_text(parents[-1], part)
        elif part.original not in elements:
            parents = parents[:-1] or parents
        elif is_container(element := next(elements[part.original])):
            parents.append(etree.SubElement(parents[-1], element.tag, element.attrib))
        else:
            parents[-1].append(deepcopy(element))
            parents[-1][-1].tail = None


def set_target(unit: Unit, draft: Any, message: Message) -> None:
    element, target = unit.element, unit.target
    if target is None:
        target = added_after([*element.iterchildren("{*}source", "{*}seg-source")][-1], "target")
    target.text, target[:] = draft.text, list(draft)
    element.attrib.pop("approved", None)
    language = message.job.options.language_tag or "und"
    if unit.is_version_2:
        element.attrib.update({"state": "translated", "subState": "hubmt:needs-review"})
        element.getroottree().getroot().set("trgLang", unit.languages[1] or language)
    else:
        qualifier = "leveraged-tm" if message.note == FROM_MEMORY else "mt-suggestion"
        target.attrib.update({"state": "needs-review-translation", "state-qualifier": qualifier})
        next(element.iterancestors("{*}file"), element).set("target-language", unit.languages[1] or language)


def added_after(element: Any, name: str) -> Any:
    """Add an element, indented as the one before it is."""
    new, before = element.makeelement(sibling_name(element, name)), element.getprevious()
    element.addnext(new)
    new.tail, element.tail = element.tail, element.getparent().text if before is None else before.tail
    if element.get(SPACE) and name == "target":
        new.set(SPACE, element.get(SPACE))
    return new


def add_note(unit: Unit, text: str) -> None:
    holder = unit.element.getparent() if unit.is_version_2 else unit.element
    if text in holder.itertext():
        return
    if unit.is_version_2:
        if (notes := holder.find("{*}notes")) is None:
            first = next(holder.iterchildren("{*}originalData", "{*}segment", "{*}ignorable"))
            first.addprevious(notes := holder.makeelement(sibling_name(holder, "notes")))
        etree.SubElement(notes, sibling_name(holder, "note")).text = text
    else:
        added_after([*holder.iterchildren("{*}source", "{*}seg-source", "{*}target")][-1], "note").text = text
