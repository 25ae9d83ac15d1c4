"""Measure `hubmt localize` on real projects.

    python benchmarks/localisation.py ../shared/data/projects [--polish MODEL] [--others DIR]

`refill` takes a tenth of the German entries out, and has each platform's own tool check the result. It needs
Debian's aapt, default-jdk-headless, gettext, gnustep-base-runtime, qt6-l10n-tools and ruby, and npm's
@formatjs/icu-messageformat-parser, @fluent/syntax, @mdx-js/mdx and remark-frontmatter on NODE_PATH.
Entries are found here by patterns, and not by hubmt's readers.
"""

import argparse
import json
import random
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from lxml import etree

import hubmt
from hubmt.documents import Options, read_resource
from hubmt.projects.finding import find_bundles
from hubmt.projects.translations import Files, Translation

# Each source file with its German one.
FILES = {
    "android/res/values/strings.xml": "android/res/values-de/strings.xml",
    "apple/en.lproj/Localizable.strings": "apple/de.lproj/Localizable.strings",
    "apple/en.lproj/Localizable.stringsdict": "apple/de.lproj/Localizable.stringsdict",
    "gettext/en_US/LC_MESSAGES/django.po": "gettext/de_DE/LC_MESSAGES/django.po",
    "json/locales/en.json": "json/locales/de-DE.json",
    "qt/keepassxc_en.ts": "qt/keepassxc_de.ts",
    "xliff/messages.xlf": "xliff/messages.de_DE.xlf",
    "yaml/server.en.yml": "yaml/server.de.yml",
}
# `key` names an entry within the last `group` before it, and `text` is there if it has a translation.
ENTRIES = {
    ".xml": r'(?s)<(string|plurals) name="(?P<key>\w+)"(?![^>]*translatable)[^>]*>(?P<text>.+?)</\1>',
    ".strings": r'(?m)^"(?P<key>.+?)" = "(?P<text>.+)?";',
    ".stringsdict": r"(?ms)^( {4}|\t)<key>(?P<key>[^<]+)</key>\s*<dict>(?P<text>.*?)^\1</dict>",
    ".po": r'(?m)^(?:#.*\n)*(?P<key>(?:msgctxt .*\n)?msgid (?:".*"\n)+)(?:msgid_plural (?:".*"\n)+)?'
    r'(?:msgstr\S* (?:""\n)?(?P<text>(?:".+"\n)+)?)+',
    ".json": r'(?m)^  "(?P<group>.+)": \{|^ +"(?P<key>.+?)": "(?P<text>.+)?"',
    ".ts": r"(?s)<name>(?P<group>.*?)</name>|<message[^>]*>\s*(?P<key><source>.*?</source>(?:\s*<comment>.*?"
    r"</comment>)?).*?<translation[^>]*>(?:\s|</?numerusform/?>)*+(?P<text>[^<])?.*?</message>",
    ".xlf": r'(?s)<trans-unit id="(?P<key>[^"]+)"(?:(?!</trans-unit>).)*?'
    r'(?:(?P<text><target state="(?!needs-translation)).*?)?</trans-unit>',
    ".yml": r"""(?m)^  (?P<group>\w+):$|^ +(?P<key>\w+): (?P<text>["'].+)""",
}
TOOLS = {
    ".xml": "aapt2 compile -o {scratch} {file}",
    ".strings": "sfparse {file}",
    ".stringsdict": "plparse {file}",
    ".po": "msgfmt --check --use-fuzzy -o {scratch}/mo {file}",
    ".ts": "/usr/lib/qt6/bin/lrelease {file} -qm {scratch}/qm",
    ".yml": "ruby -ryaml -e YAML.load_file(ARGV[0]) {file}",
    ".properties": "java {scratch}/Check.java {file}",
    ".ftl": "node {scratch}/fluent.js {file}",
    ".mdx": "node {scratch}/mdx.js {file}",
    ".json": "node {scratch}/icu.js",
    ".xlf": "node {scratch}/icu.js",
}
PROGRAMS = {
    "icu.js": """const {parse} = require("@formatjs/icu-messageformat-parser");
        for (const text of JSON.parse(require("fs").readFileSync(0))) parse(text, {ignoreTag: true});""",
    "fluent.js": """const text = require("fs").readFileSync(process.argv[2], "utf8");
        process.exit(+require("@fluent/syntax").parse(text, {}).body.some(one => one.type == "Junk"));""",
    "mdx.js": """const text = require("fs").readFileSync(process.argv[2], "utf8");
        Promise.all(["@mdx-js/mdx", "remark-frontmatter"].map(name => import(require.resolve(name))))
            .then(([mdx, front]) => mdx.compile(text, {remarkPlugins: [front.default]}));""",
    "Check.java": """class Check { public static void main(String[] paths) throws Exception {
        var bundle = new java.util.PropertyResourceBundle(new java.io.FileInputStream(paths[0]));
        for (String key : bundle.keySet()) {
            String text = bundle.getString(key);
            if (text.contains("{0}") && !java.text.MessageFormat.format(text, "@@").contains("@@"))
                throw new Exception(key);
        } } }""",
}


def entries(path: Path) -> dict[tuple[str, str], re.Match[str]]:
    found, group = {}, ""
    for match in re.finditer(ENTRIES[path.suffix], path.read_text(encoding="utf-8")):
        group = match.groupdict().get("group") or group
        if match["key"] and (key := re.sub(r'"\s*"|\s+', "", match["key"])) != 'msgid"':
            found[group, key] = match
    return found


def copied(name: str) -> Path:
    copy = shutil.copytree(DATA, SCRATCH / name, copy_function=shutil.copyfile)
    for folder in (copy, *copy.rglob("*/")):
        folder.chmod(0o755)
    return copy


def contents(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def without(path: Path, removed: list[re.Match[str]]) -> str:
    text = path.read_text(encoding="utf-8")
    for match in sorted(removed, key=lambda match: -match.start()):
        text = text[: match.start()] + text[match.end() :].removeprefix(",")
    return re.sub(r",(\s*\})", r"\1", text) if path.suffix == ".json" else text


def refill() -> None:
    root, rng, before = copied("refill"), random.Random(0), {}
    shutil.rmtree(root / "json/earlier")
    for source, german in ((root / source, root / german) for source, german in FILES.items()):
        done = {key: match for key, match in entries(german).items() if match["text"]}
        removed = rng.sample(sorted(done.keys() & entries(source)), len(done) // 10)
        german.write_text(without(german, [done.pop(key) for key in removed]), encoding="utf-8")
        before[german] = removed, done
    localize(root, "de")
    for german, (removed, kept) in before.items():
        now = entries(german)
        back = sum(key in now and bool(now[key]["text"]) for key in removed)
        text = german.read_text(encoding="utf-8")
        same = sum(key in now and match[0] in text for key, match in kept.items())
        print(f"  {german.name}: {back} of {len(removed)} came back, {same} of {len(kept)} kept their bytes")
    files = contents(root)
    localize(root, "de")
    print(f"  a second run changes nothing: {contents(root) == files}")
    verify(list(before))
    check(root, "de")


def polish() -> None:
    root = copied("polish")
    shutil.rmtree(root / "json/earlier")
    verify(list(map(Path, localize(root, "pl", model=POLISH)["files"])))
    check(root, "pl")


def localize(path: Path, language: str, **options: Any) -> dict[str, Any]:
    report = hubmt.localize(path, target_lang=language, **options)["languages"][0]
    print(" ", {name: value for name, value in report.items() if name not in ("files", "notes")})
    return report


def others() -> None:
    """Take any other projects, such as packages of Debian's and npm's, each in a folder of its own."""
    translator = hubmt.load()
    for project in sorted(shutil.copytree(OTHERS, SCRATCH / "others").iterdir()):
        if pages := sorted(project.rglob("*.mdx")):
            verify([translator.translate_file(page, page.with_suffix(".de.mdx")) for page in pages])
        else:
            verify(list(map(Path, localize(project, "de")["files"])))


def verify(files: list[Path]) -> None:
    passed = Counter[str]()
    for file in files:
        command = TOOLS[file.suffix].format(scratch=SCRATCH, file=file).split()
        messages = json.dumps(list(icu_messages(file)) if file.suffix in (".json", ".xlf") else [])
        result = subprocess.run(command, input=messages, capture_output=True, text=True)
        if result.returncode or re.search(r"(?i)error|fail", result.stdout + result.stderr):
            print(f"  {file.name} is refused: {result.stdout}{result.stderr}")
        else:
            passed[file.suffix] += 1
    print(f"  {passed.total()} of {len(files)} files pass their tools: {dict(passed)}")


def check(root: Path, language: str) -> None:
    """Count what would break a program, in the drafts and in people's translations apart."""
    counts, files = Counter[str](), Files("en")
    for bundle in find_bundles(root, "en"):
        own = Translation(bundle, language, files)
        people = {entry.key for entry in own.reviewed} | {entry.message for entry in own.reviewed}
        paths = [own.path] if own.path.suffix in (".po", ".xlf") else [bundle.source, own.path]
        flags = "--source-lang", "en", "--target-lang", language, "--json"
        command = [str(Path(sys.executable).with_name("hubmt")), "check", *map(str, paths), *flags]
        for row in map(json.loads, subprocess.run(command, capture_output=True).stdout.splitlines()):
            whose = "people's" if row["key"] in people else "drafts"
            counts[whose] += 1
            if any(one["kind"] in ("placeholder", "syntax", "plural") for one in row["problems"]):
                counts[f"{whose} broken"] += 1
                print(f"    {row}\n" * (whose == "drafts"), end="")
    print(f"  hubmt check: {dict(counts)}")


def icu_messages(file: Path) -> Iterator[str]:
    """i18next's `{{name}}` and XLIFF's elements become ICU's arguments."""
    if file.suffix == ".json":
        texts = [json.loads(f'"{match["text"]}"') for match in entries(file).values() if match["text"]]
    else:
        texts = ["{x}".join(target.itertext()) for target in etree.parse(file).iter("{*}target")]
    return (re.sub(r"\{\{\w+\}\}", "{x}", text) for text in texts)


def upgrades() -> None:
    root = copied("upgrades")
    earlier = root / "json/earlier"
    localize(earlier, "de", accept="*")  # Its empty entries get drafts, which then count as people's.
    hubmt.localize(earlier, target_lang="de", accept="*")
    old_sources = entries(earlier / "en.json")
    shutil.copyfile(root / "json/locales/en.json", earlier / "en.json")
    pairs = [(earlier / "en.json", earlier / "de-DE.json")]
    pairs += [(root / name, root / FILES[name]) for name in FILES if name.startswith(("gettext", "xliff"))]
    for source, german in pairs:
        old, sources = {key: one for key, one in entries(german).items() if one["text"]}, entries(source)
        notes = localize(source, "de")["notes"]
        now, kinds = entries(german), Counter(note["kind"] for note in notes)
        new = [key for key in sources.keys() - old if source.suffix != ".json" or sources[key]["text"]]
        filled = sum(key in now and bool(now[key]["text"]) for key in new)
        same = sum(now[key][0] == match[0] for key, match in old.items())
        print(f"  {german.name}: {filled} of {len(new)} new filled, {same} of {len(old)} intact")
        if source.suffix == ".json":
            changed = [
                key
                for key in old.keys() & sources & old_sources.keys()
                if sources[key][0] != old_sources[key][0]
            ]
            named = [note["key"] for note in notes if note["kind"] == "source_changed"]
            reported = sum(any(name.endswith(f".{key}") for name in named) for _, key in changed)
            print(f"    {reported} of {len(changed)} changed sources reported")
        else:
            gone = len(old.keys() - sources)
            print(
                f"    {gone} retired: {kinds['source_changed']} named as changed, {kinds['obsolete']} as gone"
            )


def idle() -> None:
    """The command's time is that of a process of its own, with Python's start. Each is the best of three."""
    layouts = {
        "{}.json": ("{{\n{}\n}}\n", ",\n", '  "key{0}": "{1}"'),
        "{}.yml": ("{1}:\n{0}\n", "\n", '  key{0}: "{1}"'),
        "values-{}/strings.xml": (
            "<resources>\n{}\n</resources>\n",
            "\n",
            '  <string name="key{0}">{1}</string>',
        ),
        "{}.po": ("{}\n", "\n\n", 'msgid "Open file {0} now"\nmsgstr "{1}"'),
    }
    for name, (frame, separator, entry) in layouts.items():
        folder, paths = SCRATCH / f"idle{Path(name).suffix}", []
        for code, text in (("en", "Open file {} now"), ("de", "Datei {} jetzt öffnen")):
            text = "" if (code, name) == ("en", "{}.po") else text
            paths.append(path := folder / name.format(code))
            path.parent.mkdir(parents=True, exist_ok=True)
            body = separator.join(entry.format(number, text.format(number)) for number in range(50_000))
            path.write_text(frame.format(body, code), encoding="utf-8")
        hubmt.localize(folder, target_lang="de")
        parsing = min(seconds_to_parse(paths) for _ in range(3))
        code = (
            "import sys, time; from hubmt.cli import main; main(sys.argv[1:]); "
            "print(time.process_time(), 'torch' in sys.modules)"
        )
        command = [sys.executable, "-c", code, "localize", str(folder), "--target-lang", "de"]
        runs = [subprocess.check_output(command, text=True).split()[-2:] for _ in range(3)]
        seconds = min(float(seconds) for seconds, _ in runs)
        print(f"  {name}: {seconds:.2f} s, {seconds / parsing:.2f} times the parsing; torch: {runs[0][1]}")


def seconds_to_parse(paths: list[Path]) -> float:
    started = time.process_time()
    parsed = [read_resource(path.name, path.read_bytes(), Options("en", "de")) for path in paths]
    del parsed
    return time.process_time() - started


if __name__ == "__main__":
    measures = {one.__name__: one for one in (refill, polish, others, upgrades, idle)}
    parser = argparse.ArgumentParser(description="Measure hubmt localize on real projects.")
    parser.add_argument("data", type=Path, help="the folder with android/, apple/ and the others")
    parser.add_argument("--polish", metavar="MODEL", help="a model from English to Polish")
    parser.add_argument("--others", metavar="DIR", help="a folder of other projects")
    parser.add_argument("--only", nargs="+", choices=measures)
    arguments = parser.parse_args()
    DATA: Path = arguments.data
    POLISH: str = arguments.polish
    OTHERS: str = arguments.others
    with TemporaryDirectory() as temporary:
        SCRATCH: Path = Path(temporary)
        for program, code in PROGRAMS.items():
            (SCRATCH / program).write_text(code)
        for chosen in arguments.only or [name for name in measures if vars(arguments).get(name, True)]:
            print(f"{chosen}:", flush=True)
            measures[chosen]()
