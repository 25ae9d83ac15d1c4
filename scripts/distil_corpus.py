"""Write the embedded model's distilled pairs: `python scripts/distil_corpus.py DATA PREFIX`.

People's corpora with free terms have almost no news. So distilgpt2 writes English prose, and t5-small
translates it. A GPU takes minutes for this, and a CPU days.
"""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import regex
import torch
from sentencex import segment
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

from hubmt.corpus.options import ReadOptions
from hubmt.corpus.reader import read_corpus
from hubmt.text.segment import Segment
from hubmt.translation.checks import Checker

DEVICE, DTYPE, BATCH = ("cuda", torch.bfloat16, 4096) if torch.cuda.is_available() else ("cpu", "auto", 16)
TOPICS = ("general/wikipedia", "general/words", "everyday")  # A text may open as one of their sources does.
OPENING_WORDS, OPENING_TOKENS, TEXT_TOKENS, TEMPERATURE = 5, 8, 120, 0.9
PROSE = regex.compile(r"""[\p{Latin}0-9 .,;:!?'"()%$€£&/-]+""")  # distilgpt2 gets stuck on line breaks.
SENTENCE = regex.compile(r"""["A-Z0-9].{10,250}[.!?]"?""")
LOOP = regex.compile(r"(\b\w+\W+\w+\W+\w+\b).*\b\1\b|\b(\w+)\W+\2\b")
SHORTEST, LONGEST = 0.9, 1.6  # Of a translation, in its source's characters.


def opened(name: str, kind: Any) -> tuple[Any, Any]:
    return AutoTokenizer.from_pretrained(name), kind.from_pretrained(name, dtype=DTYPE).to(DEVICE)


def write_english(writer: str, topics: list[list[str]], wanted: int) -> list[str]:
    tokenizer, model = opened(writer, AutoModelForCausalLM)
    tokenizer.pad_token, tokenizer.padding_side = tokenizer.eos_token, "left"
    pieces = tokenizer.batch_decode([[one] for one in range(len(tokenizer))])
    banned = [one for one, piece in enumerate(pieces) if not PROSE.fullmatch(piece)]
    sentences: dict[str, None] = {}
    while len(sentences) < wanted:
        lines = (random.choice(random.choice(topics)) for _ in range(BATCH))
        openings = [" ".join(line.split()[:OPENING_WORDS]) for line in lines]
        prompts = [tokenizer.bos_token + text[:1].upper() + text[1:] for text in openings]
        batch = tokenizer(
            prompts, padding=True, truncation=True, max_length=OPENING_TOKENS, return_tensors="pt"
        )
        ids = model.generate(
            **batch.to(DEVICE),
            do_sample=True,
            top_k=0,
            temperature=TEMPERATURE,
            suppress_tokens=banned,
            max_new_tokens=TEXT_TOKENS,
            pad_token_id=tokenizer.pad_token_id,
        )
        for text in tokenizer.backend_tokenizer.decode_batch(ids.tolist()):
            whole = (" ".join(one.split()) for one in segment("en", text)[:-1])
            sentences |= dict.fromkeys(filter(is_sentence, whole))
        print(f"{len(sentences):,} sentences", flush=True)
    return list(sentences)


def is_sentence(text: str) -> bool:
    is_closed = text.count('"') % 2 == 0 and text.count("(") == text.count(")")
    return bool(SENTENCE.fullmatch(text)) and is_closed and not LOOP.search(text)


def translate(teacher: str, sources: list[str]) -> Iterator[tuple[str, str]]:
    """A translation that is cut off, or has a letter that the teacher cannot write, is left out."""
    tokenizer, model = opened(teacher, AutoModelForSeq2SeqLM)
    rows = tokenizer([f"translate English to German: {source}" for source in sources])["input_ids"]
    order = sorted(range(len(rows)), key=lambda at: len(rows[at]))
    for start in range(0, len(order), BATCH):
        block = order[start : start + BATCH]
        ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(rows[at]) for at in block], True).to(DEVICE)
        found = model.generate(ids, attention_mask=ids > 0, max_new_tokens=round(1.4 * ids.size(1))).tolist()
        for at, row, text in zip(block, found, tokenizer.backend_tokenizer.decode_batch(found), strict=True):
            if tokenizer.eos_token_id in row and tokenizer.unk_token_id not in row + rows[at]:
                yield sources[at], " ".join(text.split())


def is_sound(checker: Checker, source: str, target: str) -> bool:
    is_whole = SHORTEST <= len(target) / len(source) <= LONGEST and source != target
    return is_whole and not checker.problems(Segment((source,)), Segment((target,)))


def distil(data: Path, prefix: Path, sentences: int, seed: int, writer: str, teacher: str) -> None:
    random.seed(seed)
    torch.manual_seed(seed)
    topics = [read_corpus(data / name / "train", ReadOptions("en", "de")).column("source") for name in TOPICS]
    sources, checker = write_english(writer, [*topics, [""], [""]], sentences), Checker("en", "de")
    pairs = [pair for pair in translate(teacher, sources) if is_sound(checker, *pair)]
    for code, lines in zip(("en", "de"), zip(*pairs, strict=True), strict=True):
        Path(f"{prefix}.{code}").write_text("\n".join(lines) + "\n", encoding="utf-8")
    print(f"{len(pairs):,} of {len(sources):,} pairs are sound.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Have two models write a corpus.")
    parser.add_argument("data", type=Path, help="the folder of corpora")
    parser.add_argument("prefix", type=Path, help="of the two files to write")
    parser.add_argument("--sentences", type=int, default=1_000_000, help="before any are left out")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--writer", default="distilbert/distilgpt2")
    parser.add_argument("--teacher", default="google-t5/t5-small")
    distil(**vars(parser.parse_args()))
