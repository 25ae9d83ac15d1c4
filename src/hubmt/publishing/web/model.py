"""What the page's worker loads: the network, its tokenizer and settings, and hubmt's text handling."""

import io
import json
import zipfile
from dataclasses import asdict, replace
from importlib.resources import files
from pathlib import Path
from typing import Any

from hubmt.conversion.graphs import network_files
from hubmt.engines.onnx.search import MARGIN, SHARED_TOKENS
from hubmt.engines.pytorch import TorchBackend
from hubmt.families.own import OWN
from hubmt.loading.configs import read_generation
from hubmt.loading.pytorch import open_backend, read_family
from hubmt.loading.records import FOLLOWED, IGNORED
from hubmt.messages import HubmtError
from hubmt.modeling.formats import CHECKS_FILE
from hubmt.modeling.modeling_transformer import HubmtTransformer
from hubmt.text.orthography import orthography_of
from hubmt.tokenization.tokenization_lowercase import HubmtLowercaseTokenizer

MOST_PARAMETERS = 100_000_000  # Each is a byte to download, and about four in a phone's memory.
PYTHON = (
    *("text/*.py", "translation/*.py", "engines/backend.py", "engines/config.py"),
    *("tokenization/tidying.py", "demo/terms.py", "demo.web/*.py"),
)


def open_for_web(source: Path) -> TorchBackend:
    """Refuse a model that the page cannot run as hubmt does."""
    if read_family(source) is not OWN:
        raise HubmtError(
            f"{source} is a pretrained model, and the page runs only hubmt's own Transformer. "
            "Teach it to one, with `hubmt train --teacher`."
        )
    backend = open_backend(source)
    if not isinstance(backend.model, HubmtTransformer):
        raise HubmtError(f"{source} is an RNN, and the page runs only the Transformer. Train one of those.")
    if backend.parameters > MOST_PARAMETERS:
        raise HubmtError(
            f"{source} has {backend.parameters:,} parameters, and a phone has room for {MOST_PARAMETERS:,}. "
            "Teach it to a smaller model, with `hubmt train --teacher`."
        )
    changed = backend.model.generation_config.to_diff_dict().keys() & read_generation(source).keys()
    if unknown := sorted(changed - {*FOLLOWED, *IGNORED}):
        raise HubmtError(
            f"the page's search does not follow {', '.join(unknown)}. "
            f"Take that out of {source / 'generation_config.json'}."
        )
    return backend


def model_files(backend: TorchBackend) -> dict[str, bytes]:
    checks = {CHECKS_FILE: backend.checks} if backend.checks else {}
    return (
        network_files(backend.model)
        | checks
        | {
            "tokenizer.json": backend.tokenizer.backend_tokenizer.to_str().encode(),
            "settings.json": json.dumps(settings(backend)).encode(),
            "hubmt.zip": python_code(),
        }
    )


def settings(backend: TorchBackend) -> dict[str, Any]:
    """What would be guessed from the vocabulary at each start is written out."""
    config, vocabulary, network = backend.config, backend.vocabulary, backend.model.config
    config = replace(
        config,
        name_or_path="",
        languages=config.known_languages(vocabulary),
        orthography=orthography_of(config.orthography, vocabulary),
    )
    return asdict(config) | {
        "heads": network.heads,
        "vocab_size": network.vocab_size,
        "parameters": backend.parameters,
        "tidy": isinstance(backend.tokenizer, HubmtLowercaseTokenizer),
        "max_length": backend.max_length,
        "length_penalty": backend.length_penalty,
        "margin": MARGIN,
        "shared_tokens": SHARED_TOKENS,
        "repetition_penalty": backend.model.generation_config.repetition_penalty,
        "confidence_weights": backend.confidence_weights,
    }


def python_code() -> bytes:
    """Each package's `__init__.py` is empty, and the same code always gives the same bytes."""
    code = {"hubmt/__init__.py": b""}
    for package, _, pattern in (one.partition("/") for one in PYTHON):
        folder = f"hubmt/{package.replace('.', '/')}"
        paths = sorted(Path(str(files(f"hubmt.{package}"))).glob(pattern))
        code |= {f"{folder}/{path.name}": path.read_bytes() for path in paths} | {
            f"{folder}/__init__.py": b""
        }
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in code.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()
