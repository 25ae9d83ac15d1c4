"""Check a translation against its source, and say what is wrong. Anyone may have made the translation."""

import re
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import combinations

import regex

from hubmt.text.markup import UNSPACED_SIGN
from hubmt.text.negation import Negations
from hubmt.text.segment import CodedText, Problem, ProblemKind, Segment
from hubmt.translation.check_values import (
    Number,
    literal_problems,
    numbers_in,
    placeholder_problems,
    prose_of,
    unmatched,
    whole_number,
)
from hubmt.translation.check_words import (
    MOSTLY_KEPT,
    Text,
    aligned,
    content_problems,
    name_problems,
    unmatched_share,
    untranslated_problems,
)
from hubmt.translation.glossary import Glossary, uses
from hubmt.translation.lexicon import WORD, Lexicon, Side

SPELT_OUT = 12  # A number up to this may be written as a word.
IDIOM = 4  # Words.
ALIGNED = 1024  # Pairs that are remembered, since the confidence asks for each before the checks do.
NEAR = 20  # Characters.
MOST_NUMBERS = 20  # A text with more is a table, and their order is not checked.
LENGTHS, SHORT = (
    2.2,
    20,
)  # Without a lexicon: how many times longer a text may be, with so many letters spare.
# No language spells a word so: "iPhone", "LibreOffice".
BRAND = regex.compile(r"\b[A-Za-z][a-z]*(?<=\b[A-Z][a-z]+|\b[a-z])[A-Z][a-z]{2,}\w*")


class Checker:
    """The languages are given by their shortest codes, and may be unknown."""

    def __init__(self, source_lang: str = "", target_lang: str = "", lexicon: Lexicon | None = None) -> None:
        self.lexicon = lexicon or Lexicon((Side({}), Side({})), {})
        self.aligned = lru_cache(ALIGNED)(partial(aligned, self.lexicon))
        self.has_learned = lexicon is not None
        sides = zip((source_lang, target_lang), self.lexicon.sides, strict=True)
        self.negations = [Negations(language, **side.negations) for language, side in sides]

    def problems(
        self, source: Segment, translation: CodedText, glossary: Glossary | None = None, trust: float = 0
    ) -> tuple[Problem, ...]:
        """`trust` is how much likelier than usual the translation is to be sound, in log-odds."""
        given, written = self.aligned(prose_of(source), prose_of(translation))
        terms = list(terms_in(given.prose, glossary)) if glossary else []
        found = [
            *placeholder_problems(source, translation),
            *literal_problems(source, translation),
            *self.number_problems(given, written),
            *(Problem(ProblemKind.TERM, text) for text, term in terms if not uses(written.prose, term)),
            *self.negation_problems(given, written),
        ]
        if self.has_learned:
            found += [*name_problems(self.lexicon, given, written), *untranslated_problems(given, written)]
        else:
            found += unlearned_problems(given, written)
        if given.words and written.words and self.lexicon.detectors:
            found += content_problems(self.lexicon, given, written, trust)
        else:
            found += length_problems(given.prose.strip(), written.prose.strip())
        # The glossary knows better than the corpus what its terms become.
        found = [
            one
            for one in found
            if one.kind == ProblemKind.TERM
            or not any(one.text in (*pair, *" ".join(pair).split()) for pair in terms)
        ]
        if source.plural:  # "1 file" may become "%d Datei".
            found = [one for one in found if one != (ProblemKind.NUMBER, "1")]
        firsts: dict[str, Problem] = {}  # Two checks may object to the same words.
        return tuple(one for one in found if firsts.setdefault(one.text, one) is one)

    def number_problems(self, source: Text, target: Text) -> Iterator[Problem]:
        given, written = numbers_in(source.prose), numbers_in(target.prose)
        lost, new = unmatched(given, written, source.prose, target.prose)
        if not (lost or new):
            lost = list(swapped(given, written, source, target))
        elif not (lost and new):
            lost = [one for one in lost if not is_spelt_out(one, source, target)]
            new = [one for one in new if not is_spelt_out(one, target, source)]
            new = [one for one in new if self.has_learned or one.value > SPELT_OUT]
        for text, numbers in ((source, lost), (target, new[len(lost) :])):
            yield from (Problem(ProblemKind.NUMBER, whole_number(text.prose, one)) for one in numbers)

    def negation_problems(self, source: Text, target: Text) -> Iterator[Problem]:
        ours, theirs = self.negations
        if not (ours.is_known and theirs.is_known):
            return
        if said := list(ours.certain.finditer(source.prose)):
            written = [
                word
                for word in theirs.possible.finditer(target.prose)
                if theirs.certain.fullmatch(word[0])
                or not stands_for_another(word.start(), ours, source, target)
            ]
            if len(written) < min(2, len(said)):
                yield Problem(ProblemKind.MISSING, said[-1][0])
        elif (new := theirs.certain.search(target.prose)) and not ours.possible.search(source.prose):
            yield Problem(ProblemKind.ADDED, new[0])

    def is_firm(self, problem: Problem) -> bool:
        """A detector only judges odds. A hypothesis that slips past one is seldom the better for it."""
        if problem.kind == ProblemKind.UNTRANSLATED:  # Only the corpus shows which words rightly stay.
            return self.has_learned
        is_negation = any(own.certain.fullmatch(problem.text) for own in self.negations)
        return is_negation or problem.kind not in (ProblemKind.MISSING, ProblemKind.ADDED)

    def is_mostly_kept(self, name: str) -> bool:
        return not self.has_learned or self.lexicon.sides[0].look_up(name)[2].kept >= MOSTLY_KEPT

    def unmatched_shares(self, source: str, target: str) -> list[float]:
        """Say how much of each text the other does not account for. A short phrase is often an idiom."""
        if not self.has_learned or len(WORD.findall(source)) <= IDIOM:
            return [0, 0]
        return [unmatched_share(text.words) for text in self.aligned(source, target)]


def stands_for_another(start: int, negations: Negations, source: Text, target: Text) -> bool:
    """A word such as "Union" or "invalid" may translate another word than the negation."""
    word = next((word for word in target.words if word.start == start), None)
    if word is None or word.partner is None or word.cover < 1:
        return False
    partner = source.words[word.partner]
    if negations.possible.fullmatch(partner.text):
        return not negations.certain.fullmatch(partner.text)
    return not any(abs(partner.start - one.end()) < NEAR for one in negations.certain.finditer(source.prose))


def place_of(number: Number, text: Text) -> int | None:
    return next((at for at, word in enumerate(text.words) if word.start == number.start), None)


def is_spelt_out(number: Number, text: Text, other: Text) -> bool:
    word = text.words[at] if (at := place_of(number, text)) is not None else None
    if word is None or word.partner is None:
        return False
    return other.words[word.partner].text.isalpha()


def swapped(given: list[Number], written: list[Number], source: Text, target: Text) -> Iterator[Number]:
    """Two numbers that have changed places are sound if the words beside them have moved with them."""

    def closeness(number: Number, other: Number) -> float:
        here, there = place_of(number, source), place_of(other, target)
        if here is None or there is None:
            return 0
        near = enumerate(source.words[max(0, here - 3) : here + 4], max(0, here - 3))
        return sum(
            word.cover / (abs(at - here) * abs(word.partner - there))
            for at, word in near
            if word.text.isalpha() and word.partner is not None and word.partner != there
        )

    values = [number.value for number in given] if len(given) <= MOST_NUMBERS else []
    twins = {number.value: number for number in written if values.count(number.value) == 1}
    for one, other in combinations([number for number in given if number.value in twins], 2):
        first, second, between = twins[one.value], twins[other.value], source.prose[one.end : other.start]
        if first.start > second.start and re.search(r"\s\w+\s", between):  # Not the parts of a date.
            as_written = closeness(one, first) + closeness(other, second)
            crossed = closeness(one, second) + closeness(other, first)
            if crossed > as_written or (crossed == as_written and re.search(r"[,;] ", between)):
                yield from (one, other)


def terms_in(source: str, glossary: Glossary) -> Iterator[tuple[str, str]]:
    """Give each with its translation. A word in code, as in `slide.show()`, is no term."""
    for start, end, target, *_ in glossary.find(source):
        if not re.search(r"\w\.$", source[max(0, start - 2) : start]) and not re.match(
            r"\.\w|\(", source[end : end + 2]
        ):
            yield source[start:end], target


def unlearned_problems(source: Text, target: Text) -> Iterator[Problem]:
    """Without a lexicon, only the plainest cases of a changed name and of a copy can be told."""
    for name in BRAND.findall(source.prose):
        if name.lower().removesuffix("s") not in target.prose.lower():
            yield Problem(ProblemKind.NAME, name)
    words = WORD.findall(source.prose)
    if sum(word.islower() for word in words) > 1 and words == WORD.findall(target.prose):
        yield Problem(ProblemKind.UNTRANSLATED, " ".join(target.prose.split()))


def length_problems(source: str, target: str) -> Iterator[Problem]:
    """A sign of a script without spaces says about as much as three letters."""
    ours, theirs = (len(text) + 2 * len(UNSPACED_SIGN.findall(text)) for text in (source, target))
    if ours > LENGTHS * theirs + SHORT or (WORD.search(source) and not target):
        yield Problem(ProblemKind.MISSING, " ".join(source.split()))
    elif theirs > LENGTHS * ours + SHORT:
        yield Problem(ProblemKind.ADDED, " ".join(target.split()))
