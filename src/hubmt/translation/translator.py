"""Text in, text out. Every way of translating goes through here, so they cannot disagree."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, groupby, islice
from typing import Any, NamedTuple, Self, overload

from hubmt.engines.backend import Alignment, Backend, Hypothesis
from hubmt.text.items import ItemFinder
from hubmt.text.languages import SIDES, Direction, Match, Pair, Shorten, same_code
from hubmt.text.markup import UNSPACED_SIGN
from hubmt.text.numbers import notation_of
from hubmt.text.orthography import orthography_of
from hubmt.text.segment import Origin, Problem, Result, Segment
from hubmt.text.stand_ins import LEGIBLE, STAND_INS, with_names, with_stand_ins
from hubmt.text.vocabulary import stand_in_ids
from hubmt.translation.checks import Checker
from hubmt.translation.confidence import RIVALS, UNCALIBRATED
from hubmt.translation.glossary import Glossary
from hubmt.translation.lexicon import Lexicon, read_lexicons
from hubmt.translation.memory import TranslationMemory
from hubmt.translation.request import Candidates, Context, Request
from hubmt.translation.steps import STEPS, run_steps

Patterns = str | Iterable[str | re.Pattern[str]]


class TranslationFields(NamedTuple):
    source: str
    translation: str
    confidence: float  # From 0 to 1. For several sentences it is the weakest one's.


class Translation(TranslationFields):
    """It unpacks into its three fields, and has the rest as attributes."""

    origin = Origin.MODEL
    problems: tuple[Problem, ...] = ()


class Translator:
    # Without hubmt there is no library of language codes, so a language goes by the model's own code.
    match: Match = staticmethod(same_code)
    shorten: Shorten = staticmethod(lambda code, known: code)
    refusal: type[Exception] = ValueError

    def __init__(self, backend: Backend, pair: Pair | None = None) -> None:
        self.backend = backend
        self.config = config = backend.config
        self.languages, self._pair = config.known_languages(backend.vocabulary), pair
        self._stand_in_ids = stand_in_ids(backend.vocabulary) if config.stand_ins else []
        self._others: dict[Pair, Self] = {}
        self._indexes: dict[type, tuple[dict[str, str], Any]] = {}

    @property
    def model(self) -> Any:
        return self.backend.model

    @property
    def tokenizer(self) -> Any:
        return self.backend.tokenizer

    def sibling(self, backend: Backend, pair: Pair | None = None) -> Self:
        """The same translator, with another way to its engine or another pair."""
        return type(self)(backend, pair)

    def between(self, source_lang: str | None = None, target_lang: str | None = None) -> Self:
        """The same model, set to these languages. One that is left out stays as it is."""
        source, target = self._pair or (None, None)
        if usual := self.languages.usual:  # Fine-tuning may have taught a tag another script.
            source_lang = usual[0] if source_lang and source_lang == self.config.source_lang else source_lang
            target_lang = usual[1] if target_lang and target_lang == self.config.target_lang else target_lang
        try:
            pair = self.languages.choose(source_lang or source, target_lang or target, self.match)
        except ValueError as error:
            raise self.refusal(str(error)) from None
        if pair != self._pair and pair not in self._others:
            self._others[pair] = self.sibling(self.backend, pair)
        return self._others.get(pair, self)

    @property
    def pair(self) -> Pair:
        return self._pair or self.between().pair

    @property
    def usual_codes(self) -> Pair:
        """The pair as a user's files name it: `de` for a published model's `deu_Latn`."""
        return self.usual_code("source", self.pair[0]), self.usual_code("target", self.pair[1])

    def usual_code(self, side: str, code: str) -> str:
        """One of hubmt's own models has the user's codes already."""
        if not self.config.copies_items:
            return code
        languages, at = self.languages, SIDES.index(side)
        taught = (self.config.source_lang, self.config.target_lang)[at]
        if taught and languages.usual and code == languages.usual[at] and not self.match(taught, [code]):
            return taught
        return self.shorten(code, (languages.sources, languages.targets)[at])

    @cached_property
    def direction(self) -> Direction:
        return self.languages.direction(self.pair, self.backend.vocabulary.tokens)

    @cached_property
    def _context(self) -> Context:
        config, languages, (source, target) = self.config, self.languages, self.pair
        own = (config.orthographies or {}).get(f"{source} {target}")
        orthography = orthography_of(own or config.orthography, self.backend.vocabulary)
        if not own and languages.trained and languages.usual != self.pair:  # These come from another pair.
            orthography = replace(orthography, free_marks="", full_stop="")
        bases = languages.sources[source].base, languages.targets[target].base
        codes = self.usual_codes
        return Context(
            request=Request(),
            source_lang=bases[0],
            target_lang=bases[1],
            notations=(notation_of(codes[0], bases[0]), notation_of(codes[1], bases[1])),
            items=ItemFinder(
                orthography, self._count_pieces, self._can_spell if config.copies_items else bool
            ),
            checker=Checker(*bases, self.lexicons().get(f"{source} {target}")),
            stand_ins=config.stand_ins or config.copies_items,
            copies_items=config.copies_items,
            hints=config.hints,
            max_tokens=config.max_tokens,
            confidence_weights=self.backend.confidence_weights.get(f"{source} {target}", UNCALIBRATED),
            count_tokens=self.count_tokens,
            count_target_pieces=partial(self._count_pieces, side="target"),
            search=self._search,
        )

    def lexicons(self) -> dict[str, Lexicon]:
        try:
            return read_lexicons(self.backend.checks) if self.backend.checks is not None else {}
        except ValueError as error:
            raise self.refusal(
                f"the checks.json of {self.config.name_or_path} cannot be read: {error}. "
                "Get it again, or delete it to translate with the plain checks."
            ) from None

    @property
    def checker(self) -> Checker:
        return self._context.checker

    @overload
    def translate(self, text: str, *args: Any, **options: Any) -> str: ...

    @overload
    def translate(self, text: Iterable[str], *args: Any, **options: Any) -> list[str]: ...

    def translate(
        self,
        text: str | Iterable[str],
        beams: int = 5,
        batch_size: int = 128,
        *,
        split_sentences: bool = True,
        keep: Patterns = (),
        source_lang: str | None = None,
        target_lang: str | None = None,
        glossary: Any = None,
        memory: Any = None,
    ) -> str | list[str]:
        """Translate one text or several, line for line. Unless it is split, a line is one segment.

        Whatever matches a regular expression in `keep` is copied. A language is needed only if the model
        has several. `glossary` and `memory` map sources to their translations.
        """
        translator = self.between(source_lang, target_lang)
        results = translator.run(
            listed(text),
            translator.request(
                beams,
                batch_size,
                split_sentences=split_sentences,
                keep=keep,
                glossary=glossary,
                memory=memory,
            ),
        )
        return results[0][0].text if isinstance(text, str) else [result[0].text for result in results]

    def translate_with_confidence(
        self,
        texts: str | Iterable[str],
        source_lang: str | None = None,
        target_lang: str | None = None,
        **options: Any,
    ) -> list[Translation]:
        """Take the options of `translate`, and give each text with its translation and the confidence."""
        translator, texts = self.between(source_lang, target_lang), listed(texts)
        translations = []
        for text, (best, *_) in zip(texts, translator.run(texts, translator.request(**options)), strict=True):
            translations.append(Translation(text, best.text, best.confidence))
            translations[-1].origin, translations[-1].problems = best.origin, best.problems
        return translations

    def request(
        self,
        beams: int = 5,
        batch_size: int = 128,
        *,
        split_sentences: bool = True,
        keep: Patterns = (),
        glossary: Any = None,
        memory: Any = None,
    ) -> Request:
        """Check the options of `translate`, and make them ready for any number of calls of `run`."""
        if beams < 1 or batch_size < 1:
            raise self.refusal(f"beams ({beams}) and batch_size ({batch_size}) must each be 1 or more.")
        glossary, memory = (
            given if given is None or isinstance(given, kind) else self.indexed(given, kind)
            for given, kind in ((glossary, Glossary), (memory, TranslationMemory))
        )
        return Request(
            beams, batch_size, split_sentences, compile_patterns(keep, self.refusal), 1, glossary, memory
        )

    def indexed(self, pairs: Any, kind: type) -> Any:
        """A caller may give one large glossary with every sentence, so the last index is kept."""
        given, index = self._indexes.get(kind, (None, None))
        if not isinstance(pairs, Mapping) or given != pairs:
            if not isinstance(pairs, Mapping) or not all(
                isinstance(x, str) for x in (*pairs, *pairs.values())
            ):
                raise self.refusal(
                    'Give a glossary or a memory as a dict of texts, such as {"slide": "Folie"}.'
                )
            index = kind(pairs)
            self._indexes[kind] = dict(pairs), index
        return index

    def run(self, texts: Iterable[str], request: Request) -> list[Candidates]:
        """Translate plain texts. Each gets as many candidates as the request allows."""
        return self.run_segments([Segment((text,) if text else ()) for text in texts], request)

    def run_segments(self, segments: list[Segment], request: Request) -> list[Candidates]:
        return run_steps(STEPS, replace(self._context, request=request), segments)

    def translate_segments(self, segments: list[Segment], request: Request) -> list[Result]:
        found = self.run_segments(segments, request)
        return [Result(best.parts, best.origin, best.confidence, best.problems) for best, *_ in found]

    def align(self, read: str, written: str) -> Alignment | None:
        """Give the attention behind a hypothesis's `exchange`."""
        if alignment := self.backend.align(read, written, self.direction):
            source, target = ([word.translate(LEGIBLE) for word in side] for side in alignment[:2])
            return Alignment(source, target, alignment.weights)
        return None

    def encode(self, texts: list[str], side: str = "source") -> list[list[int]]:
        if self.config.copies_items:
            texts = list(map(with_names, texts))
        return self.direction.encode(self.backend.vocabulary, texts, side)

    def count_tokens(self, texts: list[str]) -> list[int]:
        return list(map(len, self.encode(texts)))

    def _count_pieces(self, words: list[str], side: str = "source") -> list[int]:
        return list(map(len, self.backend.vocabulary.encode(words, side)))

    def _can_spell(self, word: str) -> bool:
        """A pretrained vocabulary lacks some letters, as T5's does Ö. A word with one is copied."""
        vocabulary = self.backend.vocabulary
        if UNSPACED_SIGN.match(word):  # That is a whole clause.
            return True
        return all(vocabulary.tokens[index] != "<unk>" for index in vocabulary.encode([word])[0])

    def _search(self, request: Request, texts: list[str], retry: bool = False) -> list[list[Hypothesis]]:
        """A model that would write nothing is run again, and may then not end at once."""
        sources, start = self.encode(texts), self.direction.start
        silent_ids = [self.config.pad_token_id, self.config.bos_token_id] if retry else []
        banned = [self._banned(source) + silent_ids for source in sources]
        min_length, keep = 2 if retry else 0, max(request.hypotheses, min(request.beams, RIVALS))

        def search(rows: list[int]) -> list[list[Hypothesis]]:
            settings = start, request.beams, keep, banned[rows[0]], min_length, request.may_narrow
            return self.search_batch([texts[row] for row in rows], [sources[row] for row in rows], *settings)

        batches = like_batches(sources, banned, request.batch_size)
        by_row = dict(zip(chain(*batches), chain(*self.backend.each(search, batches)), strict=True))
        found = [[self._with_exchange(text, one) for one in by_row[row]] for row, text in enumerate(texts)]
        blank = [row for row, own in enumerate(found) if not own[0].text.strip(f" {STAND_INS}")]
        if blank and not retry:
            for row, own in zip(
                blank, self._search(request, [texts[row] for row in blank], True), strict=True
            ):
                found[row] = own
        return found

    def search_batch(
        self, texts: list[str], sources: list[list[int]], *settings: Any
    ) -> list[list[Hypothesis]]:
        return self.backend.search(sources, *settings)

    def _with_exchange(self, source: str, one: Hypothesis) -> Hypothesis:
        if self.config.copies_items:
            return one._replace(
                text=with_stand_ins(one.text, source), exchange=(with_names(source), one.text)
            )
        return one._replace(exchange=(source, one.text))

    def _banned(self, source: list[int]) -> list[int]:
        """A model that was taught stand-ins may write one for a word that it does not know."""
        return [] if self._stand_in_ids[:1] and self._stand_in_ids[0] in source else self._stand_in_ids


def compile_patterns(keep: Patterns, refusal: type[Exception]) -> list[re.Pattern[str]]:
    try:
        return [re.compile(pattern) for pattern in ([keep] if isinstance(keep, str) else keep)]
    except re.error as error:
        raise refusal(
            f"the pattern {error.pattern!r} is no regular expression ({error}). "
            "Put a backslash before a sign that is meant as itself."
        ) from error


def listed(text: str | Iterable[str]) -> list[str]:
    texts = [text] if isinstance(text, str) else list(text)
    if isinstance(text, Mapping) or not all(isinstance(one, str) for one in texts):
        raise TypeError("Give a text, or a list of texts.")
    return texts


def like_batches(sources: list[list[int]], rules: list[Any], size: int) -> list[list[int]]:
    """Rows with the same rules for the search, and of like length. The longest go first, to end together."""
    by_length = sorted(range(len(sources)), key=lambda at: (rules[at], len(sources[at])))
    batches = []
    for _, group in groupby(by_length, key=rules.__getitem__):
        while batch := list(islice(group, size)):
            batches.append(batch)
    return batches[::-1]
