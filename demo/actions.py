"""What the page's buttons and the two endpoints do. Each checks its input, as the API can be called alone."""

import re
from html import escape
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import gradio as gr

from .views import NOTHING_YET, TOO_LONG, alternatives_list, heat_map, translation_pane

MOST_CHARACTERS, MOST_FILE_CHARACTERS, MOST_MEGABYTES = 5000, 200_000, 5
MOST_BEAMS = 10
Code = str | None


def refusal(message: str) -> gr.Error:
    return gr.Error(
        escape(message[0].upper() + message[1:], quote=False), title="Not translated", print_exception=False
    )


def read_terms(text: str | None) -> dict[str, str] | None:
    if len(text := text or "") > MOST_CHARACTERS:
        raise refusal(f"The glossary is longer than {MOST_CHARACTERS:,} characters. Shorten it.")
    terms = {}
    for number, line in enumerate(text.splitlines(), 1):
        sides = [side.strip() for side in re.split(r"\t|=>?|->|→", line, maxsplit=1)]
        if len(sides) == 2 and all(sides):
            terms[sides[0]] = sides[1]
        elif line.strip():
            raise refusal(f"Line {number} of the glossary is not a term, an equals sign and its translation.")
    return terms or None


class Actions:
    def __init__(self, translator: Any, documents: Any) -> None:
        """`documents` is that package. It is handed in, since it has another name in a Space."""
        self.translator, self.documents = translator, documents

    def prepare(
        self, beams: Any, glossary: str | None, source_lang: Code, target_lang: Code
    ) -> tuple[Any, Any]:
        if beams not in range(1, MOST_BEAMS + 1):
            raise refusal(f"The beam size must be a whole number from 1 to {MOST_BEAMS}.")
        try:
            translator = self.translator.between(source_lang, target_lang)
        except ValueError as error:
            raise refusal(str(error)) from error
        return translator, translator.request(int(beams), glossary=read_terms(glossary))

    def translate(self, text: str, beams: int = 5, source_lang: Code = None, target_lang: Code = None) -> str:
        """Translate a text. Its lines, addresses, numbers and placeholders are kept."""
        translator, request = self.prepare(beams, None, source_lang, target_lang)
        return translator.run([within_limit(text)], request)[0][0].text

    def show(
        self, text: str, beams: int, glossary: str, source_lang: Code = None, target_lang: Code = None
    ) -> Any:
        """Return the page's three views of a translation, with what they are of."""
        try:
            views = self.views(text, beams, glossary, source_lang, target_lang)
        except gr.Error as error:  # Raised, it would leave a mark on the page after the text has changed.
            views = [f'<p class="refusal" role="alert">{error.message}</p>', NOTHING_YET, NOTHING_YET]
        return {
            "asked": [text or "", beams, glossary or "", *filter(None, (source_lang, target_lang))],
            "views": views,
        }

    def views(self, text: str, beams: int, glossary: str, source_lang: Code, target_lang: Code) -> list[str]:
        if not within_limit(text).strip():
            raise refusal("There is no text. Type or paste some, or choose an example.")
        translator, request = self.prepare(beams, glossary, source_lang, target_lang)
        whole, sentences = translator.run([text], request)[0][0], translator.sentences(text)
        parts = [result[0] for result in translator.run(sentences, request)] if whole.is_doubtful else []
        views = [
            translation_pane(whole.text, [one.text for one in parts if one.is_doubtful], whole.is_doubtful)
        ]
        if not sentences or not (found := translator.alternatives(sentences[0], request)):
            views += [TOO_LONG if sentences else NOTHING_YET] * 2
        else:
            alignment = translator.align(sentences[0], next(iter(found)))
            specials = {
                translator.backend.vocabulary.tokens[at] for ids in translator.direction[1:] for at in ids
            }
            views += [alternatives_list(sentences[0], found), heat_map(alignment, specials)]
        return views

    def translate_file(
        self, file: str | None, beams: int = 5, source_lang: Code = None, target_lang: Code = None
    ) -> str:
        """Translate a document, a catalogue, subtitles or a UTF-8 text file."""
        return self.convert(file, beams, None, source_lang, target_lang)

    def convert(
        self,
        file: str | None,
        beams: int,
        glossary: str | None,
        source_lang: Code = None,
        target_lang: Code = None,
        progress: Any = gr.Progress(),  # noqa: B008 (Gradio finds the parameter by this default)
    ) -> str:
        documents, (translator, request) = (
            self.documents,
            self.prepare(beams, glossary, source_lang, target_lang),
        )
        if not file or (path := Path(file)).suffix.lower() not in documents.SUFFIXES:
            raise refusal(f"Choose a file that ends in {', '.join(documents.SUFFIXES)}.")
        if path.stat().st_size > MOST_MEGABYTES * 2**20:
            raise refusal(f"The file is larger than {MOST_MEGABYTES} MB. Divide it into parts.")
        try:
            document = documents.read(
                path.name, path.read_bytes(), documents.Options(*translator.usual_codes)
            )
        except documents.DocumentError as error:
            raise refusal(f"The file {error}") from error
        if not any(map(str.strip, document.texts)):
            raise refusal("The file has no text to translate.")
        if sum(map(len, document.texts)) > MOST_FILE_CHARACTERS:
            raise refusal(f"The file's text is larger than {MOST_FILE_CHARACTERS:,} characters. Divide it.")
        progress(0, desc="Translating")
        content, _ = documents.translate(
            document,
            lambda texts: translator.run(texts, request),
            lambda share: progress(share, desc="Translating"),
        )
        # Beside the upload, so that it is deleted with the rest of Gradio's cache.
        result = Path(
            mkdtemp(dir=path.parent), documents.translated_name(path.name, translator.usual_codes[1])
        )
        result.write_bytes(content)
        return str(result)


def within_limit(text: str | None) -> str:
    if len(text := text or "") > MOST_CHARACTERS:
        raise refusal(
            f"The text has {len(text):,} characters, and the limit is {MOST_CHARACTERS:,}. "
            "Shorten it, or upload it as a file."
        )
    return text
