"""The translator's PyTorch backend."""

import ctypes
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import regex
import torch
from tokenizers import Tokenizer
from torch.nn.functional import one_hot

from hubmt.engines.backend import NARROW, Alignment, Hypothesis
from hubmt.engines.config import ModelConfig
from hubmt.text.languages import Direction
from hubmt.text.markup import WORDY
from hubmt.text.vocabulary import FastVocabulary, Vocabulary

SAME_WORD = regex.compile(rf"(?<={WORDY}){WORDY}|\p{{M}}")
MOST_WORKERS = 4  # Python runs one at a time, and about a quarter of a search is Python.


class TorchBackend:
    engine, gives_logits = "torch", True

    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        config: ModelConfig | None = None,
        vocabulary: Vocabulary | None = None,
    ) -> None:
        """One of hubmt's own models has the `config` itself, and its tokenizer gives the `vocabulary`."""
        self.model, self.tokenizer = model, tokenizer
        self.config = config or ModelConfig.from_json(vars(model.config), model.name_or_path)
        self.max_length: int = model.generation_config.max_length
        self.length_penalty: float | None = model.generation_config.length_penalty
        self.confidence_weights = getattr(model.generation_config, "confidence_weights", None) or {}
        self.checks: bytes | None = getattr(model, "checks", None)
        self.parameters: int = model.num_parameters()
        self.vocabulary: Vocabulary = vocabulary or own_vocabulary(tokenizer)

    @property
    def fast_search(self) -> Any:
        return self.model.fast_search

    @property
    def searched(self) -> Any:
        """What the search is given as its model."""
        return self.model

    def search(self, sources: list[list[int]], *settings: Any) -> list[list[Hypothesis]]:
        return self.generate(self.fast_search, sources, *settings)

    @torch.inference_mode()
    def generate(
        self,
        search: Any,
        sources: list[list[int]],
        start: list[int],
        beams: int,
        keep: int,
        banned: list[int],
        shortest: int,
        may_narrow: bool = False,
    ) -> list[list[Hypothesis]]:
        pad, end, longest = self.config.pad_token_id, self.config.eos_token_id, max(map(len, sources))
        ids = torch.tensor([row + [pad] * (longest - len(row)) for row in sources], device=self.model.device)
        saved = self.model.generation_config
        # Without beams, a penalty draws a warning.
        penalty = 1.0 if saved.length_penalty is None or beams == 1 else saved.length_penalty
        found = self.model.generate(
            input_ids=ids,
            attention_mask=ids != pad,
            custom_generate=search,
            do_sample=False,
            num_beams=beams,
            num_return_sequences=keep,
            return_dict_in_generate=True,
            suppress_tokens=banned,
            length_penalty=penalty,
            decoder_start_token_id=start[0],
            forced_bos_token_id=start[1] if start[1:] else None,
            **({"min_new_tokens": shortest + len(start) - 1} if shortest else {}),
        )
        rows, hypotheses = found.sequences[:, 1:].tolist(), []  # The start token has no score.
        texts = self.decode([row[len(start) - 1 :] for row in rows])
        for text, score, row in zip(texts, found.sequences_scores.tolist(), rows, strict=True):
            length = row.index(end) + 1 if end in row else len(row)
            made_to_end = saved.forced_eos_token_id is not None and length == saved.max_length - 1
            hypotheses.append(
                Hypothesis(text, score * length ** (penalty - 1), end in row and not made_to_end)
            )
        return [hypotheses[first : first + keep] for first in range(0, len(hypotheses), keep)]

    def decode(self, rows: list[list[int]]) -> list[str]:
        return self.tokenizer.batch_decode(rows, skip_special_tokens=True)

    def each(self, search: Callable[[Any], Any], batches: list[Any]) -> Iterable[Any]:
        workers = min(threads := torch.get_num_threads(), len(batches), MOST_WORKERS)
        if self.model.device.type == "cpu" and self.config.width <= NARROW and workers > 1:
            share = threads // workers
            with ThreadPoolExecutor(workers, initializer=limit_own_threads, initargs=(share,)) as pool:
                if pool.submit(torch.get_num_threads).result() == share:  # Or they would crowd the cores.
                    return list(pool.map(search, batches))
        return map(search, batches)

    @torch.inference_mode()
    def align(self, sentence: str, translation: str, direction: Direction) -> Alignment | None:
        """The last decoder layer's attention to the source, averaged over its heads, if the model has any."""
        [source] = direction.encode(self.vocabulary, [sentence], "source")
        [target] = direction.encode(self.vocabulary, [translation], "target")
        ids = torch.tensor([source], device=self.model.device)
        fed = torch.tensor([direction.start[:1] + target[:-1]], device=self.model.device)
        if (
            layers := self.model(ids, decoder_input_ids=fed, output_attentions=True).cross_attentions
        ) is None:
            return None
        source_words, source_places = self.words(sentence, "source", source, len(direction.before))
        target_words, target_places = self.words(translation, "target", target, 0)
        columns, rows = (
            one_hot(torch.tensor(source_places)).float(),
            one_hot(torch.tensor(target_places)).float(),
        )
        weights = rows.T @ layers[-1][0].mean(0).float().cpu() @ columns
        return Alignment(source_words, target_words, (weights / weights.sum(1, keepdim=True)).tolist())

    def words(self, text: str, side: str, ids: list[int], tags: int) -> tuple[list[str], list[int]]:
        """Join the pieces of each word, or its script would be misshapen. Give each piece's word as well.

        The `ids` open with that many `tags`.
        """
        vocabulary: Any = self.vocabulary
        spans = dict(enumerate(vocabulary.sides[side].encode(text, add_special_tokens=False).offsets, tags))
        words: list[str] = []
        places, reached = [], 0
        for at, token in enumerate(ids):
            start, end = spans.get(at, (0, 0))
            if at not in spans:
                words.append(vocabulary.tokens[token])
            elif start < reached or (reached and (words[-1].isspace() or SAME_WORD.match(text, start))):
                words[-1] += text[reached:end]
            else:
                words.append(text[start:end])
            reached = max(reached, end)
            places.append(len(words) - 1)
        return [word.strip() for word in words], places


def own_vocabulary(tokenizer: Any) -> FastVocabulary:
    """It holds copies: each call of the tokenizer resets its padding, which threads would fight over."""
    sides = [tokenizer, *([tokenizer.source] if hasattr(tokenizer, "source") else [])]
    return FastVocabulary(*(Tokenizer.from_str(side.backend_tokenizer.to_str()) for side in sides))


def limit_own_threads(count: int) -> None:
    """Set torch's thread count for the calling thread alone, where its libraries can be reached.

    `torch.set_num_threads` makes these two calls, but also stores the count for threads that start later.
    """
    torch.get_num_threads()  # A thread's first call adopts the process's count, so it comes first.
    libraries = ctypes.CDLL(torch._C.__file__)  # Except on Windows, a look-up covers what this links to.
    for name in ("omp_set_num_threads", "MKL_Set_Num_Threads_Local"):
        if hasattr(libraries, name):
            getattr(libraries, name)(count)
