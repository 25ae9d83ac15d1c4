"""What is to be scored and how, as `eval` and `compare` both take it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hubmt.arguments import Count, Natural
from hubmt.corpus.options import Column, CorpusPath, ReadOptions, column_names
from hubmt.files import Location
from hubmt.messages import HubmtError, say
from hubmt.scoring.metrics import Scorer
from hubmt.scoring.protocols import PROTOCOLS
from hubmt.scoring.test_set import TestSet, read_test_set
from hubmt.translation.request import Request
from hubmt.translation.translator import Translator


@dataclass(frozen=True, kw_only=True)
class Task:
    """The fields are the flags of those names."""

    test: CorpusPath
    beams: Count | None = None
    batch_size: Count = 128
    protocol: str = "raw"
    tokenize: str | None = None
    reference: Sequence[Path] = ()
    source_lang: str | None = None
    target_lang: str | None = None
    samples: Natural = 3
    source_column: Column = None
    target_column: Column = None
    encoding: str = "utf-8"
    glossary: Location | Mapping[str, str] | None = None
    memory: Location | Mapping[str, str] | Sequence[Location | Mapping[str, str]] | None = None

    def __post_init__(self) -> None:
        if self.protocol not in PROTOCOLS:
            raise HubmtError(f"no protocol is named {self.protocol!r}. Use {', '.join(PROTOCOLS)}.")

    @property
    def beam_size(self) -> int:
        return self.beams or PROTOCOLS[self.protocol].beams

    def language(self, side: str, configs: Sequence[Any]) -> str:
        """The flag's, or else the one that the models agree on."""
        if given := getattr(self, key := f"{side}_lang"):
            return given
        codes = sorted({code for config in configs if (code := getattr(config, key))})
        if len(codes) != 1:
            problem = f"differs between the models ({', '.join(codes)})" if codes else "is not known"
            raise HubmtError(f"the {side} language {problem}. Give --{side}-lang.")
        return codes[0]

    def read_options(self, source: str, target: str) -> ReadOptions:
        return ReadOptions(
            source, target, *column_names(self.source_column, self.target_column), self.encoding
        )

    def set_up(
        self, translators: Sequence[tuple[str, Translator]]
    ) -> tuple[Scorer, TestSet, list[Translator]]:
        """Set the models to the test's languages. One of our own takes any, perhaps with a warning."""
        source, target = self.source_lang, self.target_lang
        multilingual = [translator for _, translator in translators if translator.languages.pairs]
        if multilingual:  # One language may tell the other.
            pair = multilingual[0].between(source, target).pair
            source, target = source or pair[0], target or pair[1]
        configs = [translator.config for _, translator in translators]
        source, target = (
            source or self.language("source", configs),
            target or self.language("target", configs),
        )
        chosen = [one.between(source, target) if one.config.languages else one for _, one in translators]
        scorer = Scorer(target, self.protocol, self.tokenize)
        test_set = read_test_set(self.test, self.read_options(source, target), self.reference)
        for name, translator in translators:
            if (source, target) == (translator.config.target_lang, translator.config.source_lang):
                say(f"warning: {name} translates {target} to {source}, not the other way.")
            if self.protocol == "raw" and translator.backend.vocabulary.normalize("A") == "a":
                say(f"note: {name} knows no capitals, which count here. --protocol lowercase ignores them.")
        return scorer, test_set, chosen

    def request(self, translator: Translator) -> Request:
        return translator.request(
            self.beam_size, self.batch_size, split_sentences=False, glossary=self.glossary, memory=self.memory
        )
