"""Check a program's translated message: its syntax, its plural forms, and then each of its sentences."""

from collections.abc import Collection, Iterator, Sequence

import regex

from hubmt.documents.icu import (
    COUNT,
    Choice,
    Sentence,
    UntranslatableError,
    has_choices,
    is_broken,
    parse,
    spelled_out,
)
from hubmt.documents.message_syntax import syntax_of
from hubmt.documents.messages import NOT_TEXT
from hubmt.documents.plurals import cldr_forms
from hubmt.text.codes import Parts, merged
from hubmt.text.segment import Part, Problem, ProblemKind, Segment, as_text
from hubmt.text.variables import VARIABLE
from hubmt.translation.check_values import TAG
from hubmt.translation.checks import Checker
from hubmt.translation.glossary import Glossary


class MessageChecker:
    def __init__(self, checker: Checker, language: str, glossary: Glossary | None) -> None:
        self.checker, self.language, self.glossary = checker, language, glossary

    def problems(
        self, source: Parts, target: Parts, plural: str = "", flags: Collection[str] = ()
    ) -> tuple[Problem, ...]:
        text, syntax = as_text(target), syntax_of(source, flags)
        if NOT_TEXT.fullmatch(as_text(source)) or is_broken(source):
            return ()
        has_choice = has_choices(as_text(source))
        if is_broken(target) or (has_choice and not has_choices(text) and text.count("{") > 2):
            return (Problem(ProblemKind.SYNTAX, text),)
        found = list(self.choice_problems(source, target))
        for given, written, form in self.sentence_pairs(source, target):
            if "%" in syntax.doubled and not stray_percents(given):
                found += [Problem(ProblemKind.SYNTAX, sign) for sign in stray_percents(written)]
            ours, theirs = (merged(syntax.parse(parts)) for parts in (given, written))
            found += self.checker.problems(
                Segment(ours, plural=form or plural), Segment(theirs), self.glossary
            )
            found += nesting_problems(as_text(given), as_text(written))
        return tuple(dict.fromkeys(found))

    def sentence_pairs(self, source: Parts, target: Parts) -> Iterator[tuple[Parts, Parts, str]]:
        """Give the two sentences of each branch, and its plural form."""
        try:
            sources, targets = (
                {one.key: one for one in spelled_out(parts, self.language) if isinstance(one, Sentence)}
                for parts in (source, target)
            )
        except UntranslatableError:  # Such a message is checked as far as its choices go.
            return
        for key, written in targets.items():
            given = sources.get(key, [*sources.values()][-1])
            form = next((one.category for one in reversed(written.forms or given.forms)), "")
            yield with_named_count(given), with_named_count(written), form

    def choice_problems(self, source: Parts, target: Parts) -> Iterator[Problem]:
        given = {one.name: one for one in choices_in(source)}
        for choice in choices_in(target):
            if not regex.search(rf"\{{\s*{regex.escape(choice.name)}\s*[,}}]", as_text(source)):
                yield Problem(ProblemKind.PLACEHOLDER, choice.name)
            if choice.type == "select":
                needed = [*given.get(choice.name, choice).branches, "other"]
                yield from (Problem(ProblemKind.SYNTAX, one) for one in needed if one not in choice.branches)
                continue
            forms = cldr_forms(self.language) if choice.type == "plural" and self.language != "und" else {}
            # Where a form is for one number alone, that number may be named in its place.
            needed = [
                name
                for name, form in forms.items()
                if not (name == "one" and "=1" in choice.branches and not form.sample)
            ]
            lacking = (name for name in [*needed, "other"] if name not in choice.branches)
            yield from (Problem(ProblemKind.PLURAL, name) for name in lacking)


def choices_in(parts: Parts) -> Iterator[Choice]:
    def within(nodes: Sequence[Part | Choice]) -> Iterator[Choice]:
        for choice in (node for node in nodes if isinstance(node, Choice)):
            yield choice
            for branch in choice.branches.values():
                yield from within(branch)

    return within(parse(parts) if has_choices(as_text(parts)) else ())


def with_named_count(sentence: Sentence) -> Parts:
    """`#` and `{count}` say the same."""
    return merged(f"{{{sentence.path[-1].choice.name}}}" if one == COUNT else one for one in sentence.parts)


def stray_percents(parts: Parts) -> list[str]:
    """In a message for printf, a percent sign has to be doubled."""
    return regex.findall(r"%\S{0,10}", regex.sub(rf"%%|{VARIABLE}", "", as_text(parts)))


def nesting_problems(source: str, target: str) -> Iterator[Problem]:
    if "{" in source and unpaired_braces(target) != unpaired_braces(source) == 0:
        yield Problem(ProblemKind.SYNTAX, "{" if unpaired_braces(target) > 0 else "}")
    if "</" in source and not misplaced_tag(source) and (tag := misplaced_tag(target)):
        yield Problem(ProblemKind.SYNTAX, tag)


def unpaired_braces(text: str) -> int:
    return text.count("{") - text.count("}")


def misplaced_tag(text: str) -> str:
    """Give the first closing tag that does not close the element that was opened last."""
    around: list[str] = []
    for tag in TAG.finditer(text):
        if tag[0].startswith("</"):
            if not around or around.pop() != tag[1]:
                return tag[0]
        elif f"</{tag[1]}>" in text and not tag[0].endswith("/>"):
            around.append(tag[1])
    return ""
