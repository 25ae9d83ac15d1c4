"""Compare ways of training, in runs that have equal CPU time on one core.

python benchmarks/training_quality.py release ../shared/data runs/quality --python OTHER_INSTALL/bin/python
python benchmarks/training_quality.py dictionary ../shared/data runs/quality

The machine need not be idle, and the same command goes on where it stopped.
"""

import argparse
import json
import os
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import hubmt
from hubmt.corpus.options import ReadOptions
from hubmt.corpus.reader import read_corpus
from hubmt.files import write_text
from hubmt.scoring.metrics import Scorer

# `hubmt`, with a budget in minutes read off the CPU's clock.
ON_CPU_TIME = """
import sys, time
from hubmt.cli import main
time.monotonic = time.process_time
sys.exit(main())
"""
CORPORA = {"multi30k": ("en", "de"), "sorbian/dsb": ("de", "dsb"), "americas/hch": ("es", "hch")}
PROBED, FEW_PAIRS = 150, 3000  # Pairs.
NAMES = ["Halvorsen", "Kołodziej", "Fenwick", "Okonkwo", "Şahin", "Takahashi", "Dvořák", "Whitlock", "Nguyễn"]

Pairs = list[tuple[str, str]]


class Study(NamedTuple):
    data: Path
    runs: Path
    minutes: float | None  # Or the runs' recipes give their length.

    def read(self, corpus: str, languages: tuple[str, str]) -> Pairs:
        return [row[1:] for row in read_corpus(self.data / corpus, ReadOptions(*languages)).rows()]

    def write(self, name: str, languages: tuple[str, str], pairs: Pairs) -> Path:
        (prefix := self.runs / name).parent.mkdir(parents=True, exist_ok=True)
        for code, lines in zip(languages, zip(*pairs, strict=True), strict=True):
            write_text(Path(f"{prefix}.{code}"), "\n".join(lines) + "\n")  # Another run may be reading it.
        return prefix

    def run(
        self, name: str, languages: tuple[str, str], test: Pairs, *flags: object, python: str = sys.executable
    ) -> dict[str, Any]:
        folder, scores = self.runs / name, self.runs / f"{name}.json"
        if not scores.exists():
            command = ["train", *flags, f"--output-dir={folder}"]
            command += [f"--max-minutes={self.minutes}"] if self.minutes else []
            command += [f"--source-lang={languages[0]}", f"--target-lang={languages[1]}"]
            one_core = os.environ | {"OMP_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
            subprocess.run([python, "-c", ON_CPU_TIME, *map(str, command)], env=one_core, check=True)
            scores.write_text(json.dumps(measure(folder, test)))
        return json.loads(scores.read_bytes())


def measure(model: Path, test: Pairs) -> dict[str, Any]:
    """Score the model on the test pairs, and on some of them changed as real text is."""
    translator, chance = hubmt.load(model, threads=1), random.Random(1)
    scorer, counts = Scorer(translator.pair[1]), Counter(word for _, text in test for word in text.split())

    def translate(texts: list[str], **options: Any) -> list[str]:
        return translator.translate(texts, split_sentences=False, **options)

    def mistyped(word: str) -> str:
        at = chance.randrange(1, len(word) - 1)
        return word[:at] + word[at + 1] + word[at] + word[at + 2 :]

    def with_word(text: str, word: str) -> str:
        (words := text.split()).insert(chance.randint(1, max(1, len(words) - 1)), word)
        return " ".join(words)

    def chrf(outputs: list[str], pairs: Pairs) -> float:
        return scorer.score(outputs, [[target for _, target in pairs]])["chrf"]

    outputs = translate([source for source, _ in test])
    scores = scorer.score(outputs, [[target for _, target in test]])
    some, names = test[:PROBED], chance.choices(NAMES, k=min(PROBED, len(test)))
    slips = [
        " ".join(
            mistyped(word) if len(word) > 4 and chance.random() < 0.3 else word for word in source.split()
        )
        for source, _ in some
    ]
    named = translate([with_word(source, name) for (source, _), name in zip(some, names, strict=True)])
    threes = [some[at : at + 3] for at in range(0, len(some), 3)]
    long = [(" ".join(one for one, _ in three), " ".join(one for _, one in three)) for three in threes]
    # A stand-in for a glossary: each pair's longest source word, and the rarest of its long target words.
    glossaries = [
        {
            max(source.split(), key=len).strip(".,"): min(
                target.split(), key=lambda word: (counts[word], -len(word))
            ).strip(".,")
        }
        for source, target in some
    ]
    with_terms = [
        translate([source], glossary=terms)[0] for (source, _), terms in zip(some, glossaries, strict=True)
    ]
    return {
        "BLEU": scores["bleu"],
        "chrF": scores["chrf"],
        "length ratio": scores["length_ratio"],
        "chrF, mistyped": chrf(translate(slips), some),
        "chrF, three in a row": chrf(translate([source for source, _ in long]), long),
        "chrF, glossary": chrf(with_terms, some),
        "names kept": fmean(name[:-1] in output for name, output in zip(names, named, strict=True)),
        "signatures": scores["signatures"],
    }


def release(study: Study, python: str) -> dict[str, dict[str, Any]]:
    """Both train with no recipe and no `length_control`. This install translates with both models."""
    table = {}
    for corpus, languages in CORPORA.items():
        test = study.read(f"{corpus}/test", languages)
        flags = "--train", study.data / corpus / "train", "--valid", study.data / corpus / "valid"
        table[f"{corpus}, other"] = study.run(
            f"release/{corpus}/other", languages, test, *flags, "--set=length_control=false", python=python
        )
        table[f"{corpus}, this"] = study.run(f"release/{corpus}/this", languages, test, *flags)
    return table


def dictionary(study: Study) -> dict[str, dict[str, Any]]:
    languages, words = ("en", "de"), study.data / "general/words/train"
    few = random.Random(0).sample(study.read("everyday/train", languages), FEW_PAIRS)
    flags = "--train", study.write("dictionary/few", languages, few), "--valid", study.data / "everyday/valid"
    test = study.read("everyday/test", languages)
    ways = {"alone": (), "as pairs": ("--train", words), "as a dictionary": ("--dictionary", words)}
    return {way: study.run(f"dictionary/{way}", languages, test, *flags, *more) for way, more in ways.items()}


def show(table: dict[str, dict[str, Any]]) -> None:
    first = next(iter(table.values()))
    columns = [column for column in first if column != "signatures"]
    print(f"| | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name, row in table.items():
        cells = (format(row[column], "," if isinstance(row[column], int) else ".2f") for column in columns)
        print(f"| {name} | {' | '.join(cells)} |")
    print(*first["signatures"].values(), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Compare ways of training, at equal CPU time.")
    parser.add_argument("study", choices=["release", "dictionary"])
    parser.add_argument("data", type=Path, help="the folder of corpora")
    parser.add_argument("runs", type=Path, help="a folder for the runs")
    parser.add_argument("--minutes", type=float, default=15, help="for each run")
    parser.add_argument("--python", default=sys.executable, help="that of the install to compare with")
    arguments = parser.parse_args()
    studies: dict[str, Any] = {
        "release": lambda study: release(study, arguments.python),
        "dictionary": dictionary,
    }
    show(studies[arguments.study](Study(arguments.data, arguments.runs, arguments.minutes)))
