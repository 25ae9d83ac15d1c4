"""Refuse the structured formats that have no reader. As plain text, their keys and code would be lost."""

import re
from pathlib import PurePath

from hubmt.languages import language_of

from .document import DocumentError

MESSAGES, PROSE, TEXT = "PO, XLIFF or JSON", "Markdown, HTML or .docx", "a .txt file"
# By what the file may be converted to. `.pl`, `.cs`, `.ps` and the like name a language more often than code.
NO_READER = {
    MESSAGES: """
        xcloc plist storyboard xib qm ui resx resw resjson resources rc
        xaml wxl toml ini cfg conf desktop lang dtd mo gmo json5 jsonc hjson xmb xtb
        grd sdlxliff mqxliff mqxlz mxliff txlf xlif xlz ttx sdlppx xlf2 axml wxs isl nsh tres tscn webmanifest
        jsonld geojson""",
    PROSE: """
        rst rest mdown mkd rmd qmd ipynb adoc asciidoc asc org textile wiki mediawiki tex latex ltx bib
        typ texi texinfo pod dita ditamap dbk docbook sgm sgml svg shtml xht mht mhtml eml epub fb2 idml icml
        mif pdf rtf doc docm dot dotx odt fodt ott pages ppt pptx pptm odp odg key mkdn mdwn
        mdoc markdoc rnw lyx xps rss atom opf ssml xsl xslt""",
    "SubRip or WebVTT": "ass ssa sub sbv smi sami ttml dfxp itt scc stl lrc",
    TEXT: """
        csv tsv tab xls xlsx ods numbers jsonl ndjson parquet arrow tmx tbx conllu eaf flextext lift textgrid
        sfm usfm usx zip tar gz tgz bz2 xz 7z js mjs cjs jsx tsx vue svelte astro css scss php py rb java kt
        swift dart go cpp lua sql rpy erb haml ejs hbs mustache twig liquid njk j2 jinja jinja2 jsp aspx
        cshtml razor tpl tmpl xlsm ics vcf""",
}
# A template or a backup has the format that the rest of its name shows, as in `app.desktop.in` or `de.po~`.
COPY_ENDING = re.compile(r"(?:\.(?:in|bak|orig|old|dist|sample|example|template)|~)+$")
CONVERSIONS = {suffix: advice for advice, suffixes in NO_READER.items() for suffix in suffixes.split()}


def suffix_of(name: str) -> str:
    return PurePath(COPY_ENDING.sub("", name.lower())).suffix


def is_named_by_language(name: str, start: bytes, source_lang: str) -> bool:
    """A suffix may be a language's code too: `train.ts` is plain text for a model that reads Tsonga."""
    suffix = suffix_of(name).removeprefix(".")
    is_xml = start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"<?xml", b"<!DOCTYPE", b"<TS"))
    is_ambiguous = suffix in CONVERSIONS or suffix in ("ts", "mdx")
    return is_ambiguous and not is_xml and language_of(suffix) == language_of(source_lang)


def require_reader(name: str) -> None:
    if (suffix := suffix_of(name).removeprefix(".")) in CONVERSIONS:
        raise DocumentError(
            f"is a .{suffix} file, whose structure hubmt cannot keep. Convert it to {CONVERSIONS[suffix]}, "
            "or give --format text if it is only sentences."
        )
