"""A test set as it is scored: every line in its place, with one or more references."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hubmt.corpus.formats.aligned import refuse_unequal
from hubmt.corpus.formats.archives import unpacked
from hubmt.corpus.formats.lines import read_lines
from hubmt.corpus.location import locate
from hubmt.corpus.options import CorpusPath, ReadOptions
from hubmt.corpus.overlap import count_seen, read_sources
from hubmt.corpus.reader import read_rows, whole_rows
from hubmt.files import protect_inputs
from hubmt.messages import say
from hubmt.scoring.metrics import Scorer, composed
from hubmt.scoring.records import Sample


@dataclass(frozen=True)
class TestSet:
    name: str
    lines: list[int]  # Where each row is in the user's file.
    sources: list[str]
    references: list[list[str]]  # One list of lines for each reference.

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(ascii((self.sources, self.references)).encode()).hexdigest()

    def shown(self, row: int) -> Sample:
        return {"line": self.lines[row], "source": self.sources[row], "reference": self.references[0][row]}

    def sample_rows(self, number: int) -> list[int]:
        """Rows with text, spread evenly over the set, so they are the same for every model."""
        rows = [row for row, source in enumerate(self.sources) if source]
        number = min(number, len(rows))
        return [rows[at * len(rows) // number] for at in range(number)]

    def scored_rows(self, scorer: Scorer) -> list[int]:
        rows = [
            row for row, texts in enumerate(zip(self.sources, *self.references, strict=True)) if any(texts)
        ]
        return rows[: scorer.protocol.first_sentences]

    def seen_in_training(self, model_folder: Path, scorer: Scorer) -> int | None:
        """How many of the scored sources the model was trained on, if its folder tells."""
        sources = [self.sources[row] for row in self.scored_rows(scorer)]
        trained = read_sources(model_folder)
        return None if trained is None else count_seen(sources, trained)


def read_test_set(corpus: CorpusPath, options: ReadOptions, more_references: Sequence[Path]) -> TestSet:
    origin = locate(corpus, options, "test")
    rows = read_rows(origin, options)
    whole_rows(rows, origin.name, "scoring")
    lines = rows.column("line")
    sources, first = composed(rows.column("source")), composed(rows.column("target"))
    if origin.line_aligned:  # Other files go with these line for line, so blank lines keep their places.
        by_line = [dict(zip(lines, side, strict=True)) for side in (sources, first)]
        lines = list(range(1, lines[-1] + 1))
        sources, first = ([side.get(line, "") for line in lines] for side in by_line)
    more = [read_beside(path, origin.name, len(lines)) for path in more_references]
    return TestSet(origin.name, lines, sources, [first, *more])


def read_references(paths: list[Path], options: ReadOptions) -> TestSet:
    """For scoring a file of translations, which needs no sources."""
    protect_inputs(paths)
    first = composed(map(str.strip, unpacked(paths[0]).lines(options)))
    name, length = str(paths[0]), text_end(first)
    refuse_unequal({name: length})
    more = [read_beside(path, name, length) for path in paths[1:]]
    return TestSet(name, list(range(1, length + 1)), [""] * length, [first[:length], *more])


def read_beside(path: Path, name: str, length: int, *, system: bool = False) -> list[str]:
    """A file that goes line for line with the test set `name`. Only a `system` may end in blank lines."""
    lines = composed(read_lines(path))
    end = text_end(lines)
    if system and end < length <= len(lines):
        say(f"warning: {path} is blank after line {end:,} of {length:,}. Check that it lacks no line.")
        end = length
    refuse_unequal({name: length, str(path): end})
    return lines[:length]


def text_end(lines: list[str]) -> int:
    return next((end for end in range(len(lines), 0, -1) if lines[end - 1]), 0)
