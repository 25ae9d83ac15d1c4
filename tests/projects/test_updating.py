"""What `localize` does to a project, in every format."""

import json
import re
from unittest.mock import Mock

import pytest
from project_samples import (
    MESSAGE,
    PO,
    PROJECTS,
    QT,
    UNFINISHED,
    UNIT,
    XLIFF,
    catalogue,
    in_capitals,
    lay_out,
    unit,
)

import hubmt
from hubmt.corpus.options import ReadOptions
from hubmt.corpus.reader import read_corpus
from hubmt.documents import DOCUMENTS, FORMATS
from hubmt.files import write_bytes

KEYED = [kind for kind in PROJECTS if kind not in ("po", "qt")]
WITH_PLURALS = [kind for kind in PROJECTS if kind not in ("strings", "properties", "xliff")]


@pytest.fixture
def project(kind, tmp_path):
    """Gives the paths of the source, the German and the Polish file."""
    source, text, german, translation, polish = PROJECTS[kind]
    lay_out(tmp_path, {source: text, german: translation})
    return tmp_path / source, tmp_path / german, tmp_path / polish


def edit(path, old, new):
    assert old.encode() in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))


def pairs(path, languages=("en", "de")):
    return {row[1:] for row in read_corpus(path, ReadOptions(*languages)).rows()}


def has_all_of(new, old):
    """Tell whether nothing but additions lie between the two."""
    rest = iter(new)
    return all(byte in rest for byte in old)


def changed(report):
    return [note["key"] for note in report["notes"] if note["kind"] == "source_changed"]


def test_every_keyed_format_has_a_sample():
    assert PROJECTS.keys() == FORMATS.keys() - DOCUMENTS


@pytest.mark.parametrize("kind", PROJECTS)
@pytest.mark.parametrize("saved", ["plain", "windows"])
def test_what_is_new_is_added_and_a_second_run_changes_nothing(project, localize, tmp_path, contents, saved):
    source, german, _ = project
    for path in {source, german} if saved == "windows" else ():
        mark = b"\xef\xbb\xbf" * (german.suffix != ".po")
        path.write_bytes(mark + path.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    before, original = german.read_bytes(), source.read_bytes()
    first = localize()
    after = german.read_bytes()
    assert (first["kept"], first["files"]) == (1, [str(german)])
    assert first["translated"] == first["to_review"] > 0
    assert b"SAVE" in after and b"OPEN" not in after
    assert has_all_of(after, before)
    assert re.search(rb"(?i)(\xc3\x96|u00d6)ffnen.*?(?=,?\r?$)", before, re.MULTILINE)[0] in after
    assert after.count(b"\r\n") == (after.count(b"\n") if saved == "windows" else 0)
    assert source == german or source.read_bytes() == original
    files, second = contents(tmp_path), localize()
    assert contents(tmp_path) == files
    assert (second["kept"], second["translated"], second["files"]) == (1 + first["translated"], 0, [])


@pytest.mark.parametrize("kind", WITH_PLURALS)
def test_a_new_language_is_made_with_its_plural_forms(project, localize, kind):
    localize("pl,de,ja")
    text = project[2].read_text()
    assert all(form in text for form in ("OPEN IT", " FILE", " FILES =2", " FILES =5"))
    assert kind in ("po", "qt") or all(name in text for name in ("one", "few", "many", "other"))
    assert "FILES" in project[1].read_text()
    assert localize("pl")["files"] == []


@pytest.mark.parametrize("kind", PROJECTS)
def test_a_draft_is_no_corpus(project, localize, tmp_path):
    localize()
    assert pairs(tmp_path) == pairs(project[1]) == {("open it", "Öffnen")}
    assert pairs(tmp_path, ("de", "en")) == {("Öffnen", "open it")}


@pytest.mark.parametrize("kind", KEYED)
def test_a_changed_source_renews_a_draft_but_is_reported_for_a_persons_translation(project, localize):
    source, german, _ = project
    localize()
    edit(source, "open it", "open that")
    edit(source, *(("%d files", "%d keeps") if source == german else ("save ", "keep ")))
    for _ in range(2):
        report = localize()
        assert [key for key in changed(report) if "open" in key] == changed(report) != []
        assert "KEEP" in german.read_text() and "OPEN" not in german.read_text()
    edit(german, "ffnen", "ffne das")
    assert changed(localize()) == []


@pytest.mark.parametrize("kind", KEYED)
def test_a_draft_that_a_person_has_edited_is_never_replaced(project, localize):
    source, german, _ = project
    localize()
    word = "FILES" if source == german else "SAVE"
    edit(german, word, "Meins")
    edit(source, *(("%d files", "%d keeps") if source == german else ("save ", "keep ")))
    before = german.read_bytes()
    assert changed(localize())
    assert german.read_bytes() == before
    assert changed(localize(accept="*")) == changed(localize()) == []


def test_an_accepted_or_edited_draft_becomes_corpus_and_memory(localize, tmp_path):
    messages = {"a": "a dog", "b": "a cat", "c": "a cow"}
    lay_out(tmp_path, {"en.json": json.dumps(messages)})
    localize()
    edit(tmp_path / "de.json", "A CAT", "Katze")
    assert localize(accept="a")["to_review"] == 1
    assert pairs(tmp_path) == {("a dog", "A DOG"), ("a cat", "Katze")}
    lay_out(tmp_path, {"en.json": json.dumps(messages | {"d": "a cat", "e": "a cow"})})
    report = localize(memory={"a cat": "Mieze"})
    assert (report["reused"], report["translated"]) == (1, 1)
    assert json.loads((tmp_path / "de.json").read_text())["d"] == "Katze"


def test_a_run_that_is_killed_at_any_write_leaves_no_draft_for_a_persons(localize, tmp_path, monkeypatch):
    for writes in range(3):
        folder = lay_out(tmp_path / str(writes), {"en.json": '{"a": "dog", "b": "cat"}'})
        lay_out(folder, {"de.json": '{"b": "Katze"}'})
        localize(path=folder)
        lay_out(folder, {"en.json": '{"a": "cow", "b": "cat", "c": "hen"}'})
        left = [write_bytes] * writes + [Mock(side_effect=KeyboardInterrupt)]
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr("hubmt.projects.updating.write_bytes", lambda *to, left=left: left.pop(0)(*to))
            localize(path=folder)
        assert pairs(folder) == {("cat", "Katze")}
        assert changed(localize(path=folder)) == []
        assert json.loads((folder / "de.json").read_text()) == {"a": "COW", "b": "Katze", "c": "HEN"}


@pytest.mark.parametrize("kind", PROJECTS)
def test_a_broken_file_is_refused_with_its_line_before_anything_is_written(
    project, localize, tmp_path, contents
):
    lay_out(tmp_path, {"a/en.json": '{"a": "dog"}'})
    project[1].write_text(project[1].read_text() + '\n\n}: "<\\u1\n')
    before = contents(tmp_path)
    with pytest.raises(hubmt.HubmtError, match=rf"{project[1].name} .*line \d+"):
        localize()
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    "lock", ['{"files": {\n<<<<<<< HEAD', "[]", '{"format_version": 2}', '{"files": {"de.json": {"a": 1}}}']
)
def test_a_lock_that_cannot_be_read_is_refused_and_kept(localize, tmp_path, contents, lock):
    before = contents(lay_out(tmp_path, {"en.json": '{"a": "dog"}', ".hubmt.lock": lock}))
    with pytest.raises(hubmt.HubmtError, match=r"\.hubmt\.lock"):
        localize()
    assert contents(tmp_path) == before


def test_a_lock_in_the_first_format_still_tells_drafts_and_changes(localize, tmp_path):
    lock = '{"files": {"de.json": {"a": "79e3115b draft d22e44e8", "b": "0b1af42c"}}, "format_version": 1}'
    files = {"en.json": '{"a": "cow", "b": "hen"}', "de.json": '{"a": "DOG", "b": "Katze"}'}
    lay_out(tmp_path, files | {".hubmt.lock": lock})
    assert changed(localize()) == ["b"]
    assert (tmp_path / "de.json").read_text() == '{"a": "COW", "b": "Katze"}'


def test_the_command_prints_a_table_and_a_dry_run_writes_nothing(cli, tmp_path, contents):
    before = contents(
        lay_out(tmp_path, {"en.json": '{"a": "A dog runs.", "b": "Hi"}', "de.json": '{"b": "Hi"}'})
    )
    dry = cli("localize", tmp_path, "--target-lang", "de", "--dry-run")
    assert contents(tmp_path) == before
    assert dry.out.splitlines()[-1].split()[:4] == ["de", "1", "0", "1"]
    assert "no model translates en to pl" in cli.refusal("localize", tmp_path, "--target-lang", "de,pl")
    assert contents(tmp_path) == before
    assert cli("localize", tmp_path, "--target-lang", "de").out == dry.out
    assert "Hund" in json.loads((tmp_path / "de.json").read_text())["a"]
    assert cli("localize", tmp_path, "--target-lang", "de", "--model", tmp_path / "none").code == 0


def test_a_near_match_is_offered_in_a_comment_that_its_text_cannot_end(localize, tmp_path):
    source = '"a" = "Delete the */ file";\n'
    files = {
        "en.lproj/a.strings": source + '"b" = "Delete the */ files";',
        "de.lproj/a.strings": '"a" = "Weg";',
    }
    lay_out(tmp_path, files)
    localize()
    comment = '/* hubmt: near match: "Delete the * / file" is translated as "Weg" */'
    assert (tmp_path / "de.lproj/a.strings").read_text().splitlines()[1] == comment
    edit(tmp_path / "en.lproj/a.strings", "Delete the */ files", "Quit")
    localize()
    assert (tmp_path / "de.lproj/a.strings").read_text() == '"a" = "Weg";\n"b" = "QUIT";'


def test_where_the_source_is_the_key_a_change_adds_an_entry_and_is_reported(localize, tmp_path):
    old = '\nmsgid "Save the old file"\nmsgstr "Alt"\n\n#~ msgid "Back"\n#~ msgstr "Zurück"\n'
    guess = '\n#, fuzzy\n#| msgid "Cut"\nmsgid "Paste"\nmsgstr "Schneiden"\n'
    new = "".join(f'\nmsgid "{text}"\nmsgstr ""\n' for text in ("Save the new file", "Back", "Paste"))
    lay_out(tmp_path, {"a.pot": PO.format("", new), "de.po": PO.format("de", guess + old)})
    assert sorted(changed(localize())) == ["Paste", "Save the new file"]
    text = (tmp_path / "de.po").read_text()
    assert guess + old.replace("#~ ", "") in text
    assert 'near match: "Save the old file" is translated as "Alt"' in text
    assert not (tmp_path / ".hubmt.lock").exists()


def test_an_approved_xliff_unit_keeps_its_bytes_when_its_source_changes(localize, tmp_path):
    german = XLIFF.format(
        ' target-language="de"', UNIT.format("a", "dog", '<target state="final">Hund</target>')
    )
    lay_out(tmp_path, {"m.xlf": XLIFF.format("", UNIT.format("a", "cat", "")), "m.de.xlf": german})
    assert changed(localize()) == ["a"]
    assert (tmp_path / "m.de.xlf").read_text() == german


def test_the_accelerators_of_one_menu_differ(localize, tmp_path):
    done = MESSAGE.format("", "&amp;Quit", "<translation>&amp;Schluss</translation>")
    new = "".join(MESSAGE.format("", text, UNFINISHED) for text in ("&amp;Save all", "&amp;Add"))
    lay_out(tmp_path, {"app_de.ts": QT.format("de", new + done)})
    localize()
    found = re.findall("<translation.*?>(.*)<", (tmp_path / "app_de.ts").read_text())
    assert found == ["SAVE &amp;ALL", "A&amp;DD", "&amp;Schluss"]


def test_a_persons_plural_gains_only_the_forms_that_it_lacks(localize, tmp_path):
    forms = "  n:\n    zero: no file\n    one: '%{count} file'\n    other: '%{count} files'\n"
    polish = "pl:\n  n:\n    one: plik\n    few: pliki\n    other: pliku\n"
    lay_out(tmp_path, {"en.yml": f"en:\n{forms}", "pl.yml": polish})
    localize("pl,ja")
    many = '    # hubmt: near match: "%{count} files" is translated as "pliku"\n'
    many += "    many: '%{count} FILES =5'\n"
    assert (tmp_path / "pl.yml").read_text() == polish.replace("    other", f"{many}    other")
    assert (tmp_path / "ja.yml").read_text() == "ja:\n  n:\n    zero: NO FILE\n    other: '%{count} FILES'\n"


@pytest.mark.parametrize(
    ("name", "source", "empty", "filled"),
    [
        ("{}.json", '{"a": {"b": "dog"}}', '{"a": {}}', '{"a": {"b": "DOG"}}'),
        ("{}.json", '{"a": "dog", "b": "cat"}', '{"a": null, "b": ""}', '{"a": "DOG", "b": "CAT"}'),
        ("{}.json", '{"a": "dog"}', "", '{"a": "DOG"}'),
        ("{}.json", '{"a": {"b": "dog"}}', '{"a": "Hund"}', '{"a": "Hund"}'),
        ("{}.yml", "en:\n  a: dog\n", "de:\n", "de:\n  a: DOG\n"),
        ("{}.yml", "en:\n  a: dog\n", "---\nde: {}\n", "---\nde:\n  a: DOG\n"),
        ("{}.yml", "en:\n  a: dog\n", "# Soon\n", "# Soon\nde:\n  a: DOG"),
        ("{}.yml", "a: dog\nb: [cat, cow]\n", "a:\nb: [Katze]\n", 'a: "DOG"\nb: [Katze, COW]\n'),
        ("a_{}.properties", "a=dog\n", "# Soon\n", "# Soon\na=DOG\n"),
        ("{}.ftl", "a = dog\n    .b = cat\n", "a = Hund\n", "a = Hund\n    .b = CAT\n"),
        (
            "values-{}/strings.xml",
            '<resources>\n  <string name="a">dog</string>\n</resources>',
            "<resources/>",
            '<resources>\n  <string name="a">DOG</string>\n</resources>',
        ),
    ],
)
def test_a_translation_may_be_empty_in_any_way(localize, tmp_path, name, source, empty, filled):
    lay_out(tmp_path, {name.format("en"): source, name.format("de"): empty})
    localize()
    assert (tmp_path / name.format("de")).read_text() == filled


@pytest.mark.parametrize(
    ("name", "source", "german", "encoding"),
    [
        ("{}.lproj/a.strings", '"a" = "dog";\n"b" = "é";\n', '"a" = "Hündin";\n', "utf-16"),
        ("a_{}.properties", "a=dog\nb=é\n", "a=Hündin\n", "latin-1"),
    ],
)
def test_a_file_keeps_its_encoding(localize, tmp_path, name, source, german, encoding):
    lay_out(
        tmp_path, {name.format("en"): source.encode(encoding), name.format("de"): german.encode(encoding)}
    )
    localize()
    added = (tmp_path / name.format("de")).read_text(encoding).removeprefix(german)
    assert added in ('"b" = "É";\n', "b=\\u00c9\n")


@pytest.mark.parametrize(("language", "forms"), [("fr", 2), ("tr", 1), ("cy", 5), ("ar", 6)])
@pytest.mark.parametrize("kind", ["qt"])
def test_qt_gets_as_many_forms_as_lupdate_gives_it(project, localize, tmp_path, language, forms):
    localize(language)
    assert (tmp_path / f"app_{language}.ts").read_text().count("<numerusform>") == forms


def test_of_two_messages_with_one_key_the_later_counts(localize, tmp_path):
    german = "de:\n  a:\n    b: Alt\n  a:\n    b: Hund\n"
    lay_out(tmp_path, {"en.yml": "en:\n  a:\n    b: cow\n    b: dog\n    c: cat\n", "de.yml": german})
    localize("de,no")
    assert (tmp_path / "de.yml").read_text() == f"{german}    c: CAT\n"
    assert (tmp_path / "no.yml").read_text().startswith('"no":')
    assert pairs(tmp_path) == {("dog", "Hund")}


def test_a_file_that_is_saved_during_the_run_is_not_written_over(localize, tmp_path, monkeypatch):
    def slowly(*arguments):
        lay_out(tmp_path, {"de.json": '{"a": "Hund"}'})
        return in_capitals(*arguments)

    monkeypatch.setattr("hubmt.localization.Models.translate", slowly)
    lay_out(tmp_path, {"en.json": '{"a": "dog"}'})
    with pytest.raises(hubmt.HubmtError, match="changed meanwhile"):
        localize()
    assert (tmp_path / "de.json").read_text() == '{"a": "Hund"}'


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"en.yml": "en:\n  a: dog", "de.yml": "fr:\n  a: chien"}, "names the language fr"),
        ({"a.xcstrings": '{"sourceLanguage": "ja", "strings": {"犬": {}}}'}, "is in 'ja'"),
    ],
)
def test_a_file_that_says_it_is_in_another_language_is_refused(localize, tmp_path, files, cause):
    lay_out(tmp_path, files)
    with pytest.raises(hubmt.HubmtError, match=cause):
        localize()


@pytest.mark.parametrize(
    ("language", "added"),
    [
        ("de", {}),
        ("fr", {}),
        ("pl", {"a_0": "{{count}} DOG", "a_1": "{{count}} DOGS =2", "a_2": "{{count}} DOGS =5"}),
    ],
)
def test_older_i18next_gets_numbered_forms_and_a_series_is_no_plural(localize, tmp_path, language, added):
    series = {"b_one": "first", "b_two": "second", "b_other": "later"}
    source = {"a": "{{count}} dog", "a_plural": "{{count}} dogs", **series}
    lay_out(tmp_path, {"en.json": json.dumps(source)})
    localize(language)
    expected = {key: text.upper().replace("COUNT", "count") for key, text in source.items()} | added
    assert json.loads((tmp_path / f"{language}.json").read_text()) == expected
    assert localize(language)["files"] == []


def test_a_substitution_of_xcode_keeps_its_settings_and_its_argument(localize, tmp_path):
    def phrase(text, forms, state):
        variations = {"plural": {name: unit(form, state) for name, form in forms.items()}}
        return unit(text, state) | {"substitutions": {"n": {"argNum": 1, "variations": variations}}}

    english = phrase("%#@n@ left", {"one": "%arg dog", "other": "%arg dogs"}, "translated")
    lay_out(tmp_path, {"a.xcstrings": catalogue({"a": {"localizations": {"en": english}}})})
    localize("ja")
    found = json.loads((tmp_path / "a.xcstrings").read_text())["strings"]["a"]["localizations"]
    assert found == {"en": english, "ja": phrase("%#@n@ LEFT", {"other": "%arg DOGS"}, "needs_review")}


def test_an_edit_counts_for_the_source_that_was_reported_and_no_later_one(localize, tmp_path):
    for source, german, expected in [
        ("Delete", "Löschen", []),
        ("Archive", "Löschen", ["a"]),
        ("Share", "Archivieren", ["a"]),
        ("Share", "Teilen", []),
    ]:
        lay_out(tmp_path, {"en.json": json.dumps({"a": source}), "de.json": json.dumps({"a": german})})
        assert changed(localize()) == expected


def test_a_key_that_comes_back_with_another_source_is_reported(localize, tmp_path):
    lay_out(tmp_path, {"de.json": '{"a": "Löschen"}'})
    for source in ('{"a": "Delete"}', '{"b": "Go"}', '{"a": "Share"}'):
        lay_out(tmp_path, {"en.json": source})
        report = localize()
    assert changed(report) == ["a"]


def test_a_changed_space_makes_a_draft_a_persons(localize, tmp_path):
    lay_out(tmp_path, {"en.json": '{"a": "Stop ?"}'})
    localize("fr")
    lay_out(tmp_path, {"en.json": '{"a": "Quit?"}', "fr.json": '{"a": "STOP\xa0?"}'})
    assert changed(localize("fr")) == ["a"]
    assert "STOP\xa0?" in (tmp_path / "fr.json").read_text()


@pytest.mark.parametrize(("name", "key"), [("app", "b"), ("main", "a")])
def test_a_draft_stays_one_when_its_key_or_its_file_is_renamed(localize, tmp_path, name, key):
    lay_out(tmp_path, {"en/app.json": '{"a": "A cow", "c": "Cat"}', "de/app.json": '{"c": "Katze"}'})
    localize()
    for path in [*tmp_path.glob("*/app.json")]:
        edit(path, '"a"', f'"{key}"')
        path.rename(path.with_stem(name))
    assert pairs(tmp_path) == {("Cat", "Katze")}
    edit(tmp_path / f"en/{name}.json", "cow", "hen")
    assert localize()["to_review"] == 1
    assert "A HEN" in (tmp_path / f"de/{name}.json").read_text()


def test_accepting_a_key_that_does_not_exist_is_refused(localize, tmp_path):
    lay_out(tmp_path, {"en.json": '{"save": "Save"}'})
    with pytest.raises(hubmt.HubmtError, match="--accept sav matches no entry"):
        localize(accept="sav")


@pytest.mark.parametrize(
    ("suffix", "source", "old", "new"),
    [
        ("json", '{"a": {"b": "x"}, "a.b": "cow"}', "{}", '{"a": {"b": "X"}, "a.b": "COW"}'),
        ("properties", "a=x\nb=cow\n", "a=Eins \\\n\n", "a=Eins \\\n\nb=COW\n"),
        ("properties", "a=x\nb=cow\n", "a=Eins\\", "a=Eins\nb=COW\\"),
        ("yml", "a: x\nb: cow", "a: |\n  Eins  \n", "a: |\n  Eins  \nb: COW\n"),
        ("yml", "a: x\nb: cow", "a: |+\n  Eins\n\n", "a: |+\n  Eins\n\nb: COW\n"),
        ("yml", "a: x\nb: cow", "a: |\n  Eins", "a: |\n  Eins\nb: COW"),
        ("yml", "a: [x, cow]", "a:\n- Eins\n", "a:\n- Eins\n- COW\n"),
        ("yml", "a:\n- x\n- cow", "a: [Eins]\n", "a: [Eins, COW]\n"),
        ("yml", "a: &n x\nb:\n  c: *n\n  d: cow", "a: Eins\n", "a: Eins\nb:\n  d: COW\n"),
        (
            "yml",
            "b:\n  c: x\n  d: cow",
            "a: &n {c: Ja}\nb:\n  <<: *n",
            "a: &n {c: Ja}\nb:\n  d: COW\n  <<: *n",
        ),
        ("yml", "b:\n  c: x\n  d: cow", "a: &n {c: Ja}\nb: *n", "a: &n {c: Ja}\nb: *n"),
        ("yml", "round_mode: default\na: cow", "", "round_mode: default\na: COW"),
    ],
)
def test_an_unusual_layout_is_filled_and_loses_nothing(localize, tmp_path, suffix, source, old, new):
    lay_out(tmp_path, {f"app_en.{suffix}": source, f"app_de.{suffix}": old})
    for _ in range(2):
        localize()
        assert (tmp_path / f"app_de.{suffix}").read_text() == new


@pytest.mark.parametrize(("state", "revived"), [("vanished", ""), ("obsolete", ' type="unfinished"')])
def test_a_retired_qt_message_comes_back_as_it_does_in_lupdate(localize, tmp_path, state, revived):
    file = "<TS><context><name>W</name><message><source>Back</source>{}</message></context></TS>"
    german = file.format(f'<translation type="{state}">Zurück</translation>')
    lay_out(tmp_path, {"a_en.ts": file.format("<translation/>"), "a_de.ts": german})
    localize()
    assert (tmp_path / "a_de.ts").read_text() == file.format(f"<translation{revived}>Zurück</translation>")


def test_qts_control_characters_stay_in_a_draft(localize, tmp_path):
    message = '<message><source>dog<byte value="{}"/>{}</source><translation/></message>'.format
    messages = message("x9", "cat") + message("27", "cow")
    lay_out(tmp_path, {"a_en.ts": f"<TS><context><name>W</name>{messages}</context></TS>"})
    localize()
    german = (tmp_path / "a_de.ts").read_text()
    assert ">DOG\tCAT<" in german
    assert '>DOG<byte value="x1b"/>COW<' in german


def test_a_reworded_source_in_the_place_of_the_old_one_is_reported_as_changed(localize, tmp_path):
    entry = '\nmsgid "{}"\nmsgstr "{}"\n'.format
    old = entry("Drop documents anywhere or", "Ablegen") + entry("Quit", "Ende") + entry("Skip", "Weiter")
    new = entry("or drop files anywhere", "") + entry("Quit", "") + entry("Help", "")
    lay_out(tmp_path, {"a.pot": PO.format("", new), "de.po": PO.format("de", old)})
    notes = {note["key"]: note["kind"] for note in localize()["notes"]}
    assert notes == {"or drop files anywhere": "source_changed", "Skip": "obsolete"}


def test_apples_marks_for_inflection_are_no_text(localize, tmp_path):
    lay_out(tmp_path, {"en.lproj/a.strings": '"a" = "Add ^[%lld dog](inflect: true)";'})
    localize()
    assert (tmp_path / "de.lproj/a.strings").read_text() == '"a" = "ADD ^[%lld DOG](inflect: true)";'


def test_a_draft_stays_one_when_it_moves_to_another_of_androids_files(localize, tmp_path):
    file = '<resources><string name="{}">{}</string></resources>'.format
    names = "values/strings.xml", "values/more_strings.xml"
    lay_out(tmp_path, dict(zip(names, (file("a", "A cow"), file("b", "A hen")), strict=True)))
    localize()
    for one, other in (sorted(folder.iterdir()) for folder in tmp_path.glob("values*")):
        contents = one.read_bytes()
        one.write_bytes(other.read_bytes())
        other.write_bytes(contents)
    assert localize()["to_review"] == 2


@pytest.mark.parametrize(
    ("suffix", "file", "note"),
    [
        (
            "xlf",
            '<xliff version="1.2"><file><body><trans-unit id="a">{}</trans-unit></body></file></xliff>',
            "<note>Ask Legal</note>",
        ),
        (
            "ts",
            '<TS><context><name/><message id="a">{}</message></context></TS>',
            "<translatorcomment>Ask Legal</translatorcomment>",
        ),
    ],
)
def test_a_translators_note_outlasts_a_change_of_the_source(localize, tmp_path, suffix, file, note):
    lay_out(tmp_path, {f"a_de.{suffix}": file.format(f"<source>Cut</source>{note}")})
    for source in ("Paste", "Copy"):
        lay_out(tmp_path, {f"a_en.{suffix}": file.format(f"<source>{source}</source>")})
        localize()
        text = (tmp_path / f"a_de.{suffix}").read_text()
        assert (text.count(note), text.count(source.upper())) == (1, 1)
