"""Find the resource files in a project, and which of them are translations of which."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hubmt.documents import RESOURCES
from hubmt.languages import is_locale, language_of, same_locale
from hubmt.projects.names import Pattern, as_tag, base_patterns, named_patterns

BILINGUAL = (".po", ".pot", ".xlf", ".xliff", ".ts", ".xcstrings")
# Other people's code, what a build makes, and the data of tests.
PASSED_FOLDERS = {
    *("node_modules", "bower_components", "vendor", "third_party", "Pods", "Carthage", "site-packages"),
    *("build", "_build", "dist", "out", "target", "obj", "DerivedData"),
    *("test", "tests", "__tests__", "androidTest", "fixtures", "__fixtures__", "testdata"),
}
BUILT = re.compile(r"^\.|\.(?:app|framework|xcframework|xcarchive)$")  # Or hidden.
# Settings come in JSON, YAML and .properties too, so such a file needs a sign that it holds messages.
MESSAGES = re.compile(
    r"(?i)(?<![a-z])(?:i18n|l10n|intl|nls|locales?|langs?|languages?|locali[sz]ations?|translations?)(?![a-z])"
    r"|(?:messages|strings|labels|bundle|plurals)(?![a-z])"
)
MESSAGE_FILE = re.compile(r"(?i)messages|strings|package\.nls")
NOT_MESSAGES = re.compile(r"(?i)(?:do_?not|no[nt]?|un)[-_]?(?:translat|locali[sz])")
STATED = re.compile(
    rb"""(?:"Language: *|\b(?:target-language|trgLang)=["']|<TS[^>]*\slanguage=["'])([\w@-]+)"""
)


class Bundle(NamedTuple):
    """One resource file, in all of its languages."""

    pattern: Pattern
    source: Path | None  # Bilingual files can do without.
    translations: dict[str, Path]  # By their codes.

    def place(self, language: str) -> tuple[str, Path]:
        """Give the code and the path of a language's file, which may be yet to be made."""
        if self.source and self.source.suffix.lower() == ".xcstrings":
            return language, self.source
        if code := same_locale(language, self.translations):
            return code, self.translations[code]
        return self.pattern.spelled(language), self.pattern.new_path(language)


def find_bundles(path: Path, source_lang: str, is_sure: bool = False) -> list[Bundle]:
    """`path` is a folder or a file. If it `is_sure` to hold messages, a file needs no sign of that."""
    path = Path(os.path.abspath(path))  # noqa: PTH100 (`resolve` would follow links)
    found: dict[Pattern, Bundle] = {}
    top = path.parent if path.is_dir() else path.parent.parent.parent
    known: set[Path | None] = set()
    for file in resource_files(path) if path.is_dir() else [path]:
        if file in known:
            continue
        bundle = bundle_of(file, source_lang, top)
        if (is_sure and file == path) or holds_messages(bundle, file.relative_to(top)):
            found.setdefault(bundle.pattern, bundle)
            known |= {bundle.source, *bundle.translations.values()}
    return list(found.values())


def resource_files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name not in PASSED_FOLDERS and not BUILT.search(name))
        for path in (Path(parent, name) for name in sorted(names) if name[0] != "."):
            suffix = path.suffix.lower()
            if suffix not in RESOURCES or not path.is_file() or NOT_MESSAGES.search(path.name):
                continue
            if suffix == ".ts" and not re.match(rb"\W*<(?s:.*)<?TS\b", start_of(path)):  # It is TypeScript.
                continue
            qualifier = path.parent.name.partition("values-")[2]  # Such as `night`.
            is_android = not qualifier or is_locale(as_tag(qualifier))
            if suffix != ".xml" or (is_android and b"<resources" in start_of(path)):
                yield path


def start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(20_000).replace(b"\0", b"")


def bundle_of(file: Path, source_lang: str, top: Path) -> Bundle:
    """Of the ways to read the file's path, take the one that gives it a source and the most translations.

    A folder above `top` names a language only if it has a twin for another.
    """
    suffix = file.suffix.lower()
    stated = (found := suffix in BILINGUAL and STATED.search(start_of(file))) and found[1].decode()
    named = [] if suffix in (".pot", ".xcstrings") else list(named_patterns(file))
    bundles = []
    for pattern, code in named:
        members = pattern.members()
        bundle = with_source(pattern, members, source_lang)
        is_stated = bool(stated) and language_of(str(stated)) == language_of(code)
        # `new` and `it` are languages, but more often words.
        is_sure = not pattern.rest or pattern.before or pattern.after or "LC_MESSAGES" in pattern.rest
        is_likely = is_sure and not stated and (pattern.rest or not code[2:3].isalpha())
        if len(members) > 1 or (
            pattern.folder.is_relative_to(top) and (bundle.source or is_stated or is_likely)
        ):
            bundles.append(bundle)
    if not any(bundle.source for bundle in bundles):
        own = [Bundle(pattern, file, pattern.members()) for pattern in base_patterns(file)]
        if stated and is_locale(stated) and language_of(stated) != language_of(source_lang):
            own = [Bundle(own[0].pattern, None, {stated: file})]  # It is a translation that stands alone.
        bundles += [bundle for bundle in own if not bundles or (bundle.source and bundle.translations)]
    return max(bundles, key=lambda bundle: (bool(bundle.source), len(bundle.translations)))


def with_source(pattern: Pattern, members: dict[str, Path], source_lang: str) -> Bundle:
    """An English file beside the base file may hold only a few changes to that."""
    varieties = [code for code in members if language_of(code) == language_of(source_lang)]
    base = template_of(pattern) or (pattern.base if pattern.base and pattern.base.is_file() else None)
    code = same_locale(source_lang, members) or (varieties[0] if varieties and not base else "")
    own = members.get(code)
    is_minor = base and own and language_of(code) == "en" and 2 * own.stat().st_size < base.stat().st_size
    is_base = base and (not own or base.suffix == ".pot" or is_minor)
    return Bundle(pattern, base if is_base else own, {one: members[one] for one in members if one != code})


def template_of(pattern: Pattern) -> Path | None:
    places = ("*.pot", "templates/*.pot", "pot/*.pot", "templates/LC_MESSAGES/*.pot")
    found = [path for place in places for path in sorted(pattern.folder.glob(place))]
    found += sorted(pattern.folder.parent.glob("*.pot"))
    return next((path for path in found if pattern in base_patterns(path)), None)


def holds_messages(bundle: Bundle, path: Path) -> bool:
    """`tsconfig.es.json` is no Spanish, and neither `en/mkdocs.yml` nor `i18n/config.json` has messages."""
    pattern, others = bundle.pattern, len(bundle.translations)
    is_base, is_marked = bundle.source and bundle.source == pattern.base, MESSAGES.search(path.as_posix())
    if pattern.suffix in (".json", ".yml", ".yaml"):
        if is_base:
            return bool(others > 2 or (others and is_marked) or MESSAGE_FILE.fullmatch(path.stem))
        return bool(others or is_marked or not pattern.rest)
    if pattern.suffix in (".xml", ".ftl"):  # FreeMarker's templates end in .ftl too.
        return bool(others or not is_base or (pattern.suffix == ".xml" and MESSAGES.search(path.name)))
    return pattern.suffix != ".properties" or bool(others or is_marked or not is_base)
