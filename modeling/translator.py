"""Text in, text out. Every way of translating goes through here, so they cannot disagree."""

from collections.abc import Iterable, Mapping
from functools import partial
from itertools import chain, groupby, islice
from typing import Any, overload

from .backend import Alignment, Backend
from .text_items import ItemFinder
from .text_orthography import orthography_of
from .text_placeholders import STAND_INS, Placeholders, compile_patterns, stand_in_ids
from .text_sentences import lay_out
from .text_steps import STEPS, Context, Request, Result, Translate


class Translator:
    def __init__(self, backend: Backend) -> None:
        self.backend, self.model, self.tokenizer = backend, backend.model, backend.tokenizer
        self.config = config = backend.config
        backend.pieces.no_padding()
        backend.pieces.no_truncation()
        backend.pieces.encode_special_tokens = True
        self._stand_in_ids = stand_in_ids(backend.pieces) if config.stand_ins else []
        source, target = config.base_langs or (config.source_lang or "en", config.target_lang or "en")
        items = ItemFinder(orthography_of(config, backend.pieces), self._count_pieces)
        self._context = Context(
            source, target, items, config.stand_ins, config.max_tokens, self.count_tokens, self.run
        )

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
        keep: str | Iterable[str] = (),
    ) -> str | list[str]:
        """Translate one text or several, line for line. Unless it is split, a line is one segment.

        Whatever matches a regular expression in `keep` is copied.
        """
        if beams < 1 or batch_size < 1:
            raise ValueError(f"beams ({beams}) and batch_size ({batch_size}) must each be 1 or more.")
        texts = [text] if isinstance(text, str) else list(text)
        if isinstance(text, Mapping) or not all(isinstance(one, str) for one in texts):
            raise TypeError("Give a text, or a list of texts.")
        results = self.run(texts, Request(beams, batch_size, split_sentences, compile_patterns(keep)))
        return results[0][0].text if isinstance(text, str) else [result[0].text for result in results]

    def run(self, texts: list[str], request: Request) -> list[Result]:
        """Take the texts through each step, the model, and each step again on the way back."""
        translate: Translate = partial(self._search, request)
        for step in reversed(STEPS):
            translate = partial(step, translate, self._context, request)
        return translate(texts)

    def sentences(self, text: str) -> list[str]:
        lines = (lay_out(line, self._context.source_lang, True) for line in text.split("\n"))
        return [sentence for parts in lines for sentence in parts[1::2]]

    def alternatives(self, sentence: str, beams: int) -> dict[str, float]:
        """What the beams hold for one of `sentences`, best first, with scores. None if it is too long."""
        masked = Placeholders(sentence, self._context.items(sentence), self.config.stand_ins, strict=False)
        if self.count_tokens([masked.text])[0] > self.config.max_tokens:
            return {}
        scores: dict[str, float] = {}
        for one in self.run([sentence], Request(beams, split_sentences=False, hypotheses=beams))[0]:
            if one.finished:
                scores.setdefault(one.text, one.score)
        return scores

    def align(self, sentence: str, translation: str) -> Alignment | None:
        return self.backend.align(sentence, translation)

    def count_tokens(self, texts: list[str]) -> list[int]:
        return list(map(len, self.backend.pieces.encode_batch_fast(texts)))

    def _count_pieces(self, words: list[str]) -> list[int]:
        return [len(self.backend.pieces.encode(word, add_special_tokens=False)) for word in words]

    def _search(self, request: Request, texts: list[str], insist: bool = False) -> list[Result]:
        """A model that would write nothing is run again, and then has to `insist`: it may not end at once."""
        sources = [encoding.ids for encoding in self.backend.pieces.encode_batch_fast(texts)]
        silent = [self.config.pad_token_id, self.config.bos_token_id] * insist

        def search(rows: list[int]) -> list[Result]:
            batch, banned = [sources[row] for row in rows], self._banned(sources[rows[0]]) + silent
            return self.backend.search(batch, request.beams, request.hypotheses, banned, 2 * insist)

        batches = self._batches(sources, request.batch_size)
        found = dict(zip(chain(*batches), chain(*self.backend.each(search, batches)), strict=True))
        blank = [row for row, result in found.items() if not result[0].text.strip(f" {STAND_INS}")]
        if blank and not insist:
            found |= zip(blank, self._search(request, [texts[row] for row in blank], True), strict=True)
        return [found[row] for row in range(len(texts))]

    def _batches(self, sources: list[list[int]], size: int) -> list[list[int]]:
        """Rows of like length, so that little is padding. The longest go first, so workers end together."""
        by_length = sorted(range(len(sources)), key=lambda at: (self._banned(sources[at]), len(sources[at])))
        batches = []
        for _, group in groupby(by_length, key=lambda at: self._banned(sources[at])):
            while batch := list(islice(group, size)):
                batches.append(batch)
        return batches[::-1]

    def _banned(self, source: list[int]) -> list[int]:
        """A model that was taught stand-ins may write one for a word that it does not know."""
        return [] if self._stand_in_ids[:1] and self._stand_in_ids[0] in source else self._stand_in_ids
