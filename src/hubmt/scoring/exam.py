"""A test set as it is scored: every line in its place, with one or more references."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hubmt.corpus.lines import read_aligned, warn_of_half_pairs
from hubmt.corpus.reader import CorpusPath, corpus_files


@dataclass(frozen=True)
class Exam:
    paths: list[Path]
    sources: list[str]
    references: list[list[str]]  # One list of lines for each reference.

    def samples(self, number: int) -> list[tuple[int, dict[str, Any]]]:
        """Rows with text, spread evenly over the set, so they are the same for every model."""
        rows = [row for row, source in enumerate(self.sources) if source]
        number = min(number, len(rows))
        return [
            (row, {"line": row + 1, "source": self.sources[row], "reference": self.references[0][row]})
            for row in (rows[place * len(rows) // number] for place in range(number))
        ]


def read_exam(corpus: CorpusPath, languages: list[str], more_references: list[Path]) -> Exam:
    paths = [*corpus_files(corpus, languages), *more_references]
    sources, *references = read_aligned(paths)
    warn_of_half_pairs(corpus, sources, references[0], "scoring")
    return Exam(paths, sources, references)
