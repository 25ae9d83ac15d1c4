"""Translate the values of a JSON file of messages, however deeply they are nested. Its layout stays."""

import json
import re
from collections.abc import Iterator
from typing import Any

from .document import DocumentError, Job, as_text, line_at
from .icu import translate_icu

STRING = re.compile(r"""("(?:[^"\\]|\\.)*+")(\s*:)?""")  # A key has the colon.
NO_MESSAGE = re.compile(r"(?i)@|\$schema$|_+comment|//")
# A browser extension's or FormatJS's file gives each message in an object, with notes for translators.
TEXT_KEYS, NOTE_KEYS = {"message", "defaultMessage"}, {"description", "placeholders", "id"}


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
    wanted = messages_among(tree, True, 0)

    def translated(found: re.Match[str]) -> str:
        if found[2] or not next(wanted):
            return found[0]
        try:
            translation = translate_icu(message := json.loads(found[1]), job) or message
        except SyntaxError as error:
            line = line_at(text, found.start())
            raise DocumentError(f"has a broken ICU message at line {line:,}: {error}. Correct it.") from error
        return found[0] if translation == message else json.dumps(translation, ensure_ascii=False)

    return STRING.sub(translated, text)


def messages_among(value: Any, is_message: bool, depth: int) -> Iterator[bool]:
    """Tell for each string that is no key, in the file's order, whether it is a message."""
    if isinstance(value, str):
        yield is_message
    elif isinstance(value, Members):
        texts = {key for key, _ in value} - NOTE_KEYS
        has_notes = depth == 1 and texts and texts <= TEXT_KEYS
        for key, inner in value:
            is_id = key == "id" and isinstance(inner, str) and " " not in inner and not inner.isupper()
            is_note = NO_MESSAGE.match(key) or is_id or (has_notes and key in NOTE_KEYS)
            yield from messages_among(inner, is_message and not is_note, depth + 1)
    elif isinstance(value, list):
        for inner in value:
            yield from messages_among(inner, is_message, depth + 1)
