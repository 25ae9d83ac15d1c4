"""Write a Transformer's folder for CTranslate2."""

import json
import shutil
from pathlib import Path

import ctranslate2

from hubmt.conversion.own_spec import convert_own
from hubmt.conversion.pretrained_spec import convert_pretrained
from hubmt.engines.pytorch import TorchBackend
from hubmt.families import Family
from hubmt.modeling.formats import CHECKS_FILE, TOKENIZER_FILES

GENERATION = "generation_config.json"


def write_ctranslate2(backend: TorchBackend, family: Family, quantization: str, folder: Path) -> None:
    """Rounding to int8 spoils the backend's own weights."""
    model, tokenizer = backend.model, backend.tokenizer
    if family.stored:
        spec, ours = convert_pretrained(backend, family.stored["facts"])
        # As transformers has them, which may not be as they were published.
        tokenizer.save_pretrained(folder)
        model.generation_config.to_json_file(folder / GENERATION)
    else:
        spec, ours = convert_own(model, tokenizer, ctranslate2.specs)
        for name in (GENERATION, *TOKENIZER_FILES):
            shutil.copyfile(Path(backend.config.name_or_path, name), folder / name)
    size, known = model.config.vocab_size, backend.vocabulary.tokens
    tokens = [*known, *(f"<spare {index}>" for index in range(len(known), size))][:size]
    spec.register_source_vocabulary(tokens)
    spec.register_target_vocabulary(tokens)
    spec.config.eos_token = tokenizer.eos_token
    spec.config.unk_token = tokenizer.unk_token or tokenizer.pad_token
    spec.validate()
    spec.optimize(quantization=quantization)
    spec.save(str(folder))
    ours["export"] |= {
        "format": "ctranslate2",
        "quantization": quantization,
        "parameters": backend.parameters,
    }
    # The engine reads its own keys from this file, and passes over ours.
    (folder / "config.json").write_text(json.dumps(ours | spec.config.to_dict(), indent=2) + "\n")
    if backend.checks:
        (folder / CHECKS_FILE).write_bytes(backend.checks)
