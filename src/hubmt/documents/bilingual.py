"""In PO, XLIFF and Qt's files, each translation stands beside its source. A template lists the newest."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Self

from hubmt.text.segment import as_text

from .document import spliced
from .entries import Catalogue, Drafts, Entry, Path
from .outline import REPEATED, Node, grafted
from .resource import Resource


class Bilingual(Resource):
    is_bilingual = True

    @abstractmethod
    def entries(self, language: str) -> Iterator[Entry]:
        """`language` gives the plural forms, if the file does not."""

    @abstractmethod
    def filled(self, drafts: Drafts, language: str) -> str:
        """Give the text with these translations, each marked for review."""

    @abstractmethod
    def blank(self, language: str) -> str:
        """Give the text of a file for this language, with these sources and no translations."""

    def revived(self, template: Self) -> str:
        """Give the text with the retired entries that the template has again."""
        return self.text

    def remarks(self, path: Path) -> list[str]:
        """Give what translators have noted on a unit whose source can change."""
        return []

    @classmethod
    def pair(cls, source: Self | None, translation: Self | None, language: str) -> Catalogue:
        if source and translation:
            file = translation.edited(translation.revived(source))
            if paths := list(missing(source.root, file.root)):
                blank = source.edited(source.blank(language))
                text = grafted(file.text, file.root, blank.text, blank.root, paths, reindent=False)
                file = file.extended(text, blank)
        else:
            file = translation or source.edited(source.blank(language))  # type: ignore[union-attr]
        entries = list(file.entries(language))
        changed = compare(entries, list(source.entries(source.options.source_lang))) if source else {}
        return Catalogue(entries, partial(file.write, source, translation, language, changed))

    def write(
        self, source: Self | None, old: Self | None, language: str, changed: dict[str, Path], drafts: Drafts
    ) -> bytes:
        """A unit whose source has changed is first replaced by the template's, if it gets a draft."""
        file = self
        if source and (paths := [changed[key] for key in changed.keys() & drafts]):
            blank = source.edited(source.blank(language))
            nodes = [(self.root.at(path), blank.root.at(path)) for path in paths]
            changes = [(own.start, own.end, blank.text[new.start : new.end]) for own, new in nodes]
            file = self.extended(spliced(self.text, changes), blank)
            drafts = dict(drafts)
            for key in changed.keys() & drafts:
                known = file.remarks(changed[key])
                own = [note for note in self.remarks(changed[key]) if note not in known]
                kept = [note for note in own if not note.startswith("hubmt: ")]
                drafts[key] = drafts[key]._replace(notes=(*kept, *drafts[key].notes))
        text = file.filled(drafts, language) if drafts else file.text
        return old.content if old and text == old.text else file.encode(text)


def with_drafts(targets: list[str], keys: list[str], drafts: Drafts) -> tuple[list[str], list[str]]:
    """Give a message's forms and its notes. A person's form stays, even if the language has no use for it."""
    old = [*targets, *[""] * len(keys)]
    new = [as_text(drafts[key].parts) if key in drafts else old[at] for at, key in enumerate(keys)]
    notes = {note: None for key in keys if key in drafts for note in drafts[key].notes}
    return [*new, *filter(None, old[len(keys) :])], [*notes]


def missing(template: Node, node: Node, path: Path = ()) -> Iterator[Path]:
    for name, child in template.children.items():
        if name not in node.children:
            yield from [(*path, name)] * (REPEATED not in name and not child.skipped)
        elif child.children:
            yield from missing(child, node.children[name], (*path, name))


def compare(entries: list[Entry], template: list[Entry]) -> dict[str, Path]:
    """Give the entries the template's sources, and return the units in which that is a change."""
    newest: dict[Path, list[Entry]] = {}
    for entry in template:
        newest.setdefault(entry.path, []).append(entry)
    sizes, changed = Counter(entry.path for entry in entries), {}
    for entry in entries:
        if not (own := newest.get(entry.path)):
            entry.is_obsolete = True
        elif own[1:] or sizes[entry.path] > 1 or entry.form.category:
            is_reshaped = bool(entry.form.category) != bool(own[0].form.category)
            if entry.target and (is_reshaped or all(entry.source != one.source for one in own)):
                entry.made_from = ()  # A unit of several parts is left to a person.
        elif as_text(entry.source).split() != as_text(own[0].source).split():
            entry.source, changed[entry.key] = own[0].source, entry.path
        elif own[0].is_finished and own[0].target != entry.source:  # The source is only a key for this text.
            entry.source, entry.made_from = own[0].target, None
    return changed
