"""Find spelling that will hurt a model, and unify the signs that only look different."""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import regex

from hubmt.corpus.cache import cached
from hubmt.corpus.store import SIDES, Corpus, write_shards
from hubmt.messages import count, say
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


def variants(texts: list[str]) -> dict[str, Counter[str]]:
    """Count the uses of each form, for each group of look-alikes."""
    joined = unicodedata.normalize("NFC", "\n".join(texts))
    apart = unicodedata.normalize("NFD", joined)  # For marks alone: a Persian ئ falls into an Arabic ي.
    counts = {
        name: +Counter({sign: (apart if sign in MARKS else joined).count(sign) for sign in signs})
        for name, signs in LOOK_ALIKES.items()
    }
    return counts | {"apostrophes": Counter(APOSTROPHE.findall(joined))}


def shown(counts: Counter[str], most: int = 8) -> str:
    def one(sign: str) -> str:
        return f"{'◌' * (unicodedata.category(sign)[0] == 'M')}{sign} U+{ord(sign):04X} ({counts[sign]:,})"

    return ", ".join(one(sign) for sign, _ in counts.most_common(most)) + ", …" * (len(counts) > most)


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
    decomposed = sum(not unicodedata.is_normalized("NFC", text) for text in valid)
    if decomposed > NOTICEABLE * len(valid):
        yield (
            f"the {language} validation text has {count(decomposed, 'sentence')} with accents stored apart "
            "from their letters. A model joins them (NFC), and so does `hubmt prepare --unify-spelling`."
        )
    known = set(unicodedata.normalize("NFC", "".join(train)).lower() + APOSTROPHES)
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
    for role, corpus in enumerate((train, valid)):
        parts = corpus.by_languages()
        for pair, part in parts.items():
            if pair[::-1] not in parts or pair < pair[::-1]:
                for side, language in zip(SIDES, pair, strict=True):
                    texts.setdefault(language, ([], []))[role].extend(part.sample(SAMPLE).column(side))
    return [fault for language, both in texts.items() for fault in side_faults(language, *both)]


def report_spelling(train: Corpus, valid: Corpus) -> None:
    for fault in spelling_faults(train, valid):
        say(f"warning: {fault}")


def commonest_forms(corpus: Corpus) -> list[dict[str, str]]:
    """Choose for each side the form that each look-alike is to become."""
    groups = (variants(corpus.sample(SAMPLE).column(side)) for side in SIDES)
    return [
        {sign: uses.most_common(1)[0][0] for name, uses in side.items() if uses for sign in LOOK_ALIKES[name]}
        for side in groups
    ]


def respelt(text: str, forms: dict[str, str]) -> str:
    def replaced(found: regex.Match[str]) -> str:
        return forms.get(found[0], found[0])

    text = MARK.sub(replaced, unicodedata.normalize("NFD", text))
    return APOSTROPHE.sub(replaced, VARIANT.sub(replaced, unicodedata.normalize("NFC", text)))


def unified(corpus: Corpus, forms: list[dict[str, str]]) -> Corpus:
    """Return the corpus in NFC, with each side's look-alikes in their chosen `forms`."""

    def build(folder: Path) -> None:
        rows = corpus.rows()
        write_shards(
            ((line, respelt(one, forms[0]), respelt(other, forms[1])) for line, one, other in rows), folder
        )

    return Corpus.stored_in(cached("unified", (corpus.shards, forms), build), corpus.languages[0])
