"""Read a term base in TBX, of 2008 or of 2019, as pairs of terms."""

from collections.abc import Iterator
from typing import Any

from hubmt.corpus.formats.archives import File
from hubmt.corpus.formats.columns import listed
from hubmt.corpus.formats.labels import best_matches
from hubmt.corpus.formats.tmx import XML_LANG
from hubmt.corpus.options import MissingLanguageError, ReadOptions
from hubmt.corpus.store import Row
from hubmt.documents.xml import parse
from hubmt.files import reading


def read_tbx(file: File, options: ReadOptions, notes: list[str]) -> Iterator[Row]:
    """Each source term of a concept gets the preferred target term, and never a deprecated one."""
    with file.open() as stream, reading(file.name):
        root = parse(stream.read())
    seen, found = dict[str, None](), False
    for concept in root.iter("{*}termEntry", "{*}conceptEntry"):
        sections = list(concept.iter("{*}langSet", "{*}langSec"))
        seen |= dict.fromkeys(labels := [section.get(XML_LANG, "") for section in sections])
        sources, targets = (
            [
                term
                for at in best_matches(labels, code, options.languages)
                for term in sections[at].iter("{*}term")
            ]
            for code in options.languages
        )
        allowed = [
            term for term in targets if not has_status(term, "deprecated", "superseded", "notRecommended")
        ]
        target = max(allowed, key=lambda term: has_status(term, "preferred"), default=None)
        for source in sources if target is not None else ():
            found = True
            yield source.sourceline, text_of(source), text_of(target)
    if seen and not found:
        raise MissingLanguageError(
            f"{file.name} has no term in both {' and '.join(options.languages)}. It has {listed(list(seen))}."
        )


def has_status(term: Any, *statuses: str) -> bool:
    return any(
        (note.text or "").strip().startswith(statuses) for note in term.getparent().iterfind("{*}termNote")
    )


def text_of(term: Any) -> str:
    return " ".join("".join(term.itertext()).split())
