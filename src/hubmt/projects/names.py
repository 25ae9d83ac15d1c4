"""Each platform names a file's language in its path: `values-de/`, `de.lproj/`, `app_de.ts`."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hubmt.languages import is_locale, variety_of

APPLE = (".strings", ".stringsdict")
UNDERSCORED = (".properties", ".ts", ".arb", ".po")  # These spell a locale as `pt_BR`.
BASE_NAMES = ("base", "default")  # They stand for the source language.
MOST_DEPTH = 8  # Of folders between the one that names a language and a file.


class Pattern(NamedTuple):
    """The paths of one file in all of its languages."""

    folder: Path
    before: str  # In the name in `folder`, this comes before the code,
    after: str  # and this follows it.
    rest: str = ""  # The path goes on so, if that name is a folder's.

    @property
    def suffix(self) -> str:
        return Path(self.rest or f"a{self.after}").suffix.lower()

    def path(self, code: str) -> Path:
        return self.folder / f"{self.before}{code}{self.after}" / self.rest

    def members(self) -> dict[str, Path]:
        """Give the files that exist, by their codes."""
        found = {}
        for name in sorted(os.listdir(self.folder)) if self.folder.is_dir() else ():  # noqa: PTH208
            if name.startswith(self.before) and name.endswith(self.after):
                code = name[len(self.before) : len(name) - len(self.after)]
                if is_locale(as_tag(code)) and self.path(code).is_file():
                    found[as_tag(code)] = self.path(code)
        return found

    @property
    def base(self) -> Path | None:
        """Where the file that names no language would be: `values/`, `Base.lproj/` or `app.properties`."""
        if self.after == ".lproj":
            return self.path("Base")
        if not self.before:
            return next(filter(Path.is_file, map(self.path, BASE_NAMES)), None)
        return self.folder / f"{self.before[:-1]}{self.after}" / self.rest

    def spelled(self, language: str) -> str:
        """Write a new language's code as the others are written, or else as the platform does."""
        others = "".join(self.members())
        is_underscored = "_" in others or (self.suffix in UNDERSCORED and "-" not in others)
        return re.sub("[-_]", "_" if is_underscored or self.folder.name == "_locales" else "-", language)

    def new_path(self, language: str) -> Path:
        if self.before != "values-":
            return self.path(self.spelled(language))
        first, *rest = re.split("[-_]", language)
        first = {"he": "iw", "id": "in", "yi": "ji"}.get(first, first)  # Only these work in older versions.
        if len(first) == 2 and not variety_of(language).script and all(map(str.isalpha, rest)):
            return self.path("-r".join([first, *map(str.upper, rest)]))
        return self.path("+".join(["b", first, *rest]))


def as_tag(code: str) -> str:
    """Android writes `pt-rBR` and `b+sr+Latn`, and JavaScript's modules `ptBR`."""
    return re.sub("(?:-r|(?<=^[a-z]{2}))(?=[A-Z]{2}$)", "-", code.removeprefix("b+").replace("+", "-"))


def named_patterns(path: Path) -> Iterator[tuple[Pattern, str]]:
    """Give each way to read a language in the path, the nearest first. `id.json` may be a word, too."""
    suffix, stem = path.suffix.lower(), path.stem
    if suffix not in (".xml", *APPLE) or not re.search(r"^values|\.lproj$", path.parent.name):
        starts = [0, *(sign.end() for sign in re.finditer("_" if suffix == ".properties" else "[._-]", stem))]
        spans = [(start, len(stem)) for start in starts] + [(0, stem.find("."))] * ("." in stem)
        for start, end in spans:
            if is_locale(code := as_tag(stem[start:end])):
                yield Pattern(path.parent, stem[:start], path.name[end:]), code
    for folder in path.parents[:MOST_DEPTH]:
        before, code, after = re.fullmatch(r"(?s)(values-|)(.*?)(\.lproj|)", folder.name).groups()  # type: ignore[union-attr]
        if is_locale(as_tag(code)) and bool(before) == (suffix == ".xml"):
            yield Pattern(folder.parent, before, after, path.relative_to(folder).as_posix()), as_tag(code)


def base_patterns(path: Path) -> list[Pattern]:
    """Give the places for the translations of a file that names no language, the usual one first."""
    folder, stem, suffix = path.parent, path.stem, path.suffix
    if folder.name in ("values", "Base.lproj"):
        return [Pattern(folder.parent, *(("values-", "") if suffix == ".xml" else ("", ".lproj")), path.name)]
    if suffix != ".pot" and (folder.name in BASE_NAMES or stem in BASE_NAMES):
        return [
            Pattern(folder, "", suffix) if stem in BASE_NAMES else Pattern(folder.parent, "", "", path.name)
        ]
    if suffix != ".pot":
        signs = "_" if suffix == ".properties" else "_.-" if suffix in (".ts", ".arb") else "._-"
        return [Pattern(folder, stem + sign, suffix) for sign in signs]
    is_apart = folder.name in ("templates", "pot", "LC_MESSAGES")
    home = folder.parents[folder.name == "LC_MESSAGES"] if is_apart else folder
    patterns = []
    for root in (home, home / "po", home / "locale", home / "locales"):
        flat = [Pattern(root, "", ".po")] * (len(list(folder.glob("*.pot"))) == 1)
        nested = [Pattern(root, "", "", f"{inner}{stem}.po") for inner in ("LC_MESSAGES/", "")]
        patterns += [*nested, *flat] if root.name.startswith("locale") else [*flat, *nested]
        patterns += [Pattern(root, stem + sign, ".po") for sign in "._-"]
    return patterns


def language_in(path: str | os.PathLike[str]) -> str | None:
    """Give the language that a path names, taking the reading under which the most files exist."""
    found = named_patterns(Path(path).absolute())
    return max(found, key=lambda one: len(one[0].members()), default=(None, None))[1]
