"""Read two files with one sentence a line: loose, compressed, or in a zip as OPUS's Moses format has them."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import zip_longest
from pathlib import Path, PurePosixPath

from hubmt.content import opened_zip
from hubmt.corpus.formats.archives import File
from hubmt.corpus.formats.labels import best_matches, names_both
from hubmt.corpus.options import MissingLanguageError, ReadOptions
from hubmt.corpus.store import Row
from hubmt.files import reading
from hubmt.messages import HubmtError, count


def split_ending(name: str) -> tuple[str, str]:
    """Return `train` and `en` for `train.en`, and likewise for `train.en.txt.gz`."""
    prefix, _, ending = re.sub(r"(?i)(\.txt)?(\.gz)?$", "", name).rpartition(".")
    return prefix, ending if prefix else ""


def files_for(names: Sequence[str], language: str, languages: tuple[str, ...]) -> list[str]:
    """Return the files whose endings name the language best."""
    endings = [split_ending(PurePosixPath(name).name)[1] for name in names]
    # news.en-de has both languages. A region, as in en-MT, is written in capitals.
    both = {one for one in endings if names_both(one, languages) and not re.fullmatch("[a-z]+.[A-Z]+", one)}
    endings = ["" if ending in both else ending for ending in endings]
    return [names[place] for place in best_matches(endings, language, languages)]


def side_file(prefix: Path, language: str, languages: tuple[str, ...]) -> Path:
    """Find the prefix's file for one language. Either side's own name stands for the prefix too."""
    if prefix.is_file() and (sides := [one for one in languages if files_for([prefix.name], one, languages)]):
        if sides == [language]:
            return prefix
        prefix = prefix.with_name(split_ending(prefix.name)[0])
    exact = Path(f"{str(prefix).removesuffix('.')}.{language}")
    if exact.is_file():
        return exact
    siblings = (path for path in exact.parent.glob("*") if split_ending(path.name)[0] == exact.stem)
    found = files_for(sorted(path.name for path in siblings if path.is_file()), language, languages)
    if len(found) > 1:
        raise HubmtError(
            f"both {exact.with_name(found[0])} and {found[1]} could be the {language} side. "
            "Give the language's full code, or move one away."
        )
    if not found:
        raise MissingLanguageError(
            f"{exact} does not exist. Give a corpus file, or the prefix of two: data/train stands for "
            f"{' and '.join(f'data/train.{code}' for code in languages)}."
        )
    return exact.with_name(found[0])


def read_aligned(source: File, target: File, options: ReadOptions) -> Iterator[Row]:
    """Pair the lines. Blank ones at a file's end do not count, or one could hide a missing line."""
    sources, targets = (map(str.strip, file.lines(options)) for file in (source, target))
    source_end = target_end = 0
    for line, (one, other) in enumerate(zip_longest(sources, targets, fillvalue=""), start=1):
        source_end = line if one else source_end
        target_end = line if other else target_end
        if one or other:
            yield line, one, other
    refuse_unequal({source.name: source_end, target.name: target_end})


def refuse_unequal(lengths: dict[str, int]) -> None:
    longest, shortest = max(lengths, key=lengths.__getitem__), min(lengths, key=lengths.__getitem__)
    if lengths[longest] == 0:
        raise HubmtError(f"{longest} is empty. It needs one sentence a line.")
    if lengths[shortest] < lengths[longest]:
        raise HubmtError(
            f"{longest} has {count(lengths[longest], 'line')} but {shortest} has {lengths[shortest]:,}. "
            "Both sides need one sentence a line."
        )


def read_zip(path: Path, options: ReadOptions, notes: list[str]) -> Iterator[Row]:
    with reading(path), path.open("rb") as packed, opened_zip(packed) as archive:
        # macOS adds a hidden copy of each file, and OPUS an index that ends in .ids.
        names = [name for name in archive.namelist() if not PurePosixPath(name).name.startswith("._")]
        files = []
        for language in options.languages:
            found = files_for(names, language, options.languages)
            if len(found) != 1:
                raise (HubmtError if found else MissingLanguageError)(
                    f"{path} needs one file that ends in .{language}, and has {len(found)} among "
                    f"{', '.join(map(repr, names[:8])) or 'no files'}. Check the language, or unpack it."
                )
            files.append(File(f"{path}/{found[0]}", partial(archive.open, found[0])))
        if len({split_ending(file.name)[0] for file in files}) > 1:
            raise HubmtError(
                f"{files[0].name} and {files[1].name} differ in more than their endings. Unpack the pair."
            )
        yield from read_aligned(files[0], files[1], options)
