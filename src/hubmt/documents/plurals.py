"""Say which plural forms a language has, and find a number that takes each."""

import gettext
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from babel import Locale, localedata
from babel.messages.plurals import PLURALS
from babel.plural import to_gettext

from hubmt.languages import language_of
from hubmt.text.variables import variables_of

RULE = re.compile(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;\n]+)")
NUMBERS = (*range(2, 1000), 1, 0)  # So a form gets 1 only if it is no plural too, as it is for 21.
CATEGORIES = ("zero", "one", "two", "few", "many", "other")
MILLION = 1_000_000  # French and Spanish have a form for it alone.


class Form(NamedTuple):
    category: str  # CLDR's name for it.
    number: int = 1
    sample: str = ""  # The number, where the source's singular or plural does not tell the form.

    def choose(self, sources: Sequence[str]) -> int:
        """Choose between a singular and a plural. "%d file" can stand for 21 files, but "One file" cannot."""
        is_singular = self.number in (21, 101) and variables_of(sources[0]) == variables_of(sources[-1])
        return 0 if self.number == 1 or is_singular else -1


NO_FORM = Form("")


def locale_of(code: str) -> Locale:
    """A language that CLDR does not know gets the rules of English."""
    return Locale(language_of(code) if localedata.exists(language_of(code)) else "en")


def plural_rule(code: str) -> str:
    """Give gettext's Plural-Forms."""
    known = PLURALS.get(language_of(code))
    return "nplurals={}; plural={};".format(*known) if known else to_gettext(locale_of(code).plural_form)


def gettext_forms(rule: str, code: str) -> list[Form]:
    """Give the forms of a Plural-Forms, or none if it cannot be read, as a template's cannot."""
    try:
        size, expression = RULE.findall(rule)[0]
        form_of = gettext.c2py(expression.strip())
        firsts = {form_of(number): number for number in (MILLION, *reversed(NUMBERS))}
    except (IndexError, ValueError, ZeroDivisionError):
        return []
    return forms_for([firsts.get(form, MILLION) for form in range(int(size))], code)


@lru_cache(100)
def cldr_forms(code: str) -> dict[str, Form]:
    category_of = locale_of(code).plural_form
    firsts = {category_of(number): number for number in reversed(NUMBERS)}
    return {form.category: form for form in forms_for(sorted(firsts.values()), code)}


@lru_cache(100)
def named_forms(code: str, is_ordinal: bool = False) -> dict[str, Form]:
    """Give every category. One for fractions or millions, which no count shows, is like `other`."""
    rule = locale_of(code).ordinal_form if is_ordinal else locale_of(code).plural_form
    names = [name for name in CATEGORIES if name in rule.tags or name == "other"]
    if is_ordinal:
        return {name: ordinal_form(name, code) for name in names}
    return {name: cldr_forms(code).get(name, Form("other", 2)) for name in names}


def forms_for(counts: list[int], code: str) -> list[Form]:
    """A file's rule may part forms that CLDR does not. A later one is then named by its count."""
    categories = list(map(locale_of(code).plural_form, counts))
    is_plain = set(counts) <= {1, 2, MILLION}
    return [
        Form(
            category=f"={count}" if category in categories[:at] else category,
            number=count,
            sample="" if is_plain or count in (1, MILLION) else str(count),
        )
        for at, (category, count) in enumerate(zip(categories, counts, strict=True))
    ]


def ordinal_form(selector: str, code: str) -> Form:
    """A form that the language lacks, as German does that of "2nd", is like `other`.

    A model may write "1st" as a word and "21st" in digits, so that is shown unless its form differs.
    """
    rule = locale_of(code).ordinal_form
    category = selector if selector in rule.tags or selector.startswith("=") else "other"
    small = {"one": 1, "two": 2, "few": 3}.get(category, 7)
    count = max(20 + small, small, key=lambda number: rule(number) == category)
    return Form(category, count, selector[1:] if selector.startswith("=") else str(count))
