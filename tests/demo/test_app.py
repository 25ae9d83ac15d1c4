"""The demo as its users meet it: in a browser, through its API, and as the files of a Space."""

import os
import re
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from document_samples import SAMPLES
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from playwright.sync_api import expect
from servers import browser_at, serving

import hubmt
from hubmt.demo.views import translation_pane

SRT = "1\n00:00:01,000 --> 00:00:02,000\n<i>{}</i>\n"


@pytest.fixture(scope="module")
def demo(reverser, tmp_path_factory):
    command = [Path(sys.executable).parent / "hubmt", "demo", "--model", reverser]
    with serving(command, tmp_path_factory.mktemp("demo")) as (address, _):
        yield address


@pytest.fixture
def page(demo):
    with browser_at(demo) as page:
        yield page


def space_command(hub, space, folder):
    """Fetch a Space's files, and return the command that runs them without hubmt.

    With SPACE_PYTHON, a clean environment's interpreter, it first installs the Space's requirements.
    """
    for name, content in hub.files(space, "space").items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
    if python := os.environ.get("SPACE_PYTHON"):
        subprocess.run(
            [python, "-m", "pip", "install", "--quiet", "-r", folder / "requirements.txt"], check=True
        )
    code = "import runpy, sys; sys.modules['hubmt'] = None; runpy.run_path('app.py', run_name='__main__')"
    return [python or sys.executable, "-c", code]


def translate(page, text):
    page.locator("#source textarea").fill(text)
    page.get_by_role("button", name="Translate", exact=True).click()


def choose_file(page, path):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a file").click()
    chooser.value.set_files(path)


def test_a_visitor_on_a_phone_translates_text_and_never_sees_a_stale_answer(page):
    shown = page.locator("#translation .text")
    translate(page, " ")
    expect(page.locator("#translation")).to_contain_text("There is no text")
    translate(page, "ant bee cat")
    expect(shown).to_have_text("cat bee ant")
    expect(page.locator("#about")).to_contain_text("Toy terms")
    page.get_by_role("button", name="Technical details").click()
    expect(page.locator("#attention th")).to_have_text(["ant", "bee", "cat", "cat", "bee", "ant"])
    scores = page.locator("#alternatives b").all_inner_texts()
    assert (len(scores), scores) == (5, sorted(scores, reverse=True))
    expect(page.locator("#signatures")).to_contain_text("nrefs:1|case:mixed")

    page.locator("#source textarea").press("x")
    expect(shown).to_have_count(0)
    expect(page.locator("#alternatives li")).to_have_count(0)

    page.get_by_role("button", name="Glossary").click()
    page.locator("#glossary textarea").fill("bee = <i>Biene")
    page.locator("#source textarea").fill("ant <img src=x onerror=document.title='hit'> bee")
    page.locator("#source textarea").press("Shift+Enter")
    expect(shown).to_contain_text("<img src=x")
    expect(shown).to_contain_text("<i>Biene")
    assert page.locator("#translation img, #alternatives img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 375

    page.reload()  # Gradio does this after a cut in the network.
    expect(page.locator("#source textarea")).to_have_value(re.compile("ant <img"))
    page.get_by_role("button", name="Translate", exact=True).click()
    expect(shown).to_contain_text("<i>Biene")


def test_a_visitor_translates_a_file_after_two_that_are_refused(page, tmp_path):
    page.get_by_role("tab", name="Document").click()
    for name, content in {
        "big.txt": "a" * 6 * 10**6,
        "empty.txt": "",
        "film.srt": SRT.format("dog eel fox"),
    }.items():
        (tmp_path / name).write_text(content, newline="\r\n")
    choose_file(page, tmp_path / "big.txt")
    expect(page.get_by_text("larger than 5 MB")).to_be_visible()
    for name, outcome in (
        ("empty.txt", page.get_by_text("no text to translate")),
        ("film.srt", page.locator("#download a")),
    ):
        choose_file(page, tmp_path / name)
        expect(page.locator("#chosen")).to_have_text(name)
        page.get_by_role("button", name="Translate the file").click()
        expect(outcome).to_be_visible()
    with page.expect_download() as download:
        page.locator("#download a").click()
    assert download.value.suggested_filename == "film.de.srt"
    assert download.value.path().read_bytes().decode() == SRT.format("fox eel dog").replace("\n", "\r\n")
    choose_file(page, tmp_path / "empty.txt")
    expect(page.locator("#download a")).to_have_count(0)


def test_only_the_doubtful_sentences_are_marked():
    assert "A <mark>b &amp; c.</mark> D." in translation_pane("A b & c. D.", ["b & c."], has_doubts=True)
    assert "<mark>" not in translation_pane("A b.", [], has_doubts=False)


def test_twenty_clients_at_once_each_get_their_own_answer(demo, reverser, toy):
    clients, sources = (
        [Client(demo, verbose=False, analytics_enabled=False) for _ in range(20)],
        toy.test_sources[:20],
    )
    with ThreadPoolExecutor(20) as threads:
        answers = threads.map(
            lambda client, text: client.predict(text, api_name="/translate"), clients, sources
        )
    assert list(answers) == hubmt.load(reverser).translate(sources)


def test_the_limits_hold_for_the_api_too(demo, tmp_path):
    client = Client(demo, verbose=False, analytics_enabled=False, download_files=tmp_path)

    def upload(name, content):
        (tmp_path / name).write_bytes(content)
        return Path(client.predict(handle_file(tmp_path / name), api_name="/translate_file"))

    windows = "\ufeff{}\r\n\r\n- {}\r\n".format
    assert (
        upload("a.TXT", windows("ant bee", "cat dog").encode()).read_bytes()
        == windows("bee ant", "dog cat").encode()
    )
    assert upload("a.html", b"<p>ant bee</p>").read_bytes() == b"<p>bee ant</p>"
    for call, cause in [
        (lambda: client.predict("a" * 5001, api_name="/translate"), "the limit is 5,000"),
        (lambda: client.predict("ant", 500, api_name="/translate"), "10"),
        (lambda: client.predict("ant", 1.5, api_name="/translate"), "whole number"),
        (lambda: upload("b.txt", b"ant \xff"), "not UTF-8"),
        (lambda: upload("c.srt", b"ant bee"), "holds no subtitles"),
        (lambda: upload("d.txt", b"ant bee " * 30_000), "larger"),
    ]:
        with pytest.raises((AppError, ValueError), match=cause):
            call()


def test_the_space_of_a_pretrained_model_has_language_menus(published, hub, tmp_path):
    hubmt.push(published("nllb"), "me/nllb", space="me/nllb")
    with (
        serving(space_command(hub, "me/nllb", tmp_path), tmp_path) as (address, _),
        browser_at(address) as page,
    ):
        page.locator("#to input").fill("French")
        page.get_by_role("option", name="French (fra_Latn)").click()
        translate(page, "cat dog")
        expect(page.locator("#translation .text")).to_have_text("chat chien")
        page.get_by_role("button", name="Swap").click()
        expect(page.locator("#source textarea")).to_have_value("chat chien")
        expect(page.locator("#from input")).to_have_value("French (fra_Latn)")
        expect(page.locator("#translation .text")).to_have_count(0)
        client = Client(address, verbose=False, analytics_enabled=False)
        assert client.predict("cat dog", 2, "eng_Latn", "deu_Latn", api_name="/translate") == "Katze Hund"


def test_a_port_in_use_gets_one_clear_line(cli, reverser):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another --port" in cli.refusal("demo", "--model", reverser, "--port", taken.getsockname()[1])


def test_a_pushed_space_starts_without_hubmt_and_shows_its_own_revision(reverser, hub, tmp_path):
    hubmt.push(reverser, "me/shown", space="me/shown", private=True)
    hub.add_commit(hub.repos["model", "me/shown"], {"config.json": b"a later, broken revision"})
    with serving(space_command(hub, "me/shown", tmp_path), tmp_path) as (address, _):
        client = Client(address, verbose=False, analytics_enabled=False, download_files=tmp_path)
        assert client.predict("ant bee cat 😀", api_name="/translate") == "cat bee ant 😀"
        (tmp_path / "film.srt").write_text(SRT.format("dog eel fox"))
        result = client.predict(handle_file(tmp_path / "film.srt"), api_name="/translate_file")
        assert Path(result).read_text() == SRT.format("fox eel dog")
        for name, content in SAMPLES.items():  # Each format's libraries are among the requirements.
            (tmp_path / name).write_bytes(content)
            assert client.predict(handle_file(tmp_path / name), 1, api_name="/translate_file")
