"""Tell which strings of a JSON or YAML file are messages, and which of those are the forms of a plural."""

import re

from hubmt.languages import is_locale, language_of, may_be_the_same
from hubmt.text.segment import as_text

from .monolingual import Monolingual
from .outline import Node
from .plurals import CATEGORIES

NO_MESSAGE = re.compile(r"(?i)@|\$schema$|_+comment|//")
ID = re.compile(r"id=(?![A-Z]+$)\S*|icon=(?!icon$)[a-z\d_-]+|round_mode=\w+")  # A key with its value.
LOCALE_KEY = re.compile(r"(?i)[@_]*(?:locale|lang|language|culture)(?:_?code)?")
# Browser extensions, FormatJS, Lingui, Transifex and go-i18n put each message in an object, with notes on it.
NOTES = {
    "message": {"description", "placeholders", "id", "type"},
    "defaultMessage": {"description", "id", "file", "start", "end"},
    "string": {"context", "developer_comment", "character_limit"},
    "translation": {"message", "comments", "placeholders", "origin"},
    "other": {"description", "hash", *CATEGORIES[:-1]},
}


class Data(Monolingual):
    def marked(self, top: Node) -> Node:
        """Give the node that holds the messages. In Rails, that has the language for its name."""
        self.language, self.language_spans, root = None, [], top
        if len(top.children) == 1:
            [(name, only)] = top.children.items()
            if not only.parts and self.is_language(name):
                start = self.text.index(name, only.start)
                self.language, self.language_spans, root = name, [(start, start + len(name))], only
        self.mark(root, 0, is_note=False)
        return root

    def is_language(self, key: str) -> bool:
        codes = self.options.source_lang, self.options.target_lang
        return key in codes or (is_locale(key) and language_of(key) in map(language_of, codes))

    def mark(self, parent: Node, depth: int, is_note: bool) -> None:
        children = parent.children
        if parent.is_list and all("id" in item.children for item in children.values()):
            named = {as_text(item.children["id"].parts or ()): item for item in children.values()}
            if len(named) == len(children):
                parent.children, parent.is_list = (children := named), False
        names = children.keys()
        notes = next((own for text, own in NOTES.items() if depth == 1 and names - own == {text}), ())
        is_plural = "other" in children and names <= {"other", *NOTES["other"]} and is_counted(children, "")
        for name, node in children.items():
            is_own_note = is_note or NO_MESSAGE.match(name) or (name in notes and name not in CATEGORIES)
            if node.children:
                self.mark(node, depth + 1, bool(is_own_note))
            elif node.parts and isinstance(text := node.parts[0], str):
                stem, sign, category = name.rpartition("_")
                if LOCALE_KEY.fullmatch(name) and self.names_language(name, text):
                    start = self.text.index(text, node.value[0])
                    self.language_spans = [*self.language_spans, (start, start + len(text))]
                    node.parts = None
                elif is_own_note or (name in ("id", "icon", "round_mode") and ID.fullmatch(f"{name}={text}")):
                    node.skipped = "notes and ids"
                elif category in CATEGORIES:
                    node.plural = category * (is_counted(children, stem + sign) if sign else is_plural)
                elif category == "plural" and stem in children and "{{" in text:
                    node.plural = category

    def names_language(self, key: str, value: str) -> bool:
        if key == "@@locale":
            self.language = value
        return key == "@@locale" or (is_locale(value) and may_be_the_same(value, self.options.source_lang))

    def spell_language(self, language: str, start: int, end: int) -> str:
        old, is_arb = self.text[start:end], self.text[:start].rstrip('": \n').endswith("@@locale")
        return old if language == "und" else language.replace("-", "_") if is_arb or "_" in old else language


def is_counted(children: dict[str, Node], stem: str) -> bool:
    """Tell `file_other` beside `file_one`, or with a count in it, from a mere `category_other`."""
    if not (other := children.get(f"{stem}other")) or other.children:
        return False
    text = as_text(other.parts or ())
    is_series = f"{stem}two" in children and not re.search("[{%]", text)  # `step_one`, `step_two`.
    return (f"{stem}one" in children and not is_series) or bool(re.search(r"\{\{? ?count\b", text))
