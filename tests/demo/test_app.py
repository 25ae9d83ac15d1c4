"""The demo as its users meet it: in a browser, through its API, and as the files of a Space."""

import os
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from playwright.sync_api import expect, sync_playwright

import hubmt

SRT = "1\n00:00:01,000 --> 00:00:02,000\n<i>{}</i>\n"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def listening(process):
    return [one.laddr for one in psutil.Process(process.pid).net_connections() if one.status == "LISTEN"]


@contextmanager
def serving(command, folder, **environment):
    """The address of the server that the command starts, once it answers."""
    environment = (
        os.environ | {"GRADIO_TEMP_DIR": str(folder / "gradio"), "PYTHONUNBUFFERED": "1"} | environment
    )
    with (
        (log := folder / "log").open("w") as output,
        subprocess.Popen(command, cwd=folder, env=environment, stdout=output, stderr=output) as process,
    ):
        try:
            deadline = time.monotonic() + 180
            while "Running on" not in log.read_text():
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            [(host, port)] = listening(process)
            assert host == "127.0.0.1"
            yield f"http://{host}:{port}"
        finally:
            process.kill()


@pytest.fixture(scope="module")
def demo(reverser, tmp_path_factory):
    command = [Path(sys.executable).parent / "hubmt", "demo", "--model", reverser]
    with serving(command, tmp_path_factory.mktemp("demo")) as address:
        yield address


@contextmanager
def browser_at(demo):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=QUIET).new_page()
        page.route(lambda url: not url.startswith(demo), lambda route: route.abort())
        page.set_viewport_size({"width": 375, "height": 800})
        expect.set_options(timeout=60_000)
        page.goto(demo)
        yield page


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


def test_a_visitor_on_a_phone_translates_a_sentence_and_a_subtitle_file(page, tmp_path):
    def translate(text):
        page.locator("#source textarea").fill(text)
        page.get_by_role("button", name="Translate", exact=True).click()

    translate("ant bee cat")
    expect(page.locator("#translation textarea")).to_have_value("cat bee ant")
    expect(page.locator("#alternatives li")).to_have_count(5)
    expect(page.locator("#attention th")).to_have_text(
        ["ant", "bee", "cat", "</s>", "cat", "bee", "ant", "</s>"]
    )
    expect(page.locator("#about")).to_contain_text("nrefs:1|case:mixed")

    translate("ant <img src=x onerror=document.title='hit'> 猫 bee")
    expect(page.locator("#alternatives q")).to_contain_text("<img src=x")
    assert page.locator("#alternatives img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 375

    (tmp_path / "film.srt").write_text(SRT.format("dog eel fox"))
    page.get_by_role("tab", name="File").click()
    page.locator("#upload input[type=file]").set_input_files(tmp_path / "film.srt")
    expect(page.locator("#upload a")).to_be_visible()
    page.get_by_role("button", name="Translate the file").click()
    with page.expect_download() as download:
        page.locator("#download a").click()
    assert download.value.suggested_filename == "film.de.srt"
    assert download.value.path().read_text() == SRT.format("fox eel dog")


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

    assert (
        upload("a.TXT", b"\xef\xbb\xbfant bee\r\n\r\n- cat dog\r\n").read_bytes() == b"bee ant\n\n- dog cat\n"
    )
    for call, cause in [
        (lambda: client.predict("a" * 5001, api_name="/translate"), "the limit is 5,000"),
        (lambda: client.predict("ant", 500, api_name="/translate"), "10"),
        (lambda: client.predict("ant", 1.5, api_name="/translate"), "whole number"),
        (lambda: upload("b.txt", b"ant \xff"), "not UTF-8"),
        (lambda: upload("c.srt", b"ant bee"), "holds no subtitles"),
        (lambda: upload("d.txt", b"ant bee\n" * 30_000), "exceeds|larger"),
    ]:
        with pytest.raises((AppError, ValueError), match=cause):
            call()


def test_the_space_of_a_pretrained_model_has_language_menus(published, hub, tmp_path):
    hubmt.push(published("nllb"), "me/nllb", space="me/nllb")
    with serving(space_command(hub, "me/nllb", tmp_path), tmp_path) as address, browser_at(address) as page:
        page.locator("#to input").fill("French")
        page.get_by_role("option", name="French (fra_Latn)").click()
        page.locator("#source textarea").fill("cat dog")
        page.get_by_role("button", name="Translate", exact=True).click()
        expect(page.locator("#translation textarea")).to_have_value("chat chien")
        expect(page.locator("#attention")).to_contain_text("chien")
        client = Client(address, verbose=False, analytics_enabled=False)
        assert client.predict("cat dog", 2, "eng_Latn", "deu_Latn", api_name="/translate") == "Katze Hund"


def test_a_port_in_use_gets_one_clear_line(cli, reverser):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another --port" in cli.refusal("demo", "--model", reverser, "--port", taken.getsockname()[1])


def test_a_pushed_space_starts_without_hubmt_and_shows_its_own_revision(reverser, hub, tmp_path):
    hubmt.push(reverser, "me/shown", space="me/shown", private=True)
    hub.add_commit(hub.repos["model", "me/shown"], {"config.json": b"a later, broken revision"})
    with serving(space_command(hub, "me/shown", tmp_path), tmp_path) as address:
        client = Client(address, verbose=False, analytics_enabled=False, download_files=tmp_path)
        assert client.predict("ant bee cat 😀", api_name="/translate") == "cat bee ant 😀"
        (tmp_path / "film.srt").write_text(SRT.format("dog eel fox"))
        result = client.predict(handle_file(tmp_path / "film.srt"), api_name="/translate_file")
        assert Path(result).read_text() == SRT.format("fox eel dog")
