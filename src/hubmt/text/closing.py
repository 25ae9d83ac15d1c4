"""A translation's closing mark follows its source's, so a heading gains no full stop."""

import unicodedata

import regex

from hubmt.text.markup import LETTER, UNSPACED, UNSPACED_SIGN
from hubmt.text.typography import ELLIPSES

MARK = r"[\p{Terminal_Punctuation}…]"
# Closing quotes, brackets and the stand-ins for tags may come after the mark.
AFTER = r"""[\p{Pf}\p{Pe}“"\x11-\x14]"""
CLOSING = regex.compile(rf"(?r)(?P<mark>{MARK}*) ?(?P<after>(?:{AFTER} ?)*)")
ALL_CLOSING = regex.compile(rf"(?r)(?: ?(?:{MARK}|{AFTER}))*")
NAMES = {"QUESTION": "?", "EXCLAMATION": "!", "SEMICOLON": ";", "COLON": ":", "COMMA": ",", "ELLIPSIS": "…"}
FULL_WIDTH = str.maketrans(".?!:;,", "。？！：；、")
GREEK = r"\p{Greek}"  # Its question mark looks like a semicolon.
COLON_STOPS = r"\p{Armenian}\p{Ethiopic}"  # Their full stops are often typed as colons.
UNMARKED = r"\p{Thai}\p{Lao}"  # These scripts close no sentence with a mark.
ASKING = rf"{UNSPACED}\p{{Hangul}}"  # In these a word can ask, with no mark.
ARABIC = str.maketrans("?;,", "؟؛،")


def is_written_in(scripts: str, text: str) -> bool:
    """It may have a name in Latin letters too, or quote a letter or two of these scripts."""
    return len(regex.findall(f"[{scripts}]", text)) > max(1, len(LETTER.findall(text)) / 4)


def closing_kind(text: str) -> str:
    """The Latin mark that has the job of the text's last one, or a space if it has none."""
    if not (found := CLOSING.match(text)) or not (mark := found["mark"]):
        return " "
    if "՞" in text or (mark[-1] == ";" and is_written_in(GREEK, text)):  # Armenian marks a word.
        return "?"
    if mark[-1] == ":" and is_written_in(COLON_STOPS, text):
        return "."
    name = "ELLIPSIS" if mark.endswith("..") else unicodedata.name(mark[-1])
    return next((kind for word, kind in NAMES.items() if word in name), ".")


def last_stop(text: str) -> int:
    """Where the closing punctuation starts, or the text's end if it has none."""
    found = regex.match(r"(?r)\s*\p{Sentence_Terminal}+", text)
    return found.start() if found else len(text)


def with_full_stop(text: str, stop: str) -> str:
    """A model that has read little but whole sentences tries to finish a heading, and repeats itself."""
    if stop and closing_kind(text) in " :;,":
        return regex.sub(r"(?r) ?[:;,]*$", stop, text, count=1)
    return text


def follow_closing_mark(output: str, source: str, free_marks: str) -> str:
    wanted, written = closing_kind(source), closing_kind(output)
    own, last, old = CLOSING.match(source), CLOSING.match(output), ALL_CLOSING.match(output)
    assert own and last and old  # Each can match nothing.
    marks = wanted + written
    if own["mark"] in ELLIPSES and last["mark"] in ELLIPSES:  # A product's menus keep to one form.
        return output[: last.start()] + own["mark"] + output[last.end("mark") :]
    if (
        wanted in (written, *free_marks)
        or marks == ". "  # The target language may have no full stop.
        # Where a script has a full stop of its own, a question may end in it too.
        or (marks in (".?", " ?") and (not own["mark"].isascii() or is_written_in(ASKING, source)))
        or (marks == " ." and is_written_in(UNMARKED, source))
        or (marks in ("?.", "? ") and (is_written_in(UNMARKED, output) or output.endswith("か。")))
    ):
        return output
    body, mark, after = output[: old.start()], own["mark"].strip(), regex.sub(f" ?{MARK}", "", old[0])
    mark = mark if mark.isascii() and closing_kind(mark) == wanted else wanted
    if is_written_in(GREEK, body):
        mark = mark.translate(str.maketrans("?;", ";·"))
    elif regex.match(r"\p{Arabic}", body[-1:]):
        mark = mark.translate(ARABIC)
    elif UNSPACED_SIGN.match(body[-1:]) and unicodedata.east_asian_width(body[-1]) == "W" and wanted != "…":
        mark = mark.translate(FULL_WIDTH)
    if mark and regex.search(f" {MARK}", old[0]):  # As French and tokenized text have it.
        mark = f" {mark}"
    # The mark goes inside or outside the last quote or tag, as the source has it.
    return (body + mark + after if own["after"] else body + after + mark) or output
