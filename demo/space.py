"""The demo of a model on the Hub, run by the code that was published with it."""

import json
from pathlib import Path
from typing import Any

import gradio as gr
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import RepositoryNotFoundError
from transformers import pipeline

from .app import build_app


class Record(dict[str, Any]):
    """A JSON object whose keys are also attributes stands in for hubmt's dataclasses."""

    __getattr__ = dict.__getitem__


def open_with_own_code(model: str, revision: str) -> Any:
    task: Any = "translation"  # The model brings this task itself.
    return pipeline(task, model=model, revision=revision, trust_remote_code=True).translator


def open_app(
    model: str, revision: str, documents: Any, with_one_queue: Any, open_translator: Any = open_with_own_code
) -> gr.Blocks:
    try:
        about = Path(hf_hub_download(model, "about.json", revision=revision)).read_bytes()
    except RepositoryNotFoundError as error:
        raise SystemExit(
            f"error: {model} cannot be read. If it is private, add a secret named HF_TOKEN to this Space, "
            "with a token that may read it."
        ) from error
    [translator] = with_one_queue([open_translator(model, revision)])
    return build_app(translator, documents, json.loads(about, object_hook=Record))
