"""Translate a catalogue's entry so that its message still works."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import regex

from hubmt.text.codes import Parts, merged
from hubmt.text.segment import Code, Kind, Origin, Part, Problem, Segment, as_text, described
from hubmt.text.variables import numbered, variables_of

from .document import Job
from .entries import Draft, Entry
from .icu import COUNT, Sentence, UntranslatableError, has_choices, spelled_out
from .message_syntax import Syntax, syntax_of, without_numbers
from .plurals import NO_FORM, Form
from .wrapping import rewrapped, unwrapped

DOUBT, FROM_MEMORY = "hubmt: doubtful translation", "hubmt: from the translation memory"
TERM = "term"  # The flag of a message that a translation needs, but that only a person should change.
VALUES = (Kind.PLACEHOLDER, Kind.POSITIONAL)
COUNTER = r"#|%(?:\d\$|\(\w+\))?'?(?:ll|[Llzj])?[diun]|\W+(?:n|num|count|number)\b.*"
DATE_FIELD = r"\b(?:(?:([dDMyYEHhmsSL])\1++T?)++|[dDMyYEHhmsaAzZ]|Do)\b"
# A date's pattern, also as PHP writes it, a direction of writing, a switch, a colour, or a list of fonts.
NOT_TEXT = regex.compile(
    rf"(?=.*?(?:\b(?:dd|DD|MM|yy|YY|[dy]/)|:mm|mm:))(?:{DATE_FIELD}|'[^']*+'|\[[^][]*+\]|[^\w%{{])++"
    r"|(?i:ltr|rtl|default:(?:ltr|rtl|mm|inch))|true|false|#[\da-fA-F]{3,8}"
    r"|(?=.*?\b[YHisjmd]\b)(?:(?:[dDjlFmMnYyaAgGhHisT]|jS)(?:[-/.:, ]++|$)){3,}+"
    r"|.*, ?(?:(?:sans-)?serif|monospace)"
)


@dataclass
class Message:
    """It translates the forms of one entry, and knows afterwards what a reviewer should be told."""

    job: Job
    key: str = ""
    flags: Collection[str] = ()
    is_doubtful: bool = False
    failure: str = ""  # Why it was passed over.
    problems: tuple[Problem, ...] = ()
    origins: frozenset[Origin] = frozenset()

    @property
    def note(self) -> str:
        is_stored = self.origins - {Origin.COPIED} == {Origin.MEMORY}
        if self.problems:
            return f"{DOUBT} ({described(dict.fromkeys(self.problems))})"
        return DOUBT if self.is_doubtful or self.failure else FROM_MEMORY if is_stored else ""

    def pass_over(self, reason: str) -> None:
        self.job.pass_over(reason)
        self.failure = reason

    def translate_entry(self, entry: Entry) -> Parts:
        if TERM in self.flags:
            self.pass_over("a term, such as the product's name")
            return ()
        if len(entry.source) == 1 and isinstance(text := entry.source[0], str):
            return merged([self.translate_text(text, entry.form) or ""])
        return merged(self.translate(entry.source, entry.form, syntax_of(entry.source, self.flags)) or ())

    def translate_text(self, text: str, form: Form = NO_FORM) -> str | None:
        """The translator gets wrapped lines joined, and directives numbered. Both are undone afterwards."""
        is_simple = not has_choices(text)
        groups = unwrapped(text.split("\n")) if is_simple else [[text]]
        joined = "\n".join(" ".join([first, *map(str.strip, rest)]) for first, *rest in groups)
        source = numbered(joined) if is_simple else joined
        parts = self.translate([source], form, syntax_of([text], self.flags))
        if parts is None:
            return None
        translation = as_text(parts) if source == joined else without_numbers(as_text(parts))
        return text if translation == joined else rewrapped(translation, groups)

    def translate(self, parts: Sequence[Part], form: Form, syntax: Syntax) -> Sequence[Part] | None:
        """Return None if it is left to a person. The codes among the parts are the file's own."""
        try:
            if NOT_TEXT.fullmatch(as_text(parts)):
                raise UntranslatableError("a setting or a date's pattern")
            pieces = spelled_out(parts, self.job.options.target_lang)
            written = [[one] if isinstance(one, str) else self.sentence(one, form, syntax) for one in pieces]
            if None in written:
                raise UntranslatableError("the translation would break the message")
        except UntranslatableError as error:
            self.pass_over(str(error))
            return None
        pairs = zip(pieces, written, strict=True)
        is_same = all(isinstance(old, str) or as_text(old.parts) == as_text(new or ()) for old, new in pairs)
        return parts if is_same else merged(part for piece in written for part in piece or ())

    def sentence(self, sentence: Sentence, form: Form, syntax: Syntax) -> Sequence[Part] | None:
        forms = [form, *sentence.forms]
        parts = with_sample(merged(syntax.parse(sentence.parts)), forms[-1].sample, sentence)
        segment = Segment(tuple(parts), sentence.key or self.key, forms[-1].category, is_prose=False)
        result = self.job.translate(segment)
        codes = [part for part in parts if isinstance(part, Code) and part.kind in VALUES]
        # Without its number, the model cannot know which form is wanted.
        is_guess = codes and sum(bool(one.sample) for one in codes) < sum(bool(one.sample) for one in forms)
        is_doubtful = result.is_doubtful or bool(is_guess and result.origin is Origin.MODEL)
        self.is_doubtful |= is_doubtful
        self.job.tally.doubted += is_doubtful and not result.is_doubtful
        self.problems += result.problems
        self.origins |= {result.origin}
        own = {part.original for part in sentence.parts if isinstance(part, Code)} - {COUNT.original}
        end = "}" if sentence.path else ""
        written = merged(syntax.write(merged(result.parts), own, end, result.origin is Origin.MEMORY))
        signs = "{}|#" if sentence.path else "{}|"
        return written if syntax_in(written, signs) == syntax_in(sentence.parts, signs) else None


def drafted(entries: Sequence[Entry], job: Job) -> dict[str, Draft]:
    """Translate the forms of one message, all or none."""
    message = Message(job, entries[0].context, entries[0].flags)
    found = [message.translate_entry(entry) for entry in entries]
    notes = (message.note,) if message.note else ()
    return {
        entry.key: Draft(() if message.failure else parts, notes, message.note == FROM_MEMORY)
        for entry, parts in zip(entries, found, strict=True)
    }


def with_sample(parts: Sequence[Part], sample: str, sentence: Sentence) -> Sequence[Part]:
    """Give the sample to the placeholder that counts, if it is clear which one that is."""
    codes = [part for part in parts if isinstance(part, Code) and part.kind in VALUES]
    names = [re.escape(branch.choice.name) for branch in sentence.path[-1:]]
    counter = "|".join([COUNTER, *(rf"\{{\s*{name}\b.*" for name in names)])
    counters = [code for code in codes if re.fullmatch(counter, code.original)] or codes
    return [replace(counters[0], sample=sample) if [part] == counters else part for part in parts]


def syntax_in(parts: Sequence[Part], signs: str) -> tuple[object, ...]:
    """Give what a program would act on. A model must add none of it."""
    text = as_text(parts)
    return variables_of(text), *map(text.count, signs), bool(text.strip())


def stored_sentences(entry: Entry, language: str) -> Iterator[tuple[str, str, str, str]]:
    """Give the source, target, key and plural form of each sentence, as a memory will be asked for it."""
    source, target = as_text(entry.source), as_text(entry.target)
    for key in {entry.context, ""} if entry.has_id else [entry.context]:
        yield source, target, key, entry.form.category
    if has_choices(source):
        with suppress(UntranslatableError):
            sources, targets = (
                {one.key: one for one in spelled_out(parts, language) if isinstance(one, Sentence)}
                for parts in (entry.source, entry.target)
            )
            for key, one, other in ((key, sources[key], targets[key]) for key in sources.keys() & targets):
                yield as_text(one.parts), as_text(other.parts), key, [entry.form, *one.forms][-1].category
