"""A translation memory gives the stored translation of a segment."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from itertools import cycle, product

from hubmt.text.codes import codes_in
from hubmt.text.segment import Part, Segment
from hubmt.text.tags import nesting
from hubmt.text.variables import numbered, variables_of

ESCAPE = re.compile(r"([%'])\1")  # Of printf, and of ICU and Java.
# English has none of these, so its text cannot tell them apart.
COUNTED_FORMS = ("zero", "two", "few", "many")


class TranslationMemory:
    def __init__(self, pairs: Mapping[str, str]) -> None:
        # By the source, then by plural form and key.
        self.targets: dict[str, dict[tuple[str, str], str]] = {}
        for source, target in pairs.items():
            self.add(source, target)

    def add(self, source: str, target: str, key: str = "", plural: str = "") -> None:
        """Both texts have their codes written out. A later translation replaces an earlier one."""
        if source.strip() and target.strip():
            # A message's segment has no escapes, and a line of plain text has them still.
            spellings = {ESCAPE.sub(r"\1", source): ESCAPE.sub(r"\1", target), source: target}
            for text, translation in spellings.items():
                self.targets.setdefault(comparable(text), {})[plural, key] = translation.strip()

    def exact(self, segment: Segment) -> tuple[Part, ...] | None:
        """Only the spacing may differ. The translation must have the segment's codes, and no others."""
        text, target = segment.text, self.stored_for(segment)
        if target is None or written_codes(target) != written_codes(text):
            return None
        if "\n" not in text.strip():
            target = re.sub(r"(?<![ \t])[ \t]*\n\s*", " ", target)
        # Codes that are spelt alike, as Markdown's opening and closing `**` are, come in the source's order.
        alike: dict[str, list[Part]] = {}
        for code in codes_in(segment.parts):
            alike.setdefault(code.original, []).append(code)
        codes = {spelling: cycle(found) for spelling, found in alike.items()}
        is_numbered = codes and numbered(text) == text
        target = text.replace(text.strip(), numbered(target) if is_numbered else target, 1)
        spellings = "|".join(map(re.escape, sorted(filter(None, codes), key=len, reverse=True))) or "(?!)"
        pieces = filter(None, re.split(f"({spellings})", target))
        parts = tuple(next(codes[piece]) if piece in codes else piece for piece in pieces)
        has_its_codes = Counter(codes_in(parts)) == Counter(codes_in(segment.parts))
        return parts if has_its_codes and nesting(parts) == nesting(segment.parts) else None

    def stored_for(self, segment: Segment) -> str | None:
        """Prefer the segment's own plural form and key, and then an entry that has none.

        What the segment leaves open may be anything, provided that the entries agree.
        """
        stored = self.targets.get(comparable(segment.text), {})
        has_sample = any(code.sample for code in codes_in(segment.parts))
        forms = [segment.plural] if has_sample or segment.plural in COUNTED_FORMS else [segment.plural, ""]
        for place in product(forms, (segment.key, "")):
            if place in stored:
                return stored[place]
        fitting = {
            target
            for (plural, key), target in stored.items()
            if segment.plural in ("", plural) and segment.key in ("", key)
        }
        return fitting.pop() if len(fitting) == 1 else None


def written_codes(text: str) -> Counter[str]:
    """Give the variables, and the tags that are surely tags: `<file>` may be a word in brackets."""
    return variables_of(text) + Counter(re.findall(r"</\w+>|<\d+/>", text))


def comparable(text: str) -> str:
    return numbered(" ".join(unicodedata.normalize("NFC", text).split()))
