"""The one rule by which a card changes.

hubmt takes out the lines that it wrote last time and no longer writes, and puts in those that it has not
written before. It touches nothing else, except to blank the figure of a score that no longer holds.
"""

import re
from collections import Counter
from itertools import takewhile
from typing import Any

METADATA: dict[str, Any] = {"library_name": "transformers", "pipeline_tag": "translation", "tags": ["hubmt"]}
# A line, after its blank lines. A block of code counts as one line, and so does a table's head.
LINE = re.compile(r"\s*(?:```\w*\n[\s\S]*?^ *```|\S.*(?:\n\|[-:| ]+$)?)", re.MULTILINE)
SCORE = re.compile(r"(BLEU|chrF)\W{1,6}(\d+(?:\.\d+)?)")
MODEL_INDEX = re.compile(r"(?ms)^model-index:.*?(?=^[\w#]|^---)")


def plain(text: str) -> str:
    """Put the user's text on one line, with nothing in it that Markdown or HTML would act on."""
    return re.sub(r"([\\`*_\[\]<>|&$~#])", r"\\\1", " ".join(text.split()))


def updated(found: list[Any], last: list[Any], new: list[Any]) -> list[Any]:
    """Apply the rule to what is `found`, where hubmt wrote `last` and would now write `new`."""
    result, place = list(found), 0
    for item in new:
        if item in result:
            place = result.index(item) + 1
        elif item not in last:  # It takes the place of the next outdated item, or follows its neighbour.
            gap = takewhile(lambda at: result[at] not in new, range(place, len(result)))
            start, place = next(((at, at + 1) for at in gap if result[at] in last), (place, place))
            result[start:place], place = [item], start + 1
    return [item for item in result if item in new or item not in last]


def updated_text(found: str, last: str, new: str) -> str:
    """Apply the rule to Markdown. A section that the user deleted gets no new lines."""
    for section in re.split(r"(?=\n\n## )", last):
        if section.strip() and not lines(section).keys() & lines(found).keys():
            heading = re.escape(section.strip().partition("\n")[0])
            new = re.sub(rf"(?ms)^{heading}$.*?(?=\n\n## |\Z)", "", new)
    spelling, outdated = lines(new) | lines(found), figures(last) - figures(new)
    text = "".join(spelling[line] for line in updated(*(list(lines(one)) for one in (found, last, new))))
    return SCORE.sub(lambda at: at[0].replace(at[2], "…") if at.groups() in outdated else at[0], text) + "\n"


def lines(text: str) -> dict[tuple[str, int], str]:
    """Each line is known by its words, and by how often those have occurred so far."""
    found: dict[tuple[str, int], str] = {}
    seen: Counter[str] = Counter()
    test = ""
    for line in LINE.findall(text):
        words = line.strip()
        if words.startswith("**"):
            test = words
        elif re.match(r"- (BLEU|chrF) \S+ \(`", words):  # Two tests can have the same score.
            words += test
        seen[words] += 1
        found[words, seen[words]] = line
    return found


def figures(text: str) -> set[tuple[str, str]]:
    """List the scores in a text, also as a user may have rounded them."""
    return {(name, f"{float(value):.{places}f}") for name, value in SCORE.findall(text) for places in (1, 2)}
