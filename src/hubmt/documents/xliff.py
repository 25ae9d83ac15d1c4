"""XLIFF 1.2 and 2.0. A unit is changed as a tree, and only that unit is written again."""

import re
from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import cycle, groupby
from operator import eq
from typing import Any, NamedTuple

from lxml import etree

from hubmt.text.codes import Parts, merged
from hubmt.text.segment import Code, Kind, Part, as_text

from .bilingual import Bilingual
from .document import DocumentError, Job, spliced
from .entries import Catalogue, Draft, Drafts, Entry, Path
from .outline import Change, Node, space_before
from .plurals import NO_FORM, Form, gettext_forms, plural_rule
from .xml import NOT_IN_XML, SPACE, Xml, append_text, inherited, name_of, sibling_name

CONTAINERS = ("g", "mrk", "pc")
KINDS = {
    **dict.fromkeys(("bpt", "bx", "sc", "sm"), Kind.OPENING),
    **dict.fromkeys(("ept", "ex", "ec", "em"), Kind.CLOSING),
    **dict.fromkeys(("x", "ph", "cp", *CONTAINERS), Kind.PLACEHOLDER),
}
# Angular writes every tag as an `x`, with an id such as START_BOLD_TEXT.
STATED_KINDS = {"lb": Kind.BREAK, "START": Kind.OPENING, "CLOSE": Kind.CLOSING}
SEGMENTS = "{*}mrk[@mtype='seg']"
HEADER, PLURAL = "x-gettext-domain-header", "x-gettext-plurals"
WRAP = re.compile(r"(?<=[\w,]) ?\n[ \t]++(?=\w)")  # An editor has wrapped and indented the XML.
DRAFT = "hubmt:needs-review"
OF_THE_SOURCE = ("developer", "description", "meaning", "location")  # Such notes come with the template.
UNTOUCHED = ("new", "needs-translation", "initial")


class Unit(NamedTuple):
    element: Any  # A trans-unit of 1.2, or a segment of 2.0.
    source: Any
    target: Any  # Or None.
    form: Form
    path: Path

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
        state = "" if holder is None else holder.get("state", "")
        return "needs-review" if (state, self.element.get("subState")) == ("translated", DRAFT) else state


class File(Xml, Bilingual):
    title, root_name = "XLIFF", "xliff"

    def parse(self) -> Node:
        """Groups are left out of the outline, since a unit may move from one to another."""
        self.parse_elements()
        root, files = self.node_of(self.top), self.top.findall("{*}file")
        self.language = self.top.get("trgLang") or (files[0].get("target-language") if files else None)
        self.holders: dict[
            Path, Any
        ] = {}  # Each is a trans-unit or a plural's group of 1.2, or a unit of 2.0.
        for file in files:
            parent = root.add(
                file.get("original") or file.get("id", "") if files[1:] else "", self.node_of(file)
            )
            parent.inside = self.node_of(next(file.iterchildren("{*}body"), file)).inside
            for element in file.iter("{*}trans-unit", "{*}unit", "{*}group"):
                kind, is_group = element.get("restype"), name_of(element) == "group"
                if (
                    kind != HEADER
                    and is_group == (kind == PLURAL)
                    and element.getparent().get("restype") != PLURAL
                ):
                    named = next(element.iterchildren("{*}trans-unit"), element)
                    parent.add(named.get("resname") or named.get("id", ""), self.node_of(element))
                    self.holders[next(reversed(root.children)), next(reversed(parent.children))] = element
        return root

    def catalogue(self, job: Job) -> Catalogue:
        job.pass_over("text inside an inline code", len(self.top.findall(".//{*}source//{*}sub")))
        return super().catalogue(job)

    def units(self, language: str) -> Iterator[tuple[str, Unit]]:
        """Give each unit with a key of its own."""
        files = self.top.iter("{*}file")
        plurals = {unit: rest for file in files for unit, *rest in fit_plurals(file, language)}
        for path, holder in self.holders.items():
            elements = [holder] if name_of(holder) == "trans-unit" else holder.findall("{*}trans-unit")
            elements = elements or holder.findall("{*}segment")
            for at, element in enumerate(elements):
                sources = element.findall("{*}seg-source") or element.findall("{*}source")
                if not sources:
                    raise DocumentError(f"has a unit with no source at line {element.sourceline:,}. Add one.")
                source, form = plurals.get(element, (sources[0], NO_FORM))
                key = "/".join(filter(None, path)) + (f"[{at}]" if elements[1:] else "")
                yield key, Unit(element, source, element.find("{*}target"), form, path)

    def entries(self, language: str) -> Iterator[Entry]:
        for key, unit in self.units(language):
            is_new, state = is_untranslated(unit), unit.state
            skipped = "" if unit.is_wanted else 'marked translate="no"'
            if len(unit.source) and unit.source.find(".//{*}sm[@translate='no']") is not None:
                skipped = 'partly marked translate="no"'
            for name, source, target in segments(key, unit.source, unit.source if is_new else unit.target):
                yield Entry(
                    key=name,
                    line=unit.element.sourceline,
                    source=(parts := text_of(source)),
                    target=text_of(target) if not is_new and has_content(target) else (),
                    form=unit.form,
                    message=key,
                    context=unit.key,
                    flags=flags_of(unit.element),
                    languages=unit.languages,
                    skipped=skipped,
                    is_draft=state.startswith(("needs-", *UNTOUCHED)),
                    made_from=parts,
                    path=unit.path,
                )

    def filled(self, drafts: Drafts, language: str) -> str:
        changed: dict[Path, Unit] = {}
        for key, unit in self.units(language):
            draft = deepcopy(unit.source if is_untranslated(unit) else unit.target)
            own = [
                (drafts[name], *pair) for name, *pair in segments(key, unit.source, draft) if name in drafts
            ]
            if own and all(one.parts for one, *_ in own):
                for one, source, target in own:
                    fill(target, one.parts, source)
                set_target(unit, draft, own[0][0])
            for one, *_ in own:
                changed[unit.path] = unit
                for note in one.notes:
                    add_note(unit, note)
        changes = [self.rewritten(self.holders[path]) for path in changed]
        return spliced(self.text, [*changes, *self.naming(language, is_new=False)])

    def remarks(self, path: Path) -> list[str]:
        notes = self.holders[path].iter("{*}note")
        return [one.text for one in notes if one.text and {*one.attrib.values()}.isdisjoint(OF_THE_SOURCE)]

    def rewritten(self, element: Any) -> Change:
        """lxml declares each namespace again on an element that it writes alone."""
        text = etree.tostring(element, encoding=str, with_tail=False)
        for prefix, name in element.getparent().nsmap.items():
            text = text.replace(f' xmlns{f":{prefix}" if prefix else ""}="{name}"', "", 1)
        return self.spans[element].start, self.spans[element].end, text

    def naming(self, language: str, is_new: bool) -> Iterator[Change]:
        is_version_2 = self.top.get("version", "").startswith("2")
        name = "trgLang" if is_version_2 else "target-language"
        for element in [self.top] if is_version_2 else self.top.iter("{*}file"):
            if is_new or not element.get(name):
                yield self.attribute_change(element, name, language.replace("_", "-"))

    def blank(self, language: str) -> str:
        changes = list(self.naming(language, is_new=True))
        for element in self.top.iter("{*}target", "{*}alt-trans", "{*}note", "{*}notes"):
            if (
                element in self.spans
                and is_of_a_translation(element)
                and not is_of_a_translation(element.getparent())
            ):
                start, *_, end = self.spans[element]
                changes.append((start - len(space_before(self.text, start)), end, ""))
        return spliced(self.text, changes)


def is_of_a_translation(element: Any) -> bool:
    if name_of(element) in ("note", "notes"):
        return all((note.text or "").startswith("hubmt: ") for note in element.iter("{*}note"))
    return name_of(element) in ("target", "alt-trans")


def is_untranslated(unit: Unit) -> bool:
    """Some tools fill a new unit's target with a copy of its source."""
    if not has_content(unit.target):
        return True
    sides = (as_text(parts_of(side)).split() for side in (unit.target, unit.source))
    return unit.state in UNTOUCHED and eq(*sides)


def fit_plurals(file: Any, language: str) -> Iterator[tuple[Any, Any, Form]]:
    """Give each group from a gettext plural a unit for each form, as OASIS's guide for PO files says."""
    language = file.get("target-language") or language
    headers = file.findall(f".//{{*}}trans-unit[@restype='{HEADER}']/*")[::-1] + file.findall("{*}header")
    stated = "\n".join(text for header in headers for text in header.itertext())
    forms = gettext_forms(stated, language) or gettext_forms(plural_rule(language), language)
    for group in file.iterfind(f".//{{*}}group[@restype='{PLURAL}']"):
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


def segments(key: str, source: Any, target: Any) -> Iterator[tuple[str, Any, Any]]:
    """Pair the segments that a tool has marked, adding any that the target lacks, or else the whole two."""
    marked = {one.get("mid"): one for one in target.findall(SEGMENTS)} if len(target) else {}
    if (not marked or source.find(SEGMENTS) is None) and has_content(source):
        yield key, source, target
    for at, one in enumerate(source.findall(SEGMENTS) if marked else ()):
        if one.get("mid") not in marked:
            marked[one.get("mid")] = added = one.makeelement(one.tag, one.attrib)
            added.tail = one.tail
            target.insert(at, added)
        if has_content(one):
            yield f"{key}#{one.get('mid')}", one, marked[one.get("mid")]


def flags_of(element: Any) -> list[str]:
    """A unit that came from a PO file has its flags in a note or a context."""
    is_java = re.match("java(?!script)", inherited(element, "datatype") or "")
    remarks = " ".join(one.text or "" for one in element.iter("{*}context", "{*}note"))
    return ["java-format"] if is_java else re.findall(r"[^\s,]+", remarks)


def text_of(element: Any) -> Parts:
    if inherited(element, SPACE) == "preserve":
        return merged(parts_of(element))
    if not len(element):
        return (WRAP.sub(" ", element.text),)
    return merged(
        re.sub(r"[ \t\r\n]+", " ", one) if isinstance(one, str) else one for one in parts_of(element)
    )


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


def set_target(unit: Unit, content: Any, draft: Draft) -> None:
    element, target = unit.element, unit.target
    if target is None:
        target = added_after([*element.iterchildren("{*}source", "{*}seg-source")][-1], "target")
    target.text, target[:] = content.text, list(content)
    element.attrib.pop("approved", None)
    if unit.is_version_2:
        element.attrib.update({"state": "translated", "subState": DRAFT})
    else:
        qualifier = "leveraged-tm" if draft.is_reused else "mt-suggestion"
        target.attrib.update({"state": "needs-review-translation", "state-qualifier": qualifier})


def added_after(element: Any, name: str) -> Any:
    """Add an element, indented as the one before it is."""
    new, before = element.makeelement(sibling_name(element, name)), element.getprevious()
    element.addnext(new)
    new.tail, element.tail = element.tail, element.getparent().text if before is None else before.tail
    if element.get(SPACE) and name == "target":
        new.set(SPACE, element.get(SPACE))
    return new


def add_note(unit: Unit, text: str) -> None:
    holder, text = unit.element.getparent() if unit.is_version_2 else unit.element, NOT_IN_XML.sub("", text)
    if text in holder.itertext():
        return
    if unit.is_version_2:
        if (notes := holder.find("{*}notes")) is None:
            first = next(holder.iterchildren("{*}originalData", "{*}segment", "{*}ignorable"))
            first.addprevious(notes := holder.makeelement(sibling_name(holder, "notes")))
        etree.SubElement(notes, sibling_name(holder, "note")).text = text
    else:
        added_after([*holder.iterchildren("{*}source", "{*}seg-source", "{*}target")][-1], "note").text = text
