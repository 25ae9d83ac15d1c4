"""What the server does for a request, apart from HTTP: choose a model, and translate or detect."""

from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import cache, cached_property
from itertools import chain, product
from pathlib import PurePath
from typing import Any, NamedTuple

from hubmt import documents
from hubmt.corpus.options import ByLanguage, CorpusPath, MissingLanguageError, ReadOptions
from hubmt.languages import CODE, language_name, matching_code, shortest_code
from hubmt.messages import HubmtError, clipped
from hubmt.modeling.text_glossary import Glossary
from hubmt.modeling.text_languages import UNKNOWN, Pair, pair_of
from hubmt.modeling.text_markup import without_marked
from hubmt.modeling.text_memory import TranslationMemory
from hubmt.modeling.text_request import Request
from hubmt.modeling.translator import Translator

MOST_CHARACTERS, MOST_TEXTS, MOST_FILE_CHARACTERS = 50_000, 1000, 500_000
SURE, LONG_ENOUGH = 0.95, 25  # A chance and a length from which a detection is believed.
PAIRS_READ_AT_START = 50  # With more, a pair's glossary and memory are read when it is first asked for.


class Answer(NamedTuple):
    text: str
    alternatives: list[str]
    detected: dict[str, Any] | None


def offered_pairs(translator: Translator) -> dict[Pair, Pair]:
    """Give the model's own codes by those that clients use: `de` for `deu_Latn`, unless two share it."""
    languages = translator.languages
    pairs = (
        languages.trained
        or list(map(pair_of, languages.prefixes))
        or product(languages.sources, languages.targets)
    )
    sides = []
    for known in (languages.sources, languages.targets):
        uses = Counter(one.base for one in known.values())
        short = {
            code: one.base
            for code, one in known.items()
            if translator.config.copies_items and uses[one.base] == 1
        }
        sides.append({code: short.get(code, code).replace("_", "-") for code in known})
    return {
        (sides[0][one], sides[1][other]): (one, other)
        for one, other in pairs
        if sides[0][one] != sides[1][other]
    }


class Service:
    """Where several models have a pair of languages, the first serves it."""

    def __init__(
        self,
        translators: Sequence[Translator],
        beams: int,
        glossary: CorpusPath | None,
        memory: CorpusPath | None,
    ) -> None:
        self.beams, self.lookups = beams, {Glossary: glossary, TranslationMemory: memory}
        self.routes: dict[str, dict[str, tuple[Translator, Pair]]] = {}
        for translator in translators:
            for (source, target), own in offered_pairs(translator).items():
                self.routes.setdefault(source, {}).setdefault(target, (translator, own))
        self.pairs = [(source, target) for source, targets in self.routes.items() for target in targets]
        if not self.pairs:
            raise HubmtError("the model names no language pair. Fine-tune it on one, with train --init-from.")
        self.request = cache(self._request)
        for field, path in (("glossary", glossary), ("memory", memory)):
            tables = [getattr(self.request(*pair), field) for pair in self.pairs[:PAIRS_READ_AT_START]]
            if path and not any(tables) and len(tables) == len(self.pairs):
                raise HubmtError(f"--{field} {path} has none of the models' pairs of languages. Check it.")

    def _request(self, source: str, target: str) -> Request:
        from hubmt.corpus.lookups import read_lookup  # Arrow is slow to import.

        found: dict[type, Any] = {}
        for kind, path in self.lookups.items():
            with suppress(MissingLanguageError) if self.pairs[1:] else nullcontext():
                options = (ByLanguage if self.pairs[1:] else ReadOptions)(source, target)
                found[kind] = path and kind(read_lookup(path, options, kind is Glossary))
        return Request(self.beams, glossary=found.get(Glossary), memory=found.get(TranslationMemory))

    def languages(self) -> list[dict[str, Any]]:
        """A language that is only written is listed too, as clients look for a target in this list."""
        codes = dict.fromkeys(code for pair in self.pairs for code in pair if code != UNKNOWN)
        return [
            {
                "code": code,
                "name": language_name(code),
                "targets": list(self.routes.get(code) or self.routes.get(UNKNOWN, {})),
            }
            for code in codes
        ]

    @cached_property
    def identifier(self) -> Any:
        from py3langid.langid import MODEL_FILE, LanguageIdentifier

        return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)

    def detect(self, text: str, among: Sequence[str] = ()) -> dict[str, Any]:
        """Name the likeliest language. It is one `among` these, unless the text is plainly in another."""
        chances = {shortest_code(code): float(chance) for code, chance in self.identifier.rank(text[:2000])}

        def chance(code: str) -> float:
            return chances.get(shortest_code(code), 0) * any(map(str.isalpha, text))

        best, ours = max([*self.routes, *chances], key=chance), max(among, key=chance, default=None)
        # A language that the detector does not know could be taken for any other.
        can_tell = len(text) >= LONG_ENOUGH and 2 * sum(shortest_code(one) in chances for one in among) > len(
            among
        )
        is_other = can_tell and chance(best) > SURE
        best = best if is_other or ours is None else ours
        return {"confidence": round(100 * chance(best), 1), "language": best}

    def resolve(self, text: str, source: str, target: str) -> tuple[Pair, dict[str, Any] | None]:
        """Return the served pair that the client means, and the language that was detected for `auto`."""
        detected, targets = None, dict.fromkeys(chain.from_iterable(self.routes.values()))
        if source == "auto":
            known = known_code("target", target, targets)
            detected = self.detect(text, [code for code, own in self.routes.items() if known in own])
            source = (
                known if shortest_code(detected["language"]) == shortest_code(known) else detected["language"]
            )
            target = known
        if source == target:
            return (known_code("target", target, self.routes | targets),) * 2, detected
        if source not in self.routes and UNKNOWN in self.routes:
            source = UNKNOWN
        source = known_code("detected" if detected else "source", source, self.routes)
        return (source, known_code("target", target, self.routes[source])), detected

    def translate(
        self, texts: list[str], source: str, target: str, html: bool, alternatives: int
    ) -> list[Answer]:
        if len(texts) > MOST_TEXTS or sum(map(len, texts)) > MOST_CHARACTERS:
            raise HubmtError(
                f"the limit is {MOST_TEXTS:,} texts and {MOST_CHARACTERS:,} characters. Send q in parts."
            )
        if source == "auto":
            resolved = [self.resolve(without_marked(text), source, target) for text in texts]
        else:
            resolved = [self.resolve("", source, target)] * len(texts)
        found: dict[tuple[Pair, str], list[str]] = {}
        for pair in dict.fromkeys(pair for pair, _ in resolved):
            own = [text for text, (other, _) in zip(texts, resolved, strict=True) if other == pair]
            if pair[0] == pair[1]:
                outputs = [[text] for text in own]
            elif html:  # With a BOM, a page's own charset is passed over.
                pages = [self._read("the HTML", text.encode("utf-8-sig"), pair, "html") for text in own]
                outputs = [[output.decode("utf-8-sig")] for output in self._translate_documents(pages, pair)]
            else:
                outputs = [
                    [one.text for one in result] for result in self._run(own, pair, bool(alternatives))
                ]
            found |= {
                (pair, text): list(dict.fromkeys(output)) for text, output in zip(own, outputs, strict=True)
            }
        return [
            Answer(found[pair, text][0], found[pair, text][1 : 1 + alternatives], detected)
            for text, (pair, detected) in zip(texts, resolved, strict=True)
        ]

    def translate_file(self, name: str, content: bytes, source: str, target: str) -> tuple[bytes, str]:
        """Return the translated file, and its language."""
        if PurePath(name).suffix.lower() not in documents.SUFFIXES:
            raise HubmtError(f"the file's name must end in one of {', '.join(documents.SUFFIXES)}.")
        sample = (
            " ".join(self._read(name, content, (UNKNOWN, UNKNOWN)).segments[:50]) if source == "auto" else ""
        )
        if len(set(pair := self.resolve(sample, source, target)[0])) == 1:
            raise HubmtError(f"the file is in {pair[1]} already. Choose another target.")
        document = self._read(name, content, pair)
        if sum(map(len, document.segments)) > MOST_FILE_CHARACTERS:
            raise HubmtError(
                f"the file has over {MOST_FILE_CHARACTERS:,} characters to translate. Divide it."
            )
        return self._translate_documents([document], pair)[0], pair[1]

    def _read(self, name: str, content: bytes, pair: Pair, kind: str | None = None) -> Any:
        memory = self.request(*pair).memory if pair[1] != UNKNOWN else None
        try:
            return documents.read(name, content, documents.Options(*pair, memory=memory), kind)
        except documents.DocumentError as error:
            raise HubmtError(f"{name if kind else 'the file'} {error}") from error

    def _translate_documents(self, files: list[Any], pair: Pair) -> list[bytes]:
        segments = list(dict.fromkeys(segment for file in files for segment in file.segments))
        found = dict(zip(segments, self._run(segments, pair, False), strict=True))
        return [documents.translate(file, lambda texts: [found[text] for text in texts])[0] for file in files]

    def _run(self, texts: list[str], pair: Pair, every_beam: bool) -> list[Any]:
        """The beams stay as they are, so that asking for alternatives does not change the translation."""
        (translator, own), request = self.routes[pair[0]][pair[1]], self.request(*pair)
        return translator.between(*own).run(
            texts, replace(request, hypotheses=self.beams if every_beam else 1)
        )


def known_code(side: str, code: str, known: Any) -> str:
    found = code if code in known else len(code) < 36 and CODE.fullmatch(code) and matching_code(code, known)
    if not found:
        raise HubmtError(
            f"the {side} language {clipped(code, 20)} is not supported. Use {', '.join(list(known)[:30])}."
        )
    return found
