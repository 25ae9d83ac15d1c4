"""A translator that can be corrected."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any, Self

from hubmt.engines.backend import Backend, Hypothesis
from hubmt.learning.corrections import Corrections
from hubmt.learning.index import TextPair
from hubmt.learning.record import Record
from hubmt.messages import HubmtError
from hubmt.text.languages import Pair
from hubmt.text.segment import Part, Segment
from hubmt.translation.request import Candidates, Memory, Request
from hubmt.translation.translator import Translator

if TYPE_CHECKING:
    from hubmt.learning.guide import Guide

EXPORT = (
    "an exported model can only translate. To learn from corrections, use the folder that it was made from."
)


class Learning:
    """This is shared by all of one model's translators, whatever their languages."""

    def __init__(self, on_pytorch: Callable[[], Backend] | None = None, folder: Path | None = None) -> None:
        """`on_pytorch` gives the model on that engine, which an export cannot."""
        self.on_pytorch, self.folder = on_pytorch, folder
        self.corrections: dict[Pair, Corrections] = {}
        self.guides: dict[Pair, Guide] = {}
        self.opening = Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Learning, (self.on_pytorch, self.folder), {"corrections": self.corrections}


@dataclass(frozen=True)
class CorrectionsFirst:
    corrections: Corrections
    others: Memory | None

    def exact(self, segment: Segment) -> tuple[Part, ...] | None:
        return self.corrections.exact(segment) or (self.others.exact(segment) if self.others else None)


class LearningTranslator(Translator):
    def __init__(self, backend: Backend, pair: Pair | None = None, learning: Learning | None = None) -> None:
        super().__init__(backend, pair)
        self.learning = learning or Learning()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy, as `Dataset.map` makes for each process, leaves behind whatever can be made again."""
        return type(self), (self.backend, self._pair, self.learning)

    def sibling(self, backend: Backend, pair: Pair | None = None) -> Self:
        return type(self)(backend, pair, self.learning)

    def learn(
        self, source: str, correction: str, *, source_lang: str | None = None, target_lang: str | None = None
    ) -> None:
        """From now on `source` is translated as `correction`, and similar sentences gain from it."""
        if not self.learning.on_pytorch:
            raise HubmtError(EXPORT)
        self.between(source_lang, target_lang).corrections.add(source, correction)

    def study(self, pairs: Iterable[TextPair]) -> None:
        """Be guided by these, in place of any before. They are neither stored nor reused as they are."""
        if self.learning.on_pytorch:
            self.corrections.study(pairs)

    @property
    def corrections(self) -> Corrections:
        known, folder = self.learning.corrections, self.learning.folder
        if self.pair not in known:
            codes = self.usual_codes
            known.setdefault(self.pair, Corrections(Record(folder, codes) if folder else None, codes[1]))
        return known[self.pair]

    def run_segments(self, segments: list[Segment], request: Request) -> list[Candidates]:
        self.corrections.refresh()
        if self.corrections.memory.targets:
            request = replace(request, memory=CorrectionsFirst(self.corrections, request.memory))
        return super().run_segments(segments, request)

    def search_batch(
        self, texts: list[str], sources: list[list[int]], *settings: Any
    ) -> list[list[Hypothesis]]:
        """A sentence that is like no correction is searched as it always was."""
        found = {}
        if self.corrections.index.pairs:
            guided = self.guide.search(self.corrections, texts, sources, settings)
            found = {row: [one._replace(is_guided=True) for one in own] for row, own in guided.items()}
        if rest := [row for row in range(len(texts)) if row not in found]:
            others = [texts[row] for row in rest], [sources[row] for row in rest]
            found |= zip(rest, super().search_batch(*others, *settings), strict=True)
        return [found[row] for row in range(len(texts))]

    @property
    def guide(self) -> "Guide":
        from hubmt.learning.guide import Guide  # Until there is a correction, an engine may need no torch.

        with self.learning.opening:
            if self.pair not in self.learning.guides and self.learning.on_pytorch:
                backend = self.learning.on_pytorch()
                self.learning.guides[self.pair] = Guide(
                    backend, self.direction.start, self._context, self.encode
                )
            return self.learning.guides[self.pair]
