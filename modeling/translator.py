"""Text in, text out. Every way of translating goes through here, so they cannot disagree."""

import re
from collections.abc import Callable, Iterable, Mapping
from itertools import chain, groupby, islice
from typing import Any, NamedTuple, Protocol, overload

from .casing import is_shouted, shout, usual_case
from .layout import lay_out, put_together
from .mending import halves, mended
from .spans import LETTER, STAND_INS, UNSPACED_SIGN, Shielded, stand_in_ids, without_spans

# Up to this width a model's products are too small to share among a CPU's threads. Each takes a batch.
NARROW = 256


class Candidate(NamedTuple):
    text: str
    score: float  # The mean log-probability of its tokens, whatever the length penalty.
    whole: bool  # False if the model ran out of room.


class Backend(Protocol):
    """Turns a batch of sentences into a batch of sentences."""

    model: Any
    tokenizer: Any
    config: Any  # With the attributes of a `Seq2SeqConfig`.
    max_length: int  # Of an output, with its start token.
    pieces: Any  # The source's `tokenizers.Tokenizer`. The translator sets it never to pad or cut.

    def search(
        self, sources: list[list[int]], beams: int, keep: int, banned: list[int], shortest: int
    ) -> list[list[Candidate]]:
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
        self._source_lang, self._target_lang = (
            re.split("[-_]", code or "en")[0].lower()
            for code in (self.config.source_lang, self.config.target_lang)
        )

    @overload
    def translate(  # type: ignore[overload-overlap]
        self, text: str, beams: int = 5, batch_size: int = 128, *, split_sentences: bool = True
    ) -> str: ...

    @overload
    def translate(
        self, text: Iterable[str], beams: int = 5, batch_size: int = 128, *, split_sentences: bool = True
    ) -> list[str]: ...

    def translate(
        self,
        text: str | Iterable[str],
        beams: int = 5,
        batch_size: int = 128,
        *,
        split_sentences: bool = True,
    ) -> str | list[str]:
        """Translate one text or several, line for line. Unless it is split, a line is one segment."""
        if beams < 1 or batch_size < 1:
            raise ValueError(f"beams ({beams}) and batch_size ({batch_size}) must each be 1 or more.")
        if isinstance(text, str):
            return self.translate([text], beams, batch_size, split_sentences=split_sentences)[0]
        given = list(text)
        if isinstance(text, Mapping) or not all(isinstance(one, str) for one in given):
            raise TypeError("Give a text, or a list of texts.")
        texts = [
            [lay_out(line, self._source_lang, split_sentences) for line in one.split("\n")] for one in given
        ]
        lines = [parts for one in texts for parts in one]
        translated = self._translate_sentences([s for parts in lines for s in parts[1::2]], beams, batch_size)
        for parts in lines:
            parts[1::2] = [translated[sentence] for sentence in parts[1::2]]
        return ["\n".join(map(put_together, one)) for one in texts]

    def sentences(self, text: str) -> list[str]:
        return [one for line in text.split("\n") for one in lay_out(line, self._source_lang, True)[1::2]]

    def alternatives(self, sentence: str, beams: int) -> dict[str, float]:
        """What the beams hold for one of `sentences`, best first, with scores. None if it is too long."""
        for short_numbers in (False, True):
            shielded = self._shield(sentence, short_numbers)
            if len(source := self._encode([shielded.text])[0]) > self.config.max_tokens:
                return {}
            found = self.backend.search([source], beams, beams, self._banned(source), 0)[0]
            if shielded.keeps_numbers(found[0].text):
                break
        scores: dict[str, float] = {}
        for text, score, whole in found:
            if whole and text.strip() and shielded.keeps_numbers(text):
                scores.setdefault(self._restore(sentence, shielded, mended(text, shielded.text)), score)
        return scores

    def _translate_sentences(self, sentences: list[str], beams: int, batch_size: int) -> dict[str, str]:
        """Each different sentence once, and again if the model did not copy a number that was left to it."""
        translated: dict[str, str] = {}
        for short_numbers in (False, True):
            waiting = {
                s: self._shield(s, short_numbers) for s in dict.fromkeys(sentences) if s not in translated
            }
            outputs = self._run_model([shielded.text for shielded in waiting.values()], beams, batch_size)
            for sentence, shielded in waiting.items():
                if shielded.keeps_numbers(output := outputs[shielded.text]):
                    translated[sentence] = self._restore(sentence, shielded, output)
        return translated

    def _shield(self, sentence: str, short_numbers: bool) -> Shielded:
        shielded = Shielded(sentence, self.config.stand_ins, short_numbers)
        shielded.text = usual_case(shielded.text, self._source_lang, self._count_pieces)
        return shielded

    def _restore(self, sentence: str, shielded: Shielded, output: str) -> str:
        shouted = is_shouted(without_spans(sentence))
        return shielded.restore(shout(output, self._target_lang) if shouted else output) or sentence

    def _run_model(self, texts: list[str], beams: int, batch_size: int) -> dict[str, str]:
        """The model's output for each text. What is too long to read or to write is done in halves."""
        outputs = {text: text for text in texts}  # A text with no letters stays as it is.
        worded = [text for text in outputs if LETTER.search(text)]
        sources, limit = dict(zip(worded, self._encode(worded), strict=True)), self.config.max_tokens
        fitting = {text: ids for text, ids in sources.items() if len(ids) <= limit or len(text) == 1}
        best = self._search(fitting, beams, batch_size, insist=False)
        silent = {
            text: sources[text] for text, found in best.items() if not found.text.strip(f" {STAND_INS}")
        }
        best |= self._search(silent, beams, batch_size, insist=True)
        outputs |= {text: mended(found.text, text) or text for text, found in best.items()}

        # A short sentence that the model does not finish is a loop, which halving would not end.
        cut = {
            text for text, found in best.items() if not found.whole and len(sources[text]) > max(8, limit / 4)
        }
        divided = {
            text: halves(text) for text in worded if len(text) > 1 and (text in cut or text not in best)
        }
        if divided:
            parts = self._run_model([half for pair in divided.values() for half in pair], beams, batch_size)
            for text, pair in divided.items():
                first, *rest = (parts[half] for half in pair)
                outputs[text] = ("" if UNSPACED_SIGN.match(first[-1]) else " ").join([first, *rest])
        return outputs

    def _search(
        self, sources: dict[str, list[int]], beams: int, batch_size: int, insist: bool
    ) -> dict[str, Candidate]:
        """Batched by length, so that little of the work is padding. To `insist` is to allow no silence."""
        silent = [self.config.pad_token_id, self.config.bos_token_id] * insist
        by_length = sorted(sources, key=lambda text: (self._banned(sources[text]), len(sources[text])))
        batches: list[list[str]] = []
        for _, group in groupby(by_length, key=lambda text: self._banned(sources[text])):
            while batch := list(islice(group, batch_size)):
                batches.append(batch)

        def search(batch: list[str]) -> list[list[Candidate]]:
            banned = self._banned(sources[batch[0]]) + silent
            return self.backend.search([sources[text] for text in batch], beams, 1, banned, 2 * insist)

        batches.reverse()  # The longest first, so that workers end together.
        found = chain.from_iterable(self.backend.each(search, batches))
        return {text: best for text, (best,) in zip(chain(*batches), found, strict=True)}

    def _banned(self, source: list[int]) -> list[int]:
        """A model that was taught stand-ins may write one for a word that it does not know."""
        return [] if self._stand_in_ids[:1] and self._stand_in_ids[0] in source else self._stand_in_ids

    def _encode(self, texts: list[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self.backend.pieces.encode_batch_fast(texts)]

    def _count_pieces(self, words: list[str]) -> list[int]:
        return [len(self.backend.pieces.encode(word, add_special_tokens=False)) for word in words]
