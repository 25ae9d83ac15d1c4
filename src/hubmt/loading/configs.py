"""Read what the model in a folder is. This loads no torch, unless hubmt has never written the folder."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from hubmt.languages import shortest_code
from hubmt.loading.records import (
    Config,
    Generation,
    PretrainedConfig,
    PretrainedExportConfig,
    RNNConfig,
    TransformerConfig,
    TransformerExportConfig,
    adapter,
    read_json,
)
from hubmt.messages import HubmtError
from hubmt.modeling.formats import CHECKS_FILE, FORMAT_VERSION, PRETRAINED_FILE, publishable_corpora

EMBEDDED_FOLDER = Path(__file__).parent.parent / "pretrained" / "en-de"
MODEL_TYPES = {"hubmt-transformer": TransformerConfig, "hubmt-rnn": RNNConfig}
PRETRAINED_TYPES = ("marian", "m2m_100", "mbart", "t5")
VOCABULARY_FILES = ("tokenizer.json", "source.spm", "sentencepiece.bpe.model", "spiece.model")


def hub_id_of(folder: Path) -> str | None:
    """Tell which of the Hub's models a folder is, if it is in the download cache."""
    kind, _, name = folder.parent.parent.name.partition("--")
    return name.replace("--", "/") if (kind, folder.parent.name) == ("models", "snapshots") else None


def is_pretrained(config: dict[str, Any]) -> bool:
    """Tell whether a config.json is a stock one."""
    return config.get("model_type") in PRETRAINED_TYPES and "export" not in config


def read_config(folder: Path) -> Config:
    """What the folder's model is. An export's record is an `ExportConfig`."""
    if is_pretrained(content := read_config_json(folder)):
        config = adapter(PretrainedConfig).validate_python(read_facts(folder, content))
    else:
        corpora = credited(content["training_data"], folder)
        config = adapter(record_for(content)).validate_python(content | {"training_data": corpora})
    # The first release stored none.
    config.base_langs = shortest_code(config.source_lang or "en"), shortest_code(config.target_lang or "en")
    config.name_or_path = str(folder)
    return config


def credited(corpora: list[dict[str, Any]], folder: Path) -> list[dict[str, Any]]:
    """Of an older model's corpora, those of the embedded model and of `data_name` keep their names."""
    if all(corpus.get("publishable") for corpus in corpora):
        return corpora
    import yaml  # Translating starts sooner without it.

    embedded = json.loads((EMBEDDED_FOLDER / "config.json").read_bytes())
    names = [corpus["name"] for corpus in embedded["training_data"]]
    with suppress(OSError, yaml.YAMLError, KeyError, TypeError):  # A model works without its recipe.
        names.append(yaml.safe_load((folder / "recipe.yaml").read_bytes())["data_name"])
    return publishable_corpora(corpora, names)


def read_facts(folder: Path, network: dict[str, Any]) -> dict[str, Any]:
    """Read the hubmt.json of a pretrained model, or work it out for one that hubmt has not written."""
    if (folder / PRETRAINED_FILE).exists():
        facts = read_facts_json(folder)
        return facts | {"training_data": credited(facts["training_data"], folder)}
    from hubmt.families.pretrained_facts import find_facts  # It needs torch.

    name = hub_id_of(folder)
    # transformers would make up an empty one.
    if not any((folder / file).exists() for file in VOCABULARY_FILES):
        raise HubmtError(f"{name or folder} has no tokenizer files. Copy the whole model folder.")
    try:
        facts = find_facts(folder, network)
    except NotImplementedError as error:
        raise HubmtError(
            f"{name or folder} has {error}, which hubmt cannot use. Give another model."
        ) from error
    except Exception as error:  # Each of the libraries underneath has its own kinds.
        raise damaged(folder, f"its config or tokenizer cannot be read: {error}") from error
    base = {"name": name or folder.absolute().name, "on_hub": bool(name), "license": read_license(folder)}
    return facts | {"format_version": FORMAT_VERSION, "base_model": base}


def read_license(folder: Path) -> dict[str, str]:
    """Return the keys of the card's metadata that state its licence. There may be no readable card."""
    from huggingface_hub import metadata_load  # Translating starts sooner without these.
    from yaml import YAMLError

    try:
        stated = metadata_load(folder / "README.md") or {}
    except (OSError, ValueError, YAMLError):
        return {}
    values = {key: stated[key] for key in ("license", "license_name", "license_link") if stated.get(key)}
    return {
        key: ", ".join(map(str, one)) if isinstance(one, list) else str(one) for key, one in values.items()
    }


def read_facts_json(folder: Path) -> dict[str, Any]:
    return read_json(folder / PRETRAINED_FILE, lambda _: PretrainedConfig, FORMAT_VERSION)


def record_for(config: dict[str, Any]) -> type:
    if config.get("model_type") in PRETRAINED_TYPES:  # transformers checks a stock config.
        return dict if is_pretrained(config) else PretrainedExportConfig
    if config.keys() & {"export", "layer_norm_epsilon"}:  # The second is the engine's own.
        return TransformerExportConfig
    return MODEL_TYPES.get(str(config.get("model_type")), TransformerConfig)


def read_config_json(folder: Path, name: str | None = None) -> dict[str, Any]:
    """The whole of config.json, checked, for a caller that writes it back."""
    path = folder / "config.json"
    if not path.is_file():
        raise HubmtError(
            f"{name or folder} has no config.json, so it is no model. Give a run's --output-dir."
        )

    def record(config: dict[str, Any]) -> type:
        kind = config.get("model_type")
        if isinstance(kind, str) and kind not in (*MODEL_TYPES, *PRETRAINED_TYPES):
            raise HubmtError(
                f"{name or path} has the model_type {kind!r}, an architecture that hubmt does not know. "
                "Give a model made by `hubmt train`, or a Marian, M2M-100, NLLB, mBART or T5 model."
            )
        return record_for(config)

    return read_json(path, record, FORMAT_VERSION)


def read_generation(folder: Path) -> dict[str, Any]:
    """The folder's generation_config.json. transformers would use its defaults for a broken one."""
    require_files(folder, (name := "generation_config.json",))
    generation = read_json(folder / name, lambda _: Generation)
    # A run of format 1 could store a minimum length with one of these penalties. They pad a translation.
    if generation.pop("min_length_ratios", None) and generation.get("repetition_penalty") in (1.3, 2, 3):
        del generation["repetition_penalty"]
    return generation


def require_files(folder: Path, names: tuple[str, ...]) -> None:
    if missing := [name for name in names if not (folder / name).is_file()]:
        raise HubmtError(
            f"{folder} lacks {', '.join(missing)}. Copy the whole model folder, tokenizer included."
        )


def damaged(path: Path, cause: Exception | str) -> HubmtError:
    first_line = str(cause).partition("\n")[0]
    return HubmtError(f"{path} is damaged ({first_line}). Copy or download the model again.")


def read_checks(folder: Path) -> bytes | None:
    return (folder / CHECKS_FILE).read_bytes() if (folder / CHECKS_FILE).exists() else None
