"""Turns a whole corpus into token ids once, and maps them from the cache after that."""

from pathlib import Path

import numpy as np
from tqdm import tqdm
from transformers import PreTrainedTokenizerFast

from hubmt.corpus.cache import cached
from hubmt.corpus.store import SIDES, Corpus
from hubmt.families import Encoded, Family


def encode_corpus(corpus: Corpus, family: Family, tokenizer: PreTrainedTokenizerFast) -> list[Encoded]:
    kind = np.min_scalar_type(max(len(tokenizer), len(family.source_tokenizer(tokenizer))))

    def build(folder: Path) -> None:
        with tqdm(desc="Tokenizing", total=2 * len(corpus), unit="", unit_scale=True, delay=3) as bar:
            for side in SIDES:
                with (folder / side).open("wb") as ids, (folder / f"{side}.lengths").open("wb") as lengths:
                    for block in corpus.blocks(side):
                        block_ids, block_lengths = family.encode(block[side], tokenizer, side)
                        ids.write(block_ids.astype(kind).data)
                        lengths.write(block_lengths.astype(np.int32).data)
                        bar.update(len(block))

    folder = cached("tokens", (corpus.fingerprint, *family.cache_key(tokenizer)), build)
    return [
        (np.asarray(np.memmap(folder / side, kind, "r")), np.fromfile(folder / f"{side}.lengths", np.int32))
        for side in SIDES
    ]
