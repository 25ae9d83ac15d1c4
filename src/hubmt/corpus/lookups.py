"""Read a corpus as a table to look sources up in: a glossary, or a translation memory."""

import re

from hubmt.corpus.options import CorpusPath, ReadOptions
from hubmt.corpus.reader import read_corpus
from hubmt.messages import HubmtError, clipped, count, say

FLAG_ADVICE = re.compile(r"(?<=\. )[^.]*--(?:encoding|source-column|target-column).*$")


def read_lookup(corpus: CorpusPath, options: ReadOptions, is_glossary: bool) -> dict[str, str]:
    """Of a source's several translations, a glossary gives its first and a memory its latest."""
    try:
        pairs = read_corpus(corpus, options)
    except HubmtError as error:  # The flags that would help a corpus do not reach this file.
        advice = "Save it as UTF-8, with a column named {} and one named {}.".format(*options.languages)
        raise type(error)(FLAG_ADVICE.sub(advice, str(error))) from error
    table, repeated = dict[str, str](), dict[str, None]()
    for _, source, target in pairs.rows():
        if table.setdefault(source, target) != target:
            repeated[source], table[source] = None, table[source] if is_glossary else target
    if repeated and is_glossary:
        say(
            f"warning: {corpus} gives several translations for {count(len(repeated), 'term')}, such as "
            f"{clipped(next(iter(repeated)))}. The first is used."
        )
    return table
