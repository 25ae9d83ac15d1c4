"""Two files with one sentence a line: loose, compressed, or in a zip as OPUS's Moses format has them."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count as count_from
from itertools import islice, zip_longest
from pathlib import Path, PurePosixPath

from hubmt.corpus.formats.archives import File, opened_zip
from hubmt.corpus.formats.labels import closest, is_pair
from hubmt.corpus.options import ReadOptions
from hubmt.corpus.store import RUN_ROWS, Row
from hubmt.messages import HubmtError, count


def without_wrapping(name: str) -> str:
    """`train.en` for `train.en.txt.gz`."""
    for ending in (".gz", ".txt"):
        name = name[: -len(ending)] if name.lower().endswith(ending) else name
    return name


def named_for(names: Sequence[str], language: str, readers: tuple[str, ...]) -> list[str]:
    endings = [PurePosixPath(without_wrapping(name)).suffix[1:] for name in names]
    # news.en-de has both languages. A region, as in en-MT, is written in capitals.
    endings = [
        "" if is_pair(one, readers) and not re.fullmatch("[a-z]+.[A-Z]+", one) else one for one in endings
    ]
    return [names[place] for place in closest(endings, language, readers)]


def side_file(prefix: Path, language: str, readers: tuple[str, ...]) -> Path:
    """The prefix's file for one language. Either side's own name stands for the prefix too."""
    if prefix.is_file() and any(named_for([prefix.name], code, readers) for code in readers):
        if named_for([prefix.name], language, readers) and not any(
            named_for([prefix.name], code, readers) for code in readers if code != language
        ):
            return prefix
        prefix = prefix.with_name(without_wrapping(prefix.name)).with_suffix("")
    exact = Path(f"{str(prefix).removesuffix('.')}.{language}")
    if exact.is_file():
        return exact
    siblings = [
        path.name
        for path in sorted(exact.parent.glob("*"))
        if without_wrapping(path.name).rpartition(".")[0] == exact.stem and path.is_file()
    ]
    found = named_for(siblings, language, readers)
    if len(found) > 1:
        raise HubmtError(
            f"both {exact.with_name(found[0])} and {found[1]} could be the {language} side. "
            "Give the language's full code, or move one away."
        )
    if not found:
        raise HubmtError(
            f"{exact} does not exist. Give a corpus file, or the prefix of two: data/train stands for "
            f"{' and '.join(f'data/train.{code}' for code in readers)}."
        )
    return exact.with_name(found[0])


def read_aligned(source: File, target: File, options: ReadOptions) -> Iterator[Row]:
    """Blank lines at a file's end do not count, or one of them could hide a missing line."""
    sides = [map(str.strip, file.lines(options)) for file in (source, target)]
    source_end = target_end = 0
    for start in count_from(1, RUN_ROWS):
        sources, targets = (list(islice(side, RUN_ROWS)) for side in sides)
        if len(sources) == len(targets) == RUN_ROWS and all(sources) and all(targets):  # The usual case.
            source_end = target_end = start + RUN_ROWS - 1
            yield from zip(count_from(start), sources, targets)
            continue
        for line, pair in enumerate(zip_longest(sources, targets, fillvalue=""), start):
            source_end, target_end = line if pair[0] else source_end, line if pair[1] else target_end
            if any(pair):
                yield line, *pair
        if not (sources or targets):
            break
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
    with opened_zip(path) as archive:
        # macOS adds a hidden twin of each file, and OPUS an index that ends in .ids.
        names = [name for name in archive.namelist() if not PurePosixPath(name).name.startswith("._")]
        files = []
        for language in options.languages:
            found = named_for(names, language, options.languages)
            if len(found) != 1:
                raise HubmtError(
                    f"{path} needs one file that ends in .{language}, and has {len(found)} among "
                    f"{', '.join(map(repr, names[:8])) or 'no files'}. Check the language, or unpack it."
                )
            files.append(File(f"{path}/{found[0]}", partial(archive.open, found[0])))
        if len({without_wrapping(file.name).rpartition(".")[0] for file in files}) > 1:
            raise HubmtError(
                f"{files[0].name} and {files[1].name} differ in more than their endings. Unpack the pair."
            )
        yield from read_aligned(files[0], files[1], options)
