"""The demo of a model on the Hub. A Space runs this, from its own copy of the code that it needs."""

import json
from pathlib import Path
from typing import Any

import gradio as gr
import torch
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import RepositoryNotFoundError
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from hubmt import documents
from hubmt.engines.backend import Backend
from hubmt.engines.pytorch import TorchBackend
from hubmt.languages import matching_code, usual_code
from hubmt.modeling.formats import PRETRAINED_FILE
from hubmt.translation.batching import with_one_queue
from hubmt.translation.translator import Translator

from .app import build_app


class Record(dict[str, Any]):
    """A JSON object whose keys are also attributes stands in for hubmt's dataclasses."""

    __getattr__ = dict.__getitem__


class SpaceTranslator(Translator):
    match = staticmethod(matching_code)
    shorten = staticmethod(usual_code)


def open_backend(model: str, revision: str, pretrained: bool) -> Backend:
    """A `pretrained` model is of a stock class. One of hubmt's own brings its network's code."""
    where: dict[str, Any] = {"revision": revision, "trust_remote_code": not pretrained}
    tokenizer = AutoTokenizer.from_pretrained(model, **where)
    if not pretrained:
        return TorchBackend(AutoModelForSeq2SeqLM.from_pretrained(model, **where), tokenizer)
    from hubmt.engines.pretrained import PretrainedBackend

    facts = json.loads(Path(hf_hub_download(model, PRETRAINED_FILE, revision=revision)).read_bytes())
    options: dict[str, Any] = {"dtype": torch.float32, "attn_implementation": "eager"}
    return PretrainedBackend(
        AutoModelForSeq2SeqLM.from_pretrained(model, **where, **options), tokenizer, facts
    )


def open_app(model: str, revision: str, pretrained: bool) -> gr.Blocks:
    try:
        about = Path(hf_hub_download(model, "about.json", revision=revision)).read_bytes()
    except RepositoryNotFoundError as error:
        raise SystemExit(
            f"error: {model} cannot be read. If it is private, add a secret named HF_TOKEN to this Space, "
            "with a token that may read it."
        ) from error
    [translator] = with_one_queue([SpaceTranslator(open_backend(model, revision, pretrained))])
    return build_app(translator, documents, json.loads(about, object_hook=Record))
