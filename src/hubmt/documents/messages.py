"""Translate a program's message so that its placeholders still work."""

from collections import Counter
from itertools import count as numbers_from

import regex

from hubmt.text.segment import Segment, as_text

from .document import Job
from .wrapping import FULL_LINE, unwrapped, wrap_lines

# What follows a directive's % and any number or name. A space is a flag only in C, not in "100 % of".
CONVERSION = (
    r"[-+#0'{space}]*+(?:\d++|\*(?:\d+\$)?)?(?:\.(?:\d++|\*(?:\d+\$)?))?"
    r"(?:<PRI\w+>|(?:hh|ll|[hlLqjzt])?[A-Za-z@%])"
)
OTHERS = r"%\d++|\$\(\w+\)|\$?\{\{[^{}]*\}\}|\$?\{[^{}]*\}|\$(?!\d+[.,]\d)\w+\$?"
PLACEHOLDERS = {  # By whether the message is known to be a format of C's.
    is_c: regex.compile(
        rf"%[A-Z]{{3,}}\w*%?|{before}%(?:\d++\$|\(\w+\))?{CONVERSION.format(space=' ' * is_c)}|{OTHERS}"
    )
    for is_c, before in ((True, ""), (False, r"(?!(?<=\d)%[a-z]{2})"))
}
SPECIAL = regex.compile(r"[%{}$\\]")
POSITIONAL = regex.compile(r"%(?![A-Z]{3}|\d+\$|\(|\d+$|%)|\{(?:[:!].*)?\}")
CAN_BE_NUMBERED = regex.compile(r"%[^*m]+")
COUNTER = regex.compile(r"%(?:\d\$|\(\w+\))?'?(?:ll|[lzj])?[diu]|\{(?:n|count|number|0)?\}")


def translate_message(message: str, job: Job, count: int | None = None, is_c: bool = False) -> str | None:
    """Return None if a placeholder would be lost. With a `count`, the model sees that number, and agrees."""
    if stored := job.options.memory and as_text(job.options.memory.exact(Segment((message,))) or ()):
        # A corpus holds no line breaks, so a long message gets about as many as its source has.
        lines, body = message.strip().split("\n"), stored.strip()
        is_wrapped = lines[1:] and "\n" not in body and max(map(len, lines)) >= FULL_LINE
        return stored.replace(body, "\n".join(wrap_lines(body, len(lines)))) if is_wrapped else stored
    pattern = PLACEHOLDERS[is_c]
    positional = list(filter(POSITIONAL.match, pattern.findall(message)))
    # With numbers, the directives may follow the target's order of words.
    movable = len(positional) > 1 and all(map(CAN_BE_NUMBERED.fullmatch, positional)) and "$" not in message
    numbers = numbers_from(1)
    text = pattern.sub(
        lambda one: f"%{next(numbers)}${one[0][1:]}" if movable and one[0] in positional else one[0], message
    )
    counters = COUNTER.findall(text)
    translation = translate_counted(text, job, counters[0] if len(counters) == 1 else "", count, is_c)
    if translation is None or not movable:
        return translation
    if (order := regex.findall(r"%(\d+)\$", translation)) != sorted(order, key=int):
        if is_c:
            return translation
        job.doubt()  # The values will come in the source's order, at places that were meant for each other.
    return with_placeholders_of(message, regex.sub(r"%\d+\$", "%", translation), is_c)


def translate_counted(text: str, job: Job, counter: str, count: int | None, is_c: bool = False) -> str | None:
    """If the model cannot be shown the number, or does not write it, the form may be the wrong one."""
    plain = with_placeholders_of(text, translate_lines(text, job), is_c)
    if count is None:
        return plain
    number = regex.compile(rf"(?<![\d%]){count}(?!\d)")
    if counter and text.count(counter) == 1 and not number.search(text):
        shown = number.sub(
            lambda _: counter, translate_lines(text.replace(counter, str(count)), job), count=1
        )
        if counter in shown and (translation := with_placeholders_of(text, shown, is_c)):
            return translation
    if counter != "#" or "#" in text:
        job.doubt()
    return plain


def translate_lines(text: str, job: Job) -> str:
    lines = []
    for group in unwrapped(text.split("\n")):
        segment = " ".join([group[0], *map(str.strip, group[1:])])
        if (translation := segment and job.translate_text(segment)) == segment:
            lines += group
        elif not group[1:] or not translation.strip():
            lines.append(translation)
        else:
            indents = [line[: len(line) - len(line.lstrip())] for line in group]
            lines += map(str.__add__, indents, wrap_lines(translation.strip(), len(group)))
    return "\n".join(lines)


def with_placeholders_of(source: str, translation: str, is_c: bool) -> str | None:
    """Undo any placeholder or special sign that the model added, and keep the positional ones in order."""
    if translation == source or (translation.strip() and not SPECIAL.search(source + translation)):
        return translation
    pattern = PLACEHOLDERS[is_c]
    wanted = pattern.findall(source)
    left, turns = Counter(wanted), iter(filter(POSITIONAL.match, wanted))
    left.update(regex.findall(r"[%{}\\]", pattern.sub("", source)))
    is_printf = is_c or any(regex.match(r"%(?![A-Z]{3}|\d+$)", one) for one in wanted)

    def checked(found: regex.Match[str]) -> str:
        left[text := found[0]] -= 1
        if left[text] >= 0:
            return next(turns) if text in wanted and POSITIONAL.match(text) else text
        if text in ("%", "%%") or text.startswith("% "):
            return "%" * (1 + is_printf) + text.lstrip("%")
        return SPECIAL.sub("", text)

    repaired = regex.sub(rf"{pattern.pattern}|[%{{}}\\]", checked, translation)
    if repaired != source:  # In ICU a straight apostrophe there would make the placeholder plain text.
        repaired = regex.sub(r"(?<=\p{L})'(?=[{#])", "’", repaired)
    kept = [Counter(one for one in found if one != "%%") for found in (wanted, pattern.findall(repaired))]
    return repaired if kept[0] == kept[1] and (repaired.strip() or not source.strip()) else None
