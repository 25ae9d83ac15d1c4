"""Text in, text out. Every way of translating goes through here, so they cannot disagree."""

import re
from collections.abc import Iterable
from typing import Any, Protocol, overload

# Where a line that is too long for the model is divided, from the best kind of place to the worst.
BREAKS = (
    re.compile(r"[.!?…؟।]['\"”»)]*\s+|[。！？።។]\s*"),
    re.compile(r"[,;:،]\s+|[、，；]\s*"),
    re.compile(r"\s+"),
)


class Backend(Protocol):
    """Turns a batch of sentences into a batch of sentences."""

    model: Any
    tokenizer: Any
    max_tokens: int

    def count_tokens(self, sentence: str) -> int: ...

    def translate_batch(self, sentences: list[str], beams: int) -> list[str]: ...


class Translator:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self.model = backend.model
        self.tokenizer = backend.tokenizer

    @overload
    def translate(self, text: str, beams: int = 5, batch_size: int = 64) -> str: ...  # type: ignore[overload-overlap]

    @overload
    def translate(self, text: Iterable[str], beams: int = 5, batch_size: int = 64) -> list[str]: ...

    def translate(self, text: str | Iterable[str], beams: int = 5, batch_size: int = 64) -> str | list[str]:
        """Translate one text or several, in order. Each line is one segment, and blank lines stay blank."""
        if beams < 1 or batch_size < 1:
            raise ValueError(f"beams ({beams}) and batch_size ({batch_size}) must each be 1 or more.")
        if isinstance(text, str):
            return self.translate([text], beams, batch_size)[0]
        texts = [[self._segments(line) for line in one.split("\n")] for one in text]
        segments = [segment for lines in texts for line in lines for segment in line]
        translated = self._translate_segments(segments, beams, batch_size)
        return ["\n".join(" ".join(translated[part] for part in line) for line in lines) for lines in texts]

    def _segments(self, line: str) -> list[str]:
        """The line whole, or in parts that each fit the model. Nothing is cut off."""
        line = line.strip()
        if len(line) <= 1 or self._backend.count_tokens(line) <= self._backend.max_tokens:
            return [line] if line else []
        middle = len(line) // 2
        for pattern in BREAKS:
            if places := [match.end() for match in pattern.finditer(line) if match.end() < len(line)]:
                middle = min(places, key=lambda place: abs(2 * place - len(line)))
                break
        return self._segments(line[:middle]) + self._segments(line[middle:])

    def _translate_segments(self, segments: list[str], beams: int, batch_size: int) -> dict[str, str]:
        """Each different segment once, batched by length so that little of the work is padding."""
        by_length = sorted(dict.fromkeys(segments), key=self._backend.count_tokens)
        translated = {}
        for start in range(0, len(by_length), batch_size):
            batch = by_length[start : start + batch_size]
            for segment, output in zip(batch, self._backend.translate_batch(batch, beams), strict=True):
                # A model can write any byte, and a line break would shift every line after it.
                translated[segment] = " ".join(output.splitlines()).strip()
        return translated
