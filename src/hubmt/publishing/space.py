"""The files of a Space: the demo's code, and which model at which revision it shows."""

import json
import shutil
import sys
from pathlib import Path

import yaml

from hubmt import demo, documents, languages, modeling
from hubmt.messages import say
from hubmt.publishing.about import About, release
from hubmt.publishing.hub import Repository
from hubmt.publishing.metadata import updated_card
from hubmt.serving import batching

REQUIREMENTS = (
    *("torch", "transformers", "tokenizers", "huggingface-hub", "regex", "sentencex"),
    *("gradio", "srt", "webvtt-py", "babel", "lxml", "pyyaml", "translate-toolkit", "pyicumessageformat"),
    *("markdown-it-py", "mdit-py-plugins", "langcodes", "psutil"),
)
SENTENCEPIECE = ("sentencepiece", "protobuf")
PINS = {
    "sdk_version": release("gradio"),
    "python_version": f"{sys.version_info.major}.{sys.version_info.minor}",
}
APP = '''\
"""The demo of one model, at the revision that it was published with."""

import documents
from batching import with_one_queue
from demo.app import launch
from demo.space import open_app
{imports}
MODEL = {model}
REVISION = {revision}

if __name__ == "__main__":
    launch(open_app(MODEL, REVISION, documents, with_one_queue{opener}))
'''


def write_space(folder: Path, model: str, revision: str, about: About, pretrained: bool) -> None:
    """A `pretrained` model brings no code, so its Space has the translator's too."""
    code = {"imports": "", "opener": ""}
    if pretrained:
        code = {
            "imports": "from modeling.pretrained_backend import open_published\n",
            "opener": ", open_published",
        }
    for package in (demo, documents, *[modeling] * pretrained):
        name = package.__name__.removeprefix("hubmt.")
        shutil.copytree(package.__path__[0], folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copyfile(batching.__file__, folder / "batching.py")
    shutil.copyfile(languages.__file__, folder / "languages.py")
    for path in folder.glob("*/*.py"):
        path.write_bytes(path.read_bytes().replace(b"from hubmt.languages import", b"from languages import"))
    settings = {
        "title": " to ".join(about.languages) + " translation",
        "emoji": "🌍",
        "sdk": "gradio",
        **PINS,
        "app_file": "app.py",
        "models": [model],
    }
    files = {
        "README.md": f"---\n{yaml.safe_dump(settings, sort_keys=False, allow_unicode=True)}---\n\n"
        f"The demo of `{model}`, made with hubmt. If that model is private, add a secret named `HF_TOKEN` "
        "in this Space's settings, with a token that may read it.\n",
        "app.py": APP.format(model=json.dumps(model), revision=json.dumps(revision), **code),
        "requirements.txt": "".join(
            f"{name}=={release(name)}\n" for name in (*REQUIREMENTS, *SENTENCEPIECE * pretrained)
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
        (folder / "README.md").write_bytes(updated_card(old.pop("README.md"), "", "", **PINS).encode())
    for name, text in old.items():
        # What follows an equals sign is a pin, which changes with every push.
        if not all(line.partition("=")[0] in new[name] for line in text.splitlines()):
            say(f"note: {name} in {space.url} is replaced. The Space's history keeps the earlier one.")
