"""Text to token ids, in bulk."""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from tqdm import tqdm
from transformers import PreTrainedTokenizerFast

from hubmt.corpus.cache import cached
from hubmt.corpus.store import SIDES, Corpus

ROLES = {"source": "text", "target": "text_target"}
Encoded = tuple[np.ndarray, np.ndarray]  # All the sentences' ids in a row, and each one's length.


def encode(sentences: pa.Array, tokenizer: PreTrainedTokenizerFast, side: str) -> Encoded:
    """What the tokenizer gives for each sentence.

    No tokenizer of ours looks across a space, so each different word is encoded once. That is several times
    as fast as encoding each sentence.
    """
    words = pc.split_pattern(sentences, " ")
    different = words.flatten().dictionary_encode()
    options = {"add_special_tokens": False, "return_attention_mask": False, "verbose": False}
    pieces = tokenizer(**{ROLES[side]: different.dictionary.to_pylist()}, **options).input_ids
    spelt = pa.array(pieces, pa.list_(pa.int32())).take(different.indices)
    borders = spelt.offsets.to_numpy()[words.offsets.to_numpy()]

    *start, end = tokenizer(**{ROLES[side]: ""}).input_ids
    places = np.stack([*[borders[:-1]] * len(start), borders[1:]], axis=1).flatten()
    ids = np.insert(spelt.flatten().to_numpy(), places, np.tile([*start, end], len(sentences)))
    return ids, np.diff(borders) + len(start) + 1


def encode_corpus(corpus: Corpus, tokenizer: PreTrainedTokenizerFast) -> list[Encoded]:
    """Both sides, encoded once and then mapped from the cache."""
    rules = json.loads(tokenizer.backend_tokenizer.to_str())
    source_words = tokenizer.init_kwargs.get("source_words", [])
    kind = np.min_scalar_type(max(len(tokenizer), len(source_words)))

    def build(folder: Path) -> None:
        with tqdm(desc="Tokenizing", total=2 * len(corpus), unit="", unit_scale=True, delay=3) as bar:
            for side in SIDES:
                with (folder / side).open("wb") as ids, (folder / f"{side}.lengths").open("wb") as lengths:
                    for block in corpus.blocks(side):
                        block_ids, block_lengths = encode(block[side], tokenizer, side)
                        ids.write(block_ids.astype(kind).data)
                        lengths.write(block_lengths.astype(np.int32).data)
                        bar.update(len(block))

    inputs = (
        corpus.fingerprint,
        source_words,
        [rules[key] for key in ("normalizer", "pre_tokenizer", "model")],
    )
    folder = cached("tokens", inputs, build)
    return [
        (np.asarray(np.memmap(folder / side, kind, "r")), np.fromfile(folder / f"{side}.lengths", np.int32))
        for side in SIDES
    ]
