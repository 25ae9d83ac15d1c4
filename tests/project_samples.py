"""A small project for each platform, all model-written. Each is a source file and a German translation."""

import json

from hubmt.text.segment import Origin, Result

ANDROID = """<?xml version="1.0" encoding="utf-8"?>
<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">
    <!-- The first screen -->
    <string name="id" translatable="false">a channel</string>
    <string name="open">open it</string>
    <string name="save">don\\'t <b>save it</b> <xliff:g id="name">%1$s</xliff:g></string>
    <string name="same">@string/open</string>
    <plurals name="files">
        <item quantity="one">%d file</item>
        <item quantity="other">%d files</item>
    </plurals>
</resources>
"""
PLIST = '<?xml version="1.0"?>\n<plist version="1.0">\n<dict>\n{}</dict>\n</plist>\n'
RULE = """\t<key>{}</key>
\t<dict>
\t\t<key>NSStringLocalizedFormatKey</key>
\t\t<string>{}</string>
{}\t</dict>
"""
FORMS = """\t\t<key>n</key>
\t\t<dict>
\t\t\t<key>NSStringFormatSpecTypeKey</key>
\t\t\t<string>NSStringPluralRuleType</string>
\t\t\t<key>one</key>
\t\t\t<string>%d file</string>
\t\t\t<key>other</key>
\t\t\t<string>%d files</string>
\t\t</dict>
"""
QT = (
    '<!DOCTYPE TS>\n<TS version="2.1" language="{}">\n<context>\n    <name>Main</name>\n{}</context>\n</TS>\n'
)
MESSAGE = "    <message{}>\n        <source>{}</source>\n        {}\n    </message>\n"
UNFINISHED = '<translation type="unfinished"></translation>'
PO = 'msgid ""\nmsgstr ""\n"Language: {}\\n"\n"Content-Type: text/plain; charset=UTF-8\\n"\n{}'
XLIFF = '<xliff version="1.2">\n<file source-language="en"{}>\n<body>\n{}</body>\n</file>\n</xliff>\n'
UNIT = '  <trans-unit id="{}">\n    <source>{}</source>{}\n  </trans-unit>\n'
FLUENT = """### The first screen

open = open it
store =
    don't save { $name }
    .accesskey = S
    .title = save it
files =
    { $n ->
        [one] { $n } file
       *[other] { $n } files
    }
"""


def unit(text, state="translated"):
    return {"stringUnit": {"state": state, "value": text}}


def catalogue(strings):
    return json.dumps({"sourceLanguage": "en", "strings": strings}, indent=2, separators=(",", " : "))


XCSTRINGS = catalogue(
    {
        "files": {
            "localizations": {
                "en": {"variations": {"plural": {"one": unit("%d file"), "other": unit("%d files")}}}
            }
        },
        "open": {"localizations": {"de": unit("Öffnen"), "en": unit("open it")}},
        "save it": {},
    }
)
# The source's name and text, the German file's name and text, and the Polish file's name.
PROJECTS = {
    "android": (
        "app/res/values/strings.xml",
        ANDROID,
        "app/res/values-de/strings.xml",
        "<resources>\n  <string  name='open'>Öffnen</string> <!-- Checked -->\n</resources>\n",
        "app/res/values-pl/strings.xml",
    ),
    "strings": (
        "App/Base.lproj/Localizable.strings",
        '/* A button */\n"open" = "open it";\n\n/* Another */\n"save" = "save \\"%@\\"";\n',
        "App/de.lproj/Localizable.strings",
        'open="Öffnen";',
        "App/pl.lproj/Localizable.strings",
    ),
    "stringsdict": (
        "en.lproj/a.stringsdict",
        PLIST.format(RULE.format("open", "open it", "") + RULE.format("files", "save %#@n@", FORMS)),
        "de.lproj/a.stringsdict",
        PLIST.format(RULE.format("open", "Öffnen", "")),
        "pl.lproj/a.stringsdict",
    ),
    "xcstrings": ("a.xcstrings", XCSTRINGS, "a.xcstrings", XCSTRINGS, "a.xcstrings"),
    "json": (
        "locales/en/app.json",
        '{\n  "a": {\n    "save": "save it",\n    "open": "open it"\n  },\n'
        '  "file_one": "{{count}} file",\n  "file_other": "{{count}} files"\n}\n',
        "locales/de-DE/app.json",
        '{\n\t"a": {\n\t\t"open" :"\\u00d6ffnen"\n\t}\n}',
        "locales/pl/app.json",
    ),
    "yaml": (
        "config/locales/app.en.yml",
        "en:\n  open: open it\n  a:\n    save: 'save %{name}'\n  files:\n    one: '%{count} file'\n"
        "    other: '%{count} files'\n",
        "config/locales/app.de_DE.yml",
        "# By hand\nde_DE:\n    open:   Öffnen # Checked\n",
        "config/locales/app.pl.yml",
    ),
    "properties": (
        "src/messages.properties",
        "# Buttons\nopen=open it\nstore = save {0}\n",
        "src/messages_de.properties",
        "open : \\u00d6ffnen",
        "src/messages_pl.properties",
    ),
    "fluent": ("l10n/en-US/app.ftl", FLUENT, "l10n/de/app.ftl", "open =   Öffnen\n", "l10n/pl/app.ftl"),
    "qt": (
        "app_en.ts",
        QT.format(
            "en",
            MESSAGE.format("", "save %1", UNFINISHED)
            + MESSAGE.format("", "open it", UNFINISHED)
            + MESSAGE.format(' numerus="yes"', "%n file(s)", UNFINISHED),
        ),
        "app_de.ts",
        QT.format("de", MESSAGE.format("", "open it", "<translation >Öffnen</translation>")),
        "app_pl.ts",
    ),
    "po": (
        "po/app.pot",
        PO.format("", '\nmsgid "open it"\nmsgstr ""\n\nmsgid "save it"\nmsgstr ""\n\n')
        + 'msgid "%d file"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] ""\n',
        "po/de.po",
        PO.format(
            "de", '"Plural-Forms: nplurals=2; plural=n != 1;\\n"\n\nmsgid "open it"\nmsgstr ""\n"Öffnen"\n'
        ),
        "po/pl.po",
    ),
    "xliff": (
        "messages.xlf",
        XLIFF.format("", UNIT.format("open", "open it", "") + UNIT.format("save", 'save <x id="1"/>', "")),
        "messages.de.xlf",
        XLIFF.format(
            ' target-language="de"', UNIT.format("open", "open it", "<target state='final'>Öffnen</target>")
        ),
        "messages.pl.xlf",
    ),
}


def lay_out(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def in_capitals(models, language, translations, segments, memory):
    """It stands in for the translator. Each plural form shows the number that it was given."""

    def parts(segment):
        for part in segment.parts:
            yield part.upper() if isinstance(part, str) else part
        yield from (f" ={part.sample}" for part in segment.parts if getattr(part, "sample", ""))

    return {segment: Result(tuple(parts(segment)), Origin.MODEL) for segment in segments}
