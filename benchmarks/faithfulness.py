"""How well an English → German model keeps the names and the facts of text that it was not trained for.

python benchmarks/faithfulness.py ../shared/data/general/news/test ../shared/faults/text.jsonl [--model RUN]

Each line of the second file has a `source`. Its translation must have every string of `contains`, none of
`lacks`, and one of any `one_of`.
"""

import argparse
import json
from collections import Counter
from pathlib import Path
from typing import Any

import regex

import hubmt
from hubmt.corpus.options import ReadOptions
from hubmt.corpus.reader import read_corpus
from hubmt.scoring.metrics import Scorer

WORD = regex.compile(r"\p{L}+")


def count_names(sources: list[str], references: list[str], outputs: list[str]) -> Counter[tuple[bool, bool]]:
    """Count the capitalised words by whether the reference has them, and whether the output does."""
    counts = Counter[tuple[bool, bool]]()
    for source, *translations in zip(sources, references, outputs, strict=True):
        wanted, given = map(WORD.findall, translations)
        # A line's first word has a capital whatever it is, and so has "I".
        names = {word for word in WORD.findall(source)[1:] if word[0].isupper() and len(word) > 1}
        counts.update((name in wanted, name in given) for name in names)
    return counts


def passes(case: dict[str, Any], output: str) -> bool:
    return (
        all(text in output for text in case["contains"])
        and not any(text in output for text in case["lacks"])
        and any(text in output for text in case.get("one_of", [""]))
    )


def report(model: str, test: Path, faults: Path) -> None:
    translator: Any = hubmt.load(model)
    corpus = read_corpus(test, ReadOptions("en", "de"))
    sources, references = corpus.column("source"), corpus.column("target")
    outputs = translator.translate(sources)
    scores = Scorer("de").score(outputs, [references])
    print(f"BLEU {scores['bleu']:.2f}, chrF {scores['chrf']:.2f}, length ratio {scores['length_ratio']:.2f}")
    print(*scores["signatures"].values(), sep="\n")

    counts = count_names(sources, references, outputs)
    for is_copied, does in ((True, "copy"), (False, "translate")):
        total = counts[is_copied, True] + counts[is_copied, False]
        share = counts[is_copied, True] / total
        print(f"Of {total:,} capitalised words that the references {does}, it copies {share:.1%}.")

    cases = [json.loads(line) for line in faults.read_bytes().splitlines()]
    tried = zip(cases, translator.translate([case["source"] for case in cases]), strict=True)
    failed = [f"  {case['source']} → {output}" for case, output in tried if not passes(case, output)]
    print(f"{len(cases) - len(failed)} of {len(cases)} known faults are avoided.", *failed, sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Score a model on names and on known faults.")
    parser.add_argument("test", type=Path, help="a corpus with many names")
    parser.add_argument("faults", type=Path, help="a JSON Lines file of cases")
    parser.add_argument("--model", default="en-de")
    report(**vars(parser.parse_args()))
