"""Write a quantity in the target language's notation, so that it keeps its value."""

import re
from typing import NamedTuple

import regex

from hubmt.text.codes import Parts, rewritten, view_of
from hubmt.text.markup import UNSPACED, without_marked
from hubmt.text.number_notations import LOCALES

SEPARATOR = re.compile(r"[.,'’\xa0\u202f]\d")
UNIT = regex.compile(
    r" ?(?:[%‰°\p{Sc}]|(?:[kmcdµnMGT]?(?:g|m|[lL]|s|W|Wh|V|A|Hz|i?B)|h|t|ft|in\.|lbs?|oz|mph|USD|EUR|GBP)\b"
    r"|(?:milli|centi|kilo)?(?:gram|met|lit)(?:er|re)?s?\b|(?:[mb]|tr)illion|per ?cent"
    r"|(?:dollar|euro|pound|mile|inche?|point|degree|time|second|minute|hour|day|week|month|year|ton)s?\b)"
)
CURRENCY = r"USD|EUR|GBP|CHF|INR|JPY|CNY|AUD|CAD|R[Mps]\.?"
# What touches a letter or a sign of code is part of a name, as in "v1.2", "x=1.5" or "2.0rc1".
# But "EUR1,250", "2x1.250", "1:1,000", "Dose:1.250 mg" and "1.250m2" are quantities.
NUMBER = regex.compile(
    rf"(?:(?<![^\W{UNSPACED}]|[.,:=#@'’]|\p{{L}}-)|(?<=\b(?:{CURRENCY})|\b\d+x)|(?<=\b1:)(?=\d+,\d{{3}})"
    rf"|(?<=\p{{L}}[:=])(?=[\d.,]++(?= ){UNIT.pattern}))"
    r"(?:\d++(?:[.,'’\xa0\u202f]\d++)++|(?<!\S)\.\d++)"
    r"(?:(?=x\d|:1\b|[kcm]?m[23]\b)"
    r"|(?![:_]\w|\.[\w*]|\p{Latin}++\d|-?(?:a|b|rc|alpha|beta|dev)\b|\s?(?i:[ap]\.?m\b)))",
    regex.V1,
)
# These words come before a version or the number of a part. Only languages with a decimal point need them.
LABELS = (
    r"(?:\b(?:version|versión|versi|ver|v|release|build|firmware|section|sección|subsection|sec|chapter|ch|"
    r"clause|article|art|paragraph|para|figure|figura|fig|table|tabla|step|item|rule|appendix|annex|equation|"
    r"eq|exercise|example|theorem|lemma|part|lesson|no|"
    r"room|flight|route|issue|problem|question|verse|bab|seksyen|rajah)s?\.?|"
    r"[§¶№第図图圖表版제]|版本|バージョン|버전|그림|표|גרסה|סעיף|الإصدار|القسم|संस्करण|धारा|เวอร์ชัน|ข้อ)"
)
LABEL = regex.compile(rf"(?ri){LABELS}:? ?(?:\d[\d.]*(?:, | ?[-–] ?|,? (?:and|or|to|through) ))*")
PRICE = regex.compile(rf"(?r)(?:\p{{Sc}}|\b(?:{CURRENCY})) ?")
RANGE = regex.compile(r" ?[-–] ?\d+(?:[.,]\d+)*")
FORMULA = regex.compile(r"(?<=[A-Za-z\d])\([^()]{1,200}\)|(?<!\S)=\S+")
PART = regex.compile(r" ?[节節章版절]")
NAME = regex.compile(
    r"(?r)(?P<opens>^\W*|[.!?:] )?(?<![\w'’])(?P<name>\w*\p{Lu}\w*) +(?:[\d.]+(?:,| and| or| to) )*"
)
# A verb or the end of a clause follows the version in "Windows 8.1 is", and a noun the quantity in "Add 2.5".
NO_NOUN = regex.compile(
    r"\s*(?:[^\w\s]|$|\p{Lu}|(?:is|was|has|had|and|or|for|will|can|does|adds|now|\w+ed)\b)"
)
COUNTING = regex.compile(
    r"(?i)about|add|almost|approximately|around|at|buy|by|cut|every|for|give|in|just|last|mix|nearly|only|"
    r"over|pay|roughly|some|take|the|total|under|use|wait|with|within|after"
)
# A time or a day, as in "at 10.30", and the versions in "Upgrade from 2.1 to 2.2".
TIME_OR_VERSION = regex.compile(
    r"(?ri)\b(?:at|on|until|till) [0-3]?\d\.[0-5]\d"
    r"|\b(?:(?:up|down)grad|updat|migrat)\w+ (?:\S+ ){0,3}(?:from|to) \d+\.\d+"
)


class Notation(NamedTuple):
    group: str
    decimal: str
    higher_digits: int  # In each group but the last: 2 in India's 12,34,567.

    def read(self, number: str) -> tuple[list[str], str] | None:
        """Give the groups of digits and the fraction, if the number is valid in this notation."""
        whole, point, fraction = number.partition(self.decimal)
        groups = regex.split(f"[{self.group}\xa0\u202f{'’' * (self.group == APOSTROPHE)}]", whole)
        grouped = r"[1-9]\d{0,2}(?: \d{3})+|[1-9]\d?(?: \d\d)+ \d{3}" if groups[1:] else r"0?|[1-9]\d*"
        is_valid = regex.fullmatch(grouped, " ".join(groups)) and (fraction.isdigit() or not point)
        return (groups, fraction) if is_valid else None

    def write(self, groups: list[str], fraction: str) -> str:
        whole = "".join(groups) or "0"
        if groups[1:]:
            whole = regex.sub(rf"\B(?=(?:\d{{{self.higher_digits}}})*\d{{3}}$)", self.group, whole)
        return whole + self.decimal * bool(fraction) + fraction


APOSTROPHE = "'"
NOTATIONS = {
    locale.lower(): Notation(*notation) for notation, locales in LOCALES.items() for locale in locales.split()
}


def notation_of(code: str, base: str) -> Notation | None:
    """`code` may name a script or a region, and `base` is its language's shortest code."""
    subtags = [base, *code.lower().replace("-", "_").split("_")[1:]]
    candidates = ("_".join(one) for one in (subtags, subtags[:1] + subtags[2:], subtags[:2], [base]))
    return next((NOTATIONS[one] for one in candidates if one in NOTATIONS), None)


def localised(parts: Parts, source: Notation | None, target: Notation | None) -> Parts:
    """A number stays as it is if CLDR lacks either language."""
    if not (source and target) or source == target or not SEPARATOR.search(view := view_of(parts)):
        return parts
    text = without_marked(FORMULA.sub(blanked, view), blanked)
    changes = {
        number.span(): target.write(*value)
        for number in NUMBER.finditer(text)
        if regex.sub("[’\xa0\u202f]", "", number[0]).isascii()
        and (value := source.read(number[0]))
        and is_quantity(number, *value)
    }
    written = iter(changes.values())
    return rewritten(parts, list(changes), lambda _: [next(written)])


def blanked(span: regex.Match[str]) -> str:
    """An address, a variable and a formula each count as a name."""
    return (" " if span.lastgroup in ("markup", "symbol") else "X") * len(span[0])


def is_quantity(number: regex.Match[str], groups: list[str], fraction: str) -> bool:
    """Tell it from a version, the number of a section, and an address on a network."""
    text, (start, end) = number.string, number.span()
    end = rest.end() if (rest := RANGE.match(text, end)) else end
    before = text[max(0, start - 80) : start]
    if "." not in number[0] or UNIT.match(text, end) or PRICE.match(before):
        return True
    is_address = len(groups) == 4 and max(map(int, groups)) < 256
    if is_address or LABEL.match(before) or PART.match(text, end):
        return False
    # The other reader would take any of these for another number, while "2.5" can only mean one thing.
    if groups[1:] or len(fraction) == 3 or groups[0] in ("", "0"):
        return True
    if TIME_OR_VERSION.match(before + number[0]):
        return False
    if name := NAME.match(before):
        may_count = name["opens"] is not None and not NO_NOUN.match(text, end)
        return may_count and bool(COUNTING.fullmatch(name["name"]))
    return bool(regex.search(r"\w", before) or regex.match(r" *\p{Ll}|\p{Lo}", text, pos=end))
