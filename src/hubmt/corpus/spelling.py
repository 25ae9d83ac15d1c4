"""Find spelling that will hurt a model, and unify the signs that only look different."""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import regex

from hubmt.corpus.cache import cached_corpus
from hubmt.corpus.homoglyphs import Homoglyphs
from hubmt.corpus.store import SIDES, Corpus
from hubmt.messages import clipped, say
from hubmt.text.markup import UNSPACED

SAMPLE = 20_000  # Pairs.
LEAST_COUNT, LEAST_SHARE = 10, 0.02  # Of a group's uses, for a variant to be a habit and not a slip.
NOTICEABLE = 0.01  # Of the sentences.
# Keyboards and fonts give one letter in all of these forms.
LOOK_ALIKES = {
    "apostrophes": "'’‘ʼʻ´`′ꞌ",
    "marks below a letter": "\u0331\u0320\u0332",
    "forms of ș": "şș",
    "forms of Ș": "ŞȘ",
    "forms of ț": "ţț",
    "forms of Ț": "ŢȚ",
    "forms of Đ": "ĐÐƉ",
    "forms of schwa": "əǝ",
    "forms of kaf": "كک",
    "forms of yeh": "يی",
}
APOSTROPHES, MARKS = LOOK_ALIKES["apostrophes"], LOOK_ALIKES["marks below a letter"]
# The marks of a quotation are passed over. Any other beside a letter is part of its word.
APOSTROPHE = regex.compile(
    r"(?<!\w)‘(?=\w[^‘]{0,200}’(?!\w))(*SKIP)(*FAIL)|’(?!\w)(?<=(?<!\w)‘\w(?:[^‘’]|’(?=\w)){0,200}.)(*SKIP)(*FAIL)"
    r"|(?<!\w)(?:`[^`]{1,200}`|‚[^‚‘]{1,200}‘)(?!\w)(*SKIP)(*FAIL)"
    rf"|(?<=[\p{{L}}\p{{M}}])[{APOSTROPHES}]|[{APOSTROPHES}](?=\p{{L}})"
)
MARK = regex.compile(f"[{MARKS}]")
VARIANT = regex.compile(rf"(?![{APOSTROPHES}{MARKS}])[{''.join(LOOK_ALIKES.values())}]")
LETTER = regex.compile(rf"(?![{UNSPACED}])[\p{{L}}\p{{M}}]")
# Of a verse, a line or a list's item: `12 `, `(3) `, `4.`, `1:5 `, `1000- ` or a raised `¹²`.
OPENING_NUMBER = regex.compile(r"[(\[#§]? ?(\d+)(?:[.:,-]\d+)*+(?:[\s\p{P}]|(?=\p{Lu}\p{Ll}))|([⁰¹²³⁴-⁹]+)")


def variants(texts: list[str]) -> dict[str, Counter[str]]:
    """Count the uses of each form, for each group of look-alikes."""
    joined = unicodedata.normalize("NFC", "\n".join(texts))
    apart = unicodedata.normalize("NFD", joined)  # For marks alone: a Persian ئ falls into an Arabic ي.
    counts = {
        name: +Counter({sign: (apart if sign in MARKS else joined).count(sign) for sign in signs})
        for name, signs in LOOK_ALIKES.items()
    }
    return counts | {"apostrophes": Counter(APOSTROPHE.findall(joined))}


def shown(counts: Counter[str], most: int = 8, counted: bool = True) -> str:
    def one(sign: str) -> str:
        holder = "◌" if unicodedata.category(sign).startswith("M") else ""
        return f"{holder}{sign} U+{ord(sign):04X}" + (f" ({counts[sign]:,})" if counted else "")

    return ", ".join(one(sign) for sign, _ in counts.most_common(most)) + ", …" * (len(counts) > most)


def difference(before: str, after: str) -> tuple[Counter[str], Counter[str]]:
    """Count the signs that a text has lost, and those that it has gained."""
    old, new = (Counter(text if before != after else "") for text in (before, after))
    return old - new, new - old


def numbering_faults(corpus: Corpus, languages: tuple[str, str]) -> Iterator[str]:
    """A model learns to invent or to drop a number that only one side of its pairs has."""
    pairs = [pair for _, *pair in corpus.sample(SAMPLE).rows()]
    for side, language in enumerate(languages):
        found = [pair[side] for pair in pairs if opens_with_own_number(pair[side], pair[1 - side])]
        if len(found) >= max(3, LEAST_SHARE * len(pairs)):
            yield (
                f"{len(found):,} of {len(pairs):,} {language} sentences open with a number that the "
                f"{languages[1 - side]} side lacks, such as {clipped(found[0])}. A model would learn to "
                f"{'invent' if side else 'drop'} numbers. If they number verses or lines, take them out."
            )


def opens_with_own_number(text: str, other: str) -> bool:
    def value(digits: str) -> list[int]:
        return list(map(unicodedata.digit, digits))

    opening = OPENING_NUMBER.match(text)
    return opening is not None and value(opening[1] or opening[2]) not in map(
        value, regex.findall(r"[\d⁰¹²³⁴-⁹]+", other)
    )


def side_faults(language: str, train: list[str], valid: list[str]) -> Iterator[str]:
    in_valid = variants(valid)
    for name, uses in variants(train).items():
        least = max(LEAST_COUNT, LEAST_SHARE * uses.total(), NOTICEABLE / 2 * len(train))
        habits = [number for number in uses.values() if number >= least]
        if len(habits) > 1:
            yield (
                f"the {language} text mixes {len(uses)} {name}: {shown(uses)}. A model takes them for "
                "different letters. If they are one, `hubmt prepare --unify-spelling` writes them one way."
            )
        elif habits and max(in_valid[name].values(), default=0) >= LEAST_COUNT:
            ours, theirs = (Counter(dict(one.most_common(1))) for one in (uses, in_valid[name]))
            if ours.keys() != theirs.keys():
                yield (
                    f"the {language} training text has {shown(ours)} where its validation text has "
                    f"{shown(theirs)}. Every such word will be scored as wrong, so write both one way."
                )
    text = unicodedata.normalize("NFC", "\n".join(train))
    strays, twins = difference(text, "\n".join(map(Homoglyphs.of(text).replaced, text.split("\n"))))
    if strays.total() >= LEAST_COUNT:
        yield (
            f"the {language} text has letters of another script in its words: {shown(strays)}, beside "
            f"{shown(twins, counted=False)}. A model takes them for different letters. "
            "`hubmt prepare --unify-spelling` writes them one way."
        )
    known = set(text.lower() + APOSTROPHES)
    new = [
        [
            sign
            for sign in unicodedata.normalize("NFC", text).lower()
            if sign not in known and LETTER.match(sign)
        ]
        for text in valid
    ]
    if (number := sum(map(bool, new))) >= max(3, NOTICEABLE * len(valid)):
        yield (
            f"{number:,} of {len(valid):,} {language} validation sentences have letters that training never "
            f"shows: {shown(Counter(sign for signs in new for sign in signs))}. The two may be spelt in "
            "different ways. Convert one, or add training pairs that have them."
        )


def spelling_faults(train: Corpus, valid: Corpus) -> list[str]:
    """Describe each fault in a sentence or two. A language is looked at once, in a sample of its text."""
    texts: dict[str, tuple[list[str], list[str]]] = {}
    faults: list[str] = []
    for role, corpus in enumerate((train, valid)):
        parts = corpus.by_languages()
        for pair, part in parts.items():
            if pair[::-1] not in parts or pair < pair[::-1]:
                faults += numbering_faults(part, pair) if corpus is train else ()
                for side, language in zip(SIDES, pair, strict=True):
                    texts.setdefault(language, ([], []))[role].extend(part.sample(SAMPLE).column(side))
    return faults + [fault for language, both in texts.items() for fault in side_faults(language, *both)]


def report_spelling(train: Corpus, valid: Corpus) -> None:
    for fault in spelling_faults(train, valid):
        say(f"warning: {fault}")


@dataclass(frozen=True)
class Spelling:
    """The form that each look-alike on one side of a corpus is to become."""

    forms: dict[str, str]
    homoglyphs: Homoglyphs
    changes: str  # What that does to a sample of the text, in words.

    @classmethod
    def commonest_in(cls, texts: list[str]) -> "Spelling":
        text = unicodedata.normalize("NFC", "\n".join(texts))
        homoglyphs = Homoglyphs.of(text)
        used = {name: uses for name, uses in variants(texts).items() if uses}
        forms = {sign: uses.most_common(1)[0][0] for name, uses in used.items() for sign in LOOK_ALIKES[name]}
        old, new = difference(text, "\n".join(map(cls(forms, homoglyphs, "").applied, texts)))
        return cls(forms, homoglyphs, f"{shown(old)} became {shown(new, counted=False)}" if old else "")

    def applied(self, text: str) -> str:
        def replaced(found: regex.Match[str]) -> str:
            return self.forms.get(found[0], found[0])

        text = MARK.sub(replaced, unicodedata.normalize("NFD", text))
        text = self.homoglyphs.replaced(unicodedata.normalize("NFC", text))
        return APOSTROPHE.sub(replaced, VARIANT.sub(replaced, text))


def commonest_forms(corpus: Corpus) -> list[Spelling]:
    return [Spelling.commonest_in(corpus.sample(SAMPLE).column(side)) for side in SIDES]


def unified(corpus: Corpus, spellings: list[Spelling]) -> Corpus:
    """Return the corpus in NFC, with each side in its spelling."""
    first, second = spellings
    rows = ((line, first.applied(source), second.applied(target)) for line, source, target in corpus.rows())
    return cached_corpus("unified", (corpus.shards, spellings), rows, corpus.languages[0])
