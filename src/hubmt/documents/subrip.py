"""Read and write SubRip (.srt) subtitles."""

import regex
import srt

from .cues import TIMING, Subtitles
from .document import as_text

CLOCK = regex.compile(r"\d: ?\d+: ?\d")


def starts_as_subrip(first: str, second: str) -> bool:
    return bool(first.strip().isdecimal() and CLOCK.search(second) and TIMING.search(second))


class SubRip(Subtitles):
    example = "00:01:02,500 --> 00:01:04,000"

    def cues(self) -> list[range]:
        # Players read on past a blank line, as far as the next cue.
        timings = [row for row in range(len(self.lines)) if self.is_timing(row, self.heads_cue(row))]
        return self.cues_under(timings)

    def heads_cue(self, row: int) -> bool:
        before, previous = (self.lines[at].strip() if at >= 0 else "" for at in (row - 2, row - 1))
        return previous.isdecimal() and not before if previous else bool(CLOCK.search(self.lines[row]))

    def parses(self, timing: str) -> bool:
        try:
            return any(srt.parse(timing))
        except (srt.SRTParseError, ValueError, OverflowError):
            return False


convert = as_text(SubRip.convert)
