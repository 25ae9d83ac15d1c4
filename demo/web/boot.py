"""Start the translator in a browser's Python, which cannot load a library that is compiled code."""

import gc
import json
import sys
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from hubmt.demo.web import patterns
from hubmt.demo.web.patterns import host


def connect(functions: Any) -> None:
    vars(host).update(functions.to_py(depth=1))


def disconnect() -> None:
    """Let go of all that is the browser's, so that Python's memory can be stored."""
    vars(host).clear()
    patterns.compiled.cache_clear()
    gc.collect()


def start() -> Callable[[str], str]:
    """Give the function that answers the page. It has translated once, so all that it needs is set up."""
    libraries: dict[str, Any] = {
        "regex": patterns,
        "sentencex": SimpleNamespace(
            get_sentence_boundaries=lambda *given: json.loads(host.sentences(*given))
        ),
        "tokenizers": SimpleNamespace(Tokenizer=object),  # It is only named as a type.
    }
    sys.modules.update(libraries)
    from hubmt.demo.web.engine import Engine

    engine = Engine(host, Path())
    # Any further pairs are set up when they are chosen, since each takes time and memory.
    for pair in engine.translator.languages.trained[:2] or [engine.translator.pair]:
        engine.translator.between(*pair).translate("A b.", beams=1)
    return engine.answer
