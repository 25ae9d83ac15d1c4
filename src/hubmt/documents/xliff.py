"""Read and write XLIFF 1.2 and 2.0."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from .document import DOUBT, DocumentError, Job
from .icu import translate_if_sound
from .inline import Code, Part, translate_parts
from .plurals import example_counts, plural_rule, translate_form
from .xml import SPACE, append_text, inherited, name_of, parse, serialise, sibling_name

CONTAINERS = ("g", "mrk", "pc")
OPENING, CLOSING, WORDS = ("bpt", "bx", "sc", "sm"), ("ept", "ex", "ec", "em"), ("x", "ph", "cp")
UNTOUCHED = ("new", "needs-translation", "initial")
FOR_REVIEW = {
    "trans-unit": {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"},
    "segment": {"state": "translated", "subState": "hubmt:needs-review"},
}
Plural = tuple[
    list[str], list[int], int
]  # The two sources, a number for each form, and which form a unit is.


def open_xliff(content: bytes) -> Any:
    if name_of(root := parse(content)) != "xliff":
        raise DocumentError(f"is XML, but not XLIFF: it opens with <{name_of(root)}>. Check the file.")
    return root


def units(root: Any) -> Iterator[tuple[Any, Any, Any]]:
    """Give each unit that is to be translated, with its source and any target."""
    for unit in list(root.iter("{*}trans-unit", "{*}segment")):
        if name_of(unit) == "segment" and name_of(unit.getparent()) != "unit":
            continue
        if (source := unit.find("{*}source")) is None:
            raise DocumentError(f"has a unit with no source at line {unit.sourceline:,}. Add one.")
        if inherited(unit, "translate") != "no":
            segmented = unit.find("{*}seg-source")
            yield unit, source if segmented is None else segmented, unit.find("{*}target")


def languages(unit: Any) -> tuple[str | None, str | None]:
    names = ("srcLang", "trgLang") if name_of(unit) == "segment" else ("source-language", "target-language")
    return inherited(unit, names[0]), inherited(unit, names[1])


def state_of(unit: Any, target: Any) -> str:
    holder = unit if name_of(unit) == "segment" else target
    return holder.get("subState", "").partition("hubmt:")[2] or holder.get("state", "")


def parts_of(element: Any) -> Iterator[Part]:
    yield element.text or ""
    for child in element:
        name, partner = name_of(child), child.get("rid") or child.get("startRef") or child.get("id")
        protected = child.get("mtype") == "protected" or child.get("translate") == "no"
        if name in CONTAINERS and not protected:
            yield from (Code("open", child, child), *parts_of(child), Code("close", child, child))
        elif name in (*OPENING, *CLOSING):
            yield Code("open" if name in OPENING else "close", child, partner)
        else:
            moves = name in (*WORDS, *CONTAINERS) and child.get("canReorder", "yes") == "yes"
            yield Code("word" if moves else "mark", child)
        yield child.tail or ""


def plain_text(element: Any, numbers: dict[Any, int]) -> str:
    """Drop the formatting. A placeholder becomes {1}, by its id, which `numbers` has or gains."""
    text = ""
    for at, part in enumerate(parts_of(element)):
        if isinstance(part, Code) and part.kind == "word":
            text += f"{{{numbers.setdefault(part.value.get('id', at), len(numbers) + 1)}}}"
        elif isinstance(part, str):
            text += part
    return text


def pairs(root: Any) -> Iterator[tuple[int, str, str, tuple[str | None, str | None]]]:
    """Give each finished unit with its line, and its languages."""
    for unit, source, target in units(root):
        if target is not None and not state_of(unit, target).startswith(("needs-", *UNTOUCHED)):
            numbers: dict[Any, int] = {}
            yield unit.sourceline, plain_text(source, numbers), plain_text(target, numbers), languages(unit)


def convert(content: bytes, job: Job) -> bytes:
    root, language, filled = open_xliff(content), job.options.target_lang.replace("_", "-"), False
    plurals = fit_plurals(root, example_counts(plural_rule(language)) or [1, 2])
    for unit, source, target in units(root):
        parts = [part for part in parts_of(source) if part]
        if not parts or (target is not None and is_translated(unit, source, target)):
            continue
        job.require_languages(*languages(unit))
        if not (parts := translated(parts, inherited(source, SPACE) == "preserve", plurals.get(unit), job)):
            job.had_doubts()
            add_note(unit)
            filled = True
            continue
        unit.attrib.pop("approved", None)
        if target is None:
            target = added_after(source, "target")
        fill(target, parts)
        (unit if name_of(unit) == "segment" else target).attrib.update(FOR_REVIEW[name_of(unit)])
        if job.had_doubts():
            add_note(unit)
        if not languages(unit)[1]:
            holder, name = (
                (root, "trgLang")
                if name_of(unit) == "segment"
                else (next(unit.iterancestors("{*}file"), root), "target-language")
            )
            holder.set(name, language)
        filled = True
    return serialise(root) if filled else content


def translated(parts: list[Part], keep_space: bool, plural: Plural | None, job: Job) -> list[Part]:
    """Return nothing for a unit that has to be left to a person."""
    codes = [part for part in parts if isinstance(part, Code)]
    if not codes:
        text = translate_form(*plural, job) if plural else translate_if_sound(str(parts[0]), job)
        return [text] if text else []
    if any(name_of(code.value) == "sm" and code.value.get("translate") == "no" for code in codes):
        return []
    failed = []

    def as_a_message(segment: str) -> str:
        failed.append((translation := translate_if_sound(segment, job)) is None)
        return translation or segment

    parts = translate_parts(parts, as_a_message, keep_space) or parts
    return [] if any(failed) else parts


def is_translated(unit: Any, source: Any, target: Any) -> bool:
    """Some tools fill a new unit's target with a copy of its source."""
    is_copy = state_of(unit, target) in UNTOUCHED and plain_text(target, {}) == plain_text(source, {})
    return bool(plain_text(target, {}).strip()) and not is_copy


def fit_plurals(root: Any, counts: list[int]) -> dict[Any, Plural]:
    """Give each group from a gettext plural a unit for each form, as OASIS's guide for PO files says."""
    found: dict[Any, Plural] = {}
    for group in root.iterfind(".//{*}group[@restype='x-gettext-plurals']"):
        members = group.findall("{*}trans-unit")
        texts = [unit.findtext("{*}source") or "" for unit in members]
        if len(members) < 2 or any(unit.findtext("{*}target") for unit in members):
            continue
        while len(members) < len(counts):
            members[-1].addnext(copy := deepcopy(members[-1]))
            copy.set("id", f"{members[0].get('id', '').removesuffix('[0]')}[{len(members)}]")
            members.append(copy)
        for unit in members[len(counts) :]:
            unit.set("translate", "no")
        found |= {unit: (texts[:2], counts, form) for form, unit in enumerate(members)}
    return found


def added_after(element: Any, name: str) -> Any:
    """Add an element, indented as the one before it is."""
    new, before = element.makeelement(sibling_name(element, name)), element.getprevious()
    element.addnext(new)
    new.tail, element.tail = element.tail, element.getparent().text if before is None else before.tail
    if element.get(SPACE) and name == "target":
        new.set(SPACE, element.get(SPACE))
    return new


def fill(target: Any, parts: list[Part]) -> None:
    target[:], target.text, parents = [], None, [target]
    for part in parts:
        if isinstance(part, str):
            append_text(parents[-1], part)
        elif part.name is not part.value:
            parents[-1].append(copy := deepcopy(part.value))
            copy.tail = None
        elif part.kind == "open":
            parents[-1].append(copy := target.makeelement(part.value.tag, part.value.attrib))
            parents.append(copy)
        else:
            parents.pop()


def add_note(unit: Any) -> None:
    if name_of(unit) == "trans-unit":
        if DOUBT not in unit.itertext():
            last = [child for child in unit if name_of(child) in ("source", "seg-source", "target")][-1]
            added_after(last, "note").text = DOUBT
        return
    if (notes := (unit := unit.getparent()).find("{*}notes")) is None:
        first = next(child for child in unit if name_of(child) in ("originalData", "segment", "ignorable"))
        first.addprevious(notes := unit.makeelement(sibling_name(unit, "notes")))
    if DOUBT not in notes.itertext():
        notes.append(notes.makeelement(sibling_name(unit, "note")))
        notes[-1].text = DOUBT
