"""A translator learns from a correction at once, and its file of corrections is the whole record."""

import json
import os
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from published_models import KINDS

import hubmt
from hubmt.learning import record
from hubmt.learning.exchanges import exchanges
from hubmt.learning.index import Index

QUEUE = {
    "Clear the queue": "Warteschlange leeren",
    "The queue is empty.": "Die Warteschlange ist leer.",
}
SIMILAR, UNLIKE = ["Sort queue", "The queue is locked."], ["A dog runs.", "Where is my hat?"]


@pytest.fixture(scope="module")
def base():
    return hubmt.load()


@pytest.fixture
def taught(tmp_path):
    translator = hubmt.load(learn=tmp_path)
    for pair in QUEUE.items():
        translator.learn(*pair)
    return translator


def test_a_source_gives_its_last_correction_wherever_it_stands(taught):
    taught.learn(" Clear the queue", "Alles aus der\nWarteschlange entfernen\n")
    [one] = taught.translate_with_confidence(["Clear the queue"], memory={"Clear the queue": "Alt"})
    assert (one.translation, one.origin) == ("Alles aus der Warteschlange entfernen", "memory")
    assert taught.translate("A dog runs. The queue is empty.").endswith(" Die Warteschlange ist leer.")


def test_similar_sentences_gain_a_word_and_others_stay_as_they_were(taught, base):
    assert not any("Warteschlange" in text for text in base.translate(SIMILAR))
    assert all("Warteschlange" in text for text in taught.translate(SIMILAR))
    assert taught.translate(UNLIKE) == base.translate(UNLIKE)
    assert all(map(torch.equal, taught.model.parameters(), base.model.parameters()))


def test_neither_a_batch_nor_a_restart_changes_what_was_learned(taught, tmp_path):
    texts = [*SIMILAR, *UNLIKE, "Add this long episode to the queue when the list is empty."]
    assert [taught.translate(text) for text in texts] == hubmt.load(learn=tmp_path).translate(texts)


def test_deleting_a_line_undoes_it_even_while_the_translator_runs(taught, base, tmp_path):
    taught.translate(SIMILAR)
    (tmp_path / "en-de.jsonl").write_text("")
    assert taught.translate([*QUEUE, *SIMILAR]) == base.translate([*QUEUE, *SIMILAR])


def test_the_record_is_plain_versioned_and_a_corpus(taught, base, tmp_path):
    taught.learn("Size", "Größe")
    path = tmp_path / "en-de.jsonl"
    assert path.read_text(encoding="utf-8").endswith('\n{"en": "Size", "de": "Größe", "version": 1}\n')
    assert base.translate(list(QUEUE), memory=path) == list(QUEUE.values())
    path.write_text('{"en": "Size", "de": "Mass", "version": 2}\n')
    with pytest.raises(hubmt.HubmtError, match="later hubmt"):
        taught.translate("Size")


def test_with_no_folder_nothing_is_written_or_shared(base, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    translator = hubmt.load()
    for pair in QUEUE.items():
        translator.learn(*pair)
    assert "Warteschlange" in translator.translate(SIMILAR[0])
    assert "Warteschlange" not in base.translate("Clear the queue")
    assert not list(tmp_path.iterdir())


def test_an_edited_or_torn_file_is_read_as_far_as_it_can_be_and_never_rewritten(tmp_path, capfd):
    edited = (
        '\ufeff{"de": "Eins", "en": "One"}\r\n\r\n{"en": "Two %s", "de": "Zwei"}\r\n{"en": "Größe'.encode()[
            :-2
        ]
    )
    (path := tmp_path / "en-de.jsonl").write_bytes(edited)
    hubmt.load(learn=tmp_path).learn("Three", "Drei!")
    assert "2 lines that cannot be used, the first at line 3" in capfd.readouterr().err
    assert path.read_bytes().startswith(edited + b"\n")
    assert hubmt.load(learn=tmp_path).translate(["One", "Three"]) == ["Eins", "Drei!"]


@pytest.mark.parametrize(
    ("source", "correction", "reason"),
    [
        ("Open", " \n\u200b", "correction is empty"),
        ("", "Öffnen", "source is empty"),
        ("Delete %s", "Löschen", "placeholder '%s'"),
        ("Delete %s", "%d löschen", "placeholder '%s'"),
        ("Hello {name}", "Hallo {Name}", "placeholder '{name}'"),
        ("Hello", "Hallo {name}", "placeholder '{name}'"),
        ("<b>Stop</b> it", "<b>Anhalten", "placeholder '</b>'"),
        (
            "{n, plural, one {# file in {dir}} other {# files in {dir}}}",
            "{n, plural, other {# Dateien}}",
            "{dir}",
        ),
        ("Open", "\ud800a", "half of a character"),
        ("Open", "a" * 10_001, "10,000 characters"),
    ],
    ids=range(10),
)
def test_a_bad_correction_is_refused_with_the_reason(base, source, correction, reason):
    with pytest.raises(hubmt.HubmtError, match=reason):
        base.learn(source, correction)
    assert not base.between().corrections.index.pairs


def test_placeholders_may_move_and_branches_be_translated(taught):
    pairs = {
        "%s of %d": "%2$d mal %1$s",
        "{n, plural, one {# file} other {# files}}": "{n, plural, one {# Akte} other {# Akten}}",
        "100% sure": "Zu 100 % sicher",
    }
    for pair in pairs.items():
        taught.learn(*pair)
    assert taught.translate(list(pairs)) == list(pairs.values())


def test_a_correction_that_cannot_be_stored_is_neither_learned_nor_left_half_written(
    taught, tmp_path, monkeypatch
):
    def fail(_):
        raise OSError(28, "No space left on device")

    stored = (path := tmp_path / "en-de.jsonl").read_bytes()
    for target, name, value, reason in (
        (os, "fsync", fail, "No space"),
        (record, "MOST_BYTES", 160, "is full"),
    ):
        with monkeypatch.context() as patch, pytest.raises(hubmt.HubmtError, match=reason):
            patch.setattr(target, name, value)
            taught.learn("Open", "Mach auf")
        assert path.read_bytes() == stored
    assert taught.translate("Open") != "Mach auf"


def test_threads_and_translators_may_share_a_folder(taught, tmp_path):
    translators = [taught, hubmt.load(learn=tmp_path)]

    def correct(number):
        translators[number % 2].learn(f"Queue {number}", f"Reihe {number}")
        translators[number % 2].translate(SIMILAR[0], beams=1)
        return translators[number % 2].translate(f"Queue {number}")

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(correct, range(12))) == (wanted := [f"Reihe {number}" for number in range(12)])
    for translator in translators:
        assert translator.translate([f"Queue {number}" for number in range(12)]) == wanted


def test_a_correction_is_shown_to_the_model_as_its_source_would_be(base):
    source = 'Copy %1$s to %2$s. Open the "recent files" list (see page 2 of %3$s).'
    target = "Nach %2$s kopieren: %1$s. Die Liste „Letzte Dateien“ öffnen (siehe %3$s, Seite 2)."
    assert list(exchanges(base.between()._context, source, target)) == [
        ("Copy \x11 to \x12.", "Nach \x12 kopieren: \x11."),
        ("see page 2 of \x11", "siehe \x11, Seite 2"),
        ("Open the \x11 recent files \x12 list \x13.", "Die Liste \x11 Letzte Dateien \x12 öffnen \x13."),
    ]


@pytest.fixture(scope="module")
def pupil():
    return hubmt.load()


@settings(max_examples=15)
@given(st.text(min_size=1, max_size=30), st.text(min_size=1, max_size=30))
def test_any_text_is_refused_or_comes_back(pupil, source, correction):
    (translator := pupil).learning.corrections.clear()
    try:
        translator.learn(f"Queue {source}", correction)
    except hubmt.HubmtError:
        return
    assert translator.translate(f"Queue {source}").split() == correction.split()
    assert translator.translate("Queue up", beams=1)


def test_the_similar_corrections_cover_each_word_and_the_newer_comes_first():
    index, rng = Index(), random.Random(0)
    index.add("a rare zebra", "Zebra")
    for number in range(300):
        index.add(f"open the file {''.join(rng.choices('bcdfg', k=6))}", str(number))
    index.add("open the door", "Pforte")
    index.add("open the door", "Tür")
    found = [index.pairs[number][1] for number in index.similar("open the zebra door", 3)]
    assert found == ["Tür", "Zebra", "299"]


@pytest.fixture
def bold_pointer(monkeypatch):
    """It always points at what followed the same tokens, so no test depends on a toy's states."""

    def pointer(traits, matches):
        return 40 * matches[..., 2:5].amin(-1) - 25  # Whether the last one, two and three agree.

    monkeypatch.setattr("hubmt.learning.pointer.fitted_pointer", lambda device: pointer)


def test_each_of_our_architectures_is_guided(architecture, bold_pointer):
    translator = hubmt.load(architecture.folder())
    others = translator.translate(["dog eel", "fox gnu hen"])
    translator.learn("ant bee", "pig ram owl")
    assert translator.translate(["dog eel", "bee ant cat", "fox gnu hen", "ant"]) == [
        *(others[0], "pig ram owl", others[1], "pig ram owl")
    ]


@pytest.mark.parametrize("name", KINDS)
def test_each_pretrained_family_is_guided_and_each_pair_apart(published, name, bold_pointer, tmp_path):
    model = hubmt.load(published(name), learn=tmp_path)
    model.learn("ant bee", "Eule Fuchs Hund", source_lang="en", target_lang="de")
    assert (
        model.translate(["ant bee cat", "ant"], source_lang="en", target_lang="de") == ["Eule Fuchs Hund"] * 2
    )
    assert json.loads((tmp_path / "en-de.jsonl").read_bytes())["de"] == "Eule Fuchs Hund"
    if "fr" in KINDS[name].codes:
        asked = {"text": ["ant bee", "ant bee cat"], "source_lang": "en", "target_lang": "fr"}
        assert model.translate(**asked) == hubmt.load(published(name)).translate(**asked)


def test_an_export_and_a_bad_folder_are_refused(cli, reverser, tmp_path):
    export = tmp_path / "export"
    assert cli("export", reverser, "--format=ctranslate2", "--output-dir", export).code == 0
    with pytest.raises(hubmt.HubmtError, match="exported model can only translate"):
        hubmt.load(export).learn("ant", "bee")
    assert "exported" in cli.refusal("serve", "--model", export, "--learn", tmp_path, "--port=0")
    assert "is no folder" in cli.refusal("translate", "--learn", tmp_path / "typo")
    assert "is a file" in cli.refusal("serve", "--learn", export / "config.json", "--port=0")


def test_localize_learns_from_reviewed_entries_and_not_from_drafts(tmp_path):
    def draft(flag):
        entries = "".join(f'{flag}msgid "{one}"\nmsgstr "{other}"\n\n' for one, other in QUEUE.items())
        (path := tmp_path / "de.po").write_text(f'{entries}msgid "{SIMILAR[1]}"\nmsgstr ""\n')
        hubmt.localize(path, target_lang="de")
        return path.read_text().rpartition("msgstr")[2]

    assert "Warteschlange" not in draft("#, fuzzy\n")
    assert "Warteschlange" in draft("")
