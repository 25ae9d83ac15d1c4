"""The one reader behind every CORPUS argument. A corpus is a `Dataset` of `source` and `target` text."""

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from datasets import Dataset, concatenate_datasets

from hubmt.corpus.lines import read_aligned, warn_of_half_pairs
from hubmt.messages import HubmtError

CorpusPath = str | os.PathLike[str]
LANGUAGE = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")


def corpus_files(corpus: CorpusPath, languages: Sequence[str]) -> list[Path]:
    """The file for each language. Either file's own name stands for the prefix too."""
    for language in languages:
        if not LANGUAGE.fullmatch(language):
            raise HubmtError(
                f"{language!r} is no language code. Give the files' ending, such as en or pt-BR."
            )
    if len(set(languages)) < len(languages):
        raise HubmtError(f"both languages are {languages[0]!r}. Each side needs a file ending of its own.")
    if corpus == "":
        raise HubmtError("a corpus's name is empty. Give the prefix of two files, such as data/train.")
    prefix = Path(corpus).expanduser()
    if prefix.is_dir() and not Path(f"{prefix}.{languages[0]}").exists():
        raise HubmtError(f"{corpus} is a folder. Give the prefix of two files, such as {prefix / 'train'}.")
    if prefix.is_file() and prefix.suffix[1:] in languages:
        prefix = prefix.with_suffix("")
    paths = [Path(f"{str(prefix).removesuffix('.')}.{language}") for language in languages]
    for path in paths:
        if not path.is_file():
            raise HubmtError(
                f"{path} does not exist. A corpus is given by its prefix: data/train stands for "
                f"{' and '.join(f'data/train.{language}' for language in languages)}."
            )
    return paths


def read_corpora(corpora: Sequence[CorpusPath], source_lang: str, target_lang: str) -> Dataset:
    return concatenate_datasets([read_corpus(corpus, source_lang, target_lang) for corpus in corpora])


def read_corpus(corpus: CorpusPath, source_lang: str, target_lang: str) -> Dataset:
    """The pairs that have text on both sides."""
    sources, targets = read_aligned(corpus_files(corpus, [source_lang, target_lang]))
    whole = [row for row, pair in enumerate(zip(sources, targets, strict=True)) if all(pair)]
    warn_of_half_pairs(corpus, sources, targets, "left out")
    return Dataset.from_dict(
        {"source": [sources[row] for row in whole], "target": [targets[row] for row in whole]}
    )


def sentences(corpus: Dataset, column: str) -> Iterator[list[str]]:
    """One side of a corpus, a block at a time."""
    for block in corpus.select_columns(column).iter(10_000):
        yield block[column]


def fingerprint(corpus: Dataset) -> str:
    """Names a corpus by its sentences, wherever it lies and however its files were saved."""
    digest = hashlib.sha256()
    for column in ("source", "target"):
        for block in sentences(corpus, column):
            digest.update("".join(f"{sentence}\n" for sentence in block).encode())
    return digest.hexdigest()
