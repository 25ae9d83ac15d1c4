"""How well a model translates a test set that is typed as real text is.

python benchmarks/real_text.py ../shared/data/multi30k/test [--model en-de]
"""

import argparse
import random
from pathlib import Path

import regex
from babel.numbers import get_decimal_symbol, get_group_symbol

import hubmt
from hubmt.corpus.formats.lines import read_lines
from hubmt.scoring.metrics import Scorer

RETYPED = {
    "UPPER CASE": str.upper,
    "Title Case": str.title,
    "lower case": str.lower,
    "no full stop": lambda line: line.rstrip("."),
    "no punctuation": lambda line: " ".join(regex.sub(r"\p{P}", "", line).split()),
}


def items(kind: str, chance: random.Random) -> str:
    name, number = (
        "".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=6)),
        chance.randrange(10 ** chance.randint(1, 7)),
    )
    return chance.choice(
        {
            "number": [str(number), f"{number:,}", f"{number / 100:.2f}"],
            "URL": [f"https://{name}.org/a?id={number}", f"www.{name}.com"],
            "address": [f"{name}.{number}@example.org"],
            "emoji": ["😀", "🎸", "👍🏽", "🇲🇾", "👨\u200d👩\u200d👧"],
            "placeholder": [f"{{{name}}}", "%s"],
        }[kind]
    )


def tens(lines: list[str]) -> list[str]:
    return [" ".join(lines[start : start + 10]) for start in range(0, len(lines), 10)]


def measure(model: str, test: Path) -> None:
    translator, chance = hubmt.load(model), random.Random(1)
    languages = translator.pair
    sources, references = (read_lines(Path(f"{test}.{code}")) for code in languages)
    scorer, clean = Scorer(languages[1], "lowercase"), translator.translate(sources)

    def report(name: str, outputs: list[str], group: bool = False, more: str = "") -> None:
        truth, usual = (tens(lines) if group else lines for lines in (references, clean))
        own, clean_scores = (scorer.score(lines, [truth]) for lines in (outputs, usual))
        score, base, ratio = own["chrf"], clean_scores["chrf"], own["length_ratio"]
        print(f"{name:16} chrF {score:.2f} ({score - base:+.2f}), length ratio {ratio:.2f}{more}", flush=True)

    print(scorer.score(clean, [references])["signatures"]["chrf"])
    report("clean", clean)
    for name, retype in RETYPED.items():
        report(name, translator.translate(map(retype, sources)))
    report("ten to a line", translator.translate(tens(sources)), group=True)
    for kind in ("number", "URL", "address", "emoji", "placeholder"):
        put, lines = [items(kind, chance) for _ in sources], []
        for item, words in zip(put, map(str.split, sources), strict=True):
            words.insert(chance.randrange(len(words) + 1), item)
            lines.append(" ".join(words))
        if kind == "number":  # It is written as in English, and has to come back in the target's notation.
            marks = {",": get_group_symbol(languages[1]), ".": get_decimal_symbol(languages[1])}
            put = [item.translate(str.maketrans(marks)) for item in put]
        # Intact means whole, and not as part of a longer word or number.
        found = [
            regex.subn(rf"(?<!\w){regex.escape(item)}(?!\w)", "", output, count=1)
            for item, output in zip(put, translator.translate(lines), strict=True)
        ]
        for line, (rest, count) in zip(lines, found, strict=True):
            if not count:
                print(f"  lost: {line} -> {rest}")
        intact = f", {sum(count for _, count in found):,} of {len(found):,} intact"
        report(f"with {kind}", [rest for rest, _ in found], more=intact)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Score a model on retyped text, and with items to copy.")
    parser.add_argument("test", type=Path, help="the prefix of the two files")
    parser.add_argument("--model", default="en-de")
    arguments = parser.parse_args()
    measure(arguments.model, arguments.test)
