"""Check what must come through a translation unchanged: placeholders, tags, addresses and numbers."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import regex

from hubmt.text.codes import codes_in, view_of
from hubmt.text.markup import TAG_SIGN, VALUE_SIGN, marked_in, without_marked
from hubmt.text.segment import CodedText, Kind, Problem, ProblemKind, Segment
from hubmt.text.tags import FORMATTING
from hubmt.text.variables import VARIABLES, numbered

TAG = re.compile(r"</?([\w:-]+)(?:\s[^<>]*)?/?>")
# Groups of three digits belong to their number. Any other separator parts two, as in a date or a time.
NUMBER = regex.compile(r"\d{1,3}(?:[.,'’\p{Zs}]\d{3}|,\d\d(?=(?:,\d\d)*,\d{3}\b))++(?!\d)|\d+")
CLOCK = regex.compile(r"(?i)[:.h]\d\d\b|\s?(?:p\.?m\b|o['’]clock|Uhr|h\b|heures)")
ACCELERATOR = re.compile(r"[_~&\xad](?=[^\W\d])")  # Or a soft hyphen.
EQUIVALENT = re.compile(
    r'\s(?:equiv-text|equiv|disp)="[^"]*"'
)  # XLIFF shows in these what a code stands for.
BEFORE_A_UNIT = re.compile(r"(?<=%\d)(?=m)")  # Qt's `%1ms` is no directive.
SINGLE_FORMS = ("zero", "one", "two")  # Such a form may spell its number out: "a file".


def placeholder_problems(source: Segment, translation: CodedText) -> Iterator[Problem]:
    given, written = (
        placeholders(text, source.text + translation.text) for text in (source.text, translation.text)
    )
    lost, new = (
        [spelling for name in ours for spelling in ours[name][len(theirs.get(name, ())) :]]
        for ours, theirs in ((given, written), (written, given))
    )
    # A format has codes that no pattern knows.
    spellings = "".join(spelling for side in (given, written) for own in side.values() for spelling in own)
    for code in dict.fromkeys(codes_in(source.parts)):
        is_own = code.kind != Kind.LITERAL and code.original not in spellings and "<" not in code.original
        spelling = BEFORE_A_UNIT.split(code.original)[0]
        if is_own and translation.text.count(spelling) < source.text.count(spelling):
            lost.append(spelling)
    lost += [own[0] for name, own in given.items() if name in written and is_cut(own[0], source, translation)]
    may_differ = source.plural in SINGLE_FORMS or source.plural.startswith("=") or (source.plural and new)
    if may_differ and len(lost + new) == 1 and is_counter((lost + new)[0], source):
        return
    yield from (Problem(ProblemKind.PLACEHOLDER, text) for text in lost + new)


def is_cut(spelling: str, source: CodedText, translation: CodedText) -> bool:
    """One that is used twice may be used once instead, but no copy may lose its first or last sign."""
    whole, *pieces = (
        translation.text.count(text) - source.text.count(text)
        for text in (spelling, spelling[1:], spelling[:-1])
    )
    return len(spelling) > 3 and spelling[0] != "<" and whole < 0 and whole < max(pieces)


def is_counter(placeholder: str, segment: Segment) -> bool:
    counters = [code.original for code in codes_in(segment.parts) if code.sample]
    return placeholder in counters if counters else not TAG.fullmatch(placeholder)


def placeholders(text: str, context: str) -> dict[str, list[str]]:
    """Give each one's spellings. It may gain a number or a format, and a tag's attributes may change."""
    found: dict[str, list[str]] = {}
    bare = BEFORE_A_UNIT.sub(" ", EQUIVALENT.sub("", text))
    if re.search(r"[%{$@:!]", bare):
        for own, spelling in zip(VARIABLES.findall(numbered(bare)), VARIABLES.findall(bare), strict=False):
            name = re.sub(r"\s|(?<=^%)1\$|(?<=[^{]),[^{}]*(?=\})", "", own)
            # One that has a name may be used twice.
            found[name] = [*found.get(name, []), spelling] if name == "{}" else [spelling]
    for tag in TAG.finditer(text) if "<" in text else ():
        # Otherwise it may be a word in brackets, as `<file>` is.
        if f"</{tag[1]}>" in context or tag[0].endswith("/>") or tag[1] == "br" or FORMATTING.match(tag[0]):
            marks = re.findall(r"^</?[\w:-]+|\sid=\S+?['\"](?=[\s/>])", tag[0])
            found.setdefault("".join(marks).replace("'", '"'), []).append(tag[0])
    return found


def literal_problems(source: Segment, translation: CodedText) -> Iterator[Problem]:
    literals = [code.original for code in codes_in(source.parts) if code.kind == Kind.LITERAL]
    literals += [one[0] for one in marked_in(view_of(source.parts)) if one["address"]]
    for literal in literals:
        if literal not in translation.text and TAG_SIGN not in literal and VALUE_SIGN not in literal:
            yield Problem(ProblemKind.NAME, literal)


def prose_of(text: CodedText) -> str:
    """Give the words and numbers alone, without codes, addresses and the signs of shortcut letters."""
    view = view_of(text.parts).replace(TAG_SIGN, "")
    if re.search(r"[%{$]", view):
        view = VARIABLES.sub(" ", view)
    return unicodedata.normalize("NFC", ACCELERATOR.sub("", without_marked(view)))


class Number(NamedTuple):
    value: int
    start: int
    end: int


def numbers_in(prose: str) -> list[Number]:
    """Any notation and any script give the same values. The zeros of "10:00" say nothing."""
    found = []
    for number in NUMBER.finditer(prose):
        value = int(regex.sub(r"\D", "", number[0])[:100])
        if value or not regex.match(r"\d[.,:]", prose[max(0, number.start() - 2) : number.start()]):
            found.append(Number(value, *number.span()))
    return found


def unmatched(
    given: list[Number], written: list[Number], source: str, target: str
) -> tuple[list[Number], list[Number]]:
    """Give the numbers that only the source has, and those that only the translation has."""
    lost, new = without(given, written), without(written, given)
    hours = [
        [number for number in numbers if number.value <= 24 and CLOCK.match(prose, number.end)]
        for numbers, prose in ((lost, source), (new, target))
    ]
    for one, other in zip(*hours, strict=False):  # The hour of an afternoon has two numbers.
        if abs(one.value - other.value) == 12:
            lost.remove(one)
            new.remove(other)
    return lost, new


def without(numbers: list[Number], others: list[Number]) -> list[Number]:
    left, found = Counter(other.value for other in others), []
    for number in numbers:
        left[number.value] -= 1
        found += [number] * (left[number.value] < 0)
    return found


def whole_number(prose: str, number: Number) -> str:
    """Give it with the rest of its date, time or fraction."""
    before = regex.match(r"(?r)(?:\d+[.,:])*", prose, endpos=number.start)
    after = regex.match(r"(?:[.,:]\d+)*", prose, pos=number.end)
    assert before and after  # Both can match nothing.
    return prose[before.start() : after.end()]
