"""Translate a file or standard input, one sentence a line."""

import argparse
import sys
from contextlib import nullcontext
from itertools import islice
from pathlib import Path

from hubmt.cli.options import add_batch_argument, add_beams_argument, add_model_argument, chosen_model
from hubmt.corpus.lines import decode_lines, open_lines

# Lines sorted by length together: enough for even batches, few enough that output keeps coming.
BLOCK_LINES = 2000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", default="-", metavar="FILE", help="UTF-8 text (default: stdin)")
    add_model_argument(parser)
    add_beams_argument(parser)
    add_batch_argument(parser)


def run(arguments: argparse.Namespace) -> None:
    from_stdin = arguments.file == "-"
    with nullcontext(sys.stdin.buffer) if from_stdin else open_lines(Path(arguments.file)) as stream:
        from hubmt.loading import load

        translator = load(chosen_model(arguments))
        lines = decode_lines(stream, "the input" if from_stdin else arguments.file)
        while block := list(islice(lines, 1 if stream.isatty() else BLOCK_LINES)):
            translations = translator.translate(block, arguments.beams, arguments.batch_size)
            print(*translations, sep="\n", flush=True)
