"""Put the page's files together, and write them to a folder.

All but a few are in two subfolders that are named for their content, so no cache can mix two exports.
"""

import hashlib
import io
import json
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files as package_files
from itertools import chain, product
from pathlib import Path
from typing import Any

from jinja2 import Environment
from PIL import Image, ImageDraw

from hubmt.demo.views import facts_of, purpose_of, signed_scores
from hubmt.files import read_text, staged
from hubmt.languages import language_name
from hubmt.loading import LoadedTranslator
from hubmt.loading.records import read_json
from hubmt.messages import HubmtError
from hubmt.publishing.about import About, gather_about
from hubmt.publishing.web.model import model_files, open_for_web
from hubmt.publishing.web.runtimes import runtime_files
from hubmt.text.languages import SIDES

FORMAT_VERSION = 1
RECORD, LABELS, SERVICE_WORKER = "hubmt-web.json", "labels.json", "service-worker.js"
LOOSE = (LABELS, "manifest.json", "icon.png")  # The page stores them for use offline, beside itself.
TOP_FILES = ("index.html", RECORD, SERVICE_WORKER, *LOOSE)
SUBFOLDER = re.compile(r"(?:model|runtime)-[0-9a-f]{16}")
SOURCE = Path(str(package_files("hubmt.demo.web")))
TYPES = {".js": "text/javascript", ".css": "text/css", ".txt": "text/plain; charset=utf-8"}
MOST_NAMED = 4  # Languages in the title.
COLOUR, ICON_SIZE = "#1d4ed8", 512


@dataclass
class Record:
    format_version: int


class Page:
    def __init__(self, source: Path, about: About | None = None) -> None:
        """This does all that can fail, so that nothing is half published."""
        translator = LoadedTranslator(backend := open_for_web(source))
        about = about or gather_about(source, translator)
        runtimes, credits = runtime_files()
        scripts = (path for path in SOURCE.iterdir() if path.suffix in TYPES and path.name != SERVICE_WORKER)
        own = model_files(backend) | {path.name: path.read_bytes() for path in scripts}
        terms = "\n".join(about.terms) or "No terms are stated."
        own["credits.txt"] = (
            f"\ufeffThe model\n{terms}\n\n\nhubmt\nThe page and its text handling, "
            f"under the Apache License 2.0.\n\n\n{credits}\n"
        ).encode()
        self.folders = {folder_name("model", own): own, folder_name("runtime", runtimes): runtimes}
        self.about, self.pairs = about, language_pairs(translator)

    def files(self, edited_labels: dict[str, str]) -> dict[str, bytes]:
        """Give every file by its path."""
        about, facts = self.about, facts_of(self.about)
        inner = {
            f"{folder}/{name}": own[name] for folder, own in self.folders.items() for name in sorted(own)
        }
        title_names, signs = about.languages, {"ltr": " → ", "rtl": " ← "}
        if self.pairs[1:] and title_names[0] == title_names[1]:
            each = sorted({pair["names"][0] for pair in self.pairs})
            title_names, signs = title_names[:1] if each[MOST_NAMED:] else each, dict.fromkeys(signs, " · ")
        names = chain(title_names, *(pair["names"] for pair in self.pairs))
        # What is said of the model goes by its English text, so a translation never outlives its fact.
        labels = json.loads((SOURCE / LABELS).read_bytes())
        labels |= {text: text for text in chain(names, [purpose_of(about)], facts, *facts.values())}
        labels |= {key: text for key, text in edited_labels.items() if text and text != key}
        model = {
            "files": [describe(path, content) for path, content in inner.items()],
            "folders": list(self.folders),
            "loose": LOOSE,
            "labels": labels,
            "title": title_names,
            "titleSigns": signs,
            "pairs": self.pairs,
            "purpose": purpose_of(about),
            "quality": next(iter(facts.values()))[0],
            "facts": list(facts.items()),
            "examples": about.examples,
        }
        title = signs.get(labels["direction"], " ").join(map(labels.get, title_names))
        template = Environment(autoescape=True).from_string(read_text(SOURCE / "index.html.jinja"))
        shown = {"title": title, "colour": COLOUR, "labels": labels, "scores": signed_scores(about)}
        icons = [{"src": "icon.png", "sizes": f"{ICON_SIZE}x{ICON_SIZE}", "purpose": "any maskable"}]
        manifest = {"name": title, "start_url": "./", "display": "standalone", "icons": icons}
        return inner | {
            "index.html": template.render(shown, model=model, folder=next(iter(self.folders))).encode(),
            RECORD: as_json({"format_version": FORMAT_VERSION}),
            SERVICE_WORKER: (SOURCE / SERVICE_WORKER).read_bytes(),
            LABELS: as_json(labels),
            "manifest.json": as_json(manifest | {"theme_color": COLOUR}),
            "icon.png": icon(self.pairs[0]["tags"][1]),
        }

    def write(self, folder: Path, edited_labels: dict[str, str]) -> None:
        """The subfolders come first and the earlier ones go last, so a server always has a whole page."""
        files = self.files(edited_labels)
        for place in (*(folder / name for name in self.folders), folder):
            place.mkdir(parents=True, exist_ok=True)
            with staged(place) as staging:
                for path, content in files.items():
                    if (folder / path).parent == place:
                        (staging / Path(path).name).write_bytes(content)
        for earlier in folder.iterdir():
            if SUBFOLDER.fullmatch(earlier.name) and earlier.name not in self.folders:
                shutil.rmtree(earlier)


def export_web(source: Path, folder: Path) -> None:
    def find(name: str) -> Path | None:
        return folder / name if (folder / name).exists() else None

    # Labels alone may have been put there for this export.
    taken = [name for name in TOP_FILES if find(name) and name != LABELS]
    if taken and not find(RECORD):
        raise HubmtError(f"export would overwrite {folder / taken[0]}. Give another --output-dir.")
    labels = earlier_labels(find, folder)
    Page(source).write(folder, labels)


def earlier_labels(find: Callable[[str], Path | None], place: object) -> dict[str, str]:
    """Give the labels of the export that is to be replaced. `find` gives one of its files, if it has it."""
    if record := find(RECORD):
        read_json(record, lambda _: Record, FORMAT_VERSION)
    if not (path := find(LABELS)):
        return {}
    try:
        labels = json.loads(path.read_bytes())
    except ValueError as error:
        raise HubmtError(f"{LABELS} in {place} is not valid JSON ({error}). Fix it, or delete it.") from None
    if not (isinstance(labels, dict) and all(isinstance(text, str) for text in labels.values())):
        raise HubmtError(f"{LABELS} in {place} must give each label a text in quotes. Fix it, or delete it.")
    return labels


def language_pairs(translator: LoadedTranslator) -> list[dict[str, Any]]:
    """`file` and `keys` are those of a pair's corrections."""
    languages, pairs = translator.languages, []
    for pair in languages.trained or product(languages.sources, languages.targets):
        sides = languages.sources[pair[0]], languages.targets[pair[1]]
        source, target = translator.between(*pair).usual_codes
        pairs.append(
            {
                "codes": pair,
                "names": list(map(language_name, pair)),
                "tags": [side.base for side in sides],
                "file": f"{source}-{target}.jsonl",
                "keys": SIDES if source == target else (source, target),
            }
        )
    return pairs


def folder_name(kind: str, files: dict[str, bytes]) -> str:
    listing = as_json([describe(name, files[name]) for name in sorted(files)])
    return f"{kind}-{hashlib.sha256(listing).hexdigest()[:16]}"


def describe(path: str, content: bytes) -> dict[str, Any]:
    kind = {"type": TYPES[suffix]} if (suffix := Path(path).suffix) in TYPES else {}
    return {"path": path, "size": len(content), "sha256": hashlib.sha256(content).hexdigest()} | kind


def as_json(value: Any) -> bytes:
    return (json.dumps(value, indent=2, ensure_ascii=False) + "\n").encode()


def icon(code: str) -> bytes:
    """Draw the target language's code, small enough for a phone that cuts the corners off."""
    image, middle = Image.new("RGB", (ICON_SIZE, ICON_SIZE), COLOUR), (ICON_SIZE / 2, ICON_SIZE / 2)
    ImageDraw.Draw(image).text(middle, code[:3].upper(), "white", anchor="mm", font_size=ICON_SIZE // 3)
    image.save(content := io.BytesIO(), "png")
    return content.getvalue()
