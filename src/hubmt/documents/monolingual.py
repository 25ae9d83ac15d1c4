"""In most formats each language has a file of its own, and only the keys tie a translation to its source."""

import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Self

from hubmt.text.codes import Parts
from hubmt.text.segment import as_text

from .document import DocumentError, Job, spliced
from .entries import Catalogue, Drafts, Entry, Path, has_text
from .icu import BROKEN, is_broken
from .outline import REPEATED, Change, Node, comments_before, grafted, removals, space_before
from .plurals import NO_FORM, Form, cldr_forms, gettext_forms, named_forms, plural_rule
from .resource import Resource

OTHER_SHAPE = "the translation has another structure"
Member = tuple[str, Node, Form, str]  # With its name, and the name that the forms of its plural share.


class Monolingual(Resource):
    comment = ""  # With `{}` for the text, if the format has comments.
    is_partial = False  # Whether a translation must leave out what is not translated.
    language_spans: Sequence[tuple[int, int]] = ()  # Where the file names its language.

    @abstractmethod
    def spell(self, parts: Parts, node: Node) -> str:
        """Write a message in the file's syntax, to stand in the place of the node's value."""

    def spell_language(self, language: str, start: int, end: int) -> str:
        return language

    @classmethod
    def pair(cls, source: Self | None, translation: Self | None, language: str) -> Catalogue:
        assert source
        other = translation.root if translation else None
        entries = list(source.entries(source.root, translation, other, language))
        if len({entry.key for entry in entries}) < len(entries):  # "a.b" stands beside "b" inside of "a".
            seen = Counter[str]()
            for entry in entries:
                seen[entry.key] += 1
                if (number := seen[entry.key]) > 1:
                    entry.key, entry.message = f"{entry.key}#{number}", f"{entry.message}#{number}"
        return Catalogue(entries, partial(source.write, translation, language, entries))

    def catalogue(self, job: Job) -> Catalogue:
        """The file itself is translated, so it keeps all that it has, and gains no comments."""
        self.is_partial, self.comment = False, ""
        job.require_languages(self.language, None)
        catalogue = self.pair(self, None, job.options.target_lang)
        for entry in catalogue.entries:
            if not entry.skipped and is_broken(entry.source):
                raise DocumentError(f"has {BROKEN} at line {entry.line:,}. Check its braces.")
        return catalogue

    def entries(
        self, parent: Node, translation: Self | None, other: Node | None, language: str, path: Path = ()
    ) -> Iterator[Entry]:
        """Give the entries under a node. `other` is the same node in the translation."""
        others = other.children if other else {}
        is_alias = other and other.inherited and not others
        clash = OTHER_SHAPE if is_alias or (other and has_text(other.parts or ())) else ""
        # A list of another length cannot be matched item for item.
        made_from = () if parent.is_list and 0 < len(others) != len(parent.children) else None
        languages = self.language, translation.language if translation else None
        prefix = ".".join((*path, ""))
        for name, node, form, stem in members(parent, others, language):
            own = others.get(name)
            if (REPEATED in name and translation) or (not own and other and name in other.inherited):
                continue
            if node.children:
                yield from self.entries(node, translation, other if clash else own, language, (*path, name))
            elif node.parts and has_text(node.parts):
                target = own.parts if own and own.parts and has_text(own.parts) else ()
                is_other = own and (own.children or own.parts is None)
                message = (prefix + stem).rstrip("._") if form.category or not name else prefix + name
                yield Entry(
                    key=prefix + name if name else message,
                    line=translation.line_of(own) if translation and own else self.line_of(node),
                    source=node.parts,
                    target=target,
                    form=form,
                    message=message,
                    context=message,
                    menu=message[: max(0, message.rfind("."))] or message.rpartition("_")[0],
                    flags=node.flags,
                    languages=languages,
                    skipped=node.skipped or clash or (OTHER_SHAPE if is_other else ""),
                    made_from=made_from,
                    path=(*path, name),
                )

    def write(self, translation: Self | None, language: str, entries: list[Entry], drafts: Drafts) -> bytes:
        if translation and not drafts:
            return translation.content
        drafted = [(entry, drafts[entry.key]) for entry in entries if entry.key in drafts]
        file = template = self.template(language, entries)
        if translation:
            paths = [entry.path for entry, _ in drafted]
            text = grafted(translation.text, translation.root, template.text, template.root, paths)
            file = translation.extended(text, template)
        changes: list[Change] = []
        notes: dict[Path, dict[str, None]] = {}
        firsts: dict[str, Path] = {}  # A plural has its notes once.
        for entry, draft in drafted:
            if (parts := draft.parts or entry.source) != (node := file.root.at(entry.path)).parts:
                changes.append((*node.value, file.spell(parts, node)))
            path = firsts.setdefault(entry.message, file.noted(entry.path))
            notes.setdefault(path, {}).update(dict.fromkeys(draft.notes))
        opening, _, closing = self.comment.partition("{}")
        old = re.compile(rf"[ \t]*{re.escape(opening)}hubmt: .*")
        for path, own in notes.items() if self.comment else ():
            comments = [opening + as_comment(note) + closing for note in own]
            changes += comments_before(file.text, file.root.at(path), comments, old)
        return file.encode(file.extended(spliced(file.text, changes), template).text)

    def noted(self, path: Path) -> Path:
        """Give the node that a note on this message goes above."""
        return path

    def template(self, language: str, entries: list[Entry]) -> Self:
        """Give this file with the name and the plural forms of another language."""
        text = self.text
        changes = [(*at, self.spell_language(language, *at)) for at in self.language_spans]
        for _, parent in self.root.walk():
            wanted = {name: stem for name, _, _, stem in members(parent, {}, language)}
            changes += removals(text, parent, parent.children.keys() - wanted)
            for name, stem in wanted.items():
                if name not in parent.children:
                    last = parent.children[stem + ("plural" if name[-1].isdigit() else "other")]
                    head = name.removeprefix(stem).join(
                        text[last.start : last.value[0]].rsplit(last.plural, 1)
                    )
                    space = parent.separator + (space_before(text, last.start) or "\n" * (not last.start))
                    changes.append((last.start, last.start, head + text[last.value[0] : last.end] + space))
        template = self.edited(spliced(text, changes))
        if not self.is_partial:
            return template
        unwanted = template.root.children.keys() - {entry.path[0] for entry in entries if not entry.skipped}
        return template.edited(spliced(template.text, list(removals(template.text, template.root, unwanted))))


def members(parent: Node, translated: dict[str, Node], language: str) -> Iterator[Member]:
    """Give a node's children, but for each plural the forms that the language needs, with their sources."""
    children = parent.children
    for name, node in children.items():
        stem = name.removesuffix(node.plural)
        if node.plural == "plural":
            yield from numbered_forms(stem, [children[stem[:-1]], node], translated, language)
        elif not node.plural or stem + "other" not in children:
            is_replaced = f"{name}_plural" in children and f"{name}_0" in translated
            yield from () if is_replaced else [(name, node, NO_FORM, name)]
        elif node.plural == "other":
            sources = [children.get(stem + "one", node), node]
            forms = named_forms(language, is_ordinal=stem.endswith("ordinal_"))
            # `zero` is for the number itself in any language. A translation may do without it.
            has_zero = stem + "zero" in children and (stem + "zero" in translated or name not in translated)
            if has_zero and "zero" not in forms:
                yield stem + "zero", children[stem + "zero"], Form("zero", 0), stem
            for category, form in forms.items():
                source = sources[form.choose([as_text(one.parts or ()) for one in sources])]
                source = source if form.number else children.get(stem + "zero", source)
                yield stem + category, source, form, stem


def numbered_forms(
    stem: str, sources: list[Node], translated: dict[str, Node], language: str
) -> Iterator[Member]:
    """Before version 21, i18next had `file` and `file_plural`, or `file_0` and so on where two do not fit."""
    forms = gettext_forms(plural_rule(language), language)
    if f"{stem}0" not in translated:
        yield f"{stem}plural", sources[1], NO_FORM, stem
    for at, form in enumerate(forms if len(cldr_forms(language)) != 2 else ()):
        yield f"{stem}{at}", sources[form.choose([as_text(one.parts or ()) for one in sources])], form, stem


def as_comment(note: str) -> str:
    """A note quotes the user's text, which must not end its comment or start an escape."""
    return re.sub(r"-(?=-)|\*(?=/)|\\(?=u)", r"\g<0> ", " ".join(note.split()))
