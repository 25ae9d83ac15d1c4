"""One sign has several typographic forms. A model is shown the one that it was trained on."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence

import regex

# The forms of each sign. The first is used if a model knows none of them.
APOSTROPHES = ("'", "’", "‘", "ʼ", "ʻ", "ꞌ", "´", "`", "′", "ʹ", "‛", "＇", "՚", "᾿", "᾽")
HYPHENS = ("-", "‐", "‑")
DASHES = (" - ", "–", "—", "―", "‒")
ELLIPSES = ("...", "…")
# Older keyboards for Romanian, and Arabic ones for Persian, type the second. Each is some language's letter.
LETTERS = (("ș", "ş"), ("Ș", "Ş"), ("ț", "ţ"), ("Ț", "Ţ"), ("ی", "ي"), ("ک", "ك"))
SIGNS = (APOSTROPHES, HYPHENS, DASHES, ELLIPSES, *LETTERS)
# Ligatures, and letters in full or half width or in a mathematical style, are forms of plain ones.
STYLED = "ﬀ-ﬆĲĳŉſＡ-Ｚａ-ｚｦ-ﾟ\U0001d400-\U0001d6a3"
# Elsewhere than between two letters, or after a plural, an accent or a prime is no apostrophe.
FORM = re.compile(
    rf"[{re.escape(''.join(form for forms in SIGNS for form in forms if not form[1:]))}{STYLED}]"
    r"(?:(?<![´`′՚᾿᾽])|(?<=[^\W\d_].)(?=[^\W\d_])|(?<=s´))"
)
# An East Asian keyboard types these in any language. A wide mark has its space built in.
WIDE_MARK = re.compile("[，．！？：；。、] ?|\u3000")
NARROW = str.maketrans("，．！？：；。、\u3000", ",.!?:;., ")
WIDE_LETTER = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Bopomofo}\p{Yi}]")
RARE_SHARE = 0.1  # Of the usual form's count.
LETTER_SHARE = 0.001  # Of the words. A rarer form has not been learned, even if it is a letter of its own.


class Typography:
    def __init__(self, known: str) -> None:
        """`known` has the forms that the model has learned, the commonest first, with tabs between."""
        self.known = f"{known}\t{known.upper()}".split("\t")
        self.usual = {
            form: next((one for one in self.known if one in forms), form if forms in LETTERS else forms[0])
            for forms in SIGNS
            for form in forms
        }

    def __call__(self, text: str) -> str:
        if WIDE_MARK.search(text) and not WIDE_LETTER.search(text):
            text = WIDE_MARK.sub(lambda mark: f"{mark[0].translate(NARROW).strip()} ", text).strip()
        return FORM.sub(lambda form: self._usual_form(form[0]), text)

    def in_place(self, text: str) -> str:
        """Change only the forms that keep their length, so that nothing moves. A backtick may close code."""

        def usual(form: re.Match[str]) -> str:
            return new if len(new := self._usual_form(form[0])) == 1 and form[0] != "`" else form[0]

        return FORM.sub(usual, text)

    def _usual_form(self, form: str) -> str:
        return form if form in self.known else self.usual.get(form) or unicodedata.normalize("NFKC", form)


def known_forms(words: Mapping[str, int], least: int) -> list[str]:
    """Find the forms that are in use, the commonest first, from the counts of a text's words."""
    spelt: dict[str, Counter[str]] = {}
    for word, count in words.items():
        for form in [word] if word == "..." else FORM.findall(word):
            spelt.setdefault(form, Counter())[word] = count
    counts = Counter({form: own.total() for form, own in spelt.items()})
    least_letters = LETTER_SHARE * sum(words.values())

    def is_known(form: str) -> bool:
        forms = next((forms for forms in SIGNS if form in forms), ())
        usual = max(forms, key=counts.__getitem__, default="")
        if usual and counts[form] >= RARE_SHARE * counts[usual]:
            return True
        # A rare form is a letter of its own if its words are not also spelt the usual way.
        plain = usual or unicodedata.normalize("NFKC", form)
        respelt = sum(count for word, count in spelt[form].items() if word.replace(form, plain) in words)
        return (
            forms in (APOSTROPHES, *LETTERS, ())
            and counts[form] >= least_letters
            and respelt < counts[form] / 3
        )

    return [form for form, count in counts.most_common() if count >= least and is_known(form)]


def learn_forms(texts: Sequence[str], least: int) -> str:
    words = Counter(word.strip('.,;:!?"“”()').lower() for text in texts for word in text.split())
    words["..."] = sum(text.count("...") for text in texts)
    return "\t".join(known_forms(words, least))


def guess_forms(pieces: Sequence[str]) -> str:
    """Tell from a vocabulary, whose pieces come with the commonest first, but for its alphabet."""
    pieces = [piece.strip() for piece in pieces]
    first = next((at for at, piece in enumerate(pieces) if piece[1:] and piece.isalpha()), 0)
    in_words = known_forms({piece: 1 for piece in pieces if piece[1:] and any(map(str.isalpha, piece))}, 1)
    common = [piece for piece in pieces[first : len(pieces) // 4] if FORM.fullmatch(piece)]
    if not set(in_words).isdisjoint(APOSTROPHES):  # Then the words show which apostrophes are in use.
        common = [form for form in common if form not in APOSTROPHES]
    else:
        common.insert(0, "'")
    return "\t".join(dict.fromkeys([*in_words, "-", "...", *common]))
