"""A model folder carries hubmt's code as flat files, since transformers copies only a file's siblings."""

import re
from functools import cache
from importlib.resources import files

# The files of the first two keep their names, which stored configs point to, and so does the pipeline's.
PREFIXES = {"modeling": "", "tokenization": "", "text": "text_", "translation": "translation_"}
PREFIXES |= {"engines": "engines_", "hub": "hub_"}
RENAMED = {"translation_pipeline": "pipeline_translation"}


def flat_name(package: str, module: str) -> str:
    name = PREFIXES[package] + module
    return RENAMED.get(name, name)


@cache
def flat_files() -> dict[str, bytes]:
    """Give the code of each file that a model folder may hold, by its name there."""
    found = {}
    for package in PREFIXES:
        for file in files(f"hubmt.{package}").iterdir():
            if module := re.fullmatch(r"([a-z]\w*)\.py", file.name):
                code = re.sub(
                    r"from hubmt\.(\w+)\.(\w+) import",
                    lambda imported: f"from .{flat_name(*imported.groups())} import",
                    file.read_text(encoding="utf-8"),
                )
                found[f"{flat_name(package, module[1])}.py"] = code.encode()
    return found
