"""Choose a model's engine. For any but PyTorch, the model is converted on first use and kept in the cache."""

import shutil
import sys
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from xxhash import xxh3_128_digest

from hubmt import conversion, modeling
from hubmt.caching import cached, file_digest, keep_latest
from hubmt.engines.backend import Backend
from hubmt.loading.configs import hub_id_of, is_pretrained, read_config, read_config_json
from hubmt.loading.folders import weight_files
from hubmt.loading.original import Original
from hubmt.loading.records import FOLLOWED, IGNORED, RNNConfig, read_json
from hubmt.messages import HubmtError, say
from hubmt.modeling.formats import CHECKS_FILE, MODEL_FILES, PRETRAINED_FILE, PRETRAINED_TOKENIZER_FILES

KEPT_CONVERSIONS = 12
# Beside what every engine follows, CTranslate2 follows these, or they change only when its search ends.
FOLLOWED_BY_CTRANSLATE2 = (
    *("no_repeat_ngram_size", "bad_words_ids", "forced_bos_token_id", "forced_eos_token_id"),
    *("early_stopping", "renormalize_logits", "max_new_tokens"),
)


def is_cpu(device: Any) -> bool:
    return str(device or "cpu") in ("cpu", "cpu:0")


def wants_gpu(device: Any) -> bool:
    """Only torch can tell, and it is slow to import, so it is asked only where NVIDIA's driver is."""
    if device or not (shutil.which("nvidia-smi") or sys.modules.get("torch")):
        return not is_cpu(device)
    import torch

    return torch.cuda.is_available()


def obstacle(engine: str, folder: Path, device: Any) -> str | None:
    """Say why the engine cannot give what PyTorch would, if it cannot."""
    pretrained = is_pretrained(read_config_json(folder))
    if not pretrained and isinstance(read_config(folder), RNNConfig):
        return "it is an RNN"
    if engine == "onnx" and (pretrained or not is_cpu(device)):
        return "that engine runs only hubmt's own Transformer, on a CPU"
    path = folder / "generation_config.json"  # A published model's may be missing or incomplete.
    settings = read_json(path, lambda _: dict) if path.exists() else {}
    known = {
        *FOLLOWED,
        *IGNORED,
        *(FOLLOWED_BY_CTRANSLATE2 if engine == "ctranslate2" else ()),
    }
    unknown = sorted(key for key, value in settings.items() if value is not None and key not in known)
    return f"that engine does not follow {unknown[0]} of its generation_config.json" if unknown else None


def open_engine(engine: str, original: Original) -> Backend:
    folder, device = original.folder, original.device
    if engine == "torch":
        return original()
    if engine != "auto":
        if reason := obstacle(engine, folder, device):
            raise HubmtError(
                f"--engine {engine} cannot run {hub_id_of(folder) or folder}: {reason}. Use torch."
            )
        return ConvertedBackend(engine, original, device)
    fastest = "ctranslate2" if is_pretrained(read_config_json(folder)) else "onnx"
    if wants_gpu(device) or obstacle(fastest, folder, device):
        return original()
    try:
        return ConvertedBackend(fastest, original, "cpu")
    except OSError as error:
        say(f"note: the cache has no room for a faster form of the model ({error}), so PyTorch runs it.")
        return original()


def convert(engine: str, folder: Path) -> Path:
    """An entry is known by the content of the model's files, and by the code that converts them."""
    names = *MODEL_FILES, *PRETRAINED_TOKENIZER_FILES, PRETRAINED_FILE, CHECKS_FILE
    files = {*(folder / name for name in names), *weight_files(folder)}
    files |= {file for code in (conversion, modeling) for file in Path(code.__path__[0]).glob("*.py")}
    content = sorted((file.name, file_digest(file)) for file in files if file.is_file())
    entry = cached("converted", (engine, content), partial(write_converted, engine, folder))
    keep_latest(entry, KEPT_CONVERSIONS)
    return entry


def write_converted(engine: str, source: Path, folder: Path) -> None:
    if sys.stderr.isatty():
        say("Converting the model, so that it translates faster. This is done once.")
    from hubmt.loading.pytorch import open_backend, read_family  # Once it is converted, no torch is needed.

    backend = open_backend(source, family := read_family(source))
    if engine == "onnx":
        from hubmt.conversion.graphs import network_files

        for name, content in network_files(backend.model).items():
            (folder / name).write_bytes(content)
        backend.tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))
        (folder / "parameters").write_text(str(backend.parameters))
    else:
        from hubmt.conversion.ctranslate2 import write_ctranslate2
        from hubmt.conversion.rounding import MOST_ERROR, converted_scores, exact_scores

        exact = exact_scores(backend)
        write_ctranslate2(backend, family, "int8", folder)
        if not (converted_scores(backend, folder) - exact).abs().mean() < MOST_ERROR:
            write_ctranslate2(open_backend(source, family), family, "float32", folder)


def open_converted(engine: str, source: Path, device: Any, threads: int | None) -> Any:
    folder = convert(engine, source)
    if engine == "onnx":
        from hubmt.loading.onnx import OnnxBackend

        return OnnxBackend(source, folder, read_config(source), threads)
    from hubmt.loading.exported import ExportedBackend

    config: Any = read_config(folder)
    config.name_or_path = str(source)
    return ExportedBackend(folder, config, device, threads)


class ConvertedBackend:
    """It searches with a converted model. Whatever else is asked of it loads the PyTorch one.

    A program may change that `model`, as by training it. From then on PyTorch searches too.
    """

    gives_logits = True

    def __init__(self, engine: str, original: Original, device: Any) -> None:
        self.original, self.device = original, device
        self.searching = open_converted(engine, original.folder, device, original.threads)
        self.state: object = None  # Of the model, when it was first handed out.

    def __reduce__(self) -> tuple[Any, ...]:
        """No engine but PyTorch can be pickled, so a copy opens its own."""
        if self.engine == "torch":
            return open_engine, ("torch", self.original)
        return ConvertedBackend, (self.engine, self.original, self.device)

    def __getattr__(self, name: str) -> Any:
        # Every search starts with `each`. To read all the weights more often would slow it.
        if name in ("each", "engine") and self.state is not None and self.state != state_of(self.model):
            self.searching, self.state = self.original(), None
        return getattr(self.searching, name)

    @cached_property
    def model(self) -> Any:
        self.state = state_of(model := self.original().model)
        return model

    @property
    def tokenizer(self) -> Any:
        return self.original().tokenizer

    def align(self, *texts: Any) -> Any:
        return self.original().align(*texts)


def state_of(model: Any) -> object:
    """Only its values show a change that is made through a weight's `data`, as peft's merging is."""
    weights = [
        (weight.device, weight.dtype, xxh3_128_digest(weight.detach().cpu().float().flatten().numpy()))
        for weight in model.parameters()
    ]
    return weights, repr(vars(model.generation_config))
