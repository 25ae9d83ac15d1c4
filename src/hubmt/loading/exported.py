"""The translator's CTranslate2 backend, for a folder from `hubmt export`. This loads no torch."""

import json
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from hubmt.engines.backend import Hypothesis
from hubmt.engines.config import ModelConfig
from hubmt.engines.workers import in_threads, share_threads
from hubmt.loading.configs import damaged, read_checks, read_generation, require_files
from hubmt.loading.folders import EXPORTED_FILES
from hubmt.loading.records import ExportConfig, PretrainedExportConfig
from hubmt.messages import HubmtError, clipped, say
from hubmt.text.languages import Direction
from hubmt.text.vocabulary import FastVocabulary
from hubmt.tokenization.tidying import tidy

CPU_BATCH = 24  # Sentences. More fall out of the cache.
GENERATION_RULES = ("repetition_penalty", "no_repeat_ngram_size")  # The engine has the same names for them.


def import_ctranslate2() -> Any:
    # The engine's AVX-512 kernels are opt-in. They gain a tenth on CPUs recent enough to have VNNI.
    if (cpu := Path("/proc/cpuinfo")).exists() and "avx512_vnni" in cpu.read_text():
        os.environ.setdefault("CT2_FORCE_CPU_ISA", "AVX512")
    import ctranslate2

    return ctranslate2


def open_vocabulary(folder: Path, config: ExportConfig) -> tuple[Any, Callable[[str], str]]:
    """Return the vocabulary, and the tidying that its tokenizer may ask for."""
    if not isinstance(config, PretrainedExportConfig):
        return FastVocabulary(Tokenizer.from_file(str(folder / "tokenizer.json"))), tidy
    from hubmt.engines.pretrained_vocabulary import cleaned_up, read_vocabulary

    tokens = json.loads((folder / "shared_vocabulary.json").read_bytes())
    return read_vocabulary(folder, tokens, config.special_tokens), cleaned_up


class ExportedBackend:
    """Several threads may call it at once: the engine queues their batches."""

    engine, gives_logits = "ctranslate2", False

    def __init__(self, folder: Path, config: ExportConfig, device: Any, threads: int | None) -> None:
        engine = import_ctranslate2()
        tokenizer_files = () if isinstance(config, PretrainedExportConfig) else ("tokenizer.json",)
        require_files(folder, EXPORTED_FILES + tokenizer_files)
        generation = read_generation(folder)
        self.max_length, self.length_penalty = generation["max_length"], generation.get("length_penalty")
        self.penalty = 1 if self.length_penalty is None else self.length_penalty
        self.confidence_weights = generation.get("confidence_weights") or {}
        self.checks = read_checks(folder)
        self.rules = {key: generation[key] for key in GENERATION_RULES if generation.get(key)}
        self.never = generation.get("bad_words_ids") or []
        self.config: ModelConfig = config
        self.parameters, self.tidies = config.export.parameters, config.export.tidy
        self.knows_start = bool(config.decoder_start_token)  # It does, unless that token is a language's.
        gpus = [f"cuda:{index}" for index in range(engine.get_cuda_device_count())]
        kind, _, index = (chosen := str(device or ("cuda" if gpus else "cpu"))).partition(":")
        if chosen != "cpu" and f"{kind}:{index or 0}" not in gpus:
            raise HubmtError(f"the device {chosen!r} cannot be used here. Try 'cpu'.")

        def open_on(kind: str, index: int = 0) -> Any:
            self.workers, each = share_threads(threads if kind == "cpu" else 1, config.width)
            sharing = {"inter_threads": self.workers, "intra_threads": each}
            # It sets OpenMP's thread count for the thread that opens it, which a caller's torch would obey.
            with ThreadPoolExecutor(1) as thread:
                opening = thread.submit(engine.Translator, str(folder), kind, device_index=index, **sharing)
            return opening.result()

        failure = ""
        try:
            self.vocabulary, self.tidy = open_vocabulary(folder, config)
            self.tokenizer = self.vocabulary.sides["target"]
            if kind == "cuda":
                # The wheel needs cuBLAS 12, which torch no longer brings, and looks for it only at first use.
                try:
                    self.model = open_on(kind, int(index or 0))
                    self.model.translate_batch([[config.eos_token]], max_decoding_length=1)
                except (RuntimeError, ValueError) as error:
                    failure = f"CTranslate2 cannot use the GPU: {clipped(str(error), 100)}"
            if kind == "cpu" or failure:
                self.model = open_on("cpu")
        except Exception as error:  # `tokenizers` raises plain Exception.
            raise damaged(folder, error) from error
        if failure and device:
            raise HubmtError(f"{failure}. It needs cuBLAS 12: install that, or use the device 'cpu'.")
        if failure:
            say(f"{failure}. It needs cuBLAS 12. Translating on the CPU.")
        self.tokens = self.vocabulary.tokens
        self.ids = {token: index for index, token in enumerate(self.tokens)}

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
        forced = [self.tokens[token] for token in (start[1:] if self.knows_start else start)]
        results = self.model.translate_batch(
            [[self.tokens[token] for token in source] for source in sources],
            [forced] * len(sources) if forced else None,
            max_batch_size=CPU_BATCH if self.model.device == "cpu" else 0,
            beam_size=beams,
            num_hypotheses=keep,
            length_penalty=self.penalty,
            max_input_length=0,
            max_decoding_length=self.max_length - 1,
            min_decoding_length=shortest and shortest + len(start) - 1,
            suppress_sequences=[[self.tokens[at] for at in ids] for ids in (*zip(banned), *self.never)],
            return_scores=True,
            return_end_token=True,
            **self.rules,
        )
        hypothesis = partial(self._hypothesis, len(start) - 1)
        return [list(map(hypothesis, result.hypotheses, result.scores)) for result in results]

    def each(self, search: Callable[[Any], Any], batches: list[Any]) -> Iterable[Any]:
        return in_threads(self.workers, search, batches)

    def _hypothesis(self, forced: int, tokens: list[str], score: float) -> Hypothesis:
        ids = [self.ids.get(token, self.config.pad_token_id) for token in tokens]  # It may have spare rows.
        text = self.vocabulary.decode([ids[forced:]])[0]
        finished = ids[-1:] == [self.config.eos_token_id]
        mean = score * len(ids) ** (self.penalty - 1)
        return Hypothesis(self.tidy(text) if self.tidies else text, mean, finished)

    def align(self, sentence: str, translation: str, direction: Direction) -> None:
        """The engine keeps no attention weights for a given translation."""
