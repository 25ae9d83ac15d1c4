"""Join the lines that a sentence was wrapped over, and break its translation into lines again."""

from itertools import accumulate, pairwise

import regex

FULL_LINE = 40  # Characters. A shorter line was not broken for lack of room.


def unwrapped(lines: list[str], full: int = FULL_LINE) -> list[list[str]]:
    """Group the lines of a message. One that is full, and ends in mid-sentence, goes on in the next."""
    groups: list[list[str]] = []
    for line in lines:
        before = groups[-1][-1] if groups else ""
        is_full = len(before) >= (full // 2 if line.lstrip()[:1].islower() else full)
        open_ended = is_full and regex.match(r"[\w,]", before.rstrip()[-1:])
        # Two spaces inside a line part the columns of a table, such as a command's options.
        if open_ended and regex.match(r"\s*\p{L}", line) and not regex.search(r"\S(?:  |\t)", line):
            groups[-1].append(line)
        else:
            groups.append([line])
    return groups


def rewrapped(text: str, groups: list[list[str]]) -> str:
    """Break each line as its group was broken. A stored translation with other lines keeps them."""
    lines = text.split("\n")
    for at, (line, group) in enumerate(zip(lines, groups, strict=True) if len(lines) == len(groups) else ()):
        if group[1:] and line.strip():
            indents = [old[: len(old) - len(old.lstrip())] for old in group]
            lines[at] = "\n".join(map(str.__add__, indents, wrap_lines(line.strip(), len(group))))
    return "\n".join(lines)


def shared_out(text: str, sizes: list[int]) -> list[str]:
    """Cut the text into parts of about these proportions. If it has too few words, cues repeat it."""
    words = regex.findall(r"\S+\s*" if " " in text.strip() else r"&#?\w+;|\p{Latin}+|\X\p{P}*", text)
    if len(words) < len(sizes):
        return [text] * len(sizes)
    ends, cuts = list(accumulate(map(len, words))), [0]
    for number, share in enumerate(accumulate(sizes[:-1]), 1):
        places = range(cuts[-1] + 1, len(words) - len(sizes) + number + 1)
        cuts.append(min(places, key=lambda at: abs(ends[at - 1] - ends[-1] * share / sum(sizes))))
    return ["".join(words[start:end]).strip() for start, end in pairwise([*cuts, len(words)])]


def wrap_lines(text: str, count: int) -> list[str]:
    """Break the text into at most `count` lines of like length. A code or a number is never broken."""
    if len(tagged := regex.split(r"(?<=</\w+>) (?=<\w)", text)) == count:  # Each line had its own tags.
        return tagged
    words = regex.findall(r"(?:<[^<>]*>|\{[^{}]*\}|\$t\([^()]*\)|[^ ]|(?<=\d) (?=\d))+", text)
    ends = list(accumulate(len(word) + 1 for word in words))
    lines: list[list[str]] = [[] for _ in range(count)]
    for word, end in zip(words, ends, strict=True):
        lines[int(count * (end - (len(word) + 1) / 2) / ends[-1])].append(word)
    return [" ".join(line) for line in lines if line]
