"""The translator that `hubmt.load` returns. Beside what travels with a model, it knows codes and files."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from tqdm import tqdm

from hubmt import documents
from hubmt.arguments import argument, checked
from hubmt.corpus.formats.lines import NAME_THE_ENCODING
from hubmt.corpus.formats.review_sheet import is_sheet, review_sheet
from hubmt.files import (
    Location,
    check_encoding,
    open_input,
    output_file,
    protect_inputs,
    reading,
    user_path,
    write_bytes,
)
from hubmt.languages import language_of, matching_code, plain_name, shortest_code, usual_code
from hubmt.learning.translator import LearningTranslator
from hubmt.loading.folders import model_files
from hubmt.messages import ArgumentError, HubmtError, say
from hubmt.published_models import suggestion
from hubmt.text.languages import UNKNOWN, Language
from hubmt.text.segment import Result, Segment
from hubmt.translation.glossary import Glossary
from hubmt.translation.request import Request
from hubmt.translation.translator import Translator


class LoadedTranslator(LearningTranslator):
    """It takes any code for a language, such as `de` where the model has `deu_Latn`."""

    match = staticmethod(matching_code)
    shorten = staticmethod(usual_code)
    refusal = ArgumentError
    translate = checked(LearningTranslator.translate)
    translate_with_confidence = checked(LearningTranslator.translate_with_confidence)
    learn = checked(LearningTranslator.learn)
    request = checked(LearningTranslator.request)

    def between(self, source_lang: str | None = None, target_lang: str | None = None) -> Self:
        """A published model that reads a group of languages needs none named, but glossaries and files do."""
        try:
            chosen = super().between(source_lang, target_lang)
        except ArgumentError as error:
            source, target = source_lang or self.config.source_lang, target_lang or self.config.target_lang
            if not (source and target) or language_of(source) == language_of(target):
                raise
            raise ArgumentError(f"{error} {suggestion(source, target, '--model')}") from None
        if not (source_lang and chosen.pair[0] == UNKNOWN and self.config.copies_items):
            return chosen
        if (pair := (source_lang, chosen.pair[1])) not in self._others:
            named = self.sibling(self.backend, pair)
            language = Language(shortest_code(source_lang), plain_name(source_lang))
            named.languages = replace(self.languages, sources={source_lang: language})
            self._others[pair] = named
        return self._others[pair]

    def indexed(self, pairs: Any, kind: type) -> Any:
        """A glossary may also be given as a corpus, and a memory as one or a list of them."""
        paths = pairs if isinstance(pairs, list) and kind is not Glossary else [pairs]
        kinds = (str, os.PathLike, Mapping) if paths is pairs else (str, os.PathLike)
        if all(isinstance(path, kinds) for path in paths):
            from hubmt.corpus.lookups import read_glossary, read_memory  # Arrow is slow to import.
            from hubmt.corpus.options import ReadOptions

            options = ReadOptions(*self.usual_codes)
            if kind is not Glossary:
                argument("memory", paths, Sequence[Location | Mapping[str, str]])
                return read_memory(paths, options)
            pairs = read_glossary(pairs, options)
        return super().indexed(pairs, kind)

    @checked
    def translate_file(
        self,
        file: Location,
        output: Location,
        *,
        format: str | None = None,
        encoding: str = "utf-8",
        source_lang: str | None = None,
        target_lang: str | None = None,
        **options: Any,
    ) -> Path:
        """Write a document's translation to `output`, and return that path. `options` are `translate`'s."""
        translator, destination = self.between(source_lang, target_lang), user_path(output)
        check_encoding(encoding)
        with output_file("the output", destination), open_input(user_path(file)) as stream:
            protect_reviews(destination)
            protect_inputs(model_files(Path(self.config.name_or_path)))
            content = stream.read(documents.MOST_BYTES + 1)
            if isinstance(options.get("memory"), Mapping):  # As a corpus, its ICU messages are spelt out.
                options["memory"] = [options["memory"]]
            request = translator.request(**options)
        with reading(file):
            translation, tally = translate_document(
                translator, request, str(file), content, format, encoding, destination
            )
        write_bytes(destination, translation)
        say(str(tally))
        return destination


def protect_reviews(output: Path | None) -> None:
    if output and is_sheet(output) and output.exists():
        raise HubmtError(
            f"{output} exists, and may hold a reviewer's work. Delete it, or name another sheet."
        )


def translate_document(
    translator: Translator,
    request: Request,
    name: str,
    content: bytes,
    kind: str | None,
    encoding: str,
    output: Path | None = None,
) -> tuple[bytes, documents.Tally]:
    options = documents.Options(*translator.usual_codes, encoding, NAME_THE_ENCODING)
    document = documents.read(name, content, options, kind)
    translation, tally = document.write(
        results := translate_with_progress(translator, request, document.segments)
    )
    return review_sheet(results, translator.usual_codes) if is_sheet(output) else translation, tally


def translate_with_progress(
    translator: Translator, request: Request, segments: list[Segment]
) -> dict[Segment, Result]:
    run = partial(translator.translate_segments, request=request)
    with tqdm(total=1.0, bar_format="Translating {percentage:3.0f}%|{bar}| {remaining} left", delay=3) as bar:
        return documents.translate(segments, run, lambda share: bar.update(share - bar.n))
