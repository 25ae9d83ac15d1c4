"""Read any CORPUS argument. Whatever the format, a corpus is parsed once into Arrow."""

import json
from pathlib import Path

import numpy as np
from tqdm import tqdm

from hubmt.caching import cached, file_digest
from hubmt.corpus.cache import cached_corpus
from hubmt.corpus.formats.archives import unpacked
from hubmt.corpus.formats.shifts import refuse_shift
from hubmt.corpus.location import PACKED_FORMATS, TEXT_FORMATS, CorpusLocation, ending, locate
from hubmt.corpus.options import CorpusPath, MissingLanguageError, ReadOptions
from hubmt.corpus.store import Corpus, write_shards
from hubmt.files import protect_inputs
from hubmt.messages import HubmtError, count, say


def read_rows(location: CorpusLocation, options: ReadOptions) -> Corpus:
    """Read every row that has text on either side."""
    protect_inputs(location.files)
    first_file = str(location.files[0]) if location.files else location.name

    def build(folder: Path) -> None:
        notes: list[str] = []
        with tqdm(desc="Reading", unit=" pairs", unit_scale=True, delay=3) as bar:
            write_shards(location.rows(notes), folder, bar.update)
        rows = Corpus.stored_in(folder)
        source, target = rows.lengths()
        if not np.logical_and(source, target).any():
            raise MissingLanguageError(
                f"{location.name} holds no pair with text on both sides. Check its rows."
            )
        if location.line_aligned and not (source.all() and target.all()):
            refuse_shift(location.name, rows.measure("line"), source, target)
        (folder / "notes.json").write_text(json.dumps([first_file, notes]))

    files = [(path.name, file_digest(path)) for path in location.files]
    folder = cached("pairs", (files, location.cache_key, options), build)
    cached_as, notes = json.loads((folder / "notes.json").read_bytes())
    for note in notes:  # The same content may have been read from another place.
        say(note.replace(f": {cached_as}", f": {first_file}", 1))
    return Corpus.stored_in(folder, options.languages)


def whole_rows(rows: Corpus, name: str, action: str) -> np.ndarray:
    """Mark the rows with text on both sides. Warn of any others, and of the `action` taken on them."""
    whole = np.logical_and(*rows.lengths())
    if not whole.all():
        half = rows.where(~whole)
        say(
            f"warning: {name}: {action} {count(len(half), 'pair')} blank on one side, the first at "
            f"line {half.first(1).column('line')[0]:,}. Check that the two sides line up."
        )
    return whole


def read_corpus(corpus: CorpusPath, options: ReadOptions, role: str = "train") -> Corpus:
    """Read the pairs that have text on both sides."""
    location = locate(corpus, options, role)
    rows = read_rows(location, options)
    return rows.where(whole_rows(rows, location.name, "left out"))


def read_sentences(path: Path, options: ReadOptions) -> Corpus:
    """Read plain text, one sentence a line, as the sources of pairs that have no targets."""
    if not path.is_file():
        raise HubmtError(f"{path} is no file. Give plain text, with one sentence on each line.")
    if ending(path) in TEXT_FORMATS.keys() - {".txt"} | PACKED_FORMATS.keys():
        raise HubmtError(f"{path} is not plain text. Save its sentences as a .txt file, one on each line.")

    protect_inputs([path])
    lines = enumerate(map(str.strip, unpacked(path).lines(options)), start=1)
    rows = ((number, line, "") for number, line in lines if line)
    text = cached_corpus(
        "sentences", (path.name, file_digest(path), options.encoding), rows, options.languages
    )
    if not text:
        raise HubmtError(f"{path} holds no text. Check the file.")
    return text
