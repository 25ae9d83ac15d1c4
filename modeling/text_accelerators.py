"""A label's accelerator is the sign that marks its shortcut letter: `&Save`, `_Open` or `~File`."""

import regex

# It is the label's only such sign. An entity, or a sign in a variable or an address, is none.
LABEL = regex.compile(r"(?=.{2,100}$)(?P<before>[^_~&]*)(?!&\w{2,8};)(?P<sign>[_~&])(?P<after>\p{L}[^_~&]*)")


def marked_word(label: regex.Match[str]) -> tuple[str, str]:
    """Give the parts of the word before and after the sign."""
    return regex.split(r"\s", label["before"])[-1], regex.split(r"\s", label["after"])[0]


def pair_without_accelerators(source: str, target: str) -> tuple[str, str]:
    """A name such as `file_name` is the same on both sides, and stays."""
    one, other = LABEL.fullmatch(source), LABEL.fullmatch(target)
    if not (one and other and one["sign"] == other["sign"]):
        return source, target
    names = [regex.findall(r"\w*[_~&]\w+", text)[0].lower() for text in (source, target)]
    is_name = names[0] == names[1] or min(len(part) for name in names for part in name.split(one["sign"])) > 3
    if is_name and names[0][0] != one["sign"]:
        return source, target
    return one["before"] + one["after"], other["before"] + other["after"]
