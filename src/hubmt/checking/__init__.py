"""`hubmt.check` is the command of that name, as a function."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from hubmt import documents
from hubmt.checking.messages import MessageChecker
from hubmt.corpus.formats.lines import NAME_THE_ENCODING, line_blocks
from hubmt.documents.entries import Entry, has_text
from hubmt.documents.unreadable import CONVERSIONS, suffix_of
from hubmt.files import Location, check_encoding, open_input, reading, user_path
from hubmt.languages import is_locale, shortest_code
from hubmt.messages import HubmtError, count, say
from hubmt.projects.names import language_in
from hubmt.text.segment import Problem, ProblemKind, as_rows, as_text
from hubmt.translation.checks import Checker
from hubmt.translation.glossary import Glossary

UNKNOWN = "und"


class Checked(TypedDict):
    key: str  # An entry's, or a line's number.
    line: int  # In the translation's file.
    source: str
    translation: str
    problems: list[dict[str, str]]


class Pairing(NamedTuple):
    entries: list[Entry]
    source_lang: str
    target_lang: str
    has_keys: bool = True


def check(
    source: Location,
    translation: Location | None = None,
    *,
    model: Location | None = None,
    source_lang: str | None = None,
    target_lang: str | None = None,
    glossary: Location | Mapping[str, str] | None = None,
    encoding: str = "utf-8",
) -> list[Checked]:
    """Check two text files line for line, two resource files by key, or one file that has both languages.

    The arguments are those of `hubmt check`. The result has a row for each segment.
    """
    check_encoding(encoding)
    paths = [user_path(name) for name in (source, translation) if name is not None]
    pairing = read_pairing(paths, documents.Options(source_lang or UNKNOWN, target_lang or UNKNOWN, encoding))
    languages: Any = pairing.source_lang, pairing.target_lang
    if model is None:
        checker = Checker(shortest_code(languages[0]), shortest_code(languages[1]))
    else:
        from hubmt.loading import load

        named = (None if code == UNKNOWN else code for code in languages)
        translator = load(model, device="cpu").between(*named)
        checker, languages = translator.checker, translator.usual_codes
        if pairing.has_keys and pairing.target_lang == UNKNOWN:  # The language decides the plural forms.
            pairing = read_pairing(paths, documents.Options(languages[0], languages[1], encoding))
        if not checker.has_learned:
            say(f"note: {model} has learned no checks from a corpus, so only the plain ones are made.")
    messages = MessageChecker(checker, languages[1], read_terms(glossary, languages))
    return list(checked_entries(pairing, messages))


def read_terms(glossary: Location | Mapping[str, str] | None, languages: tuple[str, str]) -> Glossary | None:
    if glossary is None or isinstance(glossary, Mapping):
        return Glossary(glossary) if glossary else None
    if UNKNOWN in languages:
        raise HubmtError("the glossary's columns go by language. Give --source-lang and --target-lang.")
    from hubmt.corpus.lookups import read_glossary  # Arrow is slow to import.
    from hubmt.corpus.options import ReadOptions

    return Glossary(read_glossary(glossary, ReadOptions(*languages)))


def read_pairing(paths: list[Path], options: documents.Options) -> Pairing:
    """A language that is not given is taken from what the files say, or else from their names."""
    given = options.source_lang, options.target_lang
    contents = []
    for path in paths:
        with open_input(path) as stream:
            contents.append(stream.read(documents.MOST_BYTES + 1))
    kinds = [kind_of(*file) for file in zip(paths, contents, strict=True)]
    if kinds[0] != kinds[-1]:
        raise HubmtError(
            f"{paths[0]} is read as {kinds[0]}, but {paths[1]} as {kinds[1]}. Give two of a kind."
        )
    if kinds[0] == "text":
        entries = line_entries(paths, options.encoding)
        endings = [path.suffix[1:] if is_locale(path.suffix[1:]) else UNKNOWN for path in paths]
        source_lang, target_lang = map(first_known, given, endings)
        return Pairing(entries, source_lang, target_lang, has_keys=False)
    files = []
    named = [language_in(paths[0]) if paths[1:] else None, language_in(paths[-1])]
    source_lang, target_lang = map(first_known, given, named)
    options = documents.Options(source_lang, target_lang, options.encoding, NAME_THE_ENCODING)
    for path, content in zip(paths, contents, strict=True):
        with reading(path):
            files.append(documents.read_resource(path.name, content, options))
    if not files[1:] and not files[0].is_bilingual:
        raise HubmtError(f"{paths[0]} has only one language. Give the source's file, then the translation's.")
    target_lang = first_known(given[1], files[-1].language, named[1])
    with reading(paths[-1]):
        entries = files[-1].pair(files[0] if files[1:] else None, files[-1], target_lang).entries
    declared = entries[0].languages[0] if entries else None
    return Pairing(entries, first_known(given[0], declared, named[0]), target_lang)


def first_known(*codes: str | None) -> str:
    return next((code for code in codes if code and code != UNKNOWN), UNKNOWN)


def kind_of(path: Path, content: bytes) -> str:
    suffix = suffix_of(path.name)
    if documents.is_named_by_language(path.name, content, suffix[1:]) and is_locale(suffix[1:]):
        return "text"
    if suffix[1:] in CONVERSIONS or suffix == ".docx":
        raise HubmtError(f"{path} is neither plain text nor a resource file. Save its text as a .txt file.")
    return documents.SUFFIXES[suffix] if suffix in documents.RESOURCES else "text"


def line_entries(paths: list[Path], encoding: str) -> list[Entry]:
    if not paths[1:]:
        raise HubmtError(f"{paths[0]} is plain text, which has only one language. Give its translation too.")
    sides = []
    for path in paths:
        with open_input(path) as stream:
            sides.append([line.strip() for block in line_blocks(stream, path, encoding) for line in block])
    while len(sides[0]) != len(sides[1]) and not (longer := max(sides, key=len))[-1]:
        longer.pop()
    if len(sides[0]) != len(sides[1]):
        raise HubmtError(
            f"{paths[0]} has {count(len(sides[0]), 'line')} but {paths[1]} has {len(sides[1]):,}. "
            "Each line needs its translation on the same line."
        )
    return [
        Entry(str(line), line, (source,), (target,))
        for line, (source, target) in enumerate(zip(*sides, strict=True), 1)
    ]


def checked_entries(pairing: Pairing, messages: MessageChecker) -> Iterator[Checked]:
    entries = [entry for entry in pairing.entries if not (entry.skipped or entry.is_obsolete)]
    begun = {entry.message for entry in entries if entry.form.category and has_text(entry.target)}
    done = {(entry.message, entry.form.category) for entry in entries if has_text(entry.target)}
    for entry in entries:
        source, form = as_text(entry.source), entry.form.category
        if has_text(entry.target):
            problems = messages.problems(entry.source, entry.target, form, entry.flags)
        elif not has_text(entry.source) or (form and (entry.message, form) in done):
            problems = ()  # A form for fractions or millions falls back on `other`.
        elif form and entry.message in begun:
            problems = (Problem(ProblemKind.PLURAL, form),)
        else:
            problems = (
                Problem(ProblemKind.UNTRANSLATED if pairing.has_keys else ProblemKind.MISSING, source),
            )
        yield {
            "key": entry.key,
            "line": entry.line,
            "source": source,
            "translation": as_text(entry.target),
            "problems": as_rows(problems),
        }
