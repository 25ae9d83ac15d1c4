"""The translator's CTranslate2 backend, for a folder from `hubmt export`. This loads no torch."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from tokenizers import Tokenizer

from hubmt.loading.folders import EXPORTED_FILES, damaged, read_generation, require_files
from hubmt.loading.records import ExportConfig
from hubmt.messages import HubmtError, clipped, say
from hubmt.modeling.backend import NARROW, Hypothesis
from hubmt.tokenization.tidying import tidy

CPU_BATCH = 24  # Sentences. More fall out of the cache.


def import_ctranslate2() -> Any:
    # The engine's AVX-512 kernels are opt-in. They gain a tenth on CPUs recent enough to have VNNI.
    if (cpu := Path("/proc/cpuinfo")).exists() and "avx512_vnni" in cpu.read_text():
        os.environ.setdefault("CT2_FORCE_CPU_ISA", "AVX512")
    try:
        import ctranslate2
    except ImportError as error:
        raise HubmtError("CTranslate2 is not installed. Run `pip install ctranslate2`.") from error
    return ctranslate2


class ExportedBackend:
    """Several threads may call it at once: the engine queues their batches."""

    gives_logits = False

    def __init__(self, folder: Path, config: ExportConfig, device: Any, threads: int | None) -> None:
        engine = import_ctranslate2()
        require_files(folder, (*EXPORTED_FILES, "tokenizer.json"))
        generation = read_generation(folder)
        self.max_length, self.length_penalty = generation["max_length"], generation.get("length_penalty", 1)
        self.config = SimpleNamespace(**asdict(config), name_or_path=str(folder))
        self.parameters = config.export.parameters
        gpus = [f"cuda:{index}" for index in range(engine.get_cuda_device_count())]
        kind, _, index = (chosen := str(device or ("cuda" if gpus else "cpu"))).partition(":")
        if chosen != "cpu" and f"{kind}:{index or 0}" not in gpus:
            raise HubmtError(f"the device {chosen!r} cannot be used here. Try 'cpu'.")
        threads = threads or int(os.environ.get("OMP_NUM_THREADS") or min(4, os.cpu_count() or 1))

        def open_on(kind: str, index: int = 0) -> Any:
            self.workers = threads if kind == "cpu" and self.config.width <= NARROW else 1
            sharing = {"inter_threads": self.workers, "intra_threads": threads // self.workers}
            # It sets OpenMP's thread count for the thread that opens it, which a caller's torch would obey.
            with ThreadPoolExecutor(1) as aside:
                opening = aside.submit(engine.Translator, str(folder), kind, device_index=index, **sharing)
            return opening.result()

        failure = ""
        try:
            self.tokenizer = self.pieces = Tokenizer.from_file(str(folder / "tokenizer.json"))
            if kind == "cuda":
                # The wheel needs cuBLAS 12, which torch no longer brings, and looks for it only at first use.
                try:
                    self.model = open_on(kind, int(index or 0))
                    self.model.translate_batch([[self.pieces.id_to_token(0)]], max_decoding_length=1)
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
        self.ids = self.pieces.get_vocab()
        self.tokens = sorted(self.ids, key=self.ids.__getitem__)

    def search(
        self, sources: list[list[int]], beams: int, keep: int, banned: list[int], shortest: int
    ) -> list[list[Hypothesis]]:
        results = self.model.translate_batch(
            [[self.tokens[token] for token in source] for source in sources],
            max_batch_size=CPU_BATCH if self.model.device == "cpu" else 0,
            beam_size=beams,
            num_hypotheses=keep,
            length_penalty=self.length_penalty,
            max_input_length=0,
            max_decoding_length=self.max_length - 1,
            min_decoding_length=shortest,
            suppress_sequences=[[self.tokens[token]] for token in banned],
            return_scores=True,
            return_end_token=True,
        )
        return [list(map(self._hypothesis, result.hypotheses, result.scores)) for result in results]

    def each(self, search: Callable[[Any], Any], batches: list[Any]) -> Iterable[Any]:
        with ThreadPoolExecutor(self.workers) as pool:
            return list(pool.map(search, batches))

    def _hypothesis(self, tokens: list[str], score: float) -> Hypothesis:
        text = self.pieces.decode(ids := [self.ids[token] for token in tokens])
        finished = ids[-1:] == [self.config.eos_token_id]
        mean = score * len(ids) ** (self.length_penalty - 1)
        return Hypothesis(tidy(text) if self.config.export["tidy"] else text, mean, finished)

    def align(self, sentence: str, translation: str) -> None:
        """The engine keeps no attention weights for a given translation."""
