"""`hubmt.localize` is the command of that name, as a function."""

import gc
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from hubmt.arguments import Count
from hubmt.documents import RESOURCES
from hubmt.files import Location, listed, user_path
from hubmt.languages import CODE, same_locale
from hubmt.messages import ArgumentError, HubmtError, say
from hubmt.projects.finding import BILINGUAL, Bundle, find_bundles
from hubmt.projects.translations import Files, Translation, is_named, shown
from hubmt.projects.updating import Update
from hubmt.published_models import suggestion
from hubmt.text.segment import Result, Segment, as_text
from hubmt.translation.memory import TranslationMemory


def localize(
    path: Location,
    *,
    target_lang: str | Sequence[str],
    source_lang: str = "en",
    model: Location | Sequence[Location] | None = None,
    glossary: Location | Mapping[str, str] | None = None,
    memory: Location | Mapping[str, str] | Sequence[Location] | None = None,
    accept: str | Sequence[str] = (),
    dry_run: bool = False,
    beams: Count = 5,
    engine: str = "auto",
    device: Any = None,
    threads: Count | None = None,
) -> dict[str, Any]:
    """Update the translations of a resource file or of a project's folder, and return the report.

    The arguments are the flags of `hubmt localize`. Bad input raises `HubmtError`, and nothing is written.
    """
    languages = languages_of(target_lang, source_lang)
    bundles, files = bundles_in(path, source_lang), Files(source_lang)
    patterns = [accept] if isinstance(accept, str) else accept
    with without_collection():
        opened = {
            code: [Translation(bundle, code, files, patterns) for bundle in bundles] for code in languages
        }
    for pattern in patterns:
        entries = (entry for own in opened.values() for file in own for entry in file.entries)
        if not any(is_named(entry, [pattern]) for entry in entries):
            raise HubmtError(f"--accept {pattern} matches no entry. Give a key as the report names it.")
    loading = {"engine": engine, "device": device, "threads": threads}
    models = Models(listed(model), source_lang, glossary, memory, beams, loading, len(languages) > 1)
    update = Update(files)
    reports = [
        update.add(code, own, partial(models.memory, code), partial(models.translate, code, own))
        for code, own in opened.items()
    ]
    if not dry_run:
        update.write()
    return {"dry_run": dry_run, "languages": reports}


@contextmanager
def without_collection() -> Iterator[None]:
    """Python would search the entries for garbage again and again as they pile up, which is slow."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # This makes them old, so that the next search passes over them too.
            gc.freeze()
            gc.unfreeze()
        if was_enabled:
            gc.enable()


def languages_of(given: str | Sequence[str], source_lang: str) -> list[str]:
    languages = [code.strip() for code in (given.split(",") if isinstance(given, str) else given)]
    for at, code in enumerate(codes := [source_lang, *(languages or [""])]):
        if not CODE.fullmatch(code.replace("@", "-")):
            raise HubmtError(f"{code!r} is no language code. Give one such as de or pt-BR.")
        if same := same_locale(code, codes[:at]):
            raise HubmtError(f"{same} and {code} are one language. Name it once, as the source or a target.")
    return languages


def bundles_in(name: Location, source_lang: str) -> list[Bundle]:
    if not name or not (path := user_path(name)).exists():
        raise HubmtError(f"{name or 'the path'} does not exist. Give a resource file or a project's folder.")
    if not path.is_dir() and path.suffix.lower() not in RESOURCES:
        raise HubmtError(
            f"{name} is no resource file. Give one that ends in {', '.join(sorted(RESOURCES))}, "
            "or use `hubmt translate` for a document."
        )
    found = find_bundles(path, source_lang, is_sure=True)
    bundles = [bundle for bundle in found if bundle.source or bundle.pattern.suffix in BILINGUAL]
    if not bundles:
        raise HubmtError(
            f"{name} has no resource file for the source language, {source_lang}. Name that file, "
            "or give --source-lang."
        )
    for orphan in (next(iter(bundle.translations.values())) for bundle in found if bundle not in bundles):
        say(f"note: {shown(orphan)} has no source file in {source_lang}, so it stays as it is.")
    return bundles


@dataclass(eq=False)
class Models:
    """A model, a glossary or a memory is opened only when there is something to translate."""

    names: list[Location]
    source_lang: str
    glossary: Any
    memories: Any
    beams: int
    loading: dict[str, Any]  # The arguments of `load`.
    is_shared: bool  # Then a glossary or a memory may be for only some of the languages.

    def __post_init__(self) -> None:
        self.opened: dict[Location, Any] = {}

    def translator(self, language: str) -> Any:
        """Give the first model that has the language."""
        from hubmt.loading import load

        for name in self.names or ["en-de"]:
            if name not in self.opened:
                self.opened[name] = load(name, **self.loading)
            with suppress(ArgumentError):
                translator = self.opened[name].between(self.source_lang, language)
                if not self.names:
                    say("Using en-de, the embedded model. It is small; --model picks another.")
                return translator
        advice = suggestion(self.source_lang, language, "--model")
        raise HubmtError(
            f"no model translates {self.source_lang} to {language}. Name one with --model. {advice}"
        )

    def reading(self, language: str) -> Any:
        from hubmt.corpus.options import ByLanguage, ReadOptions

        return (ByLanguage if self.is_shared else ReadOptions)(self.source_lang, language.replace("@", "-"))

    def memory(self, language: str) -> TranslationMemory:
        if not self.memories:
            return TranslationMemory({})
        from hubmt.corpus.lookups import read_memory  # Arrow is slow to import.

        corpora = [self.memories] if isinstance(self.memories, Mapping) else listed(self.memories)
        return read_memory(corpora, self.reading(language))

    def terms(self, language: str) -> Mapping[str, str] | None:
        if self.glossary is None or isinstance(self.glossary, Mapping):
            return self.glossary
        from hubmt.corpus.lookups import read_glossary
        from hubmt.corpus.options import MissingLanguageError

        try:
            return read_glossary(self.glossary, self.reading(language))
        except MissingLanguageError as error:
            if not self.is_shared:
                raise
            say(f"warning: {language} is translated without the glossary: {error}")
            return None

    def translate(
        self,
        language: str,
        translations: list[Translation],
        segments: list[Segment],
        memory: TranslationMemory,
    ) -> dict[Segment, Result]:
        from hubmt.loading.translator import translate_with_progress

        translator = self.translator(language)
        reviewed = (entry for translation in translations for entry in translation.reviewed)
        translator.study((as_text(entry.source), as_text(entry.target)) for entry in reviewed)
        request = translator.request(self.beams, glossary=self.terms(language), memory=memory)
        return translate_with_progress(translator, request, segments)
