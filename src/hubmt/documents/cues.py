"""Find the cues under a subtitle file's times, and the utterances in each cue, whatever the format."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import pairwise

import regex

from .document import DocumentError, Job
from .wrapping import shared_out, wrap_lines

MOST_CHARACTERS = 5_000_000
MOST_CUES = 5  # For one sentence.
# What may be meant as a cue's times, readable or not: a time beside an arrow, or two times.
TIMING = regex.compile(
    r"\d: ?\d.{0,40}-->|-->.{0,10}\d: ?\d|^\W{0,5}\d+:\d\d:\d\d[.,:]\d+\W{1,9}\d+:\d\d:\d\d"
)
MILLISECONDS = regex.compile(r"\W{0,5}\d.{0,25}:\d\d[.,:]\d{3}")
TAGS = r"(?:<[^<>]*>|\{\\[^{}]*\}|\s)*+"
LABEL = r"\p{Lu}[\p{Lu}\p{M}.'’-]{1,20}(?: [\p{Lu}\p{M}\d#'’-]{1,20})?"
# What comes before a label such as JOHN or WARNING, the label, its colon, and what is said.
LABELLED = regex.compile(
    rf"(?s)({TAGS}(?:[-–—>]|&gt;)*+{TAGS})({LABEL})((?:</\w+>)*:(?:</\w+>)*(?:\s+|$))(.*)"
)
ADDRESSED = regex.compile(r"(?<=, |<v )\p{Lu}\p{Ll}+(?=[.,!?>])")  # "Hello, David." shows a name.
NEW_SPEAKER = regex.compile(rf"{TAGS}(?:[-–—♪♫\[(]|>>|&gt;)|.{{0,80}}<v[ .]")
SENTENCE_END = regex.compile(rf"""[\p{{Sentence_Terminal}}♪♫\])]["”»']?{TAGS}$""")


class Subtitles(ABC):
    """A segment is an utterance, a sentence over several cues, or the label that opens an utterance."""

    example: str  # Of a cue's times.

    def __init__(self, text: str) -> None:
        if len(text) > MOST_CHARACTERS:
            raise DocumentError(f"is longer than {MOST_CHARACTERS:,} characters. Divide it into parts.")
        self.lines = text.split("\n")

    @classmethod
    def convert(cls, text: str, job: Job) -> str:
        self, replaced = cls(text), dict[int, list[str]]()
        names = {name.upper() for name in ADDRESSED.findall(text)}
        for sentence in self.sentences():
            (opening, label, colon, speech), *others = map(self.split_label, sentence)
            new_label = label and translated_label(label, job.translate_text(label), names)
            speeches = [speech, *(other[-1] for other in others)]
            said = job.translate_text(segment := self.decode(whole := " ".join(speeches)))
            if (new_label, said) != (label, segment):
                parts = shared_out(self.encode(said, whole), list(map(len, speeches)))
                parts[0] = opening + new_label + colon + parts[0]
                for rows, part in zip(sentence, parts, strict=True):
                    replaced |= {row: [] for row in rows} | {rows[0]: wrap_lines(part, len(rows))}
        return "\n".join(new for row, line in enumerate(self.lines) for new in replaced.get(row, [line]))

    def sentences(self) -> Iterator[list[list[int]]]:
        """Join the utterances that a sentence runs over. Captions with no punctuation stay apart."""
        spoken = [
            (number, rows) for number, cue in enumerate(self.cues()) for rows in utterances(self.lines, cue)
        ]
        texts = [" ".join(self.lines[row].strip() for row in rows) for _, rows in spoken]
        first = 0
        while first < len(spoken):
            last = first
            while (
                last + 1 < min(len(spoken), first + MOST_CUES)
                and spoken[last + 1][0] == spoken[last][0] + 1
                and runs_on(texts[last], texts[last + 1])
            ):
                last += 1
            last = last if SENTENCE_END.search(texts[last][-200:]) else first
            yield [rows for _, rows in spoken[first : last + 1]]
            first = last + 1

    def split_label(self, rows: list[int]) -> tuple[str, ...]:
        text = " ".join(self.lines[row].strip() for row in rows)
        return found.groups() if (found := LABELLED.match(text)) else ("", "", "", text)

    def is_timing(self, row: int, at_head: bool) -> bool:
        """Tell whether a row is a cue's times. Below a cue's head, times without milliseconds are text."""
        line = self.lines[row]
        if not (TIMING.search(line) and (at_head or MILLISECONDS.match(line))):
            return False
        # A line at a time: the libraries pass over a cue that they cannot read, and do not say where it is.
        timing, following = (
            regex.sub(r"\p{Bidi_Control}", "", one.strip()[:100])  # srt is quadratic in a run of spaces.
            for one in (line, "".join(self.lines[row + 1 : row + 2]))
        )
        if not (readable := self.parses(timing)) and not self.parses(following):  # Else it is a cue's name.
            raise DocumentError(
                f"has a cue that cannot be read at line {row + 1:,}. Write its times as {self.example}."
            )
        return readable

    def cues_under(self, timings: list[int]) -> list[range]:
        """Return the rows from each cue's times to the next cue's number."""
        if not timings:
            raise DocumentError("holds no subtitles: no line gives two times with --> between them.")
        cues = [
            range(row + 1, end - self.lines[end - 1].strip().isdecimal()) for row, end in pairwise(timings)
        ]
        return [*cues, range(timings[-1] + 1, len(self.lines))]

    @abstractmethod
    def cues(self) -> list[range]:
        """Return the rows of each cue's text."""

    @abstractmethod
    def parses(self, timing: str) -> bool:
        """Tell whether the format's library can read the line as a cue's times."""

    def decode(self, text: str) -> str:
        return text

    def encode(self, translation: str, source: str) -> str:
        return translation


def translated_label(label: str, translation: str, names: set[str]) -> str:
    """Return the translation, unless the label is a name: a model echoes one (TOM, TOMATEN) or rambles."""
    text = regex.sub(r"(?r)[\p{Terminal_Punctuation}\s]+$", "", translation, count=1)
    is_name = any(word in names or word in text.upper() for word in regex.findall(r"\p{L}{2,}", label))
    brief = regex.fullmatch(r"[\w#'’ -]+", text) and len(text.split()) <= len(label.split()) + 1
    return text if brief and not is_name else label


def utterances(lines: list[str], cue: range) -> list[list[int]]:
    runs: list[list[int]] = []
    for row in (row for row in cue if lines[row].strip()):
        follows = runs and runs[-1][-1] == row - 1 and not SENTENCE_END.search(lines[row - 1][-200:])
        if follows and not (NEW_SPEAKER.match(lines[row]) or LABELLED.match(lines[row])):
            runs[-1].append(row)
        else:
            runs.append([row])
    return runs


def runs_on(one: str, following: str) -> bool:
    """A tag must open and close within its cue, so a cue with one is translated by itself."""
    if regex.search(r"[<{]", one + following) or NEW_SPEAKER.match(following) or LABELLED.match(following):
        return False
    return bool(regex.match(r"[\p{Ll}\p{Lo},、，]", one[-1]) and regex.match(r"\w", following))
