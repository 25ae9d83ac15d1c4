"""The words that negate, in some widely written languages. A corpus shows what they become in any other."""

from collections.abc import Sequence

import regex

from hubmt.text.markup import UNSPACED_SIGN

# The words that always negate; then other ways to say no, such as a prefix, which may also mean other things.
WORDS = {
    "en": (
        r"not|no(?![,.!]|$)|never|nothing|nobody|none|nowhere|neither|cannot|\w+n['’]t"
        r"(?!(?<=, \w+n['’]t) \w+\?)",  # Not as in "It is, isn't it?"
        r"no|nor|without|hardly|barely|scarcely|(?:un|non|dis|fail|lack|miss|refus|prevent)\w*|\w+less"
        r"|\w+n['’]t|(?:im[mp]|in[acdev]|ir|il)\w{5,}|out|off|stop\w*|only|yet|ever|any\w*|wrong\w*|few|little",
    ),
    "de": (
        r"nicht|nichts|kein(?:e[mnrs]?|s|erlei|esfalls|eswegs)?|nie|niemals|niemand\w*|nirgend\w+|weder",
        r"nein|ohne|kaum|nix|(?:un(?!d\b|s\b|ser|ter)|fehl|nicht|deaktiv)\w+|\w+los(?:e[mnrs]?)?|verhinder\w+|falsch\w*|erst|egal",
    ),
    "nl": (r"niet|geen|nooit|niets|niemand|nergens", r"nee|niks|noch|zonder|nauwelijks|(?:on|mis)\w{4,}"),
    "sv": (r"inte|ej|aldrig|ingen\w*|inget|inga", r"nej|icke|utan|varken|(?:o|miss)\w{4,}"),
    "da": (r"ikke|aldrig|ingen\w*|intet", r"nej|ej|uden|hverken|(?:u|mis)\w{4,}"),
    "nb": (r"ikke|aldri|ingen\w*|intet", r"nei|ei|uten|verken|(?:u|mis)\w{4,}"),
    "fr": (r"ne|n(?=['’])|aucune?", r"pas|non|ni|jamais|rien|personne|sans|(?:i[mn]|éch)\w{3,}"),
    "es": (r"no(?![,.!])|nunca|jamás|nada|nadie|ning[uú]n[oa]?|tampoco", r"no|ni|sin|(?:i[mn]|des|fall)\w+"),
    "pt": (r"não(?![,.!])|nunca|jamais|nada|ninguém|nenhuma?", r"não|nem|sem|(?:i[mn]|des|falh)\w+"),
    "it": (r"non|niente|nulla|nessun[oa]?", r"no|né|mai|senza|neanche|nemmeno|(?:i[mn]|dis)\w{4,}"),
    "pl": (r"nie(?![,.!])|nigdy|nic|nikt|żad\w+", r"nie\w*|bez\w*|brak\w*|ani"),
    "cs": (r"není|nejsou|nelze|nikdy|nic|nikdo|žádn\w+", r"ne\w*|bez\w*|ani"),
    "ru": (r"не|нельзя|никогда|ничего|никто", r"н[еи]\w*|бе[зс]\w*|отсутств\w+"),
    "uk": (r"не|немає|ніколи|нічого|ніхто", r"н[еі]\w*|без\w*|відсутн\w+"),
    "id": (r"tidak|tak|bukan|belum|jangan", r"(?:tidak|bukan|jangan)\w+|tanpa|tiada|ng?gak|gagal"),
}
WORDS |= {"ms": WORDS["id"], "no": WORDS["nb"]}


class Negations:
    def __init__(self, language: str, certain: Sequence[str] = (), possible: Sequence[str] = ()) -> None:
        """A corpus may add forms to the language's: words, prefixes as `un-`, and endings as `-less`."""
        listed = WORDS.get(language, ("(?!)", "(?!)"))
        self.is_known = language in WORDS or bool(certain or possible)
        self.certain = pattern_of(listed[:1], certain)
        self.possible = pattern_of(listed, [*certain, *possible])


def pattern_of(listed: Sequence[str], forms: Sequence[str]) -> regex.Pattern[str]:
    learned = [r"\w+".join(map(regex.escape, form.split("-"))) for form in forms]
    unspaced = [form for form in learned if UNSPACED_SIGN.match(form)]  # Such a script has no word's edges.
    return regex.compile("|".join([rf"(?i)\b(?:{'|'.join([*listed, *learned])})\b", *unspaced]))
