"""Hold a corpus as Arrow shards on disk, mapped one at a time, and a choice of their rows."""

import hashlib
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import accumulate, count, groupby, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from hubmt.text.languages import SIDES, Pair

Row = tuple[int, str, str]  # The line that it starts on, the source and the target.

SCHEMA = pa.schema({"line": pa.int64(), "source": pa.string(), "target": pa.string(), "key": pa.uint64()})
SHARD_ROWS, SHARD_CHARACTERS = 100_000, 20_000_000
RUN_ROWS = 200  # Rows are handled this many at a time, which keeps the loops over them out of Python.
# They stay inside a sentence for hubmt, but other tools would end the line there and shift the rest.
LINE_BREAKS = r"[\r\v\f\x{1C}-\x{1E}\x{85}\x{2028}\x{2029}]"


def text_keys(texts: Iterable[str]) -> np.ndarray:
    """Hash each text whatever its case or spacing. Model folders store the hashes, so they cannot change."""
    words = map(str.split, map(str.casefold, map(partial(unicodedata.normalize, "NFC"), texts)))
    return np.fromiter(map(xxh3_64_intdigest, map(str.encode, map(" ".join, words))), np.uint64)


def as_lines(texts: pa.Array) -> pa.Buffer:
    """Join the texts in UTF-8, each with a line feed after it."""
    lines = pc.binary_join_element_wise(texts, "", "\n")
    return pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "")[0].as_buffer()


def write_shards(rows: Iterable[Row], folder: Path, on_shard: Callable[[int], object] = int) -> None:
    remaining = iter(rows)
    for number in count():
        columns: list[list[Any]] = [[], [], []]
        (lines, sources, targets), characters = columns, 0
        while len(lines) < SHARD_ROWS and characters < SHARD_CHARACTERS:
            if not (run := [*islice(remaining, RUN_ROWS)]):
                break
            for column, values in zip(columns, zip(*run, strict=True), strict=True):
                column.extend(values)
            characters += len("".join(sources[-len(run) :] + targets[-len(run) :]))
        if not lines:
            return
        with pa.ipc.new_stream(folder / f"{number:06d}-{len(lines)}.arrow", SCHEMA) as writer:
            writer.write(pa.record_batch([lines, sources, targets, text_keys(sources)], SCHEMA))
        on_shard(len(lines))


@dataclass(frozen=True, eq=False)
class Corpus:
    """Each shard is a file that `Dataset.from_file` opens.

    They are not joined into one `Dataset`: every page of that would count as memory in use, and its `select`
    reads by row.
    """

    shards: Sequence[Path]
    chosen: np.ndarray  # For each row of the shards, whether it belongs.
    languages: Sequence[Pair]  # For each shard.

    @classmethod
    def stored_in(cls, folder: Path, languages: Pair = ("", "")) -> "Corpus":
        shards = sorted(folder.glob("*.arrow"))
        return cls(shards, np.ones(sum(map(shard_rows, shards)), bool), [languages] * len(shards))

    @classmethod
    def joined(cls, parts: Sequence["Corpus"]) -> "Corpus":
        if len(parts) == 1:  # It may have its fingerprint already.
            return parts[0]
        shards = [shard for part in parts for shard in part.shards]
        languages = [pair for part in parts for pair in part.languages]
        return cls(shards, np.concatenate([part.chosen for part in parts]), languages)

    def __len__(self) -> int:
        return int(np.count_nonzero(self.chosen))

    def by_shard(self) -> list["Corpus"]:
        borders = list(accumulate(map(shard_rows, self.shards)))
        parts = zip(self.shards, np.split(self.chosen, borders), self.languages, strict=False)
        return [Corpus([shard], chosen, [languages]) for shard, chosen, languages in parts]

    def by_languages(self) -> dict[Pair, "Corpus"]:
        """Return the rows of each pair of languages that has any."""
        if len(set(self.languages)) == 1:
            return {self.languages[0]: self}
        parts: dict[Pair, list[Corpus]] = {}
        for part in filter(len, self.by_shard()):
            parts.setdefault(part.languages[0], []).append(part)
        return {languages: Corpus.joined(shards) for languages, shards in parts.items()}

    def by_origin(self) -> list["Corpus"]:
        """Return the corpora that this one was joined from. Each has a folder of its own."""
        parts = groupby(filter(len, self.by_shard()), lambda part: part.shards[0].parent)
        return [Corpus.joined(list(shards)) for _, shards in parts]

    def each(self, change: Callable[["Corpus"], "Corpus"]) -> "Corpus":
        """Change the rows of each pair of languages by themselves."""
        return Corpus.joined(list(map(change, self.by_languages().values())))

    def labelled(self, languages: Pair) -> "Corpus":
        return replace(self, languages=[languages] * len(self.shards))

    def blocks(self, *columns: str) -> Iterator[pa.RecordBatch]:
        for part in filter(len, self.by_shard()):
            block = pa.ipc.open_stream(pa.memory_map(str(part.shards[0]))).read_next_batch().select(columns)
            yield block if part.chosen.all() else block.filter(part.chosen)

    def measure(self, column: str, measure: Callable[[pa.Array], Any] = np.array) -> np.ndarray:
        """Compute a number for each row from one column."""
        parts = [np.asarray(measure(block[column])) for block in self.blocks(column)]
        return np.concatenate(parts) if parts else np.zeros(0, np.uint64)

    def lengths(self) -> list[np.ndarray]:
        """Count, for each side, the characters in each row."""
        return [self.measure(side, pc.utf8_length) for side in SIDES]

    def sentences(self, side: str) -> Iterator[list[str]]:
        """Yield one side, a block at a time."""
        return (block[side].to_pylist() for block in self.blocks(side))

    def rows(self) -> Iterator[Row]:
        for block in self.blocks("line", *SIDES):
            yield from zip(*block.to_pydict().values(), strict=True)

    def plain_text(self, side: str) -> Iterator[pa.Buffer]:
        """Yield one side as a file holds it, a block at a time."""
        for block in self.blocks(side):
            texts = block[side]
            if pc.any(pc.match_substring_regex(texts, LINE_BREAKS)).as_py():
                texts = pc.replace_substring_regex(texts, LINE_BREAKS, " ")
            yield as_lines(texts)

    def column(self, name: str) -> list[Any]:
        """Load a whole column into memory, which suits only a small corpus."""
        return [value for block in self.sentences(name) for value in block]

    def where(self, wanted: np.ndarray) -> "Corpus":
        chosen = self.chosen.copy()
        chosen[self.chosen] = wanted
        return replace(self, chosen=chosen)

    def take(self, rows: np.ndarray) -> "Corpus":
        """Keep those rows, in the corpus's own order."""
        wanted = np.zeros(len(self), bool)
        wanted[rows] = True
        return self.where(wanted)

    def first(self, most: int | None) -> "Corpus":
        return self.take(np.arange(most)) if most and most < len(self) else self

    def sample(self, most: int | None, seed: int = 0) -> "Corpus":
        """Draw rows from the whole corpus. With one seed, a smaller sample is part of a larger one."""
        if most is None or most >= len(self):
            return self
        return self.take(np.random.default_rng(seed).permutation(len(self))[:most])

    @cached_property
    def fingerprint(self) -> str:
        """Identify the corpus by its sentences, wherever it lies and however its files were saved."""
        digest = hashlib.sha256()
        for side in SIDES:
            for block in self.blocks(side):
                digest.update(as_lines(block[side]))
        if len(parts := self.by_languages()) > 1:
            digest.update(ascii([(languages, len(part)) for languages, part in parts.items()]).encode())
        return digest.hexdigest()


def shard_rows(shard: Path) -> int:
    return int(shard.stem.partition("-")[2])
