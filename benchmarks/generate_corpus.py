"""Write a made-up corpus with the shape and the faults of film subtitles, as OPUS would pack it.

    python benchmarks/generate_corpus.py 17000000 big   # big.en, big.ms and, with --zip, big.zip

Its words are random letters with Zipf's frequencies. It is for measuring time and memory, not quality.
"""

import argparse
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hubmt.corpus.store import as_lines

WORDS, BLOCK, REPEATED = 200_000, 100_000, 0.15
# What goes around a line, and in what share of the lines.
FRAMES = {("", "."): 0.86, ("- ", "?"): 0.1, ("♪ ", " ♪"): 0.01, ("<i>", "</i>"): 0.02, ("[", "]"): 0.01}


def lexicon(random: np.random.Generator, letters_a_word: float) -> pa.Array:
    lengths = 1 + random.poisson(letters_a_word * np.log(np.arange(WORDS) + 10) / 7)
    letters = random.integers(ord("a"), ord("z") + 1, lengths.sum(), np.uint8).tobytes().decode()
    return pa.array([letters[end - size : end] for end, size in zip(lengths.cumsum(), lengths, strict=True)])


def sentences(random: np.random.Generator, words: pa.Array, lengths: np.ndarray) -> pa.Array:
    ranks = (WORDS ** random.random(lengths.sum())).astype(int) - 1
    return pc.binary_join(pa.ListArray.from_arrays(np.insert(lengths.cumsum(), 0, 0), words.take(ranks)), " ")


def generate(pairs: int, prefix: Path) -> None:
    random = np.random.default_rng(1)
    lexicons = lexicon(random, 3.6), lexicon(random, 5.2)
    openings, closings = map(pa.array, zip(*FRAMES, strict=True))
    with Path(f"{prefix}.en").open("wb") as english, Path(f"{prefix}.ms").open("wb") as malay:
        for start in range(0, pairs, BLOCK):
            size = min(BLOCK, pairs - start)
            usual, frames = random.lognormal(1.75, 0.6, size), random.choice(5, size, p=list(FRAMES.values()))
            rows = np.where(random.random(size) < REPEATED, random.integers(0, size, size), np.arange(size))
            for file, words in zip((english, malay), lexicons, strict=True):
                lengths = np.maximum(1, usual * random.lognormal(0, 0.25, size)).astype(int)
                parts = openings.take(frames), sentences(random, words, lengths), closings.take(frames)
                file.write(as_lines(pc.binary_join_element_wise(*parts, "").take(rows)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write a made-up corpus in the shape of subtitles.")
    parser.add_argument("pairs", type=int)
    parser.add_argument("prefix", type=Path)
    parser.add_argument("--zip", action="store_true", help="also pack it as OPUS does")
    arguments = parser.parse_args()
    generate(arguments.pairs, arguments.prefix)
    if arguments.zip:
        with ZipFile(f"{arguments.prefix}.zip", "w", ZIP_DEFLATED, compresslevel=1) as archive:
            for language in ("en", "ms"):
                archive.write(f"{arguments.prefix}.{language}", f"OpenSubtitles.en-ms.{language}")
