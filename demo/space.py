"""The demo of a model on the Hub, run by the code that was published with it."""

import json
from pathlib import Path
from typing import Any

import gradio as gr
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import RepositoryNotFoundError
from transformers import pipeline

from hubmt.languages import matching_code, usual_code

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
    opened = open_translator(model, revision)
    # The model's own code has no library of languages, and a Space does.
    with_codes = {"match": staticmethod(matching_code), "shorten": staticmethod(usual_code)}
    [translator] = with_one_queue([type("Translator", (type(opened),), with_codes)(opened.backend)])
    return build_app(translator, documents, json.loads(about, object_hook=Record))
