"""The translator's PyTorch backend."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
from tokenizers import Tokenizer

from .alignment import Alignment, align
from .translator import NARROW, Candidate

MOST_WORKERS = 4  # Python runs one at a time, and about a quarter of a search is Python.


class TorchBackend:
    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model, self.tokenizer, self.config = model, tokenizer, model.config
        self.max_length: int = model.generation_config.max_length
        # A copy of our own: each call of the tokenizer resets its padding, which threads would fight over.
        self.pieces = Tokenizer.from_str(getattr(tokenizer, "source", tokenizer).backend_tokenizer.to_str())

    @torch.inference_mode()
    def search(
        self, sources: list[list[int]], beams: int, keep: int, banned: list[int], shortest: int
    ) -> list[list[Candidate]]:
        pad, end, longest = self.config.pad_token_id, self.config.eos_token_id, max(map(len, sources))
        ids = torch.tensor([row + [pad] * (longest - len(row)) for row in sources], device=self.model.device)
        saved = self.model.generation_config.length_penalty
        penalty = 1.0 if saved is None or beams == 1 else saved  # Without beams, one draws a warning.
        found = self.model.generate(
            input_ids=ids,
            attention_mask=ids != pad,
            custom_generate=self.model.fast_search,
            do_sample=False,
            num_beams=beams,
            num_return_sequences=keep,
            return_dict_in_generate=True,
            suppress_tokens=banned,
            length_penalty=penalty,
            **({"min_new_tokens": shortest} if shortest else {}),
        )
        rows = found.sequences.tolist()
        texts = self.tokenizer.batch_decode(rows, skip_special_tokens=True)
        candidates = []
        for text, score, row in zip(texts, found.sequences_scores.tolist(), rows, strict=True):
            whole = end in row
            length = row.index(end) if whole else len(row) - 1  # The start token has no score.
            candidates.append(Candidate(text, score * length ** (penalty - 1), whole))
        return [candidates[start : start + keep] for start in range(0, len(candidates), keep)]

    def each(self, search: Callable[[Any], Any], batches: list[Any]) -> Iterable[Any]:
        workers = min(threads := torch.get_num_threads(), len(batches), MOST_WORKERS)
        if self.model.device.type != "cpu" or self.config.width > NARROW or workers < 2:
            return map(search, batches)

        def take_a_share() -> None:
            torch.get_num_threads()  # A thread's first call adopts the process's count, so it comes first.
            torch.set_num_threads(threads // workers)

        try:
            with ThreadPoolExecutor(workers, initializer=take_a_share) as pool:
                return list(pool.map(search, batches))
        finally:
            torch.set_num_threads(threads)  # Or threads that start later would adopt a worker's.

    def align(self, sentence: str, translation: str) -> Alignment | None:
        return align(self.model, self.tokenizer, sentence, translation)
