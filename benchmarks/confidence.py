"""Measure how well the confidence ranks sentences by their chrF, and tells English from other languages.

python benchmarks/confidence.py ../shared/data [--model MODEL] [--split valid]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sacrebleu.metrics import CHRF

import hubmt
from hubmt.text.segment import DOUBTFUL

ENGLISH = ("everyday", "multi30k", "software/help", "software/menus")
FOREIGN = {"Spanish": "americas/gn/{}.es", "Malay": "enms/massive/{}.ms"}
FOREIGN_LINES = 400

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Measure the confidence.")
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="en-de")
    parser.add_argument("--split", choices=["valid", "test"], default="test")
    arguments = parser.parse_args()
    translator = hubmt.load(arguments.model)

    def lines(*names: str) -> list[str]:
        paths = (arguments.data / name.format(arguments.split) for name in names)
        return [
            line for path in paths for line in path.read_text(encoding="utf-8").removesuffix("\n").split("\n")
        ]

    sources, references = (lines(*(f"{name}/{{}}.{code}" for name in ENGLISH)) for code in ("en", "de"))
    found, chrf = translator.translate_with_confidence(sources, split_sentences=False), CHRF()
    quality = np.array(
        [
            chrf.sentence_score(one.translation, [own]).score
            for one, own in zip(found, references, strict=True)
        ]
    )
    sure = np.array([one.confidence for one in found])
    spearman = pd.Series(sure).rank().corr(pd.Series(quality).rank())
    print(f"{len(found):,} sentences: Spearman's correlation {spearman:.3f}")
    print(f"mean confidence {sure.mean():.3f}, mean chrF {quality.mean():.1f} ({chrf.get_signature()})")
    print(
        f"doubtful: {(sure < DOUBTFUL).mean():.1%}, with a mean chrF of {quality[sure < DOUBTFUL].mean():.1f}"
    )
    for language, name in FOREIGN.items():
        other = translator.translate_with_confidence(lines(name)[:FOREIGN_LINES], split_sentences=False)
        theirs = np.array([one.confidence for one in other])
        area = (np.sign(sure[:, None] - theirs).mean() + 1) / 2
        print(f"{language}: area under the curve {area:.3f}, doubtful {(theirs < DOUBTFUL).mean():.1%}")
