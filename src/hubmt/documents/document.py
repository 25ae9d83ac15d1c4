"""A format is one function, which gives a file again with each of its texts passed through `translate`.

Reading runs it to collect the texts, and writing runs it again to put their translations in.
"""

import codecs
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any

from hubmt.languages import may_be_the_same

MOST_BYTES = 50_000_000
DOUBT = "hubmt: doubtful translation"


class DocumentError(ValueError):
    """The file cannot be read. The message follows its name."""


@dataclass(frozen=True)
class Options:
    source_lang: str = "und"
    target_lang: str = "und"
    encoding: str = "utf-8"  # For a format that does not declare its own.
    encoding_advice: str = "Save it as UTF-8."
    memory: Any = None  # Its `exact` gives a message's stored translation, or None.


@dataclass
class Job:
    options: Options
    lookup: Callable[[str], str]
    doubtful: Collection[str] = ()
    _doubted: bool = field(default=False, init=False)

    def translate(self, text: str) -> str:
        self._doubted |= text in self.doubtful
        return self.lookup(text)

    def doubt(self) -> None:
        self._doubted = True

    def had_doubts(self) -> bool:
        """Tell whether there was any since the last call."""
        doubted, self._doubted = self._doubted, False
        return doubted

    def require_languages(self, source: str | None, target: str | None) -> None:
        sides = ("reads", self.options.source_lang, source), ("writes", self.options.target_lang, target)
        for verb, own, declared in sides:
            if declared and not may_be_the_same(own, declared):
                raise DocumentError(
                    f"names the language {declared!r:.40} where the model {verb} {own}. "
                    "Choose another model or language, or correct the language in the file."
                )


Format = Callable[[bytes, Job], bytes]


class Document:
    def __init__(self, convert: Format, content: bytes, options: Options) -> None:
        if len(content) > MOST_BYTES:
            raise DocumentError(f"is larger than {MOST_BYTES // 10**6} MB. Divide it into parts.")
        self.convert, self.content, self.options, found = convert, content, options, dict[str, str]()
        self._run(Job(options, lambda text: found.setdefault(text, text)))
        self.segments = list(found)  # Each different text, once.

    def write(self, translations: list[str], doubtful: Collection[str] = ()) -> bytes:
        """Return the file with nothing changed but its segments. A catalogue notes the `doubtful` ones."""
        table = dict(zip(self.segments, translations, strict=True))
        return self._run(Job(self.options, table.__getitem__, doubtful))

    def _run(self, job: Job) -> bytes:
        try:
            return self.convert(self.content, job)
        except RecursionError as error:
            raise DocumentError("is nested too deeply. Check that it is whole.") from error


def decoded(content: bytes, options: Options) -> str:
    encoding, advice = options.encoding, options.encoding_advice
    try:
        text = content.decode(encoding)
    except UnicodeError as error:
        before = content[: getattr(error, "start", 0)].decode(encoding, "ignore")
        raise DocumentError(f"is not {encoding.upper()} at line {line_at(before):,}. {advice}") from error
    if "\0" in text:
        line = line_at(text, text.index("\0"))
        raise DocumentError(f"is not {encoding.upper()} at line {line:,}: it has NUL bytes. {advice}")
    if not codecs.lookup(encoding).name.startswith("utf-") and not content.isascii():
        as_utf8 = content.decode("utf-8", "surrogateescape")
        if not re.search("[\udc80-\udcff]", as_utf8):  # Most encodings read any bytes without complaint.
            raise DocumentError(f"is UTF-8, which reading it as {encoding} would garble. Name UTF-8 instead.")
    return text


def line_at(text: str, offset: int | None = None) -> int:
    return text.count("\n", 0, offset) + 1


def as_text(convert: Callable[[str, Job], str]) -> Format:
    """Make a format of a function on text with LF line ends. A BOM and CRLF line ends are put back."""

    def on_bytes(content: bytes, job: Job) -> bytes:
        text = decoded(content, job.options)
        body, windows = text.removeprefix("\ufeff"), 2 * text.count("\r\n") > text.count("\n")
        if "\n" not in body and "\r" in body.strip():
            raise DocumentError("ends its lines with CR alone. Save it with LF or CRLF line ends.")
        if (output := convert(plain := body.replace("\r\n", "\n"), job)) != plain:
            text = text[: len(text) - len(body)] + (output.replace("\n", "\r\n") if windows else output)
        return text.encode(errors="backslashreplace")  # JSON can spell half of a character.

    return on_bytes


def spliced(text: str, changes: list[tuple[int, int, str]]) -> str:
    parts, done = [], 0
    for start, end, new in sorted(changes):
        parts += [text[done:start], new]
        done = end
    return "".join(parts) + text[done:]
