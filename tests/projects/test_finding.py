"""Which files `localize` takes, and where it puts a language, by each platform's conventions."""

import pytest
from project_samples import PO, lay_out

import hubmt

TEXTS = {
    "json": '{"a": "dog"}',
    "arb": '{"a": "dog"}',
    "yml": "a: dog",
    "properties": "a=dog",
    "strings": '"a" = "dog";',
    "xml": '<resources><string name="a">dog</string></resources>',
    "po": PO.format("", '\nmsgid "dog"\nmsgstr ""\n'),
    "pot": PO.format("", '\nmsgid "dog"\nmsgstr ""\n'),
    "ts": "export const a = <T>(b: T) => b;",
    "ftl": "<#if a>dog</#if>",
}


def written(localize, folder, names, language, path=""):
    folder /= "project"
    lay_out(folder, {name: TEXTS[name.rpartition(".")[2]] for name in names.split()})
    return " ".join(name.removeprefix(f"{folder}/") for name in localize(language, folder / path)["files"])


@pytest.mark.parametrize(
    ("names", "language", "expected"),
    [
        (
            "a/values/strings.xml b/values/strings.xml",
            "he",
            "a/values-iw/strings.xml b/values-iw/strings.xml",
        ),
        (
            "values/strings.xml values/config.xml values-night/strings.xml",
            "pt-BR",
            "values-pt-rBR/strings.xml",
        ),
        ("values/strings.xml values/donottranslate_strings.xml", "sr-Latn", "values-b+sr+Latn/strings.xml"),
        ("values/strings.xml values-de/other.xml", "de", ""),
        ("en.lproj/a.strings de.lproj/Main.strings", "zh-Hant", "zh-Hant.lproj/a.strings"),
        ("locales/en/id.json locales/en/a/b.json", "de", "locales/de/id.json locales/de/a/b.json"),
        ("_locales/en/messages.json", "pt-BR", "_locales/pt_BR/messages.json"),
        ("lib/l10n/app_en.arb", "pt-BR", "lib/l10n/app_pt_BR.arb"),
        ("en-US.json de-AT.json", "de", "de.json"),
        ("en.json de_DE.json", "de", ""),
        ("package.json package.nls.json package.nls.fr.json", "de", "package.nls.de.json"),
        ("i18n/en.json i18n/ptBR.json i18n/sr-YU.json i18n/config.json", "de", "i18n/de.json"),
        ("locales/base/a.json locales/fr/a.json", "de", "locales/de/a.json"),
        ("en.yml devise.en.yml", "de", "devise.de.yml de.yml"),
        ("src/it/messages.properties src/it/log4j.properties", "de", "src/it/messages_de.properties"),
        ("App.properties App_fr.properties", "de", "App_de.properties"),
        ("locale/app.pot", "de", "locale/de/LC_MESSAGES/app.po"),
        ("app.pot po/fr.po", "de", "po/de.po"),
        ("templates/app.pot de_DE/LC_MESSAGES/app.po", "de", "de_DE/LC_MESSAGES/app.po"),
        ("locale/fr/LC_MESSAGES/django.po", "de", "locale/de/LC_MESSAGES/django.po"),
        ("languages/app.pot languages/app-fr_FR.po", "pt-BR", "languages/app-pt_BR.po"),
        (
            "en.json node_modules/a/en.json build/en.json .git/en.json tsconfig.json tsconfig.es.json "
            "docs/en/mkdocs.yml src/i18n/en.ts mail.ftl",
            "de",
            "de.json",
        ),
    ],
)
def test_a_language_goes_where_its_platform_looks_for_it(localize, tmp_path, names, language, expected):
    assert written(localize, tmp_path, names, language) == expected


@pytest.mark.parametrize(
    ("names", "path", "expected"),
    [
        ("en/a.json en/b.json fr/a.json", "en/a.json", "de/a.json"),
        ("en.json fr.json", "fr.json", "de.json"),
        ("en/a/b/c/d/e/f.json fr/a/b/c/d/e/f.json", "en/a/b/c/d/e/f.json", "de/a/b/c/d/e/f.json"),
        ("en/work/app/messages.properties", "en/work/app", "en/work/app/messages_de.properties"),
        ("texts.json", "texts.json", "texts.de.json"),
        ("strings.xml", "strings.xml", "strings.de.xml"),
        ("app-new.po", "app-new.po", "app-new.de.po"),
    ],
)
def test_a_file_that_is_named_is_the_only_one_taken(localize, tmp_path, names, path, expected):
    assert written(localize, tmp_path, names, "de", path) == expected


@pytest.mark.parametrize(
    ("path", "language", "cause"),
    [
        ("none", "de", "does not exist"),
        ("", "de", "no resource file for the source language"),
        ("guide.rst", "de", "is no resource file"),
        ("", "../de", "no language code"),
        ("", "de,de-DE", "one language"),
        ("", "en", "one language"),
    ],
)
def test_what_cannot_be_localized_is_refused(localize, tmp_path, path, language, cause):
    lay_out(tmp_path, {"guide.rst": "A dog.", "fr.json": "{}"})
    with pytest.raises(hubmt.HubmtError, match=cause):
        localize(language, tmp_path / path)
