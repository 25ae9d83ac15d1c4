"""Read a corpus as a table to look sources up in: a glossary, or a translation memory."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from hubmt.corpus.formats import catalogues
from hubmt.corpus.formats.archives import unpacked
from hubmt.corpus.formats.columns import CORRECTION
from hubmt.corpus.location import ending, locate
from hubmt.corpus.options import MissingLanguageError, ReadOptions
from hubmt.corpus.reader import read_corpus
from hubmt.corpus.store import Row
from hubmt.documents.entries import Entry
from hubmt.documents.messages import stored_sentences
from hubmt.files import Location, protect_inputs
from hubmt.messages import HubmtError, clipped, count, say
from hubmt.translation.memory import TranslationMemory

FLAG_ADVICE = re.compile(r"(?<=\. )[^.]*--(?:encoding|source-column|target-column).*$")


def read_pairs(corpus: Location, options: ReadOptions) -> Iterator[Row]:
    try:
        return read_corpus(corpus, options).rows()
    except HubmtError as error:  # The flags that would help a corpus do not reach this file.
        advice = "Save it as UTF-8, with a column named {} and one named {}.".format(*options.languages)
        raise type(error)(FLAG_ADVICE.sub(advice, str(error))) from error


def read_glossary(corpus: Location, options: ReadOptions) -> dict[str, str]:
    table: dict[str, str] = {}
    repeated = [
        term for _, term, target in read_pairs(corpus, options) if table.setdefault(term, target) != target
    ]
    if repeated:
        say(
            f"warning: {corpus} gives several translations for {count(len(set(repeated)), 'term')}, such as "
            f"{clipped(repeated[0])}. The first is used."
        )
    return table


def read_memory(corpora: Iterable[Location | Mapping[str, str]], options: ReadOptions) -> TranslationMemory:
    """Where the corpora disagree, the last one wins."""
    memory = TranslationMemory({})
    for corpus in corpora:
        with suppress(MissingLanguageError) if options.by_language else nullcontext():
            contexts = {} if isinstance(corpus, Mapping) else review_contexts(corpus, options)
            for entry in read_entries(corpus, options):
                for source, target, *place in stored_sentences(entry, options.target_lang):
                    if context := contexts.get((entry.line, target)):  # A key, a plural form, or both.
                        memory.add(source, target, context)
                        place = list(context.rpartition(", ")[::2])
                    memory.add(source, target, *place)
    return memory


def review_contexts(corpus: Location, options: ReadOptions) -> dict[tuple[int, str], str]:
    """A review sheet may have one text in several rows. Give each one's context, by line and correction."""
    if ending(Path(corpus)) in (".xlsx", ".csv", ".tsv", ".txt"):
        columns = replace(options, source_column="context", target_column=CORRECTION)
        with suppress(HubmtError):  # It is another table.
            rows = locate(corpus, columns).rows([])
            return {(line, correction): context for line, context, correction in rows}
    return {}


def read_entries(corpus: Location | Mapping[str, str], options: ReadOptions) -> Iterator[Entry]:
    """A catalogue gives whole messages, with their contexts, plural forms and inline codes."""
    if isinstance(corpus, Mapping):
        return (Entry("", 0, (source,), (target,)) for source, target in corpus.items())
    location = locate(corpus, options)
    protect_inputs(location.files)
    if location.entries:
        return location.entries([])
    if len(location.files) == 1 and ending(location.files[0]) in catalogues.SUFFIXES:
        return catalogues.read_entries(unpacked(location.files[0]), options)
    return (Entry("", line, (source,), (target,)) for line, source, target in read_pairs(corpus, options))
