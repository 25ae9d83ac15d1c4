"""The files of a Space: the demo's code, and which model at which revision it shows."""

import json
import re
import shutil
import sys
from importlib.resources import files as package_files
from pathlib import Path

import yaml

from hubmt.messages import say
from hubmt.publishing.about import About, release
from hubmt.publishing.hub import Repository
from hubmt.publishing.metadata import updated_card

REQUIREMENTS = (
    *("torch", "transformers", "tokenizers", "huggingface-hub", "regex", "sentencex"),
    *("gradio", "babel", "lxml", "pyyaml", "fluent.syntax", "javaproperties"),
    *("markdown-it-py", "mdit-py-plugins", "langcodes", "psutil", "tomlkit", "webencodings"),
)
COPY = "hubmt_demo"  # Under its own name, no installed hubmt can stand in for a part of it.
PACKAGES = ("demo", "documents", "engines", "modeling", "text", "translation")
SENTENCEPIECE = ("sentencepiece", "protobuf")
APP = '''\
"""The demo of one model, at the revision that it was published with."""

from hubmt_demo.demo.app import launch
from hubmt_demo.demo.space import open_app

MODEL = {model}
REVISION = {revision}

if __name__ == "__main__":
    launch(open_app(MODEL, REVISION, pretrained={pretrained}))
'''


def pins() -> dict[str, str]:
    python = sys.version_info
    return {"sdk_version": release("gradio"), "python_version": f"{python.major}.{python.minor}"}


def write_space(folder: Path, model: str, revision: str, about: About, pretrained: bool) -> None:
    """The Space gets the packages that the demo needs, and hubmt's top-level modules."""
    for package in PACKAGES:
        source = str(package_files(f"hubmt.{package}"))
        shutil.copytree(source, folder / COPY / package, ignore=shutil.ignore_patterns("__pycache__", "web"))
    for module in Path(str(package_files("hubmt"))).glob("*.py"):
        shutil.copy(module, folder / COPY)
    for path in (folder / COPY).rglob("*.py"):
        path.write_bytes(re.sub(rb"(?m)^( *from )hubmt\b", rb"\1" + COPY.encode(), path.read_bytes()))
    settings = {
        "title": " to ".join(about.languages) + " translation",
        "emoji": "🌍",
        "sdk": "gradio",
        **pins(),
        "app_file": "app.py",
        "models": [model],
    }
    files = {
        "README.md": f"---\n{yaml.safe_dump(settings, sort_keys=False, allow_unicode=True)}---\n\n"
        f"The demo of `{model}`, made with hubmt. If that model is private, add a secret named `HF_TOKEN` "
        "in this Space's settings, with a token that may read it.\n",
        "app.py": APP.format(model=json.dumps(model), revision=json.dumps(revision), pretrained=pretrained),
        "requirements.txt": "".join(
            f"{name}=={release(name)}\n"
            for name in (REQUIREMENTS + SENTENCEPIECE if pretrained else REQUIREMENTS)
        ),
    }
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())


def keep_edits(folder: Path, space: Repository, model: str) -> None:
    """The README of a Space that shows this model already stays the user's. Other edits are named."""
    old = {name: space.fetch_text(name) for name in ("README.md", "app.py", "requirements.txt")}
    new = {name: (folder / name).read_text(encoding="utf-8") for name in old}
    if not old["app.py"]:
        return
    if json.dumps(model) in old["app.py"]:
        (folder / "README.md").write_bytes(updated_card(old.pop("README.md"), "", "", **pins()).encode())
    for name, text in old.items():
        # What follows an equals sign is a pin, which changes with every push.
        if not all(line.partition("=")[0] in new[name] for line in text.splitlines()):
            say(f"note: {name} in {space.url} is replaced. The Space's history keeps the earlier one.")
