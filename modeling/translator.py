"""Text in, text out. Every way of translating goes through here, so they cannot disagree."""

import re
from collections.abc import Callable, Iterable, Mapping
from itertools import chain, groupby, islice
from typing import Any, NamedTuple, Protocol, overload

from .text_case import is_shouted, shout, usual_case
from .text_closing import follow_closing_mark, with_full_stop
from .text_items import ItemFinder
from .text_loops import on_one_line, without_loops
from .text_markup import LETTER, UNSPACED_SIGN
from .text_orthography import orthography_of
from .text_placeholders import STAND_INS, Kept, Placeholders, compile_patterns, stand_in_ids
from .text_sentences import divided, is_run_on, lay_out, put_together

# Up to this width a model's products are too small to share among a CPU's threads. Each takes a batch.
NARROW = 256
Keep = str | Iterable[str]


class Hypothesis(NamedTuple):
    text: str
    score: float  # The mean log-probability of its tokens, whatever the length penalty.
    whole: bool  # False if the model ran out of room.


class Prepared(NamedTuple):
    text: str  # The sentence as the model should read it.
    items: Placeholders
    shouted: bool


class Backend(Protocol):
    """Turns a batch of sentences into a batch of sentences."""

    model: Any
    tokenizer: Any
    config: Any  # With the attributes of a `Seq2SeqConfig`.
    parameters: int
    max_length: int  # Of an output, with its start token.
    pieces: Any  # The source's `tokenizers.Tokenizer`. The translator sets it never to pad or cut.

    def search(
        self, sources: list[list[int]], beams: int, keep: int, banned: list[int], shortest: int
    ) -> list[list[Hypothesis]]:
        """The `keep` best for each source, of `shortest` tokens or more and with none of the `banned`."""

    def each(self, search: Callable[[Any], Any], batches: list[Any]) -> Iterable[Any]:
        """`map`, on several batches at once where that is quicker."""

    def align(self, sentence: str, translation: str) -> Any:
        """An `Alignment`, or None if the model cannot give one."""


class Translator:
    def __init__(self, backend: Backend) -> None:
        self.backend, self.config = backend, backend.config
        self.model, self.tokenizer = backend.model, backend.tokenizer
        backend.pieces.no_padding()
        backend.pieces.no_truncation()
        backend.pieces.encode_special_tokens = True
        self._stand_in_ids = stand_in_ids(backend.pieces) if self.config.stand_ins else []
        self._source_lang, self._target_lang = getattr(self.config, "base_langs", None) or (
            re.split("[-_]", code or "en")[0].lower()
            for code in (self.config.source_lang, self.config.target_lang)
        )
        self._orthography = orthography_of(self.config, backend.pieces)
        self._items = ItemFinder(self._orthography, self._count_pieces)

    @overload
    def translate(  # type: ignore[overload-overlap]
        self,
        text: str,
        beams: int = ...,
        batch_size: int = ...,
        *,
        split_sentences: bool = ...,
        keep: Keep = ...,
    ) -> str: ...

    @overload
    def translate(
        self,
        text: Iterable[str],
        beams: int = ...,
        batch_size: int = ...,
        *,
        split_sentences: bool = ...,
        keep: Keep = ...,
    ) -> list[str]: ...

    def translate(
        self,
        text: str | Iterable[str],
        beams: int = 5,
        batch_size: int = 128,
        *,
        split_sentences: bool = True,
        keep: Keep = (),
    ) -> str | list[str]:
        """Translate one text or several, line for line. Unless it is split, a line is one segment.

        Whatever matches a regular expression in `keep` is copied.
        """
        if beams < 1 or batch_size < 1:
            raise ValueError(f"beams ({beams}) and batch_size ({batch_size}) must each be 1 or more.")
        given, patterns = [text] if isinstance(text, str) else list(text), compile_patterns(keep)
        if isinstance(text, Mapping) or not all(isinstance(one, str) for one in given):
            raise TypeError("Give a text, or a list of texts.")
        lines = [Kept(line, patterns) for one in given for line in one.split("\n")]
        layouts = [lay_out(line.text, self._source_lang, split_sentences) for line in lines]
        translated = self._translate_sentences(
            [s for parts in layouts for s in parts[1::2]], beams, batch_size
        )
        for parts in layouts:
            parts[1::2] = [translated[sentence] for sentence in parts[1::2]]
        outputs = map(Kept.restore, lines, map(put_together, layouts))
        texts = ["\n".join(islice(outputs, one.count("\n") + 1)) for one in given]
        return texts[0] if isinstance(text, str) else texts

    def sentences(self, text: str) -> list[str]:
        return [one for line in text.split("\n") for one in lay_out(line, self._source_lang, True)[1::2]]

    def alternatives(self, sentence: str, beams: int) -> dict[str, float]:
        """What the beams hold for one of `sentences`, best first, with scores. None if it is too long."""
        for strict in (False, True):
            prepared = self._prepare(sentence, strict)
            if len(source := self._encode([prepared.text])[0]) > self.config.max_tokens:
                return {}
            if not LETTER.search(prepared.text):
                return {self.translate(sentence, beams): 0.0}
            found = self.backend.search([source], beams, beams, self._banned(source), 0)[0]
            if prepared.items.accepts(found[0].text):
                break
        scores: dict[str, float] = {}
        asides = self._asides([prepared], beams)
        for one in found:
            if one.whole and one.text.strip() and prepared.items.accepts(one.text):
                output = self._postprocess(one, prepared.text)
                scores.setdefault(self._restore(prepared, output, asides), one.score)
        return scores

    def _translate_sentences(self, sentences: list[str], beams: int, batch_size: int) -> dict[str, str]:
        """Each different sentence once, and again if the model lost a number or a bracket."""
        translated: dict[str, str] = {}
        for strict in (False, True):
            waiting = {s: self._prepare(s, strict) for s in dict.fromkeys(sentences) if s not in translated}
            outputs = self._run_model([prepared.text for prepared in waiting.values()], beams, batch_size)
            asides = self._asides(waiting.values(), beams, batch_size)
            for sentence, prepared in waiting.items():
                if not (LETTER.search(prepared.text) or prepared.items.asides):
                    translated[sentence] = sentence
                elif prepared.items.accepts(output := outputs[prepared.text]):
                    translated[sentence] = self._restore(prepared, output, asides) or sentence
        return translated

    def _prepare(self, sentence: str, strict: bool) -> Prepared:
        items = Placeholders(sentence, self._items(sentence), self.config.stand_ins, strict)
        text = usual_case(items.text, self._source_lang, self._items.short_words, self._count_pieces)
        return Prepared(text, items, is_shouted(items.text))

    def _restore(self, prepared: Prepared, output: str, asides: dict[str, str]) -> str:
        return prepared.items.restore(
            shout(output, self._target_lang) if prepared.shouted else output, asides
        )

    def _asides(self, sentences: Iterable[Prepared], beams: int, batch_size: int = 128) -> dict[str, str]:
        asides = [aside for prepared in sentences for aside in prepared.items.asides]
        return dict(zip(asides, self.translate(asides, beams, batch_size), strict=True)) if asides else {}

    def _postprocess(self, found: Hypothesis, source: str) -> str:
        output = without_loops(
            on_one_line(found.text), source, found.whole and self._orthography.reduplicates
        )
        return follow_closing_mark(output, source, self._orthography.free_marks) if output else source

    def _run_model(self, texts: list[str], beams: int, batch_size: int) -> dict[str, str]:
        """The model's output for each text. What is too long to read or to write is done in parts."""
        outputs = {text: text for text in texts}  # A text with no letters stays as it is.
        worded = [text for text in outputs if LETTER.search(text)]
        sources, limit = dict(zip(worded, self._encode(worded), strict=True)), self.config.max_tokens
        fitting = {
            text: ids
            for text, ids in sources.items()
            if (len(ids) <= limit and not is_run_on(text)) or len(text) == 1
        }
        best = self._search(fitting, beams, batch_size, insist=False)
        silent = {
            text: sources[text] for text, found in best.items() if not found.text.strip(f" {STAND_INS}")
        }
        best |= self._search(silent, beams, batch_size, insist=True)
        outputs |= {text: self._postprocess(found, text) for text, found in best.items()}

        # A short sentence that the model does not finish is a loop, which halving would not end.
        cut = {
            text for text, found in best.items() if not found.whole and len(sources[text]) > max(8, limit / 4)
        }
        long = {text: divided(text) for text in worded if len(text) > 1 and (text in cut or text not in best)}
        if long:
            done = self._run_model([part for parts in long.values() for part in parts], beams, batch_size)
            for text, parts in long.items():
                translations = [done[part] for part in parts]
                outputs[text] = ("" if UNSPACED_SIGN.match(translations[0][-1]) else " ").join(translations)
        return outputs

    def _search(
        self, sources: dict[str, list[int]], beams: int, batch_size: int, insist: bool
    ) -> dict[str, Hypothesis]:
        """Batched by length, so that little of the work is padding. To `insist` is to allow no silence."""
        silent = [self.config.pad_token_id, self.config.bos_token_id] * insist
        by_length = sorted(sources, key=lambda text: (self._banned(sources[text]), len(sources[text])))
        batches: list[list[str]] = []
        for _, group in groupby(by_length, key=lambda text: self._banned(sources[text])):
            while batch := list(islice(group, batch_size)):
                batches.append(batch)

        def search(batch: list[str]) -> list[list[Hypothesis]]:
            banned = self._banned(sources[batch[0]]) + silent
            return self.backend.search([sources[text] for text in batch], beams, 1, banned, 2 * insist)

        batches.reverse()  # The longest first, so that workers end together.
        found = chain.from_iterable(self.backend.each(search, batches))
        return {text: best for text, (best,) in zip(chain(*batches), found, strict=True)}

    def _banned(self, source: list[int]) -> list[int]:
        """A model that was taught stand-ins may write one for a word that it does not know."""
        return [] if self._stand_in_ids[:1] and self._stand_in_ids[0] in source else self._stand_in_ids

    def _encode(self, texts: list[str]) -> list[list[int]]:
        closed = [with_full_stop(text, self._orthography.full_stop) for text in texts]
        return [encoding.ids for encoding in self.backend.pieces.encode_batch_fast(closed)]

    def _count_pieces(self, words: list[str]) -> list[int]:
        return [len(self.backend.pieces.encode(word, add_special_tokens=False)) for word in words]
