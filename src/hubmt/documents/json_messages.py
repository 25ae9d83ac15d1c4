"""Translate the values of a JSON file of messages, however deeply they are nested. Its layout stays."""

import json
import re
from collections.abc import Iterator
from typing import Any

from hubmt.languages import may_be_the_same

from .document import LANGUAGE, DocumentError, Job, as_text, line_at
from .icu import BROKEN
from .messages import Message

STRING = re.compile(r"""("(?:[^"\\]|\\.)*+")(\s*:)?""")  # A key has the colon.
NO_MESSAGE = re.compile(r"(?i)@(?!@locale$)|\$schema$|_+comment|//")
ID = re.compile(r"id=(?![A-Z]+$)\S*|icon=(?!icon$)[a-z\d_-]+")  # A key with its value.
LOCALE_KEY = re.compile(r"(?i)[@_]*(?:locale|lang|language|culture)(?:_?code)?")
# Browser extensions, FormatJS, Lingui and Transifex put each message in an object, with notes on it.
NOTES = {
    "message": {"description", "placeholders", "id"},
    "defaultMessage": {"description", "id", "file", "start", "end"},
    "string": {"context", "developer_comment", "character_limit"},
    "translation": {"message", "comments", "placeholders", "origin"},
}


class Members(list[tuple[str, Any]]):
    """An object's keys and values in their order, with any key that comes twice."""


@as_text
def convert(text: str, job: Job) -> str:
    try:
        tree = json.loads(text, object_pairs_hook=Members, parse_int=float)
    except json.JSONDecodeError as error:
        raise DocumentError(
            f"is not valid JSON at line {error.lineno:,}: {error.msg}. Correct it."
        ) from error
    keys = message_keys(tree, "", 0)

    def translated(found: re.Match[str]) -> str:
        if found[2] or (key := next(keys)) is None:
            job.pass_over("notes and ids", not found[2])
            return found[0]
        source, message = json.loads(found[1]), Message(job)
        translation = new_locale(key, source, job) or message.translate_text(source) or source
        if message.failure == BROKEN:
            raise DocumentError(f"has {BROKEN} at line {line_at(text, found.start()):,}. Check its braces.")
        return found[0] if translation == source else json.dumps(translation, ensure_ascii=False)

    return STRING.sub(translated, text)


def new_locale(key: str, value: str, job: Job) -> str | None:
    """Give the target's code if this value names the file's language."""
    is_arb = key == "@@locale"
    job.require_languages(value if is_arb else None, None)
    is_locale = LOCALE_KEY.fullmatch(key) and LANGUAGE.fullmatch(value) and value[:2].islower()
    code = job.options.language_tag.replace("-", "_" if is_arb or "_" in value else "-")
    return code if is_locale and may_be_the_same(value, job.options.source_lang) else None


def message_keys(value: Any, key: str | None, depth: int) -> Iterator[str | None]:
    """Give the key of each string that is no key, in the file's order, or None if it is no message."""
    if isinstance(value, str):
        yield key
    elif isinstance(value, Members):
        names = {name for name, _ in value}
        notes = next((own for text, own in NOTES.items() if depth == 1 and names - own == {text}), set())
        for name, inner in value:
            is_id = isinstance(inner, str) and ID.fullmatch(f"{name}={inner}")
            is_note = key is None or NO_MESSAGE.match(name) or is_id or name in notes
            yield from message_keys(inner, None if is_note else name, depth + 1)
    elif isinstance(value, list):
        for inner in value:
            yield from message_keys(inner, key, depth + 1)
