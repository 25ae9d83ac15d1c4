"""Xcode's string catalogues. One file has every language, and a draft is `needs_review`."""

import json
from collections.abc import Iterator
from copy import deepcopy
from functools import partial
from typing import Any, Self

from hubmt.languages import same_locale
from hubmt.text.segment import as_text

from .document import DocumentError, spliced
from .entries import Catalogue, Drafts, Entry, Path
from .json_messages import outline_of
from .message_syntax import printf_flags
from .monolingual import OTHER_SHAPE
from .outline import Node, grafted
from .plurals import NO_FORM, Form, named_forms
from .resource import Resource

Json = dict[str, Any]
UNIT = "stringUnit"
HOLDERS = (UNIT, "variations", "substitutions", "plural")


class File(Resource):
    is_bilingual = True

    def parse(self) -> Node:
        root, self.data = outline_of(self.text), json.loads(self.text)
        if not isinstance(self.data, dict) or not isinstance(self.data.get("strings"), dict):
            raise DocumentError('has no "strings", so it is no string catalogue. Check the file.')
        for path, node in root.children["strings"].walk():
            is_inside = path[1:2] == ("localizations",)
            needs_object = len(path) == 1 or (
                is_inside and (len(path) < 4 or path[-1] in HOLDERS or path[-2] == "plural")
            )
            is_object = node.separator and not node.is_list
            if (needs_object and not is_object) or (path[-2:] == (UNIT, "value") and not node.parts):
                raise DocumentError(
                    f"has a value of the wrong kind at line {self.line_of(node):,}. Correct it."
                )
        return root

    @classmethod
    def pair(cls, source: Self | None, translation: Self | None, language: str) -> Catalogue:
        file = translation or source
        assert file
        known = {code for item in file.data["strings"].values() for code in item.get("localizations", ())}
        language = same_locale(language, known) or language.replace("_", "-")
        entries = [entry for key in file.data["strings"] for entry in file.entries(key, language)]
        return Catalogue(entries, partial(file.write, entries, language))

    def source_of(self, key: str) -> Json:
        """A key with no text in the source language is its own."""
        own = self.data["strings"][key].get("localizations", {}).get(self.data.get("sourceLanguage"))
        return own or {UNIT: {"value": key}}

    def entries(self, key: str, language: str) -> Iterator[Entry]:
        item = self.data["strings"][key]
        source, own = self.source_of(key), item.get("localizations", {}).get(language, {})
        skipped = "obsolete" if item.get("extractionState") == "stale" else ""
        skipped = "not translatable" if item.get("shouldTranslate") is False else skipped
        if own.keys() == {"variations"} and source.keys() == {UNIT}:  # Only the translation has variations.
            source = varied(own, source)
        elif own and ("variations" in own) != ("variations" in source):
            skipped = skipped or OTHER_SHAPE
        for path, text, form in units(source, own, language):
            unit = value_at(own, (*path, UNIT))
            names = [name for name in path if name not in ("variations", "plural", "substitutions")]
            message, target = ".".join([key, *names[: -1 if form.category else None]]), unit.get("value", "")
            if text.strip():
                yield Entry(
                    key=".".join([key, *names]),
                    line=self.line_of(self.root.at(("strings", key))),
                    source=(text,),
                    target=(target,) if target and (unit.get("state"), target) != ("new", text) else (),
                    form=form,
                    message=message,
                    context=key,
                    flags=printf_flags([text]),
                    languages=(self.data.get("sourceLanguage"), language),
                    skipped=skipped,
                    is_draft=unit.get("state") in ("new", "needs_review"),
                    path=("strings", key, "localizations", language, *path, UNIT),
                )

    def write(self, entries: list[Entry], language: str, drafts: Drafts) -> bytes:
        """Write the new data as Xcode would, and copy only the drafts from there."""
        own = {entry.path: as_text(drafts[entry.key].parts) for entry in entries if entry.key in drafts}
        if not (own := {path: text for path, text in own.items() if text}):
            return self.content
        data = deepcopy(self.data)
        for path, text in own.items():
            holder = data
            for depth, name in enumerate(path, 1):
                settings = value_at(self.source_of(path[1]), path[4:depth]) if depth > 4 else {}
                holder = holder.setdefault(
                    name, {a: b for a, b in settings.items() if not isinstance(b, dict)}
                )
            holder.update(state="needs_review", value=text)
        template = json.dumps(data, ensure_ascii=False, indent=2, separators=(",", " : "), sort_keys=True)
        file = self.edited(grafted(self.text, self.root, template, model := outline_of(template), own))
        changes = [
            (*node.value, template[slice(*model.at((*path, name)).value)])
            for path in own
            for name, node in file.root.at(path).children.items()
        ]
        return self.encode(spliced(file.text, changes))


def units(source: Json, own: Json, language: str, path: Path = ()) -> Iterator[tuple[Path, str, Form]]:
    """Give each text that a translation needs, with where it goes."""
    if UNIT in source:
        yield path, source[UNIT].get("value", ""), NO_FORM
    if path[-2:] == ("variations", "plural") and "other" in source:
        sources = [source["one" if "one" in source else "other"], source["other"]]
        texts = [value_at(one, (UNIT,)).get("value", "") for one in sources]
        has_zero = "zero" in source and ("zero" in own or not own)
        for name, form in (({"zero": Form("zero", 0)} if has_zero else {}) | named_forms(language)).items():
            chosen = sources[form.choose(texts)] if form.number or name not in source else source[name]
            for inner, text, _ in units(chosen, own.get(name, {}), language, (*path, name)):
                yield inner, text, form
        return
    for name, inner_source in source.items():
        if name != UNIT and isinstance(inner_source, dict):
            yield from units(inner_source, own.get(name, {}), language, (*path, name))


def varied(translation: Json, source: Json) -> Json:
    """Give the translation's structure, with the one source in place of each of its texts."""
    return source if UNIT in translation else {name: varied(one, source) for name, one in translation.items()}


def value_at(data: Json, path: Path) -> Json:
    return value_at(data.get(path[0], {}), path[1:]) if path else data
