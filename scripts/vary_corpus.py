"""Write the embedded model's varied pairs: `python scripts/vary_corpus.py DATA PREFIX`.

Its corpora have few numbers in words, times of day and titles, and a wrong one of those still reads well.
So rules put others into Tatoeba's sentences, on both sides.
"""

import random
import sys
from collections.abc import Iterator
from pathlib import Path

import regex

from hubmt.corpus.options import ReadOptions
from hubmt.corpus.reader import read_corpus
from hubmt.training.data.alignment import Text
from hubmt.training.data.names import NameTeacher

SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen",
    "null ein zwei drei vier fünf sechs sieben acht neun zehn elf zwölf dreizehn vierzehn fünfzehn sechzehn "
    "siebzehn achtzehn neunzehn",
)
TENS = (
    "twenty thirty forty fifty sixty seventy eighty ninety",
    "zwanzig dreißig vierzig fünfzig sechzig siebzig achtzig neunzig",
)
SCALES = {"million": "Millionen", "billion": "Milliarden", "trillion": "Billionen"}
# By the hour at which it starts.
DAY = {0: "nachts", 5: "morgens", 10: "vormittags", 12: "mittags", 13: "nachmittags", 18: "abends"}
TITLES = {"Tom": (["Mr.", "Mr"], "Herr"), "Mary": (["Mrs.", "Mrs.", "Mrs", "Ms.", "Ms"], "Frau")}


def in_words(number: int) -> Text:
    ours, theirs = (words.split()[number if number < 20 else number % 10] for words in SMALL)
    if number < 20:
        return ours, theirs
    tens, zehner = (words.split()[number // 10 - 2] for words in TENS)
    return (f"{tens}-{ours}", f"{theirs}und{zehner}") if number % 10 else (tens, zehner)


NUMBERS = dict(map(in_words, range(2, 100)))
COUNT = regex.compile(r"(?<= )\L<ours>(?= (?:[a-z]+s|people|children|men|percent)\b)", ours=NUMBERS)
AT = regex.compile(
    r"\bat (?:\d\d?(?::\d\d)?|\L<ours>)(?: o'clock| [ap]\.m\.)?(?=$|[.?,]| and| on| to)", ours=NUMBERS
)
UM = regex.compile(r"\bum (?:\d\d?(?:[.:]\d\d)?|\L<theirs>)(?: Uhr)?\b", theirs=NUMBERS.values())
PART_OF_DAY = regex.compile(r"(?i)morning|noon|evening|night|morgens|mittag|abend|nacht|früh|Uhr [a-z]+zig")


def counts(source: str, target: str) -> Iterator[Text]:
    if len(found := COUNT.findall(source)) == 1 and target.count(word := f" {NUMBERS[found[0]]} ") == 1:
        scale, digits = random.choice([*SCALES]), random.randint(2, random.choice([9, 99, 999]))
        few, wenige = in_words(random.randint(2, 9))
        large = [
            (f"{digits} {scale}", f"{digits} {SCALES[scale]}"),
            (f"{few} {scale}", f"{wenige} {SCALES[scale]}"),
            (f"{few} hundred", f"{wenige}hundert"),
            (f"{few} thousand", f"{wenige}tausend"),
        ]
        for ours, theirs in (*map(in_words, random.sample(range(13, 100), 2)), random.choice(large)):
            yield COUNT.sub(ours, source), target.replace(word, f" {theirs} ")


def times(source: str, target: str) -> Iterator[Text]:
    if len(AT.findall(source)) == len(UM.findall(target)) == 1 and not PART_OF_DAY.search(source + target):
        for hour in random.choices([*range(24), *range(6, 23)], k=6):
            clock = f"{hour % 12 or 12}" + random.choice(["", f":{random.randrange(0, 60, 5):02}"])
            half = random.choice([" {}.m.", " {}.m.", " {}m", "{}m"]).format("ap"[hour // 12])
            part = DAY[max(start for start in DAY if start <= hour)]
            ours = AT.sub(f"at {clock}{half}", source).replace("m..", "m.")
            ours += "." * (source.endswith(".") and not ours.endswith("."))
            yield ours, UM.sub(f"um {clock} Uhr {part}", target)


def titles(source: str, target: str, names: list[str]) -> Iterator[Text]:
    name, first = source.split()[0], target.split()[0]
    is_subject = first in ("Tom", "Mary", "Maria") and first[0] == name[0] and source.count(name) == 1
    if name in TITLES and is_subject and (name == "Mary" or random.random() < 0.03):
        (forms, title), surname = TITLES[name], random.choice(names)
        yield (
            f"{random.choice(forms)} {surname}{source.removeprefix(name)}",
            f"{title} {surname}{target.removeprefix(first)}",
        )


def vary(data: Path, prefix: Path) -> None:
    random.seed(1)
    everyday, wikipedia = (
        [(source, target) for _, source, target in read_corpus(data / name, ReadOptions("en", "de")).rows()]
        for name in ("everyday/train", "general/wikipedia/train")
    )
    names = NameTeacher(wikipedia).names
    pairs = [new for pair in everyday for new in (*counts(*pair), *times(*pair), *titles(*pair, names))]
    for code, lines in zip(("en", "de"), zip(*pairs, strict=True), strict=True):
        Path(f"{prefix}.{code}").write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    vary(*map(Path, sys.argv[1:]))
