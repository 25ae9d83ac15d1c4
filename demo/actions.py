"""What the page's buttons and the two endpoints do. Each checks its input, as the API can be called alone."""

from collections.abc import Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from dataclasses import replace
from html import escape
from pathlib import Path
from tempfile import mkdtemp
from threading import Event
from typing import Any
from weakref import WeakValueDictionary

import gradio as gr

from hubmt.text.segment import Origin
from hubmt.translation.request import Candidates, sentences_of

from .terms import GlossaryError, fitted_terms, read_terms, unused_terms
from .views import (
    LEARNED,
    NOTHING_YET,
    TOO_LONG,
    alternatives_list,
    file_report,
    heat_map,
    problem_list,
    refusal_note,
    translation_pane,
    unused_note,
    working,
)

MOST_CHARACTERS, MOST_FILE_CHARACTERS, MOST_MEGABYTES = 5000, 200_000, 5
MOST_BEAMS = 10
PROGRESS_SECONDS = 0.3
Code = str | None


def refusal(message: str) -> gr.Error:
    return gr.Error(
        escape(message[0].upper() + message[1:], quote=False), title="Not translated", print_exception=False
    )


def terms_for(glossary: str | None, texts: list[str], translator: Any) -> dict[str, str]:
    if len(glossary := glossary or "") > MOST_CHARACTERS:
        raise refusal(f"The glossary is longer than {MOST_CHARACTERS:,} characters. Shorten it.")
    try:
        return fitted_terms(read_terms(glossary), texts, translator)
    except GlossaryError as error:
        raise refusal(str(error)) from error


class Progress:
    """The share of a file that is translated, and whether anyone is still waiting for it."""

    def __init__(self) -> None:
        self.share, self.abandoned = 0.0, Event()

    def check(self) -> None:
        if self.abandoned.is_set():
            raise CancelledError

    def advance(self, share: float) -> None:
        self.share = share
        self.check()


class Actions:
    def __init__(self, translator: Any, documents: Any, download: gr.File, teaching: Any = None) -> None:
        """`documents` is that package. It is handed in, since it has another name in a Space.

        With `teaching`, which says who may, visitors can correct a translation.
        """
        self.teaching = teaching
        self.translator, self.documents, self.download = translator, documents, download
        self.runs = WeakValueDictionary[str | None, Progress]()  # By the visitor's session.

    def prepare(self, beams: Any, source_lang: Code, target_lang: Code) -> Any:
        if beams not in range(1, MOST_BEAMS + 1):
            raise refusal(f"The beam size must be a whole number from 1 to {MOST_BEAMS}.")
        try:
            return self.translator.between(source_lang, target_lang)
        except ValueError as error:
            raise refusal(str(error)) from error

    def translate(self, text: str, beams: int = 5, source_lang: Code = None, target_lang: Code = None) -> str:
        """Translate a text. Its lines, addresses, numbers and placeholders are kept."""
        return self.prepare(beams, source_lang, target_lang).translate(within_limit(text), int(beams))

    def show(
        self, text: str, beams: int, glossary: str, source_lang: Code = None, target_lang: Code = None
    ) -> Any:
        """Return the page's three views of a translation, with what they are of."""
        try:
            views = self.views(text, beams, glossary, source_lang, target_lang)
        except gr.Error as error:  # Raised, it would leave a mark on the page after the text has changed.
            views = [refusal_note(error.message), NOTHING_YET, NOTHING_YET]
        return {"asked": what_was_asked(text, beams, glossary, source_lang, target_lang), "views": views}

    def views(self, text: str, beams: int, glossary: str, source_lang: Code, target_lang: Code) -> list[str]:
        if not within_limit(text).strip():
            raise refusal("There is no text. Type or paste some, or choose an example.")
        translator = self.prepare(beams, source_lang, target_lang)
        terms = terms_for(glossary, [text], translator)
        request = replace(translator.request(int(beams), glossary=terms or None), hypotheses=int(beams))
        [found] = translator.run([text], request)
        whole, sentences = found[0], sentences_of(found)
        doubtful = {best.text: best.problems for best, *_ in sentences if best.is_doubtful}
        pane = translation_pane(whole.text, doubtful, whole.is_doubtful, is_editable=bool(self.teaching))
        pane += problem_list(whole.problems)
        pane += unused_note(unused_terms(terms, {text: whole.text}, translator))
        first = next((own for own in sentences if own[0].origin == Origin.MODEL), None)
        return [pane, *(details(translator, first) if first else [NOTHING_YET] * 2)]

    def correct(
        self,
        visitor: gr.Request,
        text: str,
        correction: str,
        key: str,
        source_lang: Code = None,
        target_lang: Code = None,
    ) -> str:
        try:
            self.teaching.admit(visitor.headers, key or "")
            self.translator.learn(
                text or "", correction or "", source_lang=source_lang, target_lang=target_lang
            )
        except (self.teaching.refusal, ValueError) as error:
            return refusal_note(refusal(str(error)).message)
        return LEARNED

    def translate_file(
        self, file: str | None, beams: int = 5, source_lang: Code = None, target_lang: Code = None
    ) -> str:
        """Translate a document, a catalogue, subtitles or a UTF-8 text file."""
        return str(self.convert(Progress(), file, beams, None, source_lang, target_lang)[0])

    def show_file(
        self,
        visitor: gr.Request,
        file: str | None,
        beams: int,
        glossary: str,
        source_lang: Code = None,
        target_lang: Code = None,
    ) -> Iterator[Any]:
        """Yield the download and the status, with what they are of. A visitor's next run ends this one."""

        def answer(status: str, download: dict[str, Any] | None = None) -> Any:
            asked = what_was_asked(file, beams, glossary, source_lang, target_lang)
            return gr.skip() if progress.abandoned.is_set() else {"asked": asked, "views": [download, status]}

        progress, threads = Progress(), ThreadPoolExecutor(1)
        if earlier := self.runs.get(visitor.session_hash):
            earlier.abandoned.set()
        self.runs[visitor.session_hash] = progress
        work = threads.submit(self.convert, progress, file, beams, glossary, source_lang, target_lang)
        threads.shutdown(wait=False)
        try:
            while not work.done():
                yield answer(working(progress.share))
                wait([work], PROGRESS_SECONDS)
            path, report = work.result()
            # Gradio does not look for files in JSON. This gives it an address, and has it deleted in time.
            served = self.download.serve_static_file(path) or {}
            url = served["url"].removeprefix("/")  # A proxy may have the page in a folder.
            yield answer(report, served | {"url": url, "orig_name": path.name, "size": path.stat().st_size})
        except gr.Error as error:  # Raised, it would stay on the page when another file is chosen.
            yield answer(refusal_note(error.message))
        except CancelledError:
            yield gr.skip()
        finally:  # Gradio closes this if the visitor leaves.
            progress.abandoned.set()

    def convert(
        self,
        progress: Progress,
        file: str | None,
        beams: int,
        glossary: str | None,
        source_lang: Code,
        target_lang: Code,
    ) -> tuple[Path, str]:
        """Return the translated file's path, and a report on it."""
        documents, translator = self.documents, self.prepare(beams, source_lang, target_lang)
        if not file or (path := Path(file)).suffix.lower() not in documents.SUFFIXES:
            raise refusal(f"Choose a file that ends in {', '.join(documents.SUFFIXES)}.")
        if path.stat().st_size > MOST_MEGABYTES * 2**20:
            raise refusal(f"The file is larger than {MOST_MEGABYTES} MB. Divide it into parts.")
        options = documents.Options(*translator.usual_codes, most_characters=MOST_FILE_CHARACTERS)
        try:
            document = documents.read_upload(path.name, path.read_bytes(), options, progress.check)
            if not any(texts := [segment.text.strip() for segment in document.segments]):
                raise refusal("The file has no text to translate.")
            terms = terms_for(glossary, texts, translator)
            request = translator.request(int(beams), glossary=terms or None)
            results = documents.translate(
                document.segments,
                lambda block: translator.translate_segments(block, request),
                progress.advance,
            )
            content, tally = document.write(results)
        except documents.DocumentError as error:
            raise refusal(f"The file {error}") from error
        # Beside the upload, so that it is deleted with the rest of Gradio's cache.
        result = Path(mkdtemp(dir=path.parent), documents.translated_name(path.name, options.target_lang))
        result.write_bytes(content)
        translations = {segment.text: one.text for segment, one in results.items()}
        return result, file_report(tally) + unused_note(unused_terms(terms, translations, translator))


def details(translator: Any, candidates: Candidates) -> list[str]:
    """Return the alternatives for a sentence, and its heat map."""
    if not ((best := candidates[0].hypothesis) and best.exchange):
        return [TOO_LONG] * 2
    scores: dict[str, float] = {}
    for one in candidates:
        if one.hypothesis and (one.hypothesis.finished or one.hypothesis is best):
            scores.setdefault(one.text, one.hypothesis.score)
    specials = {translator.backend.vocabulary.tokens[at] for ids in translator.direction[1:] for at in ids}
    return [alternatives_list(scores), heat_map(translator.align(*best.exchange), specials)]


def what_was_asked(text: str | None, beams: int, glossary: str | None, *languages: Code) -> list[Any]:
    """The page shows an answer only while its own inputs equal these."""
    return [text or "", beams, glossary or "", *filter(None, languages)]


def within_limit(text: str | None) -> str:
    if len(text := text or "") > MOST_CHARACTERS:
        raise refusal(
            f"The text has {len(text):,} characters, and the limit is {MOST_CHARACTERS:,}. "
            "Shorten it, or upload it as a file."
        )
    return text
