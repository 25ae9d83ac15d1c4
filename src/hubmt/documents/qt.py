"""Qt Linguist's files. A draft is `unfinished`."""

import re
from collections.abc import Iterator
from typing import Any, Self

from hubmt.languages import language_of

from .bilingual import Bilingual, with_drafts
from .document import DocumentError, spliced
from .entries import Drafts, Entry, Path
from .outline import Change, Node, space_before
from .plurals import NO_FORM, Form, gettext_forms, plural_rule
from .xml import Xml, escaped

RETIRED = ("obsolete", "vanished")
ENDING = re.compile(r"(?<=\w)\((e?s)\)")  # One source serves all forms: "%n file(s)".
BYTE = re.compile(r"x(?P<hex>[0-9a-fA-F]{1,4})|[0-9]{1,5}")
# Where Qt's rules are not gettext's.
RULES = {
    language: f"nplurals={size}; plural={rule};"
    for languages, size, rule in (
        ("fa gn hu om tr tt", 1, "0"),
        ("ca es he it km lo pt", 2, "n != 1"),
        ("fr", 2, "n > 1"),
        ("ga mi", 3, "n == 1 ? 0 : n == 2 ? 1 : 2"),
        ("mk", 3, "n % 10 == 1 ? 0 : n % 10 == 2 ? 1 : 2"),
        ("mt", 4, "n==1 ? 0 : n==0 || (n%100>0 && n%100<11) ? 1 : n%100>10 && n%100<20 ? 2 : 3"),
        ("cy", 5, "n == 0 ? 0 : n == 1 ? 1 : n <= 5 ? 2 : n == 6 ? 3 : 4"),
    )
    for language in languages.split()
}


class File(Xml, Bilingual):
    title, root_name = "Qt Linguist's", "TS"

    def parse(self) -> Node:
        self.parse_elements()
        self.language, root = self.top.get("language") or None, self.node_of(self.top)
        self.messages: dict[Path, Any] = {}
        for context in self.top.iterfind("context"):
            name = context.findtext("name") or ""
            parent = root.children.get(name) or root.add(name, self.node_of(context))
            for element in context:
                if element.tag == "name":
                    parent.children.setdefault("", self.node_of(element))
                elif element.tag == "message":
                    node = parent.add(key_of(element), self.node_of(element))
                    node.skipped = "obsolete" if state_of(element) in RETIRED else ""
                    self.messages[name, next(reversed(parent.children))] = element
        self.is_keyed_by_source = not any(message.get("id") for message in self.messages.values())
        return root

    def plural_forms(self, language: str) -> list[Form]:
        language = self.language or language
        return gettext_forms(RULES.get(language_of(language)) or plural_rule(language), language)

    def entries(self, language: str) -> Iterator[Entry]:
        plural_forms, languages = self.plural_forms(language), (self.top.get("sourcelanguage"), self.language)
        for path, message in self.messages.items():
            fields = {element.tag: element for element in message}
            if "source" not in fields and not message.get("id"):
                raise DocumentError(f"has a message with no source at line {message.sourceline:,}. Add one.")
            text, state, key = text_of(fields.get("source")), state_of(message), "|".join(path)
            is_plural, targets = message.get("numerus") == "yes", targets_of(message)
            for at, form in enumerate(plural_forms if is_plural else [NO_FORM]) if text.strip() else ():
                sources = [ENDING.sub("", text), ENDING.sub(r"\1", text)] if is_plural else [text]
                source, target = sources[form.choose(sources)], "".join(targets[at : at + 1])
                old = text_of(fields.get("oldsource")) if state == "unfinished" else ""
                yield Entry(
                    key=f"{key}[{at}]" if is_plural else key,
                    line=message.sourceline,
                    source=(source,),
                    target=(target,) if target else (),
                    form=form,
                    message=key,
                    context=text_of(fields.get("comment")) or path[0],
                    menu=path[0],
                    languages=languages,
                    skipped="obsolete" if state in RETIRED else "",
                    is_draft=state == "unfinished",
                    made_from=(old or source,),
                    path=path,
                )

    def filled(self, drafts: Drafts, language: str) -> str:
        size = len(self.plural_forms(language))
        changes = [] if self.language else [self.attribute_change(self.top, "language", as_qt(language))]
        for path, message in self.messages.items():
            key = "|".join(path)
            keys = [f"{key}[{at}]" for at in range(size)] if message.get("numerus") == "yes" else [key]
            if not drafts.keys().isdisjoint(keys):
                changes += self.translated(message, *with_drafts(targets_of(message), keys, drafts))
        return spliced(self.text, changes)

    def remarks(self, path: Path) -> list[str]:
        return text_of(self.messages[path].find("translatorcomment")).splitlines()

    def translated(self, message: Any, targets: list[str], notes: list[str]) -> Iterator[Change]:
        translation, comment = message.find("translation"), message.find("translatorcomment")
        start, *_, end = self.spans[message.findall("*")[-1] if translation is None else translation]
        space = space_before(self.text, start)
        content = written(targets[0])
        if message.get("numerus") == "yes":
            inner = space and f"{space}    "
            content = "".join(f"{inner}<numerusform>{written(one)}</numerusform>" for one in targets) + space
        new = f'<translation type="unfinished">{content}</translation>'
        if notes := [note for note in notes if note not in text_of(comment)]:
            text = "\n".join([text_of(comment), *notes]).strip()
            element = f"<translatorcomment>{escaped(text)}</translatorcomment>"
            if comment is None:
                new = element + space + new
            else:
                yield self.spans[comment].start, self.spans[comment].end, element
        yield (end, end, space + new) if translation is None else (start, end, new)

    def blank(self, language: str) -> str:
        changes = [self.attribute_change(self.top, "language", as_qt(language))]
        for message in self.messages.values():
            is_retired = state_of(message) in RETIRED
            for element in (
                [message] if is_retired else message.iterchildren("translatorcomment", "oldsource")
            ):
                start, *_, end = self.spans[element]
                changes.append((start - len(space_before(self.text, start)), end, ""))
            changes += () if is_retired else self.translated(message, [""], [])
        return spliced(self.text, changes)

    def revived(self, template: Self) -> str:
        """As in lupdate, a `vanished` translation is finished again, and an `obsolete` one is not."""
        changes = []
        for path, message in self.messages.items():
            is_live = path in template.messages and not template.root.at(path).skipped
            if is_live and self.root.at(path).skipped:
                start, end, tag = self.attribute_change(message.find("translation"), "type", "unfinished")
                is_finished = state_of(message) == "vanished"
                changes.append((start, end, tag.replace(' type="unfinished"', "") if is_finished else tag))
        return spliced(self.text, changes)


def key_of(message: Any) -> str:
    return message.get("id") or "|".join(
        filter(None, (text_of(message.find(tag)) for tag in ("source", "comment")))
    )


def state_of(message: Any) -> str:
    return next((one.get("type", "") for one in message.iterchildren("translation")), "")


def text_of(element: Any) -> str:
    """Of several variants in length, the first is the longest."""
    if element is None or not len(element):
        return "" if element is None else element.text or ""
    if element[0].tag == "lengthvariant":
        return text_of(element[0])
    return (element.text or "") + "".join(sign_of(child) + (child.tail or "") for child in element)


def sign_of(element: Any) -> str:
    """A control character, which XML cannot hold, is written as `<byte value="x1b"/>`."""
    if not (value := BYTE.fullmatch(element.get("value", "")) if element.tag == "byte" else None):
        return "".join(element.itertext()) if isinstance(element.tag, str) else ""
    return chr(int(value["hex"], 16) if value["hex"] else int(value[0]))


def written(text: str) -> str:
    pieces = re.split("([\x00-\x08\x0b\x0c\x0e-\x1f])", text)
    return "".join(
        f'<byte value="x{ord(one):x}"/>' if at % 2 else escaped(one) for at, one in enumerate(pieces)
    )


def targets_of(message: Any) -> list[str]:
    own = message.iterfind("translation/numerusform" if message.get("numerus") == "yes" else "translation")
    return list(map(text_of, own))


def as_qt(language: str) -> str:
    return language.replace("-", "_")
