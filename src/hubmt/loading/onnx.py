"""The translator's ONNX Runtime backend, for one of hubmt's Transformers on a CPU. This loads no torch."""

import math
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from hubmt.engines.backend import Hypothesis
from hubmt.engines.onnx.decoder import GraphDecoder
from hubmt.engines.onnx.search import Ended, Search
from hubmt.engines.workers import in_threads, share_threads
from hubmt.loading.configs import read_checks, read_generation
from hubmt.loading.records import Config, TokenizerConfig, read_json
from hubmt.text.vocabulary import FastVocabulary
from hubmt.tokenization.tidying import tidy

BATCH_TOKENS = 4096  # Of the sources, with their padding. More would take memory, and gain no speed.
GRAPHS = ("encoder", "decoder")
ONLY_ERRORS = 3


def open_session(graph: Path, threads: int) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Or, from its import on, it reports its use to Microsoft.
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # Some builds for Windows heed only this.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, ONLY_ERRORS
    options.enable_mem_pattern = False  # It would keep a plan for every shape of batch.
    # On an x86 CPU without VNNI, the usual products of 8-bit numbers overflow.
    options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


class OnnxBackend:
    """Several threads may call it at once."""

    engine = "onnx"

    def __init__(self, folder: Path, graphs: Path, config: Config, threads: int | None) -> None:
        generation = read_generation(folder)
        self.max_length, self.length_penalty = generation["max_length"], generation.get("length_penalty")
        self.repetition_penalty = generation.get("repetition_penalty")
        self.confidence_weights = generation.get("confidence_weights") or {}
        self.config, self.checks = config, read_checks(folder)
        self.parameters = int((graphs / "parameters").read_text())
        self.vocabulary = FastVocabulary(Tokenizer.from_file(str(graphs / "tokenizer.json")))
        kind = read_json(folder / "tokenizer_config.json", lambda _: TokenizerConfig)["tokenizer_class"]
        self.tidies = kind == "HubmtLowercaseTokenizer"
        self.workers, each = share_threads(threads, config.width)
        self.encoder, self.decoder = (open_session(graphs / f"{name}.onnx", each) for name in GRAPHS)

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
        search = Search(
            start=start[0],
            end=self.config.eos_token_id,
            beams=beams,
            narrows=may_narrow,
            banned=banned,
            shortest=shortest,
            longest=self.max_length - 1,
            length_penalty=1 if self.length_penalty is None or beams == 1 else self.length_penalty,
            repetition_penalty=self.repetition_penalty,
        )
        parts = math.ceil(len(sources) * max(map(len, sources)) / BATCH_TOKENS)
        size, found = math.ceil(len(sources) / parts), []
        for first in range(0, len(sources), size):
            found += search(GraphDecoder(self.encoder, self.decoder, sources[first : first + size]))
        return [[self._hypothesis(one, search.length_penalty) for one in own[:keep]] for own in found]

    def each(self, search: Callable[[Any], Any], batches: list[Any]) -> Iterable[Any]:
        return in_threads(self.workers, search, batches)

    def _hypothesis(self, ended: Ended, penalty: float) -> Hypothesis:
        [text] = self.vocabulary.decode([ended.ids])
        mean = ended.rank * len(ended.ids) ** (penalty - 1)
        return Hypothesis(
            tidy(text) if self.tidies else text, mean, ended.ids[-1] == self.config.eos_token_id
        )
