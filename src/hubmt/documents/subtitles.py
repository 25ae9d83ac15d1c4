"""Translate SubRip and WebVTT. A segment is an utterance, a sentence over several cues, or a label."""

import html
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

import regex

from hubmt.text.segment import Code, Kind, Part

from .document import DocumentError, Job, as_text
from .prose import REFERENCE, translate_prose, translate_string, with_references
from .wrapping import shared_out, wrap_lines

MOST_CUES, LONGEST_PAUSE = 5, 3  # For one sentence, and in seconds between two of its cues.
TIME = r"(?=\d+:\d+[:.,]\d)(?:(\d{1,9}):)?(\d{1,9}):(\d{1,9})(?:[.,:]\d*)?"
TIMES = regex.compile(rf"[\s\p{{Bidi_Control}}]*+{TIME} *+-[ -] *+> *+{TIME}")
# What may be meant as a cue's times, readable or not: a time beside an arrow, or two times.
TIMING = regex.compile(
    r"\d: ?\d.{0,40}-->|-->.{0,10}\d: ?\d|^\W{0,5}\d+:\d\d:\d\d[.,:]\d+\W{1,9}\d+:\d\d:\d\d"
)
MILLISECONDS = regex.compile(r"\W{0,5}\d.{0,25}:\d\d[.,:]\d{3}")
COMMENT = regex.compile(r"(?<=\n[ \t]*\n)(?:NOTE|STYLE|REGION)(?!\S).*(?:\n.*\S.*)*")  # In WebVTT.
TAG = regex.compile(r"(</?\w[^<>]*>|\{\\[^{}]*\})")
TAGS = r"(?:<[^<>]*>|\{\\[^{}]*\}|\s)*+"
LABEL = r"\p{Lu}[\p{Lu}\p{M}.'’-]{1,20}(?: [\p{Lu}\p{M}\d#'’-]{1,20})?"
# What comes before a label such as JOHN or WARNING, the label, its colon, and what is said.
LABELLED = regex.compile(rf"({TAGS}(?:[-–—>]|&gt;)*+{TAGS})({LABEL})((?:</\w+>)*:(?:</\w+>)*(?:\s+|$))(.*)")
ADDRESSED = regex.compile(r"(?<=, |<v )\p{Lu}\p{Ll}+(?=[.,!?>])")  # "Hello, David." shows a name.
NEW_SPEAKER = regex.compile(rf"{TAGS}(?:[-–—♪♫\[(]|>>|&gt;)|.{{0,80}}<v[ .]|{LABELLED.pattern}")
SENTENCE_END = regex.compile(rf"""[\p{{Sentence_Terminal}}♪♫\])]["”»']?{TAGS}$""")


class Cue(NamedTuple):
    row: int  # Of its times.
    start: int  # In whole seconds.
    end: int


class Utterance(NamedTuple):
    cue: Cue
    rows: list[int]
    text: str


@as_text
def convert(text: str, job: Job) -> str:
    is_webvtt = text.lstrip().startswith("WEBVTT")
    shown = COMMENT.sub(lambda block: "\n" * block[0].count("\n"), text) if is_webvtt else text
    lines = [line.strip() for line in shown.split("\n")]
    if not (found := list(cues(lines, is_webvtt))) and not is_webvtt:
        raise DocumentError("holds no subtitles: no line gives two times with --> between them.")
    names = {name.upper() for name in ADDRESSED.findall(text)}
    replaced: dict[int, list[str]] = {}
    for row, line in enumerate(takewhile(bool, lines) if is_webvtt and job.options.language_tag else ()):
        if line.startswith("Language:"):  # In the header.
            replaced[row] = [f"Language: {job.options.language_tag}"]
    for sentence in sentences(list(utterances(lines, found, is_webvtt))):
        for (_, rows, _), new in zip(
            sentence, translate_sentence(sentence, names, is_webvtt, job), strict=False
        ):
            replaced |= {row: [] for row in rows} | {rows[0]: wrap_lines(new, len(rows))}
    return "\n".join(new for row, line in enumerate(text.split("\n")) for new in replaced.get(row, [line]))


def cues(lines: list[str], is_webvtt: bool) -> Iterator[Cue]:
    """Below a cue's head, times without milliseconds are text. A cue's name may look like times, too."""
    padded = ["", "", *lines, ""]
    for row, line in enumerate(lines):
        before, previous, _, following = padded[row : row + 4]
        is_name = previous.isdecimal() or (is_webvtt and row > 1 and not TIMES.match(previous))
        at_head = not previous or (is_name and not before)
        if not (TIMING.search(line) and (at_head or MILLISECONDS.match(line))):
            continue
        if times := TIMES.match(line):
            h1, m1, s1, h2, m2, s2 = map(int, times.groups("0"))
            yield Cue(row, 3600 * h1 + 60 * m1 + s1, 3600 * h2 + 60 * m2 + s2)
        elif not TIMES.match(following) and (previous or is_webvtt or MILLISECONDS.match(line)):
            example = "00:01:02,500 --> 00:01:04,000".replace(",", "." if is_webvtt else ",")
            raise DocumentError(
                f"has a cue that cannot be read at line {row + 1:,}. Write its times as {example}."
            )


def utterances(lines: list[str], found: list[Cue], is_webvtt: bool) -> Iterator[Utterance]:
    """A cue's text reaches to the next cue's name, as players read on past a blank line."""
    for cue, end in zip(found, [*(cue.row for cue in found[1:]), len(lines)], strict=False):
        is_named = end < len(lines) and (lines[end - 1].isdecimal() or (is_webvtt and not lines[end - 2]))
        groups: list[list[int]] = []
        for row in (row for row in range(cue.row + 1, end - is_named) if lines[row]):
            follows = groups and lines[row - 1] and not SENTENCE_END.search(lines[row - 1][-200:])
            if not follows or NEW_SPEAKER.match(lines[row]):
                groups.append([])
            groups[-1].append(row)
        yield from (Utterance(cue, rows, " ".join(lines[row] for row in rows)) for rows in groups)


def sentences(spoken: list[Utterance]) -> Iterator[list[Utterance]]:
    """Join the utterances that a sentence runs over. Captions with no punctuation stay apart."""
    first = 0
    while first < len(spoken):
        last = first
        while last + 1 < min(len(spoken), first + MOST_CUES) and runs_on(spoken[last], spoken[last + 1]):
            last += 1
        last = last if SENTENCE_END.search(spoken[last].text[-200:]) else first
        yield spoken[first : last + 1]
        first = last + 1


def runs_on(one: Utterance, following: Utterance) -> bool:
    """A tag must open and close within its cue, so a cue with one is translated by itself."""
    return bool(
        following.cue != one.cue
        and abs(following.cue.start - one.cue.end) <= LONGEST_PAUSE
        and regex.match(r"[\p{Ll}\p{Lo},、，]\w", one.text[-1] + following.text[0])
        and not regex.search(r"[<{]", one.text + following.text)
        and not NEW_SPEAKER.match(following.text)
    )


def translate_sentence(sentence: list[Utterance], names: set[str], is_webvtt: bool, job: Job) -> list[str]:
    """Give each utterance's new text, or nothing if none changes."""
    labelled = LABELLED.match(sentence[0].text)
    opening, label, colon, speech = labelled.groups() if labelled else ("", "", "", sentence[0].text)
    new_label = label and translate_label(label, names, job)
    speeches = [speech, *(utterance.text for utterance in sentence[1:])]
    text = " ".join(speeches)
    if parts := translate_prose(parts_of(text, is_webvtt), job):
        text = with_references(parts, text, "&<") if is_webvtt else with_references(parts, "", "")
    elif new_label == label:
        return []
    first, *others = shared_out(
        text.replace("-->", "--&gt;") if is_webvtt else text, list(map(len, speeches))
    )
    return [opening + new_label + colon + first, *others]


def parts_of(text: str, is_webvtt: bool) -> Iterator[Part]:
    """Only WebVTT has escapes. A tag with no partner, such as a voice's or a position's, is a marker."""
    paired = set(regex.findall(r"<(\w+)", text)) & set(regex.findall(r"</(\w+)", text))
    for at, piece in enumerate(TAG.split(text)):
        if at % 2 == 0:
            yield REFERENCE.sub(lambda reference: html.unescape(reference[0]), piece) if is_webvtt else piece
        elif (tag := regex.match(r"<(/)?(\w+)", piece)) and tag[2] in paired:
            yield Code(Kind.CLOSING if tag[1] else Kind.OPENING, piece)
        else:
            yield Code(Kind.MARKER, piece)


def translate_label(label: str, names: set[str], job: Job) -> str:
    """Return the translation, unless the label is a name: a model echoes one (TOM, TOMATEN) or rambles."""
    text = regex.sub(r"(?r)[\p{Terminal_Punctuation}\s]+$", "", translate_string(label, job), count=1)
    is_kept = any(word in names or word in text.upper() for word in regex.findall(r"\p{L}{2,}", label))
    is_brief = regex.fullmatch(r"[\w#'’ -]+", text) and len(text.split()) <= len(label.split()) + 1
    return text if is_brief and not is_kept else label
