"""Count what became of a file's texts, so that none is left untranslated in silence."""

from collections import Counter
from dataclasses import dataclass, field

from hubmt.text.segment import Origin, Result, Segment


@dataclass
class Tally:
    """A text counts each time that it occurs."""

    translated: int = 0
    unchanged: int = 0  # Of the translated ones.
    doubted: int = 0
    with_problems: int = 0  # Of the doubted ones.
    reused: int = 0
    passed_over: Counter[str] = field(default_factory=Counter)  # By the reason.

    def add(self, segment: Segment, result: Result) -> None:
        self.doubted += result.is_doubtful
        self.with_problems += bool(result.problems)
        if result.origin is Origin.MODEL:
            self.translated += 1
            self.unchanged += result.text == segment.text
        elif result.origin is Origin.MEMORY:
            self.reused += 1
        elif result.text.strip():
            self.passed_over["no words to translate"] += 1

    def __str__(self) -> str:
        unchanged = f" ({self.unchanged:,} came back unchanged)" if self.unchanged else ""
        problems = f" ({self.with_problems:,} with a problem)" if self.with_problems else ""
        reasons = ", ".join(f"{reason} ({number:,})" for reason, number in self.passed_over.most_common())
        return (
            f"Segments: translated {self.translated:,}{unchanged}, reused {self.reused:,}, "
            f"doubted {self.doubted:,}{problems}, "
            f"passed over {self.passed_over.total():,}{reasons and ': '}{reasons}."
        )
