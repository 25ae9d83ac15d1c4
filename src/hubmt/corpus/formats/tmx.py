"""Translation memories in TMX."""

from collections.abc import Iterator
from typing import Any

from lxml import etree

from hubmt.corpus.formats.archives import File
from hubmt.corpus.formats.columns import FLAGS, as_text, listed
from hubmt.corpus.formats.inline import segment_text
from hubmt.corpus.formats.labels import closest
from hubmt.corpus.options import ReadOptions
from hubmt.corpus.store import Row
from hubmt.messages import HubmtError

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


def read_tmx(file: File, options: ReadOptions, notes: list[str]) -> Iterator[Row]:
    """The file's own declaration gives its encoding."""
    seen: dict[str, None] = {}
    whole = False
    for unit in units(file):
        variants = unit.findall("{*}tuv")
        languages = [variant.get(XML_LANG) or variant.get("lang") or "" for variant in variants]
        pair: list[str] = []
        used: list[int] = []
        for code, column, flag in zip(options.languages, options.columns, FLAGS, strict=True):
            found = closest(languages, column or code, options.languages)
            if len(found) > 1 or (found and found == used):
                raise HubmtError(
                    f"{file.name}, line {unit.sourceline:,}: it is not clear which of {listed(languages)} is "
                    f"the {code} side. Name its full code with {flag}, and keep one variant of that."
                )
            segment, used = variants[found[0]].find("{*}seg") if found else None, found
            if segment is not None and len(segment) and list(segment.iter(etree.Entity)):
                raise no_entities(f"{file.name}, line {segment.sourceline:,},")
            pair.append("" if segment is None else as_text(segment_text(segment), file.name, unit.sourceline))
        if not (whole := whole or all(pair)):
            seen |= dict.fromkeys(languages)
        if any(pair):
            yield unit.sourceline, pair[0], pair[1]
    if seen and not whole:
        raise HubmtError(
            f"{file.name} has no unit in both {' and '.join(options.languages)}. It has {listed(list(seen))}."
        )


def units(file: File) -> Iterator[Any]:
    with file.open() as stream:
        events = etree.iterparse(stream, ("start", "end"), tag=("{*}tmx", "{*}tu"), resolve_entities=False)
        try:
            for event, element in events:
                if element.getparent() is None:
                    declared = element.getroottree().docinfo.internalDTD
                    if declared is not None and declared.entities():
                        raise no_entities(file.name)
                elif event == "end":
                    yield element
                    element.clear()
                    while element.getprevious() is not None:
                        del element.getparent()[0]
        except etree.XMLSyntaxError as error:
            raise HubmtError(
                f"{file.name} is not well-formed XML: {' '.join(error.msg.split())}. Export it again."
            ) from error


def no_entities(where: str) -> HubmtError:
    return HubmtError(f"{where} has XML entities of its own, which are never expanded. Write out their text.")
