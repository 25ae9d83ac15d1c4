"""Translate text or subtitles, from a file or standard input."""

import argparse
import os
import stat
import sys
from contextlib import nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

from hubmt.cli.options import (
    add_batch_argument,
    add_beams_argument,
    add_choice_of_languages,
    add_device_arguments,
    add_encoding_argument,
    add_model_argument,
    chosen_model,
)
from hubmt.corpus.formats.lines import line_blocks, open_lines
from hubmt.messages import HubmtError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", default="-", metavar="FILE", help="text, .srt or .vtt (default: stdin)")
    add_model_argument(parser)
    add_choice_of_languages(parser)
    add_beams_argument(parser)
    add_batch_argument(parser)
    add("--no-split", action="store_true", help="take each line as one segment, as eval does")
    add("--keep", action="append", default=[], metavar="REGEX", help="copy whatever matches; repeatable")
    add_encoding_argument(parser)
    add_device_arguments(parser)


def input_size(stream: IO[bytes], name: str) -> int:
    """Return a file's size now, or 0 for a pipe. Reading further could read our own output, for ever."""
    try:
        source, output = os.fstat(stream.fileno()), os.fstat(sys.stdout.fileno())
    except OSError:  # A stream in memory.
        return 0
    if not stat.S_ISREG(source.st_mode):
        return 0
    if os.path.samestat(source, output):
        emptied = "" if source.st_size else " It is now empty: `>` empties a file before the command starts."
        raise HubmtError(f"{name} is also the output.{emptied} Send the translation to another file.")
    return source.st_size


def run(arguments: argparse.Namespace) -> None:
    from hubmt.corpus.options import check_encoding

    check_encoding(arguments.encoding)
    from_stdin = arguments.file == "-"
    name = "the input" if from_stdin else arguments.file
    with nullcontext(sys.stdin.buffer) if from_stdin else open_lines(Path(name)) as stream:
        size = input_size(stream, name)
        from hubmt.documents import PlainText, reader_for
        from hubmt.documents.document import DocumentError
        from hubmt.loading import load

        translator = load(chosen_model(arguments), device=arguments.device, threads=arguments.threads)
        translate: Any = partial(
            translator.between(arguments.source_lang, arguments.target_lang).translate,
            beams=arguments.beams,
            batch_size=arguments.batch_size,
            split_sentences=not arguments.no_split,
            keep=arguments.keep,
        )
        try:
            translate([])
        except ValueError as error:
            raise HubmtError(f"--keep: {error}") from error
        # A block is what has arrived, so a pipe is answered at once and a file a part at a time.
        arrived = filter(None, line_blocks(stream, name, arguments.encoding, size))
        blocks = ([line.removesuffix("\r") for line in block] for block in arrived)
        first = next(blocks, [])
        read, parts = reader_for(name, first), chain([first], blocks)
        try:
            for document in map(read, parts) if read is PlainText else [read(chain.from_iterable(parts))]:
                lines = document.write(translate(document.segments))
                print("".join(f"{line}\n" for line in lines), end="", flush=True)
        except DocumentError as error:
            raise HubmtError(f"{name} {error}") from error
