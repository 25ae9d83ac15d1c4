"""What the server does for a request, apart from HTTP: choose a model, and translate or detect."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import PurePath
from typing import Any, NamedTuple

from hubmt import documents
from hubmt.corpus.options import ByLanguage, MissingLanguageError, ReadOptions
from hubmt.files import Location, reading
from hubmt.languages import language_name
from hubmt.learning.translator import LearningTranslator
from hubmt.messages import HubmtError
from hubmt.serving.detection import detect
from hubmt.serving.pairs import found_code, known_code, routes_of
from hubmt.text.languages import UNKNOWN, Pair
from hubmt.text.markup import without_marked
from hubmt.text.segment import Origin, Problem, Result, Segment
from hubmt.translation.batching import require_client
from hubmt.translation.glossary import Glossary
from hubmt.translation.request import Request

MOST_CHARACTERS, MOST_TEXTS, MOST_FILE_CHARACTERS = 50_000, 1000, 500_000
PAIRS_READ_AT_START = 50  # With more, a pair's glossary and memory are read when it is first asked for.
WEBLATE_PROBE = ["test"], "en", "de"  # Weblate saves a service only if this request succeeds.


class Answer(NamedTuple):
    text: str
    alternatives: list[str]
    detected: dict[str, Any] | None
    problems: tuple[Problem, ...] = ()


class Service:
    def __init__(
        self,
        translators: Sequence[LearningTranslator],
        beams: int,
        glossary: Location | None,
        memories: Sequence[Location] | None,
    ) -> None:
        self.beams, self.glossary, self.memories = beams, glossary, memories or ()
        self.routes = routes_of(translators)
        every_route = chain.from_iterable(targets.values() for targets in self.routes.values())
        self.pairs = list(dict.fromkeys(route.usual for route in every_route))
        self.targets = dict.fromkeys(chain.from_iterable(self.routes.values()))
        if not self.pairs:
            raise HubmtError("the model names no language pair. Fine-tune it on one, with train --init-from.")
        self.request = cache(self._request)
        for field, path in (("glossary", glossary), ("memory", ", ".join(map(str, self.memories)))):
            tables = [getattr(self.request(*pair), field) for pair in self.pairs[:PAIRS_READ_AT_START]]
            if path and not any(tables) and len(tables) == len(self.pairs):
                raise HubmtError(f"--{field} {path} has none of the models' pairs of languages. Check it.")

    def _request(self, source: str, target: str) -> Request:
        """With several pairs of languages, a file need not have them all."""
        from hubmt.corpus.lookups import read_glossary, read_memory  # Arrow is slow to import.

        options, glossary = (ByLanguage if self.pairs[1:] else ReadOptions)(source, target), None
        with suppress(MissingLanguageError) if options.by_language else nullcontext():
            glossary = Glossary(read_glossary(self.glossary, options)) if self.glossary else None
        memory = read_memory(self.memories, options)
        return Request(self.beams, glossary=glossary, memory=memory if memory.targets else None)

    def languages(self) -> list[dict[str, Any]]:
        """A language that is only written is listed too, as clients look for a target in this list."""
        return [
            {"code": code, "name": language_name(code), "targets": list(self.routes.get(code, ()))}
            for code in self.routes | self.targets
            if code != UNKNOWN
        ]

    def detect(self, text: str) -> dict[str, Any]:
        return detect(text, [*self.routes, *self.targets])

    def resolve(self, text: str, source: str, target: str) -> tuple[Pair, dict[str, Any] | None]:
        """Return the usual codes of the pair that the client means, and what was detected for `auto`."""
        detected = None
        if source == "auto":
            target = known_code("target", target, self.targets)
            readable = [code for code, targets in self.routes.items() if target in targets]
            detected = detect(text, [target, *readable, *self.routes], readable)
            source = detected["language"]
        if source == target:
            return (known_code("target", target, self.routes | self.targets),) * 2, detected
        if UNKNOWN in self.routes and not found_code(source, self.routes):
            source = UNKNOWN
        routes = self.routes[known_code("detected" if detected else "source", source, self.routes)]
        return routes[known_code("target", target, routes)].usual, detected

    def translate(
        self, texts: list[str], source: str, target: str, html: bool, alternatives: int
    ) -> list[Answer]:
        if len(texts) > MOST_TEXTS or sum(map(len, texts)) > MOST_CHARACTERS:
            raise HubmtError(
                f"the limit is {MOST_TEXTS:,} texts and {MOST_CHARACTERS:,} characters. Send q in parts."
            )
        if (texts, source, target) == WEBLATE_PROBE and target not in self.routes.get(source, ()):
            return [Answer(texts[0], [], None)]
        if source == "auto":
            resolved = [self.resolve(without_marked(text), source, target) for text in texts]
        else:
            resolved = [self.resolve("", source, target)] * len(texts)
        found: dict[tuple[Pair, str], Answer] = {}
        for pair in dict.fromkeys(pair for pair, _ in resolved):
            own = [text for text, (other, _) in zip(texts, resolved, strict=True) if other == pair]
            if pair[0] == pair[1]:
                outputs = [[Result((text,), Origin.COPIED)] for text in own]
            elif html:
                outputs = [[page] for page in self._translate_pages(own, pair)]
            else:
                outputs = self._run(own, pair, bool(alternatives))
            for text, results in zip(own, outputs, strict=True):
                best, *others = dict.fromkeys(result.text for result in results)
                found[pair, text] = Answer(best, others[:alternatives], None, results[0].problems)
        return [
            found[pair, text]._replace(detected=detected)
            for text, (pair, detected) in zip(texts, resolved, strict=True)
        ]

    def learn(self, text: str, correction: str, source: str, target: str) -> None:
        pair = self.resolve(without_marked(text), source, target)[0]
        if pair[0] == pair[1]:
            raise HubmtError(f"q is in {pair[1]} already. Name the language that it was translated from.")
        route = self.routes[pair[0]][pair[1]]
        route.translator.between(*route.own).learn(text, correction)

    def translate_file(
        self, name: str, content: bytes, source: str, target: str
    ) -> tuple[bytes, documents.Tally, str]:
        """Return the translated file, its count and its language."""
        if PurePath(name).suffix.lower() not in documents.SUFFIXES:
            raise HubmtError(f"the file's name must end in one of {', '.join(documents.SUFFIXES)}.")
        with reading("the file"):
            sample = self._read(name, content, (UNKNOWN, UNKNOWN)).segments[:50] if source == "auto" else []
            words = (part for segment in sample for part in segment.parts if isinstance(part, str))
            pair = self.resolve(" ".join(words), source, target)[0]
            if pair[0] == pair[1]:
                raise HubmtError(f"the file is in {pair[1]} already. Choose another target.")
            document = self._read(name, content, pair)
            return *document.write(self._results(document.segments, pair)), pair[1]

    def _options(self, pair: Pair) -> documents.Options:
        return documents.Options(*pair, most_characters=MOST_FILE_CHARACTERS)

    def _read(self, name: str, content: bytes, pair: Pair) -> documents.Document:
        return documents.read_upload(name, content, self._options(pair), require_client)

    def _translate_pages(self, texts: list[str], pair: Pair) -> list[Result]:
        """These are short enough to be read in this process. With a BOM, their own charset is passed over."""
        options = self._options(pair)
        with reading("the HTML"):
            pages = [documents.read("", text.encode("utf-8-sig"), options, "html") for text in texts]
        results = self._results({segment: None for page in pages for segment in page.segments}, pair)
        return [
            Result(
                (page.write(results)[0].decode("utf-8-sig"),),
                Origin.MODEL,
                problems=tuple(problem for segment in page.segments for problem in results[segment].problems),
            )
            for page in pages
        ]

    def _results(self, segments: Iterable[Segment], pair: Pair) -> dict[Segment, Result]:
        route = self.routes[pair[0]][pair[1]]
        translator = route.translator.between(*route.own)

        def run(block: list[Segment]) -> list[Result]:
            require_client()
            return translator.translate_segments(block, self.request(*pair))

        return documents.translate(segments, run)

    def _run(self, texts: list[str], pair: Pair, every_beam: bool) -> list[Any]:
        """The beams stay as they are, so that asking for alternatives does not change the translation."""
        require_client()
        route = self.routes[pair[0]][pair[1]]
        request = replace(self.request(*pair), hypotheses=self.beams if every_beam else 1)
        return route.translator.between(*route.own).run(texts, request)
