"""Find what a program fills in when it shows a message: `%s`, `{name}`, `$t(key)` and their like."""

from collections import Counter
from itertools import count

import regex

PRINTF = (  # With Python's, Ruby's and Apple's names.
    r"%(?:\d++\$|\(\w++\))?[-+#0']*+(?:\d++|\*(?:\d+\$)?)?(?:\.(?:\d++|\*(?:\d+\$)?))?"
    r"(?:(?<=#)@\w++@|(?<=%)arg\b|<PRI\w++>|(?:<\w++>[-+#\d.]*+|hh|ll|[hlLqjzt])?[A-Za-z@])"
)
UNESCAPED = r"(?=%[^%])(?<!(?<!%)(?:%%)*%)"
# Not `%NAME`, nor as in "50%off".
DIRECTIVE = rf"{UNESCAPED}(?!%[A-Z]{{3}}|(?<=\d)%(?:<|[-']?\p{{L}}{{2}})){PRINTF}"
BRACES = r"\{\{\{[^{}]*+\}\}\}|\{(?:[^{}]++|\{[^{}]*+\})*+\}"
VARIABLE = "|".join(
    (
        DIRECTIVE,
        UNESCAPED + r"(?:%[A-Z]{3,}\w*%?|%L?\d(?!\d))",  # LibreOffice, Windows and Qt.
        rf"[$%#]?(?:{BRACES})",
        r"\$t?\((?:[^()]++|\([^()]*+\))*+\)|\$[A-Za-z_]\w*\$?",  # `$t(…)` is another message of i18next's.
        r"@(?:\.\w+)?:(?:\w++(?:\.\w++)*|\([^()]*+\))",  # The same in Vue.
        r"""(?<![^\s("'“„«|])(?::[A-Za-z]\w+|[!@][a-z]\w++(?![@.-]\w))""",  # Laravel and Drupal.
    )
)
VARIABLES, DIRECTIVES = regex.compile(VARIABLE), regex.compile(DIRECTIVE)
CANNOT_BE_NUMBERED = regex.compile(
    r"[$(*]|<(?!PRI)|(?:m|arg)$"
)  # It has a number or a name, or takes no one value.


def numbered(message: str) -> str:
    """Turn `%s of %d` into `%1$s of %2$d`, which says the same and lets the two change places."""
    directives = DIRECTIVES.findall(message) if "%" in message else []
    if len(directives) < 2 or any(map(CANNOT_BE_NUMBERED.search, directives)):
        return message
    numbers = count(1)
    return DIRECTIVES.sub(lambda found: f"%{next(numbers)}${found[0][1:]}", message)


def variables_of(message: str) -> Counter[str]:
    return Counter(VARIABLES.findall(numbered(message)))
