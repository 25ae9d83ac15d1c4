"""hubmt's translator in a browser's Python. The `host` is host.js, and they talk in JSON."""

import json
from collections.abc import Callable, Iterable
from itertools import groupby
from pathlib import Path
from typing import Any

from hubmt.demo.terms import GlossaryError, fitted_terms, read_terms
from hubmt.engines.backend import Hypothesis
from hubmt.engines.config import ModelConfig
from hubmt.text.languages import Direction
from hubmt.text.marking import spans_of
from hubmt.text.segment import as_rows
from hubmt.tokenization.tidying import tidy
from hubmt.translation.request import Candidates, sentences_of
from hubmt.translation.translator import Translator

BEAMS = 5
MOST_ROWS = 64  # Beams in a batch. More would cost a phone memory, and gain no speed.


class WebVocabulary:
    def __init__(self, host: Any) -> None:
        self.host, self.tokens = host, json.loads(host.tokens())

    def encode(self, texts: list[str], side: str = "source") -> list[list[int]]:
        return json.loads(self.host.encode(json.dumps(texts)))

    def decode(self, rows: list[list[int]]) -> list[str]:
        return json.loads(self.host.decode(json.dumps(rows)))

    def normalize(self, text: str) -> str:
        return self.host.normalize(text)

    def source_pieces(self) -> list[str]:
        return self.decode([[index] for index in range(len(self.tokens))])


class WebBackend:
    model = tokenizer = None
    engine, gives_logits = "onnx", False

    def __init__(self, host: Any, settings: dict[str, Any], checks: bytes | None) -> None:
        self.host, self.vocabulary, self.checks = host, WebVocabulary(host), checks
        self.config, self.tidies = ModelConfig.from_json(settings), settings["tidy"]
        self.parameters, self.max_length = settings["parameters"], settings["max_length"]
        self.length_penalty, self.confidence_weights = (
            settings["length_penalty"],
            settings["confidence_weights"],
        )
        # The searches of this text and of the one before it, which differ in a sentence as someone types.
        self.searched: dict[str, Any] = {}
        self.earlier: dict[str, Any] = {}

    def search(
        self,
        sources: list[list[int]],
        start: list[int],
        beams: int,
        keep: int,
        banned: list[int],
        shortest: int,
        may_narrow: bool = False,
    ) -> list[list[Hypothesis]]:
        rules = start[0], beams, banned, shortest, may_narrow
        keys = [repr((source, rules)) for source in sources]
        self.searched |= {key: self.earlier[key] for key in keys if key in self.earlier}
        if new := {
            key: source for key, source in zip(keys, sources, strict=True) if key not in self.searched
        }:
            found = json.loads(self.host.search(json.dumps([list(new.values()), *rules])))
            self.searched |= zip(new, found, strict=True)
        return [[self._hypothesis(**one) for one in self.searched[key][:keep]] for key in keys]

    def _hypothesis(self, ids: list[int], score: float) -> Hypothesis:
        [text] = self.vocabulary.decode([ids])
        return Hypothesis(tidy(text) if self.tidies else text, score, ids[-1] == self.config.eos_token_id)

    def each(self, search: Callable[[Any], Any], batches: list[Any]) -> Iterable[Any]:
        return map(search, batches)

    def align(self, sentence: str, translation: str, direction: Direction) -> None:
        """The graphs keep no attention weights."""


class Engine:
    def __init__(self, host: Any, folder: Path) -> None:
        settings, checks = json.loads((folder / "settings.json").read_bytes()), folder / "checks.json"
        self.backend = WebBackend(host, settings, checks.read_bytes() if checks.is_file() else None)
        self.translator = Translator(self.backend)

    def answer(self, question: str) -> str:
        method, options = json.loads(question)
        self.backend.earlier = self.backend.searched if method == "show" else {}
        self.backend.searched = {}
        return json.dumps(self.show(**options) if method == "show" else self.translate(**options))

    def translate(self, texts: list[str], beams: int = BEAMS, **options: Any) -> list[dict[str, Any]]:
        size = max(1, MOST_ROWS // max(1, beams))
        found = self.translator.translate_with_confidence(texts, beams=beams, batch_size=size, **options)
        return [one._asdict() | {"origin": one.origin, "problems": as_rows(one.problems)} for one in found]

    def show(self, text: str, pair: list[str], glossary: str, corrections: dict[str, str]) -> dict[str, Any]:
        """Give the translation of what a visitor has typed, with all that the page says about it."""
        translator, terms, bad_line = self.translator.between(*pair), {}, 0
        try:
            terms = fitted_terms(read_terms(glossary), [text], translator)
        except GlossaryError as error:
            bad_line = error.line
        request = translator.request(
            BEAMS, MOST_ROWS // BEAMS, glossary=terms or None, memory=corrections or None
        )
        [found] = translator.run([text], request)
        whole = found[0]
        return {
            "text": whole.text,
            "origin": whole.origin,
            "isDoubtful": whole.is_doubtful,
            "pieces": marked(found),
            "problems": as_rows(whole.problems),
            "badLine": bad_line,
        }


def marked(found: Candidates) -> list[tuple[str, str]]:
    """Cut the translation into pieces, each with its mark: "doubt", "problem" or none."""
    text, reached = found[0].text, 0
    marks = [""] * len(text)
    for sentence, *_ in sentences_of(found):
        if (start := text.find(sentence.text, reached)) >= 0:
            reached = start + len(sentence.text)
            marks[start:reached] = ["doubt" if sentence.is_doubtful else ""] * len(sentence.text)
    if found[0].is_doubtful and not any(marks):
        marks = ["doubt"] * len(text)
    for start, end in spans_of(found[0].problems, text, is_source=False):
        marks[start:end] = ["problem"] * (end - start)
    runs = groupby(zip(text, marks, strict=True), key=lambda letter: letter[1])
    return [("".join(letter for letter, _ in run), mark) for mark, run in runs]
