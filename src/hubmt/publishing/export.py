"""Export a Transformer as a static page, or as a CTranslate2 model, which runs without torch."""

from pathlib import Path

from hubmt.conversion.ctranslate2 import GENERATION, write_ctranslate2
from hubmt.families.own import OWN
from hubmt.files import Location, output_folder, protect_inputs, set_aside, staged, will_write
from hubmt.loading import load
from hubmt.loading.configs import read_config, read_generation
from hubmt.loading.folders import EXPORTED_FILES, find_model, model_files
from hubmt.loading.pytorch import open_backend, read_family
from hubmt.loading.records import ExportConfig, PretrainedConfig
from hubmt.messages import HubmtError
from hubmt.modeling.formats import CHECKS_FILE, PRETRAINED_TOKENIZER_FILES, SOURCES_FILE, TOKENIZER_FILES
from hubmt.modeling.modeling_transformer import HubmtTransformer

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
    backend = open_backend(source, family := read_family(source))
    if family is OWN and not isinstance(backend.model, HubmtTransformer):
        raise HubmtError(f"{source} is an RNN, and CTranslate2 runs only the Transformer. Use it as it is.")
    written = "config.json", *EXPORTED_FILES, GENERATION, CHECKS_FILE, *family.tokenizer_files
    taken = [name for name in written if (folder / name).exists()]
    with will_write("export", *(folder / name for name in taken)):
        protect_inputs(model_files(source))
    earlier = require_an_export(folder, taken[0]) if taken else ()
    if others := [name for name in taken if name in family.tokenizer_files and name not in earlier]:
        raise HubmtError(f"export would overwrite {folder / others[0]}. Give another --output-dir.")

    folder.mkdir(parents=True, exist_ok=True)
    with staged(folder) as staging:
        write_ctranslate2(backend, family, quantization, staging)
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
