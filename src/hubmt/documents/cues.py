"""Find the cues under a subtitle file's times, and the utterances in each cue, whatever the format."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from itertools import accumulate, pairwise

import regex

from .document import DocumentError

MOST_CHARACTERS = 5_000_000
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
    """A segment is the lines of one utterance, or the label that opens it."""

    example: str  # Of a cue's times.

    def __init__(self, file: Iterable[str]) -> None:
        self.lines: list[str] = []
        size = 0
        for line in file:
            if (size := size + len(line) + 1) > MOST_CHARACTERS:
                raise DocumentError(f"is longer than {MOST_CHARACTERS:,} characters. Divide it into parts.")
            self.lines.append(line)
        self.utterances = [rows for cue in self.cues() for rows in utterances(self.lines, cue)]
        self.segments = []
        for _, label, _, speech in map(self.split_label, self.utterances):
            self.segments += [label] * bool(label) + [self.decode(speech)]

    def write(self, translations: list[str]) -> list[str]:
        replaced: dict[int, list[str]] = {}
        waiting = iter(translations)
        names = {name.upper() for line in self.lines for name in ADDRESSED.findall(line)}
        for rows in self.utterances:
            opening, label, colon, speech = self.split_label(rows)
            new_label, said = label and translated_label(label, next(waiting), names), next(waiting)
            if (new_label, said) != (label, self.decode(speech)):
                text = opening + new_label + colon + self.encode(said, speech)
                replaced |= {row: [] for row in rows} | {rows[0]: wrap_lines(text, len(rows))}
        return [new for row, line in enumerate(self.lines) for new in replaced.get(row, [line])]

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


def wrap_lines(text: str, count: int) -> list[str]:
    """Break the text into at most `count` lines of like length. A tag or a number is never broken."""
    if len(tagged := regex.split(r"(?<=</\w+>) (?=<\w)", text)) == count:  # Each line had its own tags.
        return tagged
    words = regex.findall(r"(?:<[^<>]*>|[^ ]|(?<=\d) (?=\d))+", text)
    ends = list(accumulate(len(word) + 1 for word in words))
    lines: list[list[str]] = [[] for _ in range(count)]
    for word, end in zip(words, ends, strict=True):
        lines[int(count * (end - (len(word) + 1) / 2) / ends[-1])].append(word)
    return [" ".join(line) for line in lines if line]
