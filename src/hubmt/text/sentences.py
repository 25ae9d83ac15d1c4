"""A line as sentences to translate and, between them, the text that stays as it is."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

import regex

from hubmt.text.codes import Parts, cut, interleaved, units_of, view_of
from hubmt.text.markup import KINDS, LETTER, TAG_SIGN, TELLTALE, has_words, marked_in, without_marked
from hubmt.text.segment import Part
from hubmt.text.tags import tag_pairs

QUOTES = '"“”„«»‹›()[]「」『』（）'
# The splitter never cuts inside a quotation, however long, and can crash on a space outside ASCII.
HIDDEN = regex.compile(rf"[{regex.escape(QUOTES)}]|[^\S ]")
INNER_SIGN = re.compile(r"[^\w ,'-].")  # Without one, a line is plainly one sentence.
WINDOW = 4000  # Characters that it is given at a time. It is quadratic outside ASCII.
CELL_BORDER = regex.compile(r"[\t\r\v\f\x1c-\x1e\x85\u2028\u2029]|(?<!\S)\|(?!\S)")
NUMBER = regex.compile(r"\d\S\d")  # Even where there is no word, it may need the target's notation.
# As in "-o, --output FILE  where to write".
OPTIONS = r"(?:--?[A-Za-z\d?][\w-]*+(?:\[?=\S++| [A-Z<\[][A-Z\d_<>\[\]a-z.-]*+(?=,|\s\s))?(?:, ?)?){1,9}+\s\s"
# Chinese and Japanese put no space after a sentence, unless the text is tokenized.
CLOSES_UP = regex.compile(r"(?r)[\p{Han}\p{Hiragana}\p{Katakana}ー][^\w\s]*|(?<! )[。！？][^\w\s]*")
LEADER = regex.compile(r"(?<![-.=·…])(?:(?P<sign>[-=·…])(?P=sign){3,}+|\.{5,}+)|;;")
DEGREES = regex.compile(r"\d ?\p{So}")  # The sign of "15 ℃" is no decoration.
LIST_MARKER = (
    r"(?:[-–—*+>#|]+|\(?(?:\d{1,3}(?:\.\d{1,3}){0,5}|[a-zA-Z]|[ivx]{2,5}|[IVX]{2,5})[.)]|\[[ xX\d]{1,3}\])\s"
    r"|[•◦‣⁃▪●○■□・①-⑳]|[-–—](?!\p{Ll}\b)(?=[\p{L}\[(])|(?:&gt;)+|\d{1,3}、"
)
DECORATION = rf"{KINDS['markup']}|{KINDS['symbol']}|[\s\x1c-\x1f\p{{Bidi_Control}}\u200b\ufeff]"
OPENING = regex.compile(rf"(?:{OPTIONS}|{LIST_MARKER}|{DECORATION})++")
DECORATIONS = regex.compile(rf"(?:{DECORATION}|\|)++")
INNER_STOP = regex.compile(rf"(?r)\p{{Sentence_Terminal}}[{regex.escape(QUOTES)}]*(?=\s)")
# The one sentence end in Unicode's list that a living script needs and the splitter lacks.
KHMER_END = regex.compile(r"(?<!។ល)[។៕](?!ល។)")
# As in "[music] Come in." or "TOM: Come in." Left in the sentence, it can be taken for its subject.
LABEL = regex.compile(r"(?:\[[^\[\]]{1,100}\]|\([^()]{1,100}\)|\p{Lu}{2,30}:(?= +\p{Lu}\P{Lu})) +(?=\p{Lu})")

# Where a sentence is divided, from the best kind of place to the worst. `\X` is a letter with its marks.
BREAKS = tuple(
    map(
        regex.compile,
        (
            r"[.!?…]['\"”»)]*\s+|(?![.!?])\p{Sentence_Terminal}\s*",
            r"[,;:،፣፤]\s+|[、，；]\s*",
            r"[\s\u200b]+",
            r"\X",
        ),
    )
)
# A model loses its way in so many words with no punctuation, or in a phrase that comes four times over.
RUN_ON_WORDS, PART_WORDS = 40, 14
REFRAIN = re.compile(r"(?i) (\S{1,30}(?: \S{1,30}){1,9}?)(?: \1(?!\S)){3,}")


def lay_out(parts: Parts, language: str, split: bool) -> list[Parts]:
    """Give kept text and sentences in turn, first and last kept text. Joined, they are the line."""
    line, borders = view_of(parts), list[int]()
    units = units_of(parts) if TAG_SIGN in line else line
    ends = sentence_ends(line, language) if split else []
    for start, end in pairwise([0, *ends, len(line)]):
        if has_words(piece := line[start:end]):
            borders += [start + border for border in core(piece, units[start:end])]
        elif NUMBER.search(piece):
            borders += [end - len(piece.lstrip()), start + len(piece.rstrip())]
    return cut(parts, borders)


def put_together(kept: list[Parts], sentences: list[Parts]) -> Parts:
    """Sentences are as far apart as the target's script has them."""
    gaps = kept[1:]
    for at, (sentence, gap) in enumerate(zip(sentences, gaps[:-1], strict=False)):
        if not CLOSES_UP.match(view_of(sentence)):
            gaps[at] = gap or (" ",)
        elif not view_of(gap).strip(f" {QUOTES}{TAG_SIGN}"):
            gaps[at] = tuple(unit for unit in units_of(gap) if unit != " ")
    return interleaved([kept[0], *gaps], sentences)


def sentence_ends(line: str, language: str) -> list[int]:
    masked = without_marked(line, blanked)  # Or it would be cut inside an address.
    first, ends = after_opening(line), set()
    for end in library_ends(HIDDEN.sub(" ", masked), language) if INNER_SIGN.search(masked) else ():
        before = line[max(0, end - 4) : end]
        opening = len(before) - len(bare := before.rstrip(QUOTES))
        if opening and bare[-1:].isspace():  # The next sentence's own quote.
            ends.add(end - opening)
        elif not (line[end : end + 1].islower() and set(before[-2:]) & set(QUOTES)):  # "Stop!" he said.
            ends.add(end)
    ends |= {found.end() for pattern in (KHMER_END, CELL_BORDER) for found in pattern.finditer(masked)}
    ends |= {found.end() for found in (LABEL.match(masked, start) for start in (first, *ends)) if found}
    ends |= {border for found in LEADER.finditer(masked) for border in found.span()}
    return sorted(end for end in ends if first < end < len(line))


def library_ends(text: str, language: str) -> Iterator[int]:
    try:  # transformers refuses to load even the bare model if an import outside `try` is missing.
        from sentencex import get_sentence_boundaries
    except ImportError as error:
        raise ImportError(
            "Translating running text needs a sentence splitter: pip install sentencex"
        ) from error

    start = 0
    while start < len(text):
        found = [
            start + one["end_index"]
            for one in get_sentence_boundaries(language, text[start : start + WINDOW])
        ]
        # The window's last sentence may go on beyond it, so the next window starts there.
        yield from (ends := found[:-1])
        start = ends[-1] if ends and start + WINDOW < len(text) else start + WINDOW


def after_opening(text: str) -> int:
    return found.end() if (found := OPENING.match(text)) else 0


def blanked(span: regex.Match[str]) -> str:
    if span.lastgroup == "symbol":
        return span[0]
    # The splitter would take a lone Latin capital for an initial.
    return ("_" if span.lastgroup == "markup" else "Ξ") * len(span[0])


def core(piece: str, units: Sequence[Part]) -> tuple[int, ...]:
    """Where the sentence itself lies, within list markers, tags, emoji and outer quotes or brackets."""
    start, end = after_opening(piece), len(piece)
    if not has_words(piece[start:]):  # "I." is no marker of anything.
        start = len(piece) - len(piece.lstrip())
    if not TELLTALE.search(piece):  # Most sentences, and far quicker.
        end = len(piece.rstrip())
    elif last := [found for found in DECORATIONS.finditer(piece, start) if found.end() == end]:
        end = last[0].start()
    # What follows the full stop and has no words: an address, or the next sentence's opening quote.
    stop = INNER_STOP.search(piece, 0, end)
    if stop and not has_words(piece[stop.end() : end]) and LETTER.search(piece, start, stop.start()):
        end = stop.end()
    for span in [*marked_in(piece), *DEGREES.finditer(piece)]:
        start = span.start() if span.start() < start < span.end() else start
        end = span.end() if span.start() < end < span.end() else end
    # The model places both tags of a pair, or neither.
    for opening, closing in tag_pairs(units) if TAG_SIGN in piece else ():
        if opening < start < closing < end:
            start = opening
        elif start < opening < end <= closing:
            end = closing + 1
    edges = piece[start] in QUOTES, piece[end - 1] in QUOTES
    if any(edges) and sum(map(piece[start:end].count, QUOTES)) == sum(edges):
        start += edges[0]
        inner = slice(start, end - edges[1])
        return tuple(start + border for border in core(piece[inner], units[inner]))
    return start, end


def halves(sentence: str) -> list[str]:
    """Divided near the middle. A comma near one end would gain little, and cost a division for each."""
    middle, reach = len(sentence) // 2, len(sentence) // 3
    for pattern in BREAKS:
        places = [found.end() for found in pattern.finditer(sentence) if abs(found.end() - middle) <= reach]
        if places := [place for place in places if place < len(sentence)]:
            middle = min(places, key=lambda place: abs(2 * place - len(sentence)))
            break
    return [half.strip() for half in (sentence[:middle], sentence[middle:]) if half.strip()]


def is_run_on(sentence: str) -> bool:
    if sentence.count(" ") < PART_WORDS:
        return False
    longest = max(stretch.count(" ") for stretch in re.split("[,;:.!?]", sentence))
    return longest > RUN_ON_WORDS or REFRAIN.search(f" {sentence}") is not None


def divided(sentence: str) -> list[str]:
    """In halves, or in short parts if it runs on. A model loses count of a refrain, so each is a part."""

    def short_parts(text: str) -> list[str]:
        if text.count(" ") < PART_WORDS:
            return [text]
        return [part for half in halves(text) for part in short_parts(half)]

    if not is_run_on(sentence):
        return halves(sentence)
    parts, text, done = [], f" {sentence}", 0
    for refrain in REFRAIN.finditer(text):
        if len(set(refrain[1].split())) > 1:  # "very very" belongs to the words around it.
            starts = range(refrain.start() + 1, refrain.end(), len(refrain[1]) + 1)
            parts += short_parts(text[done : refrain.start()].strip())
            parts += [text[start : start + len(refrain[1])] for start in starts]
            done = refrain.end()
    return list(filter(None, [*parts, *short_parts(text[done:].strip())]))
