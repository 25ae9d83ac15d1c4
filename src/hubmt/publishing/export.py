"""A Transformer as a static page, or as a CTranslate2 model, which the translator runs without torch.

Neither has a vocabulary shortlist, which costs about 0.2 chrF and makes a translation depend on its batch.
"""

import json
import shutil
from pathlib import Path

from hubmt.families.own import OWN
from hubmt.files import Location, output_folder, protect_inputs, set_aside, staged, will_write, write_text
from hubmt.loading import load
from hubmt.loading.configs import read_config, read_generation
from hubmt.loading.exported import import_ctranslate2
from hubmt.loading.folders import EXPORTED_FILES, find_model, model_files
from hubmt.loading.pytorch import open_backend, read_family
from hubmt.loading.records import ExportConfig, PretrainedConfig
from hubmt.messages import HubmtError
from hubmt.modeling.formats import CHECKS_FILE, PRETRAINED_TOKENIZER_FILES, SOURCES_FILE, TOKENIZER_FILES
from hubmt.modeling.modeling_transformer import HubmtTransformer
from hubmt.publishing.export_own import convert_own
from hubmt.publishing.export_pretrained import convert_pretrained

GENERATION = "generation_config.json"
QUANTIZATIONS = {"ctranslate2": ("fp32", "int8"), "web": ("int8",)}  # The default comes first.


def export(model: Location, *, format: str, output_dir: Location, quantization: str | None = None) -> Path:
    """Convert a model, and return the new folder. The arguments are those of `hubmt export`."""
    if format not in QUANTIZATIONS:
        raise HubmtError(f"the format {format!r} is unknown. Give {' or '.join(QUANTIZATIONS)}.")
    if (quantization := quantization or QUANTIZATIONS[format][0]) not in QUANTIZATIONS[format]:
        raise HubmtError(
            f"the {format} format has no {quantization}. Give {' or '.join(QUANTIZATIONS[format])}."
        )
    folder = output_folder(output_dir)
    if format == "web":
        from hubmt.publishing.web.page import export_web

        export_web(find_model(model), folder)
    else:
        export_ctranslate2(find_model(model), folder, quantization.replace("fp", "float"))
    return folder


def export_ctranslate2(source: Path, folder: Path, quantization: str) -> None:
    engine = import_ctranslate2()
    backend = open_backend(source, family := read_family(source))
    model, tokenizer, pretrained = backend.model, backend.tokenizer, family is not OWN
    if not (pretrained or isinstance(model, HubmtTransformer)):
        raise HubmtError(f"{source} is an RNN, and CTranslate2 runs only the Transformer. Use it as it is.")
    written = "config.json", *EXPORTED_FILES, GENERATION, CHECKS_FILE, *family.tokenizer_files
    taken = [name for name in written if (folder / name).exists()]
    with will_write("export", *(folder / name for name in taken)):
        protect_inputs(model_files(source))
    earlier = require_an_export(folder, taken[0]) if taken else ()
    if others := [name for name in taken if name in family.tokenizer_files and name not in earlier]:
        raise HubmtError(f"export would overwrite {folder / others[0]}. Give another --output-dir.")

    if family.stored:
        spec, ours = convert_pretrained(backend, family.stored["facts"])
    else:
        spec, ours = convert_own(model, tokenizer, engine.specs)
    size, known = model.config.vocab_size, backend.vocabulary.tokens
    tokens = [*known, *(f"<spare {index}>" for index in range(len(known), size))][:size]
    spec.register_source_vocabulary(tokens)
    spec.register_target_vocabulary(tokens)
    spec.config.eos_token = tokenizer.eos_token
    spec.config.unk_token = tokenizer.unk_token or tokenizer.pad_token
    spec.validate()
    spec.optimize(quantization=quantization)
    ours["export"] |= {
        "format": "ctranslate2",
        "quantization": quantization,
        "parameters": backend.parameters,
    }

    folder.mkdir(parents=True, exist_ok=True)
    with staged(folder) as staging:
        spec.save(str(staging))
        # The engine reads its own keys from this file, and passes over ours.
        write_text(staging / "config.json", json.dumps(ours | spec.config.to_dict(), indent=2) + "\n")
        if pretrained:  # As transformers has them, which may not be as they were published.
            tokenizer.save_pretrained(staging)
            write_text(staging / GENERATION, model.generation_config.to_json_string())
        else:
            for name in (GENERATION, *TOKENIZER_FILES):
                shutil.copyfile(source / name, staging / name)
        if backend.checks:
            (staging / CHECKS_FILE).write_bytes(backend.checks)
        if taken and read_generation(folder) != read_generation(staging):
            set_aside(folder / GENERATION, "has other settings than the model's", copy=True)
        for name in earlier:
            if not (staging / name).exists():  # An earlier export's would be another model's.
                (folder / name).unlink(missing_ok=True)


def require_an_export(folder: Path, taken: str) -> tuple[str, ...]:
    """Only an export that still opens may be replaced. Return the optional files of its kind."""
    if taken != "config.json" or not isinstance(config := read_config(folder), ExportConfig):
        raise HubmtError(f"export would overwrite {folder / taken}. Give another --output-dir.")
    try:
        load(folder, device="cpu")
    except HubmtError as error:
        raise HubmtError(f"{error} To export anew, delete {folder} or give another --output-dir.") from error
    pretrained = isinstance(config, PretrainedConfig)
    return SOURCES_FILE, CHECKS_FILE, *(PRETRAINED_TOKENIZER_FILES if pretrained else TOKENIZER_FILES)
