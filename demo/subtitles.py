"""SubRip and WebVTT files. A library finds the cues, and only their text is replaced."""

from collections.abc import Callable, Iterable
from itertools import accumulate
from pathlib import PurePath

import regex
import srt
from webvtt import WebVTT
from webvtt.errors import MalformedCaptionError, MalformedFileError

MOST_CHARACTERS = 5_000_000
# What is meant as a cue's times, readable or not: a time beside an arrow, or two times.
TIMING = regex.compile(
    r"\d: ?\d.{0,40}-->|-->.{0,10}\d: ?\d|^\W{0,5}\d+:\d\d:\d\d[.,:]\d+\W{1,9}\d+:\d\d:\d\d"
)
SPEAKER = regex.compile(r"(?:\p{Lu}{2,20}(?: \p{Lu}{1,20})?: +)?")
TAGS = r"(?:<[^<>]*>|\{\\[^{}]*\}|\s)*"
NEW_SPEAKER = regex.compile(rf"{TAGS}(?:[-–—♪♫\[(]|>>|&gt;|<v[ .]|\p{{Lu}}{{2,}}:)")
SENTENCE_END = regex.compile(rf"""[\p{{Sentence_Terminal}}♪♫\])]["”»']?{TAGS}$""")


class SubtitleError(ValueError):
    """Its message follows the file's name."""


def subtitle_format(name: str, first_lines: list[str]) -> str | None:
    """ "srt" or "vtt", by how the file starts or else by its name. None means plain text."""
    head = [*filter(str.strip, first_lines[:20]), "", ""]
    if head[0].startswith("WEBVTT"):
        return "vtt"
    if head[0].strip().isdecimal() and TIMING.search(head[1]):
        return "srt"
    return {".srt": "srt", ".vtt": "vtt"}.get(PurePath(name).suffix.lower())


def translate_subtitles(
    file: Iterable[str], kind: str, translate: Callable[[list[str]], list[str]]
) -> list[str]:
    """The file's lines with every cue translated. The lines of one utterance are translated as one."""
    lines, size = [], 0
    for line in file:
        if (size := size + len(line) + 1) > MOST_CHARACTERS:
            raise SubtitleError(f"is longer than {MOST_CHARACTERS:,} characters. Divide it into parts.")
        lines.append(line)
    runs = [run for cue in cue_lines(lines, kind) for run in utterances(lines, cue)]
    replaced: dict[int, list[str]] = {row: [] for run in runs for row in run}
    texts = [" ".join(lines[row].strip() for row in run) for run in runs]
    names = ["".join(SPEAKER.findall(text[:50])[:1]) for text in texts]
    said = translate([text.removeprefix(name) for name, text in zip(names, texts, strict=True)])
    for run, name, text in zip(runs, names, said, strict=True):
        replaced[run[0]] = wrapped(name + text, len(run))
    return [new for row, line in enumerate(lines) for new in replaced.get(row, [line])]


def cue_lines(lines: list[str], kind: str) -> list[range]:
    """Where each cue's text is."""
    timings = [row for row, line in enumerate(lines) if TIMING.search(line)]
    if not timings and not (kind == "vtt" and lines[:1] and lines[0].startswith("WEBVTT")):
        raise SubtitleError("holds no subtitles: no line gives two times with --> between them.")
    cues: list[range] = []
    for row, following in zip(timings, [*timings[1:], len(lines)], strict=False):
        # A cue at a time: the libraries pass over one that they cannot read, and do not say where it is.
        block = [line if line.strip() else "" for line in lines[row:following]]
        block[0] = regex.sub(r"\p{Bidi_Control}", "", block[0])
        if kind == "vtt" and len(block) > 2 and lines[row + 1].isspace() and block[2]:
            block[1] = "."  # Automatic captions open with a line of one space, which ends no cue.
        if following < len(lines) and block[-1].strip().isdecimal():
            block.pop()  # The next cue's number.
        if (text := read_cue("\n".join(block).strip(), kind)) is None:
            example = "00:01:02,500 --> 00:01:04,000".replace(",", "," if kind == "srt" else ".")
            raise SubtitleError(
                f"has a cue that cannot be read at line {row + 1:,}. Write its times as {example}."
            )
        cues.append(range(row + 1, row + 1 + (text.count("\n") + 1 if text else 0)))
    return cues


def read_cue(block: str, kind: str) -> str | None:
    try:
        if kind == "srt":
            return next((cue.content for cue in srt.parse(block)), None)
        return next((cue.raw_text for cue in WebVTT.from_string(f"WEBVTT\n\n{block}").captions), None)
    except (srt.SRTParseError, MalformedFileError, MalformedCaptionError, ValueError, OverflowError):
        return None


def utterances(lines: list[str], cue: range) -> list[list[int]]:
    runs: list[list[int]] = []
    for row in (row for row in cue if lines[row].strip()):
        follows = runs and runs[-1][-1] == row - 1 and not SENTENCE_END.search(lines[row - 1][-200:])
        if follows and not NEW_SPEAKER.match(lines[row]):
            runs[-1].append(row)
        else:
            runs.append([row])
    return runs


def wrapped(text: str, count: int) -> list[str]:
    """In `count` lines of like length, if it has the words. A tag or a number is never broken."""
    if len(tagged := regex.split(r"(?<=</\w+>) (?=<\w)", text)) == count:  # Each line had its own tags.
        return tagged
    words = regex.findall(r"(?:<[^<>]*>|[^ ]|(?<=\d) (?=\d))+", text)
    ends = list(accumulate(len(word) + 1 for word in words))
    lines: list[list[str]] = [[] for _ in range(count)]
    for word, end in zip(words, ends, strict=True):
        lines[int(count * (end - (len(word) + 1) / 2) / ends[-1])].append(word)
    return [" ".join(line) for line in lines if line]
