"""Translate text, subtitles, a catalogue or a document."""

import argparse
import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

from hubmt.cli.options import (
    DEVICE,
    LANGUAGES,
    LOOKUPS,
    add_shared,
    chosen_model,
)
from hubmt.corpus.formats.lines import line_blocks
from hubmt.corpus.formats.review_sheet import is_sheet
from hubmt.documents import FORMATS, MOST_BYTES, Tally, format_of, is_named_by_language, require_reader
from hubmt.files import (
    check_encoding,
    open_input,
    output_file,
    protect_inputs,
    reading,
    user_path,
    whole_file,
)
from hubmt.messages import HubmtError, json_line, say
from hubmt.text.segment import Result, Segment, as_rows

MANY_DOUBTS = 0.6  # Of the translations.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", default="-", metavar="FILE", help="what to translate (default: stdin)")
    add(
        "--output",
        type=user_path,
        metavar="FILE",
        help="where to write the translation (default: stdout); an .xlsx is a sheet to review",
    )
    add("--format", choices=FORMATS, help="the file's format (default: by its suffix)")
    add(
        "--json", action="store_true", help="for text: print each line's translation, confidence and problems"
    )
    add("--no-split", action="store_true", help="take each line as one segment, as eval does")
    add("--keep", action="append", default=[], metavar="REGEX", help="copy whatever matches; repeatable")
    add_shared(parser, "--learn", help="use the corrections in this folder")
    add_shared(parser, "--model", *LANGUAGES, *LOOKUPS, "--beams", "--batch-size", "--encoding", *DEVICE)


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


@contextmanager
def writer(output: Path | None) -> Iterator[Callable[[bytes], object]]:
    """A file appears only when it is whole. Standard output gets each part at once."""
    if output:
        with whole_file(output) as file:
            yield file.write
    else:
        yield lambda part: (sys.stdout.buffer.write(part), sys.stdout.flush())


def run(arguments: argparse.Namespace) -> None:
    from hubmt.loading import load
    from hubmt.loading.translator import protect_reviews

    protect_reviews(arguments.output)
    check_encoding(arguments.encoding)
    if arguments.learn is not None and not user_path(arguments.learn).is_dir():
        raise HubmtError(f"--learn {arguments.learn} is no folder. Check the path.")
    from_stdin = arguments.file == "-"
    name = "the input" if from_stdin else arguments.file
    with (
        output_file("--output", arguments.output),
        nullcontext(sys.stdin.buffer) if from_stdin else open_input(Path(name)) as stream,
        reading(name),
    ):
        size, kind = input_size(stream, name), arguments.format or format_of(name, [])
        model = load(
            chosen_model(arguments),
            device=arguments.device,
            threads=arguments.threads,
            engine=arguments.engine,
            learn=arguments.learn,
        )
        translator = model.between(arguments.source_lang, arguments.target_lang)
        if (record := translator.corrections.record) and not record.path.exists():
            say(f"warning: there is no {record.path}, so no corrections are used.")
        if not arguments.format and not from_stdin:
            if is_named_by_language(name, stream.peek(), translator.usual_codes[0]):  # type: ignore[union-attr]
                arguments.format = kind = "text"
            else:
                require_reader(name)
        check_output(arguments, name, kind, stream if size else None)
        options = {
            key: getattr(arguments, key) for key in ("beams", "batch_size", "keep", "glossary", "memory")
        }
        try:
            request = translator.request(split_sentences=not arguments.no_split, **options)
        except ValueError as error:
            raise HubmtError(f"--keep: {error}") from error
        with writer(arguments.output) as write:
            for content, tally in parts(arguments, translator, request, stream, name, kind, size):  # noqa: B007
                write(content)
    if tally.doubted > MANY_DOUBTS * tally.translated:
        say("note: the model doubts much of this text. It may be unlike what the model was trained on.")
    say(str(tally))


def check_output(arguments: argparse.Namespace, name: str, kind: str, file: IO[bytes] | None) -> None:
    if output := arguments.output:
        if file and output.exists() and os.path.samestat(output.stat(), os.fstat(file.fileno())):
            protect_inputs([output])  # It is the standard input.
    elif kind == "docx":
        raise HubmtError(f"{name} is a Word document, which needs --output. Name a .docx file.")
    if arguments.json and is_sheet(output):
        raise HubmtError(f"{output} is a sheet to review, which --json cannot fill. Leave one out.")
    if arguments.json and kind != "text":
        raise HubmtError(f"--json is for plain text, and {name} is read as {kind}. Leave it out.")


def parts(
    arguments: argparse.Namespace,
    translator: Any,
    request: Any,
    stream: IO[bytes],
    name: str,
    kind: str,
    size: int,
) -> Iterator[tuple[bytes, Tally]]:
    """Yield the output, with the count so far. Text for a pipe is answered as it arrives, at any size."""
    from hubmt.loading.translator import translate_document

    translate = partial(translate_document, translator, request, name, output=arguments.output)
    if kind not in ("text", "srt", "vtt") or (arguments.output and not arguments.json):
        yield translate(stream.read(MOST_BYTES + 1), arguments.format, arguments.encoding)
        return
    arrived = filter(None, line_blocks(stream, name, arguments.encoding, size))
    rest = ([line.removesuffix("\r") for line in block] for block in arrived)
    blocks = chain([first := next(rest, [])], rest)
    if not arguments.json and (kind := arguments.format or format_of(name, first)) != "text":
        yield translate("".join(f"{line}\n" for line in chain.from_iterable(blocks)).encode(), kind, "utf-8")
        return
    tally = Tally()
    for lines in blocks:
        segments = [Segment((line,)) for line in lines]
        results = translator.translate_segments(segments, request)
        for segment, result in zip(segments, results, strict=True):
            tally.add(segment, result)
        rows = map(as_json, lines, results) if arguments.json else (result.text for result in results)
        yield "".join(f"{row}\n" for row in rows).encode(errors="surrogateescape"), tally


def as_json(source: str, result: Result) -> str:
    row = {
        "source": source,
        "translation": result.text,
        "confidence": round(result.confidence, 3),
        "origin": result.origin,
        "problems": as_rows(result.problems),
    }
    return json_line(row)
