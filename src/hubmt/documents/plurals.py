"""Say how many plural forms a language has, and find a number that takes each."""

import gettext
import re

from babel import Locale, UnknownLocaleError
from babel.messages.plurals import PLURALS
from babel.plural import to_gettext

from hubmt.languages import language_of

from .document import Job
from .messages import translate_message

RULE = re.compile(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+)")
NUMBERS = (*range(2, 1000), 1, 0, 1_000_000)  # So a form gets 1 only if it is no plural too, as it is for 21.


def plural_rule(code: str) -> str:
    """Give gettext's Plural-Forms. A language that CLDR does not know gets the rule of English."""
    if known := PLURALS.get(language := language_of(code)):
        return "nplurals={}; plural={};".format(*known)
    try:
        return to_gettext(Locale.parse(language).plural_form)
    except (ValueError, UnknownLocaleError):
        return "nplurals=2; plural=(n != 1);"


def example_counts(rule: str) -> list[int] | None:
    """Give a number for each form, or None if the rule cannot be read, as a template's cannot."""
    try:
        forms, form_of = int((found := RULE.findall(rule)[0])[0]), gettext.c2py(found[1].strip())
        firsts = {form_of(number): number for number in reversed(NUMBERS)}
    except (IndexError, ValueError, ZeroDivisionError):
        return None
    return [firsts.get(form, 7) for form in range(forms)] if forms > 1 else [7]


def translate_form(
    sources: list[str], counts: list[int], form: int, job: Job, is_c: bool = False
) -> str | None:
    """Where the forms are not the source's own two, only a number tells the model which one is wanted."""
    if counts[form] == 1:
        return translate_message(sources[0], job, None, is_c)
    is_plain = len(counts) == 1 or set(counts) <= {1, 2, 1_000_000}
    return translate_message(sources[-1], job, None if is_plain else counts[form], is_c)
