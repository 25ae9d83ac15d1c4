"""Say how many plural forms a language has, and find a number that takes each."""

import gettext
import re

from babel import Locale, UnknownLocaleError
from babel.messages.plurals import PLURALS
from babel.plural import to_gettext

from .document import Job, language_of
from .messages import PLACEHOLDER, translate_message

RULE = re.compile(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+)")
NUMBERS = (*range(1, 1000), 0, 1_000_000)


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


def translate_form(singular: str, plural: str, counts: list[int], form: int, job: Job) -> str | None:
    """With more forms than the source has, only a number tells the model which one is wanted.

    Such a language may use its singular for 21 too, so that form cannot do without the plural's placeholders.
    """
    count, several = counts[form], len(counts) > 2
    whole = not several or PLACEHOLDER.findall(singular) == PLACEHOLDER.findall(plural)
    return translate_message(singular if count == 1 and whole else plural, job, count if several else None)
