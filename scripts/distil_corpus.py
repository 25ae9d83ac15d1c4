"""Write the embedded model's distilled pairs: `python scripts/distil_corpus.py NLTK_CORPORA DATA PREFIX`.

Parallel corpora with free terms have almost no news, so t5-small translates English prose that has such
terms. NLTK_CORPORA is the folder of NLTK's data that holds `framenet_v17` and `state_union`.
"""

import argparse
import html
import math
import os
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ctranslate2
import regex
from sentencex import segment
from transformers import AutoTokenizer

from hubmt.corpus.options import ReadOptions
from hubmt.corpus.reader import read_corpus
from hubmt.text.segment import Segment
from hubmt.translation.checks import Checker

TEACHER = "google-t5/t5-small"
SENTENCE = regex.compile(r"""["A-Z0-9][\p{Latin}0-9 .,;:!?'"()%$£&/–-]{20,240}[.!?]"?""")
# FrameNet's text has spaces around punctuation, and opens a quotation with backticks.
SPACED = regex.compile(r" (?=[.,;:!?)%]|n't\b|'(?:s|d|m|re|ve|ll)?(?: |$))|(?<=[($£]) ")
QUOTED, QUOTE = regex.compile(r"""`+ ?([^`"]+?) ?(?:"|'')"""), regex.compile(r"""`+|"|''""")
WORD = regex.compile(r"\w+")
SHORTEST, LONGEST = 0.9, 1.6  # Of a translation, in its source's characters.
BLOCK = 8192


def as_typed(text: str) -> str:
    """A quotation that goes on in another sentence loses its mark."""
    text = QUOTE.sub("", QUOTED.sub("\0\\1\0", html.unescape(text))).replace("\0", '"').replace("--", "–")
    return SPACED.sub("", " ".join(text.split()))


def framenet(folder: Path) -> Iterator[str]:
    for path in [*folder.glob("lu/*.xml"), *folder.glob("fulltext/*.xml")]:
        yield from map(as_typed, regex.findall("<text>(.*)</text>", path.read_text(encoding="utf-8")))


def speeches(folder: Path) -> Iterator[str]:
    for path in folder.glob("*.txt"):
        for line in path.read_text(encoding="latin-1").replace("(Applause.)", "").splitlines():
            yield from (" ".join(one.replace("--", " – ").split()) for one in segment("en", line))


def ranked(sentences: set[str], wanted: list[str]) -> list[str]:
    """Put first those whose words are most like the wanted text's (Moore and Lewis, 2010)."""
    ours, theirs = (Counter(WORD.findall(" ".join(text).lower())) for text in (sentences, wanted))
    scale = ours.total() / theirs.total()

    def unlikeness(sentence: str) -> tuple[float, str]:
        words = WORD.findall(sentence.lower())
        return sum(-math.log(1 + scale * theirs[word] / ours[word]) for word in words) / len(words), sentence

    return sorted(sentences, key=unlikeness)


def translate(sources: list[str]) -> Iterator[tuple[str, str]]:
    """A pair with a letter that the teacher cannot read or write is left out."""
    tokenizer: Any = AutoTokenizer.from_pretrained(TEACHER)
    with tempfile.TemporaryDirectory() as folder:
        ctranslate2.converters.TransformersConverter(TEACHER).convert(folder, quantization="int8", force=True)
        teacher = ctranslate2.Translator(folder, inter_threads=os.cpu_count() or 1, intra_threads=1)
    for start in range(0, len(sources), BLOCK):
        block = sources[start : start + BLOCK]
        rows = [[*tokenizer.tokenize(f"translate English to German: {one}"), "</s>"] for one in block]
        found = teacher.translate_batch(rows, beam_size=1, max_batch_size=112, max_decoding_length=90)
        for source, row, result in zip(block, rows, found, strict=True):
            ids = tokenizer.convert_tokens_to_ids(result.hypotheses[0])
            if tokenizer.unk_token_id not in ids + tokenizer.convert_tokens_to_ids(row):
                yield source, " ".join(tokenizer.decode(ids).split())
        print(f"{start + len(block):,} sentences", flush=True)


def is_sound(checker: Checker, source: str, target: str) -> bool:
    is_whole = SHORTEST <= len(target) / len(source) <= LONGEST and source != target
    return is_whole and not checker.problems(Segment((source,)), Segment((target,)))


def distil(corpora: Path, data: Path, prefix: Path, sentences: int) -> None:
    political = list(speeches(corpora / "state_union"))
    prose = set(filter(SENTENCE.fullmatch, [*framenet(corpora / "framenet_v17"), *political]))
    wikipedia = read_corpus(data / "general/wikipedia/train", ReadOptions("en", "de")).column("source")
    sources, checker = ranked(prose, [*wikipedia, *political[::4]])[:sentences], Checker("en", "de")
    with (
        Path(f"{prefix}.en").open("w", encoding="utf-8") as english,
        Path(f"{prefix}.de").open("w", encoding="utf-8") as german,
    ):
        for source, target in translate(sources):
            if is_sound(checker, source, target):
                print(source, file=english)
                print(target, file=german)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Have t5-small translate English prose.")
    parser.add_argument("corpora", type=Path, help="NLTK's folder of corpora")
    parser.add_argument("data", type=Path, help="the folder of parallel corpora")
    parser.add_argument("prefix", type=Path, help="of the two files to write")
    parser.add_argument("--sentences", type=int, default=12 * BLOCK, help="before any are left out")
    distil(**vars(parser.parse_args()))
