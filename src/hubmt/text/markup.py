"""Tags, addresses, variables and symbols: what is no word in any language, as its own marks show."""

import re
from collections.abc import Callable

import regex

from hubmt.text.variables import PRINTF

# Scripts that put no space between words, and their punctuation.
UNSPACED = (
    r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
    r"\u3000-\u303f\uff01-\uff0fー：；？"
)
UNSPACED_SIGN = regex.compile(f"[{UNSPACED}]")
# They stand for a segment's codes in its view (see codes.py). Unicode keeps them free for such uses.
TAG_SIGN, VALUE_SIGN = "\ufdd0", "\ufdd1"
LETTER = regex.compile(r"\p{L}")
WORDY = rf"[^\W{UNSPACED}]"  # A sign that would carry on a name.
# What follows a host. It may hold balanced brackets, and does not end in the sentence's punctuation.
PATH = (
    rf"""(?:[^\s\x1c-\x1f<>"“”«»(){TAG_SIGN}{UNSPACED}]|\((?:[^\s()]++|\([^\s()]*+\))*+\)|(?<=[/=#_+-])\p{{L}}++"""
    rf"|{TAG_SIGN}++(?=[a-z\d/#=_-]|[.?]\w))+"  # Formatting may run through it.
    r"(?<![.,;:!?'’\]*…\p{Sentence_Terminal}])"
)
ENDINGS = (
    "com|org|net|edu|gov|int|info|biz|dev|app|xyz|online|site|shop|tech|blog|wiki|"
    "txt|pdf|html?|csv|json|ya?ml|xml|docx?|xlsx?|zip|jpe?g|png|gif|svg|mp[34]|exe|"
    "cfg|ini|conf|toml|log|bak|tmp|dll|css|scss|jsx|tsx|php|cpp|hpp|java|sql|tar|bz2|rar|iso|dmg|apk|deb|rpm|"
    "jar|bat|cmd|pptx?|od[tsp]|rtf|rst|tex|tsv|srt|vtt|xlf|pot|wav|ogg|mov|avi|mkv|webp|bmp|tiff?|ico|lock|env"
)
LABEL = r"[A-Za-z\d][A-Za-z\d_-]{0,62}+"
FOREIGN_WORDS = r"[^\P{L}\p{Latin}]{1,40}+,? \p{L}"  # No tag or variable opens so.
# Every repeat is bounded or starts only once in a word, which keeps the search linear.
FORMS = {
    "markup": (
        TAG_SIGN,
        r"<!--(?:(?!<!--).){0,2000}?-->|<%(?:(?!<%).){0,500}?%>|<\?(?:(?!<\?).){0,500}?\?>",
        # In "a <b and c > d" the space before the end shows that it is no tag.
        rf"</?>|(?!<{FOREIGN_WORDS})"
        r"""<[/!]?[\w\[](?:"[^"]{0,500}+"|[^<>]){0,500}+(?<=\S|=[^<>]{1,500})>""",
        r"\{\\[^{}]{1,100}\}|\{%[^{}]{0,300}%\}",  # Subtitles' styles, and a template's statements.
        # Markdown, here and next. `*.txt` and `__name__` are names.
        r"(?!(?<![\w*])\*\.[\w*])\*++(?!\ufe0f?\u20e3)|~~|(?<!\w)(?!__[a-z_]++(?<=__))__++|(?<!_)__++(?!\w)",
        r"!?\[(?=[^\[\]]{1,200}\]\()|\]\([^\s()]{1,500}\)|\[\^?\d{1,3}\]",
        r"\x1b\[[\d;]{0,20}m|[\x00-\x08\x0e-\x1b\x7f\p{Cs}]+|\\[nNrt]",
    ),
    "address": (
        rf"(?i:(?<![a-z\d])(?:[a-z][a-z\d+]{{1,15}}://|mailto:|www\.|localhost:)){PATH}",
        rf"(?<!{WORDY}){WORDY}(?:{WORDY}|[.+%'-]){{0,63}}+@{WORDY}++(?:[.-]+{WORDY}++)*+",
        # A country's two letters count unless they would make an abbreviation, such as "a.so".
        rf"(?<!{WORDY}|[.-])(?:{LABEL}\.){{1,5}}(?:(?i:{ENDINGS})|(?<=\w\w\.)[a-z]{{2}}|[a-z]{{2}}(?=/))"
        rf"(?!{WORDY})(?:\.[a-z\d]++)*+(?:(?=/|[:?#]\w){PATH})?",
        rf"(?<!\S)(?:~|\.{{0,2}})/{LABEL}(?=/){PATH}",
        # A Windows path, as opposed to words around a \n or a \t.
        rf"(?<![\w%.\\:-])(?=(?:[A-Za-z]:|\.\.?|%\w+%|\\)\\|[\w.\\-]{{1,200}}\\[^\WnNrt]){PATH}",
    ),
    "variable": (
        VALUE_SIGN,
        r"(?<![\w.])(?:\w++\.){0,5}__[a-z_]++(?<=__)|(?<![\w*])\*(?:\.[A-Za-z\d*]++)++",
        r"[\[(]\p{L}(?:/\p{L}){1,9}[\])]",  # The keys that answer a question: [y/N].
        # Braces may nest. Around nothing but words they are brackets.
        rf"[$%#]?(?!\{{(?:(?:\p{{L}}+(?:,? |[.?!])){{3,40}}\}}|{FOREIGN_WORDS}))"
        r"(?!\{(?:\p{L}+ ){2,40}\p{L}+\})"
        r"(?P<braces>\{(?:[^{}]{1,300}+|(?&braces)){0,20}+\})",
        rf"(?<!\d){PRINTF}(?:(?<=>)|(?<=[a-z])(?![a-z\d_]))",
        r"(?<!\w)`[^`'\s]{1,100}'(?![^`\s]{0,100}`)",  # GNU's way to quote a name: `name'.
        r"(?<!\w)`[^`]{1,200}(?<! )`|&#?\w{2,8};|\$\(\w{1,40}\)",
    ),
    "symbol": (
        rf"(?<!{WORDY}|:)(?::(?:[a-z][a-z\d_+-]{{1,40}}|[+-]1|100):)++(?!{WORDY})",  # An emoji's shortcode.
        r"(?<!\S)[:;]-?[()DPp](?![\w(])",
        r"(?:[\d#*]\ufe0f?\u20e3|[\p{Extended_Pictographic}\p{So}\p{Emoji_Modifier}←-⋿]"
        r"[\ufe0e\ufe0f\u200d\U000e0020-\U000e007f]*+)++",
    ),
}
KINDS = {kind: "|".join(forms) for kind, forms in FORMS.items()}
MARKED = regex.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in KINDS.items()))
# Each of the forms has one of these. Most sentences have none, and this is far quicker to look for.
TELLTALE = re.compile(r"""[^\w ,.!?'"()-]|ℹ|\.\S|__""")


def marked_in(text: str) -> list[regex.Match[str]]:
    return list(MARKED.finditer(text)) if TELLTALE.search(text) else []


def without_marked(text: str, replace: str | Callable[[regex.Match[str]], str] = " ") -> str:
    return MARKED.sub(replace, text) if TELLTALE.search(text) else text


def has_words(text: str) -> bool:
    return LETTER.search(without_marked(text)) is not None
