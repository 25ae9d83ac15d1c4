"""Read and write WebVTT (.vtt) subtitles, whose text is escaped as HTML is."""

import html
from collections import defaultdict, deque
from itertools import accumulate, pairwise

import regex
import webvtt
from webvtt.errors import MalformedCaptionError

from .cues import Subtitles
from .document import as_text

COMMENT = regex.compile(r"(?:NOTE|STYLE|REGION)(?:\s|$)")
TAG = regex.compile(r"(<[^<>\s][^<>]*>)")
ESCAPE = regex.compile(r"&#?\w{1,32};")


class WebVTT(Subtitles):
    example = "00:01:02.500 --> 00:01:04.000"

    def cues(self) -> list[range]:
        timings: list[int] = []
        ends, start = [], 0  # Of each cue's text, and of the present block.
        for row, line in enumerate(self.lines):
            in_cue = bool(timings) and timings[-1] >= start
            # Automatic captions open with a line of one space, which ends no cue.
            if not line.strip() and not (line and in_cue and timings[-1] == row - 1):
                start = row + 1
            elif not COMMENT.match(opening := self.lines[start][:10]):
                at_head = row - start < 2 and not in_cue and not opening.startswith("WEBVTT")
                if self.is_timing(row, at_head):
                    timings.append(row)
                    ends.append(row + 1)
                elif in_cue:
                    ends[-1] = row + 1
        if not timings and next(filter(str.strip, self.lines), "").startswith("WEBVTT"):
            return []
        return [cue[: end - cue.start] for cue, end in zip(self.cues_under(timings), ends, strict=True)]

    def parses(self, timing: str) -> bool:
        try:
            return bool(webvtt.from_string(f"WEBVTT\n\n{timing}").captions)
        except (MalformedCaptionError, ValueError):
            return False

    def decode(self, text: str) -> str:
        return "".join(decoded_parts(text))

    def encode(self, translation: str, source: str) -> str:
        """Escape the text. A tag stays one only if it was one in the source. Tags keep their order."""
        parts, were_tags = decoded_parts(source), defaultdict[str, deque[bool]](deque)
        tag_spans = set(list(pairwise(accumulate(map(len, parts))))[::2])
        for found in TAG.finditer("".join(parts)):
            were_tags[found[0]].append(found.span() in tag_spans)
        # Signs such as &nbsp; are spelled as the source spelled them.
        escapes = {html.unescape(escape): escape for escape in ESCAPE.findall(source)}
        table = {ord(sign): escape for sign, escape in escapes.items() if regex.fullmatch(r"[^\w ]", sign)}
        table |= {ord("&"): "&amp;", ord("<"): "&lt;"}
        return "".join(
            part if were_tags[part] and were_tags[part].popleft() else part.translate(table)
            for part in TAG.split(translation)
        ).replace("-->", "--&gt;")


def decoded_parts(text: str) -> list[str]:
    """Split into text and tags, in turn, and decode the escapes in the text."""
    parts = TAG.split(text)
    parts[::2] = [ESCAPE.sub(lambda escape: html.unescape(escape[0]), part) for part in parts[::2]]
    return parts


convert = as_text(WebVTT.convert)
